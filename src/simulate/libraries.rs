//! The simulator's libraries, which build.rs has made, and how a process comes to load them.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use include_dir::{Dir, include_dir};

use crate::diagnostic::{Diagnostic, IoContext, Result};
use crate::host::environment::Environment;
use crate::host::files::write_whole;

/// The simulator, and an empty library under each name of the real runtime.
static LIBRARIES: Dir<'_> = include_dir!("$OUT_DIR/simulator");

/// The value for `LD_PRELOAD`. The libraries are written to the cache, or failing that to `temporary`.
pub fn preload_list(environment: &Environment, temporary: &Path) -> Result<OsString> {
    check_machine()?;
    let mut hasher = blake3::Hasher::new();
    for library in LIBRARIES.files() {
        hasher.update(library.contents());
    }
    let cached =
        environment.cache_folder().map(|cache| cache.join("simulator").join(&hasher.finalize().to_hex()[..16]));
    let folder = match cached {
        Some(folder) if write(&folder).is_ok() => folder,
        _ => write(temporary).map(|()| temporary.to_owned())?,
    };
    // What the user preloads comes first, as sanitizers require.
    let mut list = environment.get("LD_PRELOAD").unwrap_or_default().to_owned();
    for library in LIBRARIES.files() {
        list.push(if list.is_empty() { "" } else { ":" });
        list.push(folder.join(library.path()));
    }
    Ok(list)
}

/// Each file appears whole, and any other process that writes it writes the same.
fn write(folder: &Path) -> Result<()> {
    if folder.as_os_str().as_bytes().iter().any(|byte| b" :".contains(byte)) {
        let message = format!("libraries cannot be preloaded from {}, which has a space or a colon", folder.display());
        return Err(Diagnostic::error("bad-variable", message).hint("point TMPDIR at a plainer folder").failure());
    }
    std::fs::create_dir_all(folder).cannot("create", folder)?;
    for library in LIBRARIES.files() {
        let path = folder.join(library.path());
        if !std::fs::read(&path).is_ok_and(|present| present == library.contents()) {
            write_whole(&path, library.contents())?;
        }
    }
    Ok(())
}

fn check_machine() -> Result<()> {
    let refuse = |why: &str, hint: &str| Err(Diagnostic::error("no-simulator", why).hint(hint).failure());
    if LIBRARIES.files().next().is_none() {
        return refuse("this kernelwright was built without its simulator", "build it for Linux, from a checkout");
    }
    #[cfg(target_arch = "x86_64")]
    if !(is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") && is_x86_feature_detected!("f16c")) {
        return refuse(
            "the simulator needs a processor with AVX2",
            "in a virtual machine, pass the host's CPU through",
        );
    }
    Ok(())
}
