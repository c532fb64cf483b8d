//! A compiler that does no work, for measuring what happens around thousands of compiles.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Builder;
use super::project::Project;
use crate::tools::files_ending_in;

/// A variable, and the value by which kernelwright takes the stand-in.
pub type Setting = (&'static str, PathBuf);

/// Builds one source with the real compiler. The stand-in then names the system headers that this one read, so that
/// ninja has as many to check, and gives its object and library for every compile and link. Questions go to the
/// real compiler.
pub fn make(program: &Path, backend: &'static str, folder: &Path) -> Result<Setting> {
    let sample = Project::generate(&folder.join("sample"), backend, 1)?;
    let builder = Builder { program, project: &sample, out: folder.join("out"), compiler: None };
    builder.build()?;
    let built = builder.build_folder();
    let depfile = files_ending_in(&built, &["d"]).pop().context("the sample build left no depfile")?;
    let depfile = fs::read_to_string(depfile)?;
    let is_system = |word: &&str| word.starts_with('/') && !Path::new(word).starts_with(folder);
    let headers = depfile.split_whitespace().filter(is_system).collect::<Vec<_>>().join(" ");
    let commands: serde_json::Value = serde_json::from_slice(&fs::read(built.join("compile_commands.json"))?)?;
    let real = Path::new(commands[0]["arguments"][0].as_str().context("the sample build named no compiler")?);

    let object = built.join(commands[0]["output"].as_str().context("the sample build named no object")?);

    let script = folder.join("bin").join(real.file_name().unwrap_or_default());
    fs::create_dir_all(folder.join("bin"))?;
    let (real, library) = (real.display(), built.join("libops.so"));
    let text = format!(
        r#"#!/bin/sh
for word; do
  case $last in -o) out=$word ;; -MF) depfile=$word ;; -c) source=$word ;; esac
  last=$word
done
[ -n "$out" ] || exec env -u ROCM_PATH '{real}' "$@"
[ -n "$depfile" ] || exec cp '{}' "$out"
echo "$out: $source {headers}" > "$depfile"
exec cp '{}' "$out"
"#,
        library.display(),
        object.display()
    );
    fs::write(&script, text)?;
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755))?;
    Ok(if backend == "cpu" { ("CXX", script) } else { ("ROCM_PATH", folder.to_owned()) })
}
