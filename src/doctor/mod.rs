//! Finding what would keep a build from working, before it is tried; and what did, from its log.

mod examination;
mod log;
mod report;
mod trial;

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use self::examination::{Demands, Examination};
use crate::diagnostic::{Diagnostic, Level, Result};
use crate::event::{Event, Reporter};
use crate::host::environment::Environment;
use crate::manifest::{Given, Project, Target};
use crate::toolchain::install::Tool;
use crate::toolchain::probes::Probes;
use crate::toolchain::profile::Profile;
use crate::toolchain::torch::Torch;
use crate::toolchain::{HostTools, archs, checks, locate, ninja};
use crate::vocabulary::Backend;

pub use self::log::explain_log;
pub use self::report::{DoctorReport, GpuReport, HostReport, ToolchainReport, TorchReport, Trial};

/// What to check.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DoctorOptions {
    /// A project. If it has a manifest, that is checked too, with its architectures.
    pub path: Option<PathBuf>,
    /// The one backend to check, which must then be installed. `None` checks those that are.
    pub backend: Option<Backend>,
    /// Architectures that `backend`'s toolkit must have.
    pub archs: Vec<String>,
    /// torch's package folder. `None` takes that of `python`.
    pub torch: Option<PathBuf>,
    /// The Python whose torch is meant. `None` takes the one on `PATH`.
    pub python: Option<PathBuf>,
}

/// Lists the machine's toolchains, judges them, and proves each by a trial compile.
///
/// What is wrong with the machine is in the report. Only a wrong call or manifest is an error.
pub fn doctor(options: &DoctorOptions, environment: &Environment, reporter: &mut dyn Reporter) -> Result<DoctorReport> {
    let has_own_tools = |backend: &Backend| backend.abilities().stands_in_for.is_none();
    let backends =
        options.backend.map_or_else(|| Backend::all().into_iter().filter(has_own_tools).collect(), |one| vec![one]);
    if let Some(backend) = backends.iter().find(|&&backend| !options.archs.is_empty() && Profile::of(backend).is_none())
    {
        let wrong = Diagnostic::error("unknown-arch", format!("the {backend} backend's compiler has no architectures"));
        return Err(wrong.hint("name a GPU's backend with --backend, or leave --arch out").misuse());
    }
    let project = options.path.as_ref().map(|path| Project::open(path, environment)).transpose()?;
    let project = project.filter(|project| project.manifest_path().is_some());
    let mut doctor = Doctor { options, probes: Probes::in_memory(environment), report: DoctorReport::default() };
    let targets = backends.iter().map(|&backend| doctor.targets(project.as_ref(), backend));
    let targets = targets.collect::<Result<Vec<_>>>()?;
    let torch = doctor.find_torch()?;
    for (&backend, targets) in backends.iter().zip(&targets) {
        // Unasked, a torch is judged only by the toolkit of its own vendor.
        let torch = torch.as_ref().filter(|torch| options.backend.is_some() || checks::backend_of(torch) == backend);
        let manifest = project.as_ref().and_then(Project::manifest_path);
        doctor.check_backend(backend, Demands { archs: &options.archs, manifest, targets, torch }, reporter);
    }

    let mut report = doctor.report;
    for backend in Backend::all() {
        report.gpus.extend(archs::present(backend, environment).into_iter().map(|arch| GpuReport { backend, arch }));
    }
    report.ninja = ninja(environment);
    report.findings.extend(report.ninja.is_none().then(|| as_warning(Tool::ninja().missing())));
    let mut seen = FxHashSet::default();
    report.findings.retain(|finding| seen.insert(finding.clone()));
    Ok(report)
}

fn as_warning(finding: Diagnostic) -> Diagnostic {
    Diagnostic { level: Level::Warning, ..finding }
}

struct Doctor<'a> {
    options: &'a DoctorOptions,
    probes: Probes<'a>,
    report: DoctorReport,
}

impl Doctor<'_> {
    fn targets(&self, project: Option<&Project>, backend: Backend) -> Result<Vec<Target>> {
        let Some(project) = project else { return Ok(Vec::new()) };
        // A project need not be meant for every backend.
        let is_not_meant = |found: &Diagnostic| ["no-sources", "wrong-backend"].contains(&found.code);
        match project.targets(backend, &[], &Given::default(), &mut |_: Event| {}) {
            Err(error) if self.options.backend.is_none() && error.diagnostics.iter().all(is_not_meant) => {
                Ok(Vec::new())
            }
            result => result,
        }
    }

    fn find_torch(&mut self) -> Result<Option<Torch>> {
        let DoctorOptions { torch: folder, python, .. } = self.options;
        let torch = match Torch::find(folder.as_deref(), python.as_deref(), self.probes.environment) {
            Err(error) if folder.is_none() && python.is_none() => {
                self.report.findings.extend(error.diagnostics.into_iter().map(as_warning));
                None
            }
            result => result?,
        };
        self.report.torch = torch.as_ref().map(|torch| TorchReport {
            path: torch.folder.clone(),
            version: torch.release.clone(),
            backend: checks::backend_of(torch),
            toolkit_version: torch.hip.or(torch.cuda).map(|version| version.to_string()),
        });
        Ok(torch)
    }

    fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.report.findings.extend(error.diagnostics)).ok()
    }

    fn check_backend(&mut self, backend: Backend, demands: Demands<'_>, reporter: &mut dyn Reporter) {
        let (environment, profile) = (self.probes.environment, Profile::of(backend));
        self.report.findings.extend(demands.torch.and_then(|torch| self.judge_vendor(torch, backend)));
        // A build stops at a bad variable, and so chooses nothing.
        let is_decided =
            profile.is_none_or(|profile| self.note(locate::check_variables(profile, environment)).is_some());
        let toolkits = profile.map(|profile| locate::all(profile, environment)).unwrap_or_default();
        if let Some(profile) = profile.filter(|_| toolkits.is_empty()) {
            self.report.missing.push(backend);
            let missing = Tool::toolkit(backend, profile).missing();
            match self.options.backend {
                Some(_) => self.report.findings.extend(is_decided.then_some(missing)),
                None => self.report.findings.extend(demands.torch.map(|_| as_warning(missing))),
            }
            return;
        }
        let host = HostTools::find(backend, environment);
        let host = self.note(host.and_then(|host| host.ok_or_else(|| Tool::host_compiler().missing().failure())));
        let mut examinations = Vec::new();
        for (index, (profile, located)) in profile.into_iter().cycle().zip(toolkits).enumerate() {
            reporter.status("Checking", located.program.display().to_string());
            let demands = (is_decided && index == 0).then_some(demands);
            examinations.push(Examination::of_toolkit(
                backend,
                profile,
                located,
                host.as_ref(),
                demands,
                &mut self.probes,
            ));
        }
        if let Some(host) = host.filter(|_| profile.is_none()) {
            reporter.status("Checking", host.cpp.program.display().to_string());
            examinations.push(Examination::of_host(backend, host, &mut self.probes));
        }
        self.report.missing.extend(examinations.is_empty().then_some(backend));
        for Examination { report, findings } in examinations {
            self.report.toolchains.push(report);
            self.report.findings.extend(findings);
        }
    }

    /// A torch for the CPU that merely happens to be around is no fault of the toolchain's.
    fn judge_vendor(&self, torch: &Torch, backend: Backend) -> Option<Diagnostic> {
        let is_named = self.options.torch.is_some() || self.options.python.is_some();
        let finding = checks::of_vendor(torch, backend)?;
        Some(if is_named || checks::backend_of(torch) != Backend::Cpu { finding } else { as_warning(finding) })
    }
}
