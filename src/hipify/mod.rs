//! Offline translation: a complete HIP mirror of a tree, made with no toolchain.

mod mirror_tree;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use rustix::fs::{XattrFlags, getxattr, setxattr};

use self::mirror_tree::Tree;
use crate::diagnostic::{Diagnostic, Error, ErrorKind, Level, Result};
use crate::event::Reporter;
use crate::host::environment::Environment;
use crate::host::files::{below, canonicalize_existing_part};
use crate::host::owned_tree::{Change, Content, Owner, Update};
use crate::manifest::{Given, Project, SourceOptions};
use crate::sources::graph::IncludeGraph;
use crate::sources::infer_includes::{self, HeaderIndex};
use crate::sources::spelling::Spellings;
use crate::toolchain::torch::Torch;
use crate::translate;
use crate::unit::pass::Standard;
use crate::vendor::torch::is_gpu_header;
use crate::vocabulary::{Backend, Language};

/// The mirror's folder knows its sources by this extended attribute, since its files must be the same in any checkout.
const SOURCE_ATTRIBUTE: &str = "user.kernelwright.source";
const LONGEST_PATH: usize = 4096;

/// What to translate, and where to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HipifyOptions {
    /// A folder, or one source.
    pub path: PathBuf,
    /// The mirror's folder. It must not overlap the sources.
    pub out: PathBuf,
    /// Include folders, defines and exclusions.
    pub sources: SourceOptions,
    /// The C++ standard that the sources are written in, such as `c++20`. `None` takes the manifest's.
    pub std: Option<String>,
    /// Compares the mirror with what it should be, and writes nothing.
    pub dry_run: bool,
    /// Fills in [`ChangedFile::diff`].
    pub diff: bool,
    /// Fails on any warning, before writing.
    pub strict: bool,
    /// Overwrites and removes files in the mirror that were edited by hand.
    pub force: bool,
    /// torch's package folder. With it, torch's own headers and names are translated as that release needs.
    pub torch: Option<PathBuf>,
}

impl HipifyOptions {
    /// Translates `path` into `out` with every default.
    pub fn new(path: impl Into<PathBuf>, out: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            out: out.into(),
            sources: SourceOptions::default(),
            std: None,
            dry_run: false,
            diff: false,
            strict: false,
            force: false,
            torch: None,
        }
    }
}

/// A file of the mirror that was written or removed, or in a dry run would be.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ChangedFile {
    /// Absolute.
    pub path: PathBuf,
    /// Its source is gone.
    pub is_removed: bool,
    /// What is there now was not written by kernelwright.
    pub is_hand_edited: bool,
    /// A unified diff from what is there now, or from the CUDA source if nothing is.
    pub diff: Option<String>,
}

/// What a translation did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HipifyReport {
    /// The number of files in the mirror.
    pub files: usize,
    /// What differed from the mirror as it was.
    pub changes: Vec<ChangedFile>,
    /// The standard to give hipcc with `-std`.
    pub std: String,
    /// The folders to give hipcc with `-iquote`: the mirror itself last.
    pub quote_include: Vec<PathBuf>,
    /// The folders to give hipcc with `-I`.
    pub include: Vec<PathBuf>,
}

