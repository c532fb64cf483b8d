//! What a compile reads: the user's files or their mirror, by paths that every tool can take.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::Prepared;
use super::planner::Planner;
use crate::backend::plain_paths::{include_line, is_plain, is_plain_byte};
use crate::diagnostic::Result;
use crate::host::files::{normalize, relative};
use crate::host::owned_tree::{Content, Output};
use crate::manifest::Unit;
use crate::options::{self, CommandWords, Compiler, Flags};
use crate::sources::discover;
use crate::sources::file::{SourceFile, is_header};
use crate::sources::graph::FileId;
use crate::sources::segments::Role;
use crate::sources::system_headers::is_system_folder;
use crate::translate::translate_define;

/// Compilers add up to 60 bytes to a source's name to name their temporary files.
const NAME_LIMIT: usize = 150;

pub struct Inputs<'a> {
    prepared: &'a Prepared,
    /// The target's mirror, in the build folder.
    mirror_root: PathBuf,
    /// For each file of the graph, a hash of the path and the content that the compiler sees.
    hashes: Vec<blake3::Hash>,
}

impl<'a> Inputs<'a> {
    /// Adds the target's mirror, if it has one, to the plan.
    pub fn stage(planner: &mut Planner<'_>, prepared: &'a Prepared) -> Self {
        let mirrors = if prepared.backend.is_emulated() { "emulated" } else { "hip" };
        let (graph, mirror_root) = (&prepared.target.graph, Path::new(mirrors).join(&prepared.target.name));
        let hash = |path: &Path, text: &[u8]| {
            blake3::Hasher::new().update(path.as_os_str().as_bytes()).update(b"\0").update(text).finalize()
        };
        let mut hashes: Vec<_> = match &prepared.mirror {
            None => graph.files().map(|(_, file)| hash(&file.path, &file.text)).collect(),
            Some(mirror) => {
                let staged = mirror
                    .translation
                    .files
                    .iter()
                    .map(|file| Output { path: mirror_root.join(&file.path), content: file.content.clone() });
                planner.plan.files.extend(staged);
                planner.plan.scopes.push(mirror_root.clone());
                for (id, file) in graph.files() {
                    planner.plan.origins.add(mirror_root.join(mirror.layout.home(id)), &file.path);
                }
                let text =
                    |file: &'a Output| if let Content::Bytes(bytes) = &file.content { bytes.as_slice() } else { &[] };
                mirror.translation.files.iter().map(|file| hash(&file.path, text(file))).collect()
            }
        };
        hashes.truncate(graph.files().len());
        Self { prepared, mirror_root, hashes }
    }

    /// A hash of the headers' names in the include folders that the graph does not cover, where a new one can hide
    /// another. Their content is left to the compiler's report.
    pub fn outside_headers(&self, planner: &mut Planner<'_>) -> String {
        let (settings, request) = (&self.prepared.target.settings, planner.request);
        let flags = CommandWords::read(&self.prepared.user_flags(request.toolchain), request.build_folder);
        let given = settings.system_include.iter().map(PathBuf::as_path);
        let mut text = String::new();
        for folder in given.chain(flags.include_folders()).filter(|folder| folder.is_absolute()) {
            text += planner.header_lists.entry(folder.to_owned()).or_insert_with(|| header_names(folder));
        }
        text
    }

    /// The plain paths to search for `"…"` alone, and for every header.
    pub fn search_path(&self, planner: &mut Planner<'_>) -> (Vec<String>, Vec<String>) {
        let (search, is_mirrored) = (&self.prepared.target.settings.search, self.prepared.mirror.is_some());
        let mut plain = |folder: &PathBuf| self.folder(planner, folder);
        let (mut quoted, all): (Vec<_>, _) =
            (search.quoted.iter().map(&mut plain).collect(), search.all.iter().map(&mut plain).collect());
        // The compatibility headers are named from the mirror's root, and so is a header that a macro holds the name of.
        let graph = &self.prepared.target.graph;
        let has_macro_name = |(id, file): (FileId, &SourceFile)| {
            graph.edges(id).any(|(name, target)| target.is_some() && file.segments[name.segment].role == Role::Define)
        };
        if is_mirrored && (self.prepared.backend.translates_to_hip() || graph.files().any(has_macro_name)) {
            quoted.push(self.mirror_root.to_string_lossy().into_owned());
        }
        (quoted, all)
    }

    /// The plain path by which a compiler reads a folder's headers: that of their translations, if they have any.
    fn folder(&self, planner: &mut Planner<'_>, folder: &Path) -> String {
        match &self.prepared.mirror {
            Some(mirror) => planner
                .paths
                .folder(&normalize(&self.mirror_root.join(mirror.layout.folder(planner.request.root, folder)))),
            None => planner.paths.folder(folder),
        }
    }

