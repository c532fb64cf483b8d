//! A toolkit's `include/`. Host compilers read sources untranslated, so each header includes ROCm's and renames by macros.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::contents::{self, CONTENTS, Library};
use super::settings::{DRIVER_STATUS, HANDLE_TYPES, INCLUDE_FOLDER, Settings};
use crate::host::owned_tree::{Content, Output};
use crate::sources::file::HeaderName;
use crate::translate::layout::part_path;
use crate::translate::{DEVICE_QUERIES, parts_before};
use crate::unit::platform::{MACROS, Topic};
use crate::vendor::compat::{self, RULES};
use crate::vendor::{headers, names};

const HOST_FOLDER: &str = "kernelwright_host";
const RUNTIME_NAMES: [&str; 2] = ["runtime", "driver"];
/// A library's header brings these along. It is the name of a part too.
const COMPLEX: &str = "complex";
/// Its renames are for the project's own names.
const LEAKED_MACROS: &str = "leaked_macros";

/// `rocm` is ROCm's include folder, and `has` tells whether it has a library.
pub fn all(settings: &Settings, rocm: &Path, has: impl Fn(&Library) -> bool) -> Vec<Output> {
    let (mut files, mut renames) = (Vec::new(), BTreeMap::new());
    for (name, header) in headers::all() {
        let libraries: Vec<_> = CONTENTS.library.iter().filter(|library| library.declares(header)).collect();
        if header.cure.is_none() && libraries.iter().all(|library| library.package.is_some() || has(library)) {
            files.extend(
                header_text(name, &libraries, settings, rocm, &mut renames).map(|text| Output::bytes(name, text)),
            );
        }
    }
    files.extend(renames.into_iter().map(|(file, text)| Output::bytes(file, text)));
    files.extend(contents::copies("host", Path::new(HOST_FOLDER)));
    let macros = settings.macros().into_iter().map(|(name, value)| format!("#define {name} {value}\n"));
    files.push(Output::bytes(format!("{HOST_FOLDER}/settings.h"), macros.collect::<String>()));
    // Each value that translation would fill in is overridden by those macros.
    files.extend(compat::all().map(|(part, text)| Output::bytes(part_path(part), text)));
    files.extend(links_to_rocm(rocm));
    files.into_iter().map(|file| Output { path: Path::new(INCLUDE_FOLDER).join(file.path), ..file }).collect()
}

/// A Makefile names only this folder, so ROCm's own headers must be found in it.
fn links_to_rocm(rocm: &Path) -> Vec<Output> {
    let entries = rocm.read_dir().into_iter().flatten().flatten().filter(|_| rocm != Path::new("/usr/include"));
    let is_rocms = |name: &str| CONTENTS.rocm_headers.iter().any(|start| name.starts_with(start));
    let wanted = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_rocms));
    wanted.map(|entry| Output { path: entry.file_name().into(), content: Content::LinkTo(entry.path()) }).collect()
}

/// Adds the files of macros that it includes to `renames`. `None` if it would include itself.
fn header_text(
    name: &str,
    libraries: &[&Library],
    settings: &Settings,
    rocm: &Path,
    renames: &mut BTreeMap<String, String>,
) -> Option<String> {
    let found = headers::lookup(name)?;
    let (own_part, hip_name) = (found.header.part.as_deref(), found.hip_name());
    if hip_name.as_deref() == Some(name) {
        return None;
    }
    let mut text =
        format!("// Made by `kernelwright toolkit`: <{name}> on ROCm.\n#pragma once\n#pragma GCC system_header\n\n");
    let lacks_headers = |library: &&&Library| library.rocm().is_some_and(|folder| !rocm.join(folder).is_dir());
    if let Some(cure) = libraries.iter().filter(lacks_headers).find_map(|library| library.how_to_install()) {
        return Some(text + &format!("#error \"{cure}\"\n"));
    }
    let is_complex = !libraries.is_empty() || name == "cuComplex.h";
    let mut parts = parts_before(&HeaderName { path: name.into(), angled: true }, own_part);
    parts
        .extend(CONTENTS.runtime_parts.iter().map(String::as_str).chain(is_complex.then_some(COMPLEX)).chain(own_part));

    let mut includes = vec![format!("{HOST_FOLDER}/begin.h")];
    includes.extend(parts.iter().map(|part| part_path(part).display().to_string()));
    includes.extend(hip_name.into_iter().chain([format!("{HOST_FOLDER}/end.h")]));
    let of_libraries = libraries.iter().map(|library| library.names.as_str());
    for library in RUNTIME_NAMES.into_iter().chain(is_complex.then_some(COMPLEX)).chain(of_libraries) {
        let file = format!("{HOST_FOLDER}/names_of_{library}.h");
        renames.entry(file.clone()).or_insert_with(|| macros(names::of_library(library).collect(), settings));
        includes.push(file);
    }
    for part in compat::with_dependencies(parts).into_iter().filter(|part| *part != LEAKED_MACROS) {
        let rules = RULES.iter().filter(|rule| rule.name == part);
        let renamed: BTreeSet<_> = rules.flat_map(|rule| rule.renames.keys()).map(String::as_str).collect();
        if !renamed.is_empty() {
            let file = format!("{HOST_FOLDER}/names_in_{part}.h");
            renames.entry(file.clone()).or_insert_with(|| macros(renamed, settings));
            includes.push(file);
        }
    }
    text.extend(includes.iter().map(|file| format!("#include <{file}>\n")));

    // Meson reads the release from this line.
    text += &format!("\n#define CUDART_VERSION {0}\n#define CUDA_VERSION {0}\n", CONTENTS.release_number());
    let marks_it = |topic| matches!(topic, Topic::Header(headers) if headers.is_empty() || headers.contains(&name));
    text.extend(MACROS.iter().filter(|entry| marks_it(entry.topic)).map(|entry| format!("#define {}\n", entry.cuda)));
    Some(text)
}

fn macros(cuda_names: BTreeSet<&str>, settings: &Settings) -> String {
    let mut text = String::from("#pragma once\n");
    for cuda in cuda_names.into_iter().filter(|cuda| HANDLE_TYPES.iter().all(|(_, kept)| kept != cuda)) {
        let Some(name) = names::lookup(cuda.as_bytes()).filter(|name| name.support.includes(settings.hip)) else {
            continue;
        };
        let query = DEVICE_QUERIES.iter().find(|(query, _)| *query == cuda.as_bytes()).map(|(_, own)| *own);
        if cuda == "CUresult" {
            text += &format!("typedef {DRIVER_STATUS} {cuda};\n");
        } else if let Some(hip) = query.or(name.hip) {
            text += &format!("#define {cuda} {hip}\n");
        }
    }
    text
}
