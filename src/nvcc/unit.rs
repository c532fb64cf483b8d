//! One CUDA source, translated with all that it includes.
//!
//! The translations are laid over the user's files through clang's virtual file system. So every path stays the user's:
//! in messages, in depfiles, in `__FILE__` and in debug information.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::call::Source;
use super::own_port;
use super::session::Session;
use crate::backend::plain_paths::include_line;
use crate::diagnostic::{Diagnostic, IoContext, Result};
use crate::host::environment::Environment;
use crate::host::files::normalize;
use crate::host::owned_tree::Content;
use crate::options::{Flags, Role};
use crate::sources::file::SourceFile;
use crate::sources::graph::{IncludeGraph, SearchPath};
use crate::toolchain::archs::Arch;
use crate::toolkit::contents::CONTENTS;
use crate::toolkit::settings::{DEVICE_FOLDER, INCLUDE_FOLDER};
use crate::translate::layout::Layout;
use crate::translate::{self, COMPAT_FOLDER, Finding, TranslationInput};
use crate::unit::pass::Standard;
use crate::vocabulary::{Define, Language};

/// A folder with one of these holds a vendor's or the system's headers, which are not the project's to translate.
const FOREIGN_HEADERS: [&str; 2] = ["cuda_runtime_api.h", "hip/hip_runtime_api.h"];

pub struct Unit {
    pub graph: IncludeGraph,
    /// The real path of the user's source.
    pub source: PathBuf,
    /// The file to give the compiler.
    pub entry: String,
    /// The options that show the compiler the translation.
    pub flags: Vec<String>,
    pub findings: Vec<Finding>,
    pub multiplies_matrices: bool,
}

/// The overlay is looked up by a path's spelling, so one that leads through a link must be replaced.
fn without_links(typed: &str, environment: &Environment) -> Option<(String, PathBuf)> {
    let absolute = environment.absolute(Path::new(typed));
    let real = absolute.canonicalize().ok()?;
    Some((if normalize(&absolute) == real { typed.to_owned() } else { real.to_str()?.to_owned() }, real))
}

/// Leaves in `flags` the folders that hipcc is to search, and returns those of them that are the project's.
fn search_path(flags: &mut Flags, session: &Session<'_>) -> SearchPath {
    let (mut search, mut system) = (SearchPath::default(), Vec::new());
    for (role, list) in Role::SEARCH.into_iter().zip([&mut search.all, &mut search.quoted, &mut system]) {
        flags.map_values(&[role], |typed| {
            let (spelt, real) = without_links(typed, session.environment)?;
            let is_ours = real == session.settings.folder.join("bin");
            if is_ours || real == Path::new("/usr/include") || real.join(FOREIGN_HEADERS[0]).is_file() {
                return None;
            }
            list.extend((!real.join(FOREIGN_HEADERS[1]).is_file()).then_some(real));
            Some(spelt)
        });
    }
    // A folder that is named both ways is searched as a system one.
    search.all.retain(|folder| !system.contains(folder));
    search.all.append(&mut system);
    search
}

impl Unit {
    /// Takes from `flags` what the translation stands for.
    pub fn translate(
        session: &Session<'_>,
        source: &Source<'_>,
        flags: &mut Flags,
        defines: &[Define],
        standard: &str,
    ) -> Result<Self> {
        let (environment, settings) = (session.environment, session.settings);
        let search = search_path(flags, session);
        let mut graph = IncludeGraph::searching(&search);
        let absolute = environment.absolute(Path::new(source.path));
        let missing = || Diagnostic::error("no-such-path", format!("there is no file `{}`", source.path)).failure();
        let file = graph.load(&absolute)?.ok_or_else(missing)?;
        let real = graph[file].path.clone();
        let spelt = if normalize(&absolute) == real { source.path.to_owned() } else { real.display().to_string() };

        let forced = forced_headers(flags, &real, session);
        let has_own_entry = !forced.is_empty() || Language::of(&real) != Some(Language::Cuda);
        let (unit, entry) = if has_own_entry {
            // Those headers need the prologue too, and the suffix is what tells a CUDA source.
            let lines =
                forced.iter().chain([&real]).map(|file| include_line(file, file)).collect::<Result<Vec<_>>>()?;
            let entry = session.write("entry.cu", lines.concat())?;
            (graph.insert(SourceFile::parse(entry.clone().into(), lines.concat())), entry)
        } else {
            (file, spelt)
        };
        graph.link(&search, defines)?;
        if own_port::hide(&mut graph, file, defines) {
            graph.link(&search, defines)?;
        }
        let translation = translate::translate(&TranslationInput {
            graph: &graph,
            layout: &Layout::unrenamed(Path::new("/"), &graph),
            units: &[unit],
            defines,
            standard: Standard::from_name(standard),
            cuda_arch: Some(session.call.capability * 10),
            warp: Some(settings.warp),
            hip_version: Some(settings.hip),
            archs: &settings.archs,
            has_wide_warps: settings.archs.iter().any(|name| Arch::named(name).has_64_lanes()),
            torch: None,
        })?;

        let compat = session.scratch().join(INCLUDE_FOLDER).join(COMPAT_FOLDER);
        std::fs::create_dir_all(&compat).cannot("create", &compat)?;
        let mut overlay = Vec::new();
        for (index, output) in translation.files.iter().enumerate() {
            let Content::Bytes(text) = &output.content else { continue };
            if output.path.starts_with(COMPAT_FOLDER) {
                session.write(&format!("{INCLUDE_FOLDER}/{}", output.path.display()), text)?;
            } else if !std::fs::read(Path::new("/").join(&output.path)).is_ok_and(|own| own == *text) {
                let name = Path::new("/").join(&output.path);
                let name = name.to_str().ok_or("its name is not UTF-8").cannot("translate", &name)?.to_owned();
                overlay.push(json!({ "type": "file", "name": name, "external-contents": session.write(&index.to_string(), text)? }));
            }
        }
        let overlay = json!({ "version": 0, "use-external-names": false, "roots": overlay });
        let mut flags = vec!["-ivfsoverlay".to_owned(), session.write("overlay.yaml", overlay.to_string())?];
        flags.extend(has_own_entry.then(|| format!("-ffile-prefix-map={entry}={}", source.path)));
        let multiplies_matrices = !translation.multiplying_units.is_empty();
        Ok(Self { graph, source: real, entry, flags, findings: translation.findings, multiplies_matrices })
    }
}

/// Takes from `flags` the headers that are read before the source. One that is not found here is searched for.
fn forced_headers(flags: &mut Flags, source: &Path, session: &Session<'_>) -> Vec<PathBuf> {
    let is_probe = CONTENTS.device_probes.iter().any(|name| source.ends_with(name));
    let mut files =
        Vec::from_iter(is_probe.then(|| session.settings.folder.join(DEVICE_FOLDER).join("probe_device.h")));
    let given = flags.take(|flag| flag.role() == Role::PreInclude);
    let found = |name: &str| without_links(name, session.environment).map_or_else(|| name.into(), |(_, real)| real);
    files.extend(given.values(&[Role::PreInclude]).map(found));
    files
}