    /// The user's options, with plain paths, and with the folders and macros that suit the mirror.
    pub fn flags(&self, planner: &mut Planner<'_>, given: &Flags) -> Flags {
        use options::Role::{Define, PreInclude, Undefine};
        let (mut flags, mut untranslated) = (given.clone(), Vec::new());
        flags.map_values(&options::Role::SEARCH, |text| {
            let folder = Path::new(text);
            if !(folder.is_absolute() && folder.is_dir()) {
                return Some(text.to_owned());
            }
            // The mirror has only the headers that were seen to be included.
            if self.prepared.mirror.is_some() {
                untranslated.extend(["-idirafter".to_owned(), planner.paths.folder(folder)]);
            }
            Some(self.folder(planner, folder))
        });
        // In a mirror, a unit's entry includes them.
        flags.map_values(&[PreInclude], |text| match &self.prepared.mirror {
            Some(_) => None,
            None if Path::new(text).is_absolute() => {
                Some(planner.paths.file(Path::new(text)).to_string_lossy().into_owned())
            }
            None => Some(text.to_owned()),
        });
        if self.prepared.backend.translates_to_hip() {
            flags.map_values(&[Define, Undefine], |text| {
                Some(text.parse().map_or_else(|_| text.to_owned(), |define| translate_define(&define)))
            });
        }
        flags.and(&Flags::parse(&untranslated, Compiler::Gcc))
    }

    /// The file of the graph that the compiler is given for a unit.
    pub fn entry(&self, unit: &Unit) -> FileId {
        let entry = self.prepared.mirror.as_ref().and_then(|mirror| mirror.entries.get(&unit.file));
        entry.copied().unwrap_or(unit.file)
    }

    /// The target's mirror, in the build folder.
    pub fn mirror_root(&self) -> &Path {
        &self.mirror_root
    }

    /// The file that holds a unit's code.
    pub fn file(&self, unit: &Unit) -> PathBuf {
        self.prepared
            .mirror
            .as_ref()
            .map_or_else(|| unit.path.clone(), |mirror| self.mirror_root.join(mirror.layout.home(self.entry(unit))))
    }

    /// The plain path to compile. A unit that has none is included from a stand-in called `stem`.
    pub fn source(&self, planner: &mut Planner<'_>, unit: &Unit, stem: &str) -> Result<String> {
        let (path, real) = (planner.paths.file(&self.file(unit)), &self.prepared.target.graph[unit.file].path);
        let upsets_nvcc = self.prepared.backend.compiler() == Compiler::Nvcc
            && real.as_os_str().as_bytes().iter().any(|byte| b"$`\"\\\n".contains(byte));
        if is_plain(&path) && path.file_name().unwrap_or_default().len() <= NAME_LIMIT && !upsets_nvcc {
            return Ok(path.to_string_lossy().into_owned());
        }
        let language = if unit.language.is_device() { self.prepared.backend.own_language() } else { unit.language };
        let stand_in = format!("{stem}.{}", language.suffix());
        let way = relative(&Path::new("/").join(&path), crate::host::files::parent(&Path::new("/").join(&stand_in)));
        let line = include_line(if path.is_absolute() { &path } else { &way }, &unit.path)?;
        planner.plan.files.push(Output::bytes(&stand_in, line));
        planner.plan.origins.add(stand_in.clone().into(), real);
        Ok(stand_in)
    }

    /// Whether ninja can read the names in a unit's depfile.
    pub fn has_readable_depfile(&self, unit: &Unit, closure: &[FileId]) -> bool {
        let is_readable = |path: &Path| {
            path.as_os_str().as_bytes().iter().all(|&byte| is_plain_byte(byte) || byte == b' ' || !byte.is_ascii())
        };
        let graph = &self.prepared.target.graph;
        let mut names = closure.iter().flat_map(|&id| graph.edges(id)).filter(|(_, target)| target.is_some());
        let homes =
            || self.prepared.mirror.iter().flat_map(|mirror| closure[1..].iter().map(|&id| mirror.layout.home(id)));
        is_readable(Path::new(unit.path.file_name().unwrap_or_default()))
            && names.all(|(reference, _)| is_readable(&reference.name.path))
            && homes().all(is_readable)
    }

    /// A hash of all that a unit may include, in any pass.
    pub fn fingerprint(&self, closure: &[FileId]) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        for &id in closure {
            hasher.update(self.hashes[id].as_bytes());
        }
        hasher.finalize()
    }
}

fn header_names(folder: &Path) -> String {
    let mut hasher = blake3::Hasher::new();
    // A toolkit's folder is large, and changes only with its release.
    if !is_system_folder(folder) {
        for path in discover::files_below(folder) {
            if is_header(&path) || path.extension().is_none() {
                hasher.update(path.as_os_str().as_bytes());
            }
        }
    }
    hasher.finalize().to_string()
}
