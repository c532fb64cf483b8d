//! Leads from a path in a compiler's message back to the user's own file.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::host::environment::Environment;
use crate::host::files::{canonicalize_existing_part, normalize};

/// Where in the build folder a tool may find a copy of a source, or a way to one.
const OWN_FOLDERS: [&str; 5] = ["hip/", "emulated/", "obj/", "modules/", "links/"];

#[derive(Debug, Default)]
pub struct Origins {
    build_folder: PathBuf,
    /// Translations and stand-ins, from the build folder.
    copies: FxHashMap<PathBuf, PathBuf>,
    links: Vec<(String, PathBuf)>,
}

impl Origins {
    /// For a command that runs in `folder`, and reads the user's files where they are.
    pub fn in_place(folder: &Path) -> Self {
        Self { build_folder: folder.to_owned(), ..Self::default() }
    }

    pub(super) fn add(&mut self, copy: PathBuf, original: &Path) {
        self.copies.insert(copy, original.to_owned());
    }

    pub(super) fn finish<'a>(&mut self, build_folder: &Path, links: impl Iterator<Item = (&'a str, &'a Path)>) {
        build_folder.clone_into(&mut self.build_folder);
        self.links = links.map(|(link, folder)| (link.to_owned(), folder.to_owned())).collect();
    }

    /// The absolute path of the file that `printed` is, or is a copy of.
    pub fn of(&self, printed: &str) -> PathBuf {
        let real = canonicalize_existing_part(&self.build_folder.join(printed));
        let copy = real.strip_prefix(&self.build_folder).ok().and_then(|inside| self.copies.get(inside));
        copy.cloned().unwrap_or(real)
    }

    /// `text` with the user's paths in place of the build's own.
    pub fn restore(&self, text: &str, environment: &Environment) -> String {
        let show = |path: &Path| environment.display_path(path).display().to_string();
        let mut restored = String::with_capacity(text.len());
        let mut rest = text;
        while let Some(start) = OWN_FOLDERS.iter().filter_map(|folder| rest.find(folder)).min() {
            let (before, from_start) = rest.split_at(start);
            let starts_a_path = !before.ends_with(|c: char| c.is_alphanumeric() || "/_-".contains(c));
            // A name may hold any of the marks that can end it, so each is tried.
            let line = from_start.lines().next().unwrap_or_default();
            let ends = line.match_indices([':', '(', '"', '\'', ',', ' ']).map(|(end, _)| end).chain([line.len()]);
            let found = ends.take_while(|_| starts_a_path).take(32).find(|&end| self.is_ours(&line[..end]));
            let length = found.unwrap_or(1);
            restored += before;
            restored += &found.map_or_else(|| line[..1].to_owned(), |end| show(&self.of(&line[..end])));
            rest = &from_start[length..];
        }
        restored + rest
    }

    fn is_ours(&self, printed: &str) -> bool {
        let is_linked = || {
            self.links.iter().any(|(link, _)| printed.starts_with(link)) && self.build_folder.join(printed).is_file()
        };
        self.copies.contains_key(&normalize(Path::new(printed))) || is_linked()
    }
}
