//! From addresses in a code object to lines in the user's own files.
//!
//! A build leaves no absolute path in what it makes: a file is named as in the mirror, from the mirror's root.

use std::path::{Component, Path, PathBuf};

use addr2line::gimli::{self, EndianSlice, LittleEndian};
use object::{Object, ObjectSection};

use super::protocol::Thread;
use crate::host::environment::Environment;
use crate::host::files::normalize;
use crate::plan::relocatable_paths::{PathMap, TOOLKIT};
use crate::translate::COMPAT_FOLDER;
use crate::translate::layout::{place, rename_file, rename_folder};

/// Folders that tell a header of a toolkit or of the system, in a build that is not ours.
const FOREIGN_FOLDERS: [&str; 7] = [
    "/include/hip/",
    "/include/hipcub/",
    "/include/rocprim/",
    "/include/thrust/",
    "/include/c++/",
    "/lib/clang/",
    "/usr/include/",
];

const WORDS_SEARCHED: usize = 256;

/// The lines that led to a thread's instruction, innermost first. It is empty without debug information.
pub fn of(thread: &Thread, sources: Option<&Path>, environment: &Environment) -> Vec<(PathBuf, u32)> {
    let frames = frames(&thread.code_object, &thread.addresses).unwrap_or_default();
    let mut roots: Vec<_> = sources.map(Path::to_owned).into_iter().collect();
    roots.extend(thread.origin.as_deref().map(roots_of_build).unwrap_or_default());
    roots.push(environment.working_directory().to_owned());
    let mut lines = Vec::new();
    for (path, line) in frames.iter().filter(|(path, _)| !is_foreign(path)) {
        let found = roots.iter().find_map(|root| original(root, path));
        lines.push((found.unwrap_or_else(|| path.clone()), *line));
    }
    lines.dedup();
    lines
}

fn frames(code_object: &Path, addresses: &[u64]) -> Option<Vec<(PathBuf, u32)>> {
    let bytes = crate::binary::map(code_object).ok()?;
    let elf = object::read::elf::ElfFile64::<object::Endianness>::parse(&*bytes).ok()?;
    let section = |id: gimli::SectionId| {
        let data = elf.section_by_name(id.name()).and_then(|section| section.data().ok());
        Ok::<_, gimli::Error>(EndianSlice::new(data.unwrap_or_default(), LittleEndian))
    };
    let context = addr2line::Context::from_dwarf(gimli::Dwarf::load(section).ok()?).ok()?;
    let mut found = Vec::new();
    for &address in addresses {
        // What the compiler adds, as at the head of a loop, has no line. It belongs with what follows.
        let has_line = |at: &u64| context.find_location(*at).is_ok_and(|it| it.is_some_and(|it| it.line.is_some()));
        let address = (address..).step_by(4).take(WORDS_SEARCHED).find(has_line).unwrap_or(address);
        let Ok(mut inlined) = context.find_frames(address).skip_all_loads() else { continue };
        while let Ok(Some(frame)) = inlined.next() {
            if let Some(addr2line::Location { file: Some(file), line: Some(line), .. }) = frame.location {
                let path = Path::new(file);
                found.push((normalize(path.strip_prefix("/proc/self/cwd").unwrap_or(path)), line));
            }
        }
    }
    Some(found)
}

fn is_foreign(path: &Path) -> bool {
    let text = path.to_string_lossy();
    path.starts_with(COMPAT_FOLDER)
        || path.starts_with(TOOLKIT)
        || FOREIGN_FOLDERS.iter().any(|folder| path.is_absolute() && text.contains(folder))
}

/// The folders that a build left out of its paths, if the program or library is still in that build's folder.
fn roots_of_build(binary: &Path) -> Vec<PathBuf> {
    #[derive(serde::Deserialize)]
    struct Entry {
        directory: PathBuf,
        arguments: Vec<String>,
    }
    let text =
        binary.ancestors().skip(1).take(2).find_map(|folder| std::fs::read(folder.join("compile_commands.json")).ok());
    let mut roots = Vec::new();
    for Entry { directory, arguments } in
        serde_json::from_slice::<Vec<Entry>>(&text.unwrap_or_default()).unwrap_or_default()
    {
        let map = PathMap::of(&arguments);
        let omitted = map.folders().filter(|(_, name)| name.is_empty());
        let folders = omitted.filter_map(|(folder, _)| directory.join(folder).canonicalize().ok());
        // The mirror is one of them.
        roots.extend(folders.filter(|folder| !folder.starts_with(&directory)));
        roots.dedup();
    }
    roots
}

/// The file below `root`, or outside it, whose translation has this path in the mirror.
fn original(root: &Path, translated: &Path) -> Option<PathBuf> {
    if translated.is_absolute() {
        return None;
    }
    // Files outside the root are in a folder that tells how far up they are.
    let outside =
        root.ancestors().skip(1).find_map(|above| Some((above, translated.strip_prefix(place(root, above)).ok()?)));
    let (start, rest) = outside.unwrap_or((root, translated));
    let mut candidates = vec![start.to_owned()];
    for part in rest.components().map(Component::as_os_str) {
        let entries = candidates.iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
        let becomes_part =
            |name: &Path| [name.to_owned(), rename_file(name), rename_folder(name)].contains(&part.into());
        candidates =
            entries.filter(|entry| becomes_part(entry.file_name().as_ref())).map(|entry| entry.path()).collect();
    }
    // Where both exist, they both keep their names.
    candidates.into_iter().filter(|path| path.is_file()).max_by_key(|path| path.ends_with(rest))
}
