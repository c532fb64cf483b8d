//! What a command line adds to the targets.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::flags;
use super::near_paths::missing_folder;
use super::project::Project;
use super::target::Settings;
use crate::diagnostic::{Diagnostic, ErrorKind, IoContext, Result};
use crate::event::Reporter;
use crate::host::environment::Environment;
use crate::host::observed;
use crate::options::{Flags, Reach, Role};
use crate::sources::exclusions::Exclusions;
use crate::sources::system_headers::{is_cuda_toolkit_folder, is_system_folder};
use crate::vocabulary::{Backend, Define, WarpModel};

/// How to read a tree's sources, over and above its manifest.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SourceOptions {
    /// Include folders, searched before the manifest's.
    pub include: Vec<PathBuf>,
    /// Macros, defined after the manifest's.
    pub defines: Vec<Define>,
    /// Globs of files to leave out.
    pub exclude: Vec<String>,
    /// The value of `__CUDA_ARCH__` under HIP, instead of the one chosen for each source.
    pub cuda_arch: Option<u32>,
    /// The width of a warp under HIP. `None` takes the manifest's, or else 32 wherever the code allows.
    pub warp: Option<WarpModel>,
}

/// [`SourceOptions`] and the rest of a command line, checked and made absolute.
#[derive(Debug, Default)]
pub struct Given {
    options: SourceOptions,
    exclusions: Exclusions,
    flags: Flags,
    /// The sources that were named after the first.
    pub more_sources: Vec<PathBuf>,
    library_files: Vec<PathBuf>,
}

impl Given {
    pub fn new(options: &SourceOptions, project: &Project, environment: &Environment) -> Result<Self> {
        let folder = |path: &PathBuf| {
            observed::path(&environment.absolute(path));
            let real = environment.absolute(path).canonicalize().ok().filter(|real| real.is_dir());
            real.ok_or_else(|| missing_folder(environment.working_directory(), &path.to_string_lossy()).misuse())
        };
        let here = environment.working_directory().canonicalize().cannot("open", environment.working_directory())?;
        let exclusions = Exclusions::new(options.exclude.clone(), &[&project.root, &here]);
        let include = options.include.iter().map(folder).collect::<Result<_>>()?;
        let exclusions = exclusions.map_err(|(_, why)| Diagnostic::error("bad-glob", why).misuse())?;
        Ok(Self { options: SourceOptions { include, ..options.clone() }, exclusions, ..Self::default() })
    }

    /// Takes compiler options as nvcc would, and returns the architectures among them.
    pub fn add_flags(
        &mut self,
        words: &[String],
        backend: Backend,
        environment: &Environment,
        reporter: &mut dyn Reporter,
    ) -> Result<Vec<String>> {
        let here = environment.working_directory();
        self.flags = Flags::from_command_line(words)?.with_files_read(here).anchored(here);
        reporter.conclude(ErrorKind::Usage, flags::lacked(&self.flags.reaching(Reach::Device), backend))?;
        Ok(self.flags.take_archs(backend.compiler()))
    }

    /// Takes the files that were named after the project's own path: sources, and objects and libraries to link.
    pub fn add_files(&mut self, paths: &[PathBuf], project: &Project, environment: &Environment) -> Result<()> {
        for path in paths {
            observed::path(&environment.absolute(path));
            match Project::locate(path, environment)?.single_file {
                Some(file) if is_for_linker(&file) => self.library_files.push(file),
                Some(file) if project.single_file.is_some() && project.manifest_path().is_none() => {
                    self.more_sources.push(file)
                }
                _ => {
                    let message = format!("{} cannot be built together with the path before it", path.display());
                    let hint = "name one folder or several source files; a kernelwright.toml can list any mixture";
                    return Err(Diagnostic::error("usage", message).hint(hint).misuse());
                }
            }
        }
        Ok(())
    }

    pub fn excludes(&self, path: &Path) -> bool {
        self.exclusions.exclude(path)
    }

    /// Warnings for the `--exclude` globs that match none of `files`.
    pub fn idle_exclusions(&self, files: &[PathBuf]) -> Vec<Diagnostic> {
        let idle = self.exclusions.idle(files).into_iter().map(|index| &self.exclusions.patterns[index]);
        idle.map(|pattern| Diagnostic::warning("empty-glob", format!("--exclude `{pattern}` matches no source")))
            .collect()
    }

    pub(super) fn apply(&self, settings: &mut Settings, backend: Backend, reporter: &mut dyn Reporter) {
        self.apply_flags(settings);
        let mut listed: Vec<_> = self.options.include.iter().cloned().chain(settings.search.all.drain(..)).collect();
        for flags in [&mut settings.host_flags, &mut settings.device_flags] {
            flags.map_values(&Role::SEARCH, |folder| {
                if Path::new(folder).is_absolute() && is_system_folder(Path::new(folder)) {
                    listed.push(folder.into());
                    return None;
                }
                Some(folder.to_owned())
            });
        }
        let mut seen = FxHashSet::default();
        for folder in listed {
            if backend.translates_to_hip() && is_cuda_toolkit_folder(&folder) && !folder.join("hip").is_dir() {
                let message = format!("{} holds NVIDIA's headers, and is left out for ROCm", folder.display());
                reporter.diagnostics([Diagnostic::note("toolkit-include", message)]);
                continue;
            }
            let list = if is_system_folder(&folder) { &mut settings.system_include } else { &mut settings.search.all };
            if seen.insert(folder.clone()) {
                list.push(folder);
            }
        }
        // A later definition replaces an earlier one, instead of drawing a warning for each source.
        let (mut defines, mut seen) = ([&settings.defines[..], &self.options.defines].concat(), FxHashSet::default());
        defines.reverse();
        defines.retain(|define| seen.insert(define.name().to_owned()));
        defines.reverse();
        let mut levels =
            defines.extract_if(.., |define| backend.translates_to_hip() && define.name() == "__CUDA_ARCH__");
        settings.cuda_arch = levels.next().and_then(|define| define.value().parse().ok()).or(settings.cuda_arch);
        drop(levels);
        settings.defines = defines;
        settings.cuda_arch = self.options.cuda_arch.or(settings.cuda_arch);
        settings.warp = self.options.warp.or(settings.warp);
    }

    /// The command line's options come after the manifest's, and so win.
    fn apply_flags(&self, settings: &mut Settings) {
        let mut given = self.flags.clone();
        // It must not reach the sources in C, as it would among the host's options.
        if let Some(standard) = given.take(|flag| flag.role() == Role::Standard).last(Role::Standard) {
            settings.standard = Some(standard.to_owned());
            settings.host_flags.take(|flag| flag.role() == Role::Standard);
            settings.device_flags.take(|flag| flag.role() == Role::Standard);
        }
        let in_manifest = settings.rdc.or(settings.device_flags.take_relocatable());
        settings.rdc = given.take_relocatable().or(in_manifest);
        settings.host_flags = settings.host_flags.and(&given.reaching(Reach::Compiles));
        settings.device_flags = settings.device_flags.and(&given.reaching(Reach::Device));
        settings.link_flags = settings.link_flags.and(&given.reaching(Reach::Link));
        settings.library_files.extend_from_slice(&self.library_files);
        // The driver's stub must never be loaded.
        let folders = given.values(&[Role::LibraryFolder]).map(PathBuf::from);
        settings.run_paths.extend(folders.filter(|folder| folder.is_absolute() && !folder.ends_with("stubs")));
    }
}

/// Whether a file is an object or a library, by its name.
pub fn is_for_linker(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    [".o", ".a", ".so"].iter().any(|suffix| name.ends_with(suffix)) || name.contains(".so.")
}