/// Translates a tree of CUDA sources to HIP.
pub fn hipify(options: &HipifyOptions, environment: &Environment, reporter: &mut dyn Reporter) -> Result<HipifyReport> {
    let project = Project::open(&options.path, environment)?;
    let out = canonicalize_existing_part(&environment.absolute(&options.out));
    if project.root.starts_with(&out) || (project.single_file.is_none() && out.starts_with(&project.root)) {
        return Err(overlap(&out, &project.root));
    }
    let torch = options.torch.as_ref().map(|folder| Torch::read(&environment.absolute(folder), None)).transpose()?;
    let mut given = Given::new(&options.sources, &project, environment)?;
    let flags = Vec::from_iter(options.std.as_ref().map(|standard| format!("-std={standard}")));
    given.add_flags(&flags, Backend::Rocm, environment, reporter)?;
    let mut settings = project.translation_settings(&given, reporter)?;
    let (defines, std) = (settings.device_defines(), settings.device_standard().to_owned());
    let mut tree = Tree::list(&project, &given)?;
    let mut graph = IncludeGraph::searching(&settings.search);
    tree.load(&mut graph)?;
    let mut files = if project.single_file.is_some() {
        infer_includes::neighbours(&mut graph, &settings.search, &defines, &project.root)?
    } else {
        tree.files()
    };
    // A name that a system folder supplies is no reason to add a folder of the tree.
    let is_supplied = |name: &OsStr| settings.system_include.iter().any(|folder| folder.join(name).is_file());
    files.retain(|file| !file.file_name().is_some_and(is_supplied));
    let mut findings =
        infer_includes::infer(&mut graph, &mut settings.search, &defines, &project.root, &HeaderIndex::new(&files))?;
    // Whichever candidate the user's own -I picks, its name in the mirror is the same.
    findings.iter_mut().for_each(|ambiguity| ambiguity.level = Level::Warning);
    findings.append(&mut tree.warnings);
    findings.extend(Spellings::of(&files).check(&graph));

    let (layout, rest) = tree.lay_out(&graph)?;
    let copied = rest
        .iter()
        .filter_map(|output| if let Content::CopyOf(source) = &output.content { Some(source) } else { None });
    if let Some(source) =
        graph.files().map(|(_, file)| &file.path).chain(copied).find(|source| below(source, &out).is_some())
    {
        return Err(overlap(&out, source));
    }
    if torch.is_none() && graph.outside_headers().any(|name| is_gpu_header(&name.path)) {
        reporter.status(
            "Leaving",
            "torch's own CUDA names, since they depend on its release; --torch DIR translates them".to_owned(),
        );
    }

    let included = graph.included_files();
    let is_unit =
        |id| Language::of(&graph[id].path).is_some_and(|language| language.is_device() || !included.contains(&id));
    let translation = translate::translate(&translate::TranslationInput {
        graph: &graph,
        layout: &layout,
        units: &graph.files().map(|(id, _)| id).filter(|&id| is_unit(id)).collect::<Vec<_>>(),
        defines: &defines,
        standard: Standard::from_name(&std),
        archs: &[],
        cuda_arch: settings.cuda_arch,
        warp: settings.warp,
        hip_version: None,
        has_wide_warps: true,
        torch: torch.map(|torch| torch.hipify),
    })?;
    findings.extend(translation.findings.into_iter().map(|finding| finding.diagnostic));
    let (fatal, other): (Vec<_>, Vec<_>) =
        findings.into_iter().partition(|finding| options.strict && finding.level == Level::Warning);
    reporter.diagnostics(other);
    Error::if_any(
        ErrorKind::Failed,
        fatal.into_iter().map(|warning| Diagnostic { level: Level::Error, ..warning }).collect(),
    )?;

    let mut outputs = translation.files;
    outputs.extend(crate::operators::for_mirror(&project, &given, reporter));
    mirror_tree::complete(&mut outputs, rest);
    let _turn = (!options.dry_run).then(|| wait_for_turn(&out));
    // One source says nothing of the others that were translated into the same folder.
    let mut update = Update::compare_within(&out, &outputs, |_| project.single_file.is_none())?;
    let originals: FxHashMap<_, _> =
        graph.files().filter(|_| options.diff).map(|(id, file)| (layout.home(id), file.path.as_path())).collect();
    let changed = |change: &Change<'_>| ChangedFile {
        path: out.join(&change.path),
        is_removed: change.content.is_none(),
        is_hand_edited: matches!(change.owner, Owner::Edited | Owner::Foreign),
        diff: options
            .diff
            .then(|| diff(&out.join(&change.path), change, originals.get(change.path.as_path()).copied(), environment)),
    };
    let changes = update.changes.iter().map(changed).collect();
    if !options.dry_run {
        if options.force {
            update.adopt_alike();
        } else {
            if update.changes.iter().any(|change| change.content.is_none()) {
                refuse_another_trees(&out, &project.root)?;
            }
            update.refuse_to_harm("move the change to the CUDA source, under `#ifdef __HIP_PLATFORM_AMD__` if need be; --force discards it")?;
        }
        update.apply()?;
        // Some file systems have no attributes, and then the folder is taken for the mirror of whatever is given.
        let _ = setxattr(&out, SOURCE_ATTRIBUTE, project.root.as_os_str().as_bytes(), XattrFlags::empty());
    }
    let in_out = |folders: &[PathBuf]| {
        folders.iter().map(|folder| out.join(folder).components().collect()).collect::<Vec<PathBuf>>()
    };
    let quote_include = [in_out(&layout.search.quoted), vec![out.clone()]].concat();
    Ok(HipifyReport { files: outputs.len(), changes, std, quote_include, include: in_out(&layout.search.all) })
}

/// A file whose source is not in this tree is no stale one if the folder mirrors another tree, which still exists.
fn refuse_another_trees(out: &Path, root: &Path) -> Result<()> {
    let mut buffer = [0; LONGEST_PATH];
    let length = getxattr(out, SOURCE_ATTRIBUTE, &mut buffer).unwrap_or(0);
    let earlier = Path::new(OsStr::from_bytes(&buffer[..length]));
    if earlier == root || !earlier.is_dir() {
        return Ok(());
    }
    let message = format!("this folder holds the translation of {}, which would be removed", earlier.display());
    let hint = "give each tree an --out of its own, or translate a folder that holds both; --force replaces it";
    Err(Diagnostic::error("another-mirror", message).in_file(out).hint(hint).failure())
}

fn overlap(out: &Path, source: &Path) -> Error {
    Diagnostic::error(
        "out-overlaps-sources",
        format!("the output folder {} overlaps the sources at {}", out.display(), source.display()),
    )
    .hint("choose an --out that is outside them")
    .misuse()
}

/// Locks the mirror's folder against another translation, where the file system can.
fn wait_for_turn(out: &Path) -> std::io::Result<std::fs::File> {
    std::fs::create_dir_all(out)?;
    let folder = std::fs::File::open(out)?;
    folder.lock().map(|()| folder)
}

fn diff(path: &Path, change: &Change<'_>, original: Option<&Path>, environment: &Environment) -> String {
    let read = |path: &Path| std::fs::read(path).unwrap_or_default();
    let (old_path, new) = match change.content {
        Some(Content::CopyOf(source)) => (if change.owner == Owner::Nobody { source } else { path }, read(source)),
        Some(Content::Bytes(bytes)) if change.owner == Owner::Nobody => {
            (original.unwrap_or(Path::new("/dev/null")), bytes.clone())
        }
        Some(Content::Bytes(bytes)) => (path, bytes.clone()),
        Some(Content::LinkTo(target)) => return format!("{} becomes a link to {}\n", path.display(), target.display()),
        Some(Content::Produced) | None => (path, Vec::new()),
    };
    let old = read(old_path);
    let [from, to] = [old_path, path].map(|path| environment.display_path(path).display().to_string());
    if old != new && (old.contains(&0) || new.contains(&0)) {
        return format!("Binary files {from} and {to} differ\n");
    }
    let [old, new] = [&old, &new].map(|bytes| String::from_utf8_lossy(bytes));
    similar::TextDiff::from_lines(&*old, &*new).unified_diff().header(&from, &to).to_string()
}
