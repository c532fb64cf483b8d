//! Collects each library's public names from NVIDIA's headers.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use super::declarations::{self, Declarations};
use super::rules::{Library, Rules};

/// The names that `library` declares in any of the include folders.
pub fn public_names(folders: &[PathBuf], rules: &Rules, library: &Library) -> Result<Declarations> {
    let mut found = Declarations::new();
    for folder in folders {
        for entry in WalkDir::new(folder).follow_links(true) {
            let entry = entry.with_context(|| format!("cannot list {}", folder.display()))?;
            let include_path = entry.path().strip_prefix(folder)?.to_string_lossy();
            if library.cuda_headers.matches(&include_path.replace('\\', "/")) {
                declarations::scan(&super::read_text(entry.path())?, &mut found);
            }
        }
    }
    declarations::follow_version_selections(&mut found);
    found.retain(|name, _| {
        library.names.matches(name) && !library.leave_out.matches(name) && !rules.leave_out.matches(name)
    });
    ensure!(!found.is_empty(), "no --cuda-include folder has the headers of `{}`", library.name);
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_public_names_of_the_listed_headers_are_kept() {
        let rules: Rules = toml::from_str(
            "hip_defines = []\nleave_out = ['.*_VERSION']
            [[library]]\nname = 'fft'\ncuda_headers = ['cufft.h']\nnames = ['(?i:cufft).*']",
        )
        .unwrap();
        let folder = tempfile::tempdir().unwrap();
        let scan = || public_names(&[folder.path().to_owned()], &rules, &rules.libraries[0]);

        std::fs::write(folder.path().join("other.h"), "int cufftOther();").unwrap();
        assert!(scan().unwrap_err().to_string().contains("`fft`"));

        let header = "#define CUFFT_VERSION 1\nint cufftPlan1d(); int helper();";
        std::fs::write(folder.path().join("cufft.h"), header).unwrap();
        assert_eq!(scan().unwrap().into_keys().collect::<Vec<_>>(), ["cufftPlan1d"]);
    }
}
