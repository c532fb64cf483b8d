//! The checks of one toolchain. Each runs even if the one before it failed.

use std::path::Path;

use super::report::{HostReport, ToolchainReport, Trial};
use super::trial;
use crate::diagnostic::{Diagnostic, Level, Result};
use crate::manifest::Target;
use crate::toolchain::archs::{self, Arch};
use crate::toolchain::locate::Located;
use crate::toolchain::probes::Probes;
use crate::toolchain::profile::Profile;
use crate::toolchain::torch::Torch;
use crate::toolchain::{DeviceCompiler, HostTools, Toolchain, checks};
use crate::vocabulary::Backend;

/// What a build would ask of the toolchain that it chooses.
#[derive(Clone, Copy)]
pub struct Demands<'a> {
    pub archs: &'a [String],
    pub manifest: Option<&'a Path>,
    pub targets: &'a [Target],
    pub torch: Option<&'a Torch>,
}

pub struct Examination {
    pub report: ToolchainReport,
    pub findings: Vec<Diagnostic>,
}

impl Examination {
    /// `demands` is `None` for a toolkit that builds do not choose, whose faults are then only warnings.
    pub fn of_toolkit(
        backend: Backend,
        profile: &'static Profile,
        located: Located,
        host: Option<&HostTools>,
        demands: Option<Demands<'_>>,
        probes: &mut Probes<'_>,
    ) -> Self {
        let mut this = Self::new(backend, &located.program, &located.origin, demands.is_some());
        let host_compiler = host.map(|host| &host.for_nvcc);
        this.report.host = host_compiler.map(|compiler| HostReport {
            path: compiler.program.clone(),
            name: compiler.name(probes).unwrap_or_default(),
            origin: compiler.origin().to_owned(),
        });
        if let Some(compiler) = this.note(DeviceCompiler::examine(backend, profile, located, probes)) {
            this.check_toolkit(compiler, host, demands, probes);
        }
        for finding in this.findings.iter_mut().filter(|finding| demands.is_none() && finding.level == Level::Error) {
            finding.level = Level::Warning;
        }
        this
    }

    pub fn of_host(backend: Backend, host: HostTools, probes: &mut Probes<'_>) -> Self {
        let mut this = Self::new(backend, &host.cpp.program, host.cpp.origin(), true);
        this.report.version = this.note(host.cpp.release(probes)).flatten().map(|found| found.release);
        if let Some(toolchain) = this.note(Toolchain::of(Backend::Cpu, host, None, probes)) {
            this.prove(&toolchain, None, probes);
        }
        this
    }

    fn new(backend: Backend, program: &Path, origin: &str, is_chosen: bool) -> Self {
        let report = ToolchainReport {
            backend,
            path: program.to_owned(),
            version: None,
            origin: origin.to_owned(),
            is_chosen,
            archs: Vec::new(),
            host: None,
            trial: Trial::Skipped,
        };
        Self { report, findings: Vec::new() }
    }

    fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.findings.extend(error.diagnostics)).ok()
    }

    fn check_toolkit(
        &mut self,
        mut compiler: DeviceCompiler,
        host: Option<&HostTools>,
        demands: Option<Demands<'_>>,
        probes: &mut Probes<'_>,
    ) {
        self.report.version = compiler.release.clone();
        self.report.archs = self.note(compiler.supported_archs(probes)).unwrap_or_default();
        self.findings.extend(checks::of_release(&compiler));
        let arch = demands.and_then(|demands| self.check_demands(&compiler, demands, probes));
        let arch = arch.or_else(|| archs::usual(&compiler));
        let mut of_manifest =
            demands.iter().flat_map(|demands| demands.targets).flat_map(|target| &target.settings.device_flags);
        compiler.flags.extend(of_manifest.find(|flag| flag.ends_with(checks::ALLOW_ANY_HOST)).cloned());
        let toolchain = host.map(|host| Toolchain::of(compiler.backend, host.clone(), Some(compiler), probes));
        if let Some(toolchain) = toolchain.and_then(|toolchain| self.note(toolchain)) {
            let of_host = self.note(checks::of_host_compiler(&toolchain, probes));
            self.findings.extend(of_host.into_iter().flatten());
            self.prove(&toolchain, arch, probes);
        }
    }

    fn prove(&mut self, toolchain: &Toolchain, arch: Option<Arch>, probes: &Probes<'_>) {
        let result = trial::run(toolchain, arch, probes.environment);
        self.report.trial = if result.is_ok() { Trial::Passed } else { Trial::Failed };
        // After one of these, the compiler's own pages of errors say nothing new.
        let is_cause =
            |found: &Diagnostic| found.level == Level::Error && ["bad-release", "host-compiler"].contains(&found.code);
        if !self.findings.iter().any(is_cause) {
            self.note(result);
        }
    }

    /// Returns an architecture that a build would use.
    fn check_demands(
        &mut self,
        compiler: &DeviceCompiler,
        demands: Demands<'_>,
        probes: &mut Probes<'_>,
    ) -> Option<Arch> {
        self.findings.extend(demands.torch.and_then(|torch| checks::of_toolkit_for_torch(torch, compiler)));
        let listed = demands.targets.iter().map(|target| {
            let ((archs, line), file) = target.settings.archs.as_ref().zip(demands.manifest)?;
            Some((archs.as_slice(), file, *line))
        });
        let lists: Vec<_> = if demands.targets.is_empty() { vec![None] } else { listed.collect() };
        let choices: Vec<_> = lists
            .into_iter()
            .filter_map(|list| self.note(archs::choose((demands.archs, "--arch"), list, compiler, probes)))
            .collect();
        choices.into_iter().flat_map(|choice| choice.archs).next()
    }
}
