//! Makes a HIP toolkit of parts that need no root: conda's clang and runtime, a wheel's headers, and a driver script.

use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::Path;

use serde::Deserialize;

use crate::diagnostic::{IoContext, Result};
use crate::host::files::parent;
use crate::toolchain::matching;
use crate::vocabulary::Version;

/// conda's own folder, whose many unrelated headers must stay off the search path.
pub const CONDA: &str = "conda";
const DOWNLOADS: &str = "downloads";
const DRIVER: &str = include_str!("hipcc.sh");

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HipHeaders {
    /// As pip takes it.
    wheel: String,
    /// A Python that the wheel exists for. Nothing in it is run, so the machine's own does not matter.
    python: String,
    /// The folder in it that holds `hip`.
    folder: String,
}

impl HipHeaders {
    /// For `pip download`.
    pub fn pip_arguments(&self, prefix: &Path) -> Vec<String> {
        let downloads = prefix.join(DOWNLOADS);
        let destination = downloads.to_string_lossy();
        ["--no-deps", "--python-version", &self.python, "--dest", &destination, &self.wheel].map(str::to_owned).into()
    }

    pub fn assemble(&self, prefix: &Path, version: Version) -> Result<()> {
        let downloads = prefix.join(DOWNLOADS);
        let wheel = matching(&downloads, "*.whl").pop().ok_or("pip left none").cannot("find a wheel in", &downloads)?;
        self.unpack(&wheel, &prefix.join("include")).cannot("unpack", &wheel)?;
        fs::remove_dir_all(&downloads).cannot("remove", &downloads)?;
        add_driver(prefix, version).cannot("write in", prefix)
    }

    fn unpack(&self, wheel: &Path, include: &Path) -> std::io::Result<()> {
        let mut archive = zip::ZipArchive::new(File::open(wheel)?)?;
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index)?;
            let name = entry.enclosed_name().filter(|_| entry.is_file()).unwrap_or_default();
            if let Some(header) = name.strip_prefix(&self.folder).ok().filter(|header| header.starts_with("hip")) {
                let path = include.join(header);
                fs::create_dir_all(parent(&path))?;
                std::io::copy(&mut entry, &mut File::create(path)?)?;
            }
        }
        Ok(())
    }
}

fn add_driver(prefix: &Path, version: Version) -> std::io::Result<()> {
    symlink(Path::new(CONDA).join("lib"), prefix.join("lib"))?;
    fs::create_dir(prefix.join("bin"))?;
    OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(0o755)
        .open(prefix.join("bin/hipcc"))?
        .write_all(DRIVER.replace("RELEASE", &version.to_string()).as_bytes())
}
