//! Errors for a path that does not exist, with the nearest one that does.

use std::path::Path;

use crate::diagnostic::{Diagnostic, nearest};
use crate::sources::discover;

pub fn missing_folder(base: &Path, path: &str) -> Diagnostic {
    with_nearest_path(
        Diagnostic::error("missing-include-folder", format!("the include folder `{path}` does not exist")),
        base,
        path,
    )
}

/// Hints at the nearest path or glob that does match, mending one part at a time.
pub fn with_nearest_path(diagnostic: Diagnostic, base: &Path, wrong: &str) -> Diagnostic {
    let with_slashes = wrong.replace('\\', "/");
    let (plain, glob) = discover::split_glob(&with_slashes);
    let names_in = |folder: &Path| -> Vec<String> {
        let mut names: Vec<_> = folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        names.sort();
        names
    };
    let mended = plain.split_inclusive('/').try_fold(String::new(), |done, part| {
        let name = part.trim_end_matches('/');
        if base.join(&done).join(name).exists() {
            return Some(done + part);
        }
        let names = names_in(&base.join(&done));
        Some(format!("{done}{}{}", nearest(name, names.iter().map(String::as_str))?, &part[name.len()..]))
    });
    let suggestion = mended.and_then(|plain| {
        let matches = |glob: &str| {
            glob.is_empty()
                || discover::expand_glob(base, &format!("{plain}{glob}")).is_ok_and(|files| !files.is_empty())
        };
        let (stem, suffix) = glob.rsplit_once('.').unwrap_or((glob, ""));
        let mut suffixes = ["cu", "cpp", "cc", "cxx", "c", "hip", "asc"];
        suffixes.sort_by_key(|known| strsim::damerau_levenshtein(known, suffix));
        let others = suffixes.map(|suffix| format!("{stem}.{suffix}"));
        [glob.to_owned(), format!("**/{glob}")]
            .into_iter()
            .chain(others)
            .find(|glob| matches(glob))
            .map(|glob| format!("{plain}{glob}"))
    });
    match suggestion.filter(|suggestion| suggestion != wrong) {
        Some(suggestion) => diagnostic.hint(format!("did you mean `{suggestion}`?")),
        None => diagnostic.hint(format!("it is relative to {}; correct it or remove it", base.display())),
    }
}
