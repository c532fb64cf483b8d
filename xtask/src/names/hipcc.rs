//! Asks a HIP compiler which names its headers declare.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, bail, ensure};

use super::declarations::{self, Declarations};
use super::rules::Rules;
use super::table::HipVersion;

/// A GPU that every supported HIP version knows. Naming one stops hipcc from looking for a device.
const OFFLOAD_ARCH: &str = "--offload-arch=gfx90a";
/// Each probe claims to be a file of this name plus the probed name, so errors identify it.
const PROBE_FILE_PREFIX: &str = "probe-of-";

/// A HIP name, and the library whose headers should declare it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Probe<'a> {
    pub library: &'a str,
    pub name: &'a str,
}

pub struct Hipcc {
    path: PathBuf,
    pub version: HipVersion,
}

impl Hipcc {
    pub fn open(path: &Path) -> Result<Self> {
        let output = run(Command::new(path).args([OFFLOAD_ARCH, "--version"]))?;
        let version = String::from_utf8_lossy(&output.stdout)
            .lines()
            .find_map(|line| line.strip_prefix("HIP version: "))
            .with_context(|| format!("`{} --version` names no HIP version", path.display()))?
            .parse()?;
        Ok(Self { path: path.to_owned(), version })
    }

    pub fn open_version(path: &Path, expected: HipVersion) -> Result<Self> {
        let hipcc = Self::open(path)?;
        let found = hipcc.version;
        ensure!(found == expected, "{} is HIP {found}, not {expected}", path.display());
        Ok(hipcc)
    }

    /// What the preprocessed headers appear to declare; only `missing` is certain.
    pub fn declarations(&self, rules: &Rules) -> Result<Declarations> {
        let source = probe_source(rules, &BTreeSet::new());
        let output = self.compile(&source, &["--cuda-host-only", "-E", "-dD"])?;
        let errors = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "cannot preprocess the HIP headers:\n{errors}");
        let mut found = Declarations::new();
        declarations::scan(&String::from_utf8_lossy(&output.stdout), &mut found);
        Ok(found)
    }

    /// The probed names that the host pass or the device pass cannot use.
    pub fn missing(&self, rules: &Rules, probes: &BTreeSet<Probe>) -> Result<BTreeSet<String>> {
        for Probe { library, name } in probes {
            let is_known = rules.libraries.iter().any(|known| known.name == *library);
            ensure!(is_known, "{name} belongs to `{library}`, which the rules do not define");
        }
        let source = probe_source(rules, probes);
        let mut missing = BTreeSet::new();
        for pass in ["--cuda-host-only", "--cuda-device-only"] {
            let options =
                [pass, "-fsyntax-only", "-w", "-ferror-limit=0", "-fno-spell-checking", "-fno-caret-diagnostics"];
            let output = self.compile(&source, &options)?;
            let errors = String::from_utf8_lossy(&output.stderr);
            let failed = failed_probes(&errors)?;
            let is_explained = output.status.success() || !failed.is_empty();
            ensure!(is_explained, "{} failed:\n{errors}", self.path.display());
            missing.extend(failed);
        }
        Ok(missing)
    }

    fn compile(&self, source: &str, options: &[&str]) -> Result<Output> {
        let folder = tempfile::tempdir().context("cannot create a temporary folder")?;
        let file = folder.path().join("names.hip");
        std::fs::write(&file, source).with_context(|| format!("cannot write {}", file.display()))?;
        let mut command = Command::new(&self.path);
        // AMD's own driver finds its device libraries by this variable.
        command.envs(self.path.ancestors().nth(2).map(|root| ("ROCM_PATH", root)));
        run(command.args([OFFLOAD_ARCH, "-std=c++17"]).args(options).arg(file))
    }
}

fn run(command: &mut Command) -> Result<Output> {
    let program = PathBuf::from(command.get_program());
    command.output().with_context(|| format!("cannot run {}", program.display()))
}

/// Each library's headers, then its probes, which therefore see no later library.
/// A header that is not installed shows as missing names.
fn probe_source(rules: &Rules, probes: &BTreeSet<Probe>) -> String {
    let mut source = String::new();
    for define in &rules.hip_defines {
        source += &format!("#define {define}\n");
    }
    for library in &rules.libraries {
        source += "#line 1 \"headers\"\n";
        for header in &library.hip_headers {
            source += &format!("#if __has_include(<{header}>)\n#include <{header}>\n#endif\n");
        }
        for Probe { name, .. } in probes.iter().filter(|probe| probe.library == library.name) {
            // A using-declaration accepts types, constants, templates and overload sets alike.
            source += &format!(
                "#line 1 \"{PROBE_FILE_PREFIX}{name}\"\n#ifndef {name}\nnamespace probes {{ using ::{name}; }}\n#endif\n"
            );
        }
    }
    source
}

/// An error outside the probes means that the headers are broken and nothing was proved.
fn failed_probes(diagnostics: &str) -> Result<BTreeSet<String>> {
    let mut failed = BTreeSet::new();
    for line in diagnostics.lines().filter(|line| line.contains("error: ")) {
        match line.strip_prefix(PROBE_FILE_PREFIX).and_then(|rest| rest.split_once(':')) {
            Some((name, _)) => failed.insert(name.to_owned()),
            None => bail!("the HIP headers do not compile: {line}"),
        };
    }
    Ok(failed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_name_their_probes() {
        let diagnostics = "probe-of-hipA:2:28: error: no member named 'hipA'\n1 error generated.";
        assert_eq!(failed_probes(diagnostics).unwrap(), BTreeSet::from(["hipA".to_owned()]));
    }

    #[test]
    fn an_error_in_a_header_proves_nothing() {
        assert!(failed_probes("hip/a.h:1:1: fatal error: 'b.h' file not found").is_err());
    }

    #[test]
    fn a_probe_precedes_the_headers_of_later_libraries() {
        let rules: Rules = toml::from_str(
            "hip_defines = []\nleave_out = []
            library = [{ name = 'a', hip_headers = ['a.h'] }, { name = 'b', hip_headers = ['b.h'] }]",
        )
        .unwrap();
        let source = probe_source(&rules, &BTreeSet::from([Probe { library: "a", name: "hipA" }]));
        let positions = ["<a.h>", "using ::hipA;", "<b.h>"].map(|text| source.find(text).unwrap());
        assert!(positions.is_sorted());
    }
}
