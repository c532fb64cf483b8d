//! The checks of one toolchain. Each runs even if the one before it failed.

use std::path::Path;

use super::report::{HostReport, ToolchainReport, Trial};
use super::trial;
use crate::diagnostic::{Diagnostic, Level, Result};
use crate::manifest::Target;
use crate::toolchain::archs::{self, Arch};
use crate::toolchain::locate::Located;
use crate::toolchain::probes::Probes;
use crate::toolchain::torch::Torch;
use crate::toolchain::{DeviceCompiler, HostTools, Toolchain, checks};
use crate::vocabulary::Backend;

/// What a build would ask of the toolchain that it chooses.
#[derive(Clone, Copy, Default)]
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
    /// `located` is `None` for the host compiler itself, and `demands` for a toolchain that builds do not choose.
    pub fn of(
        backend: Backend,
        located: Option<Located>,
        host: &HostTools,
        demands: Option<Demands<'_>>,
        probes: &mut Probes<'_>,
    ) -> Self {
        let compiler = if backend == Backend::Cuda { &host.for_nvcc } else { &host.cpp };
        let host_report = HostReport {
            path: compiler.program.clone(),
            name: compiler.name(probes).unwrap_or_default(),
            origin: compiler.variable.unwrap_or("PATH").to_owned(),
        };
        let report = ToolchainReport {
            backend,
            path: located.as_ref().map_or(&host_report.path, |located| &located.program).clone(),
            version: None,
            origin: located.as_ref().map_or(&host_report.origin, |located| &located.origin).clone(),
            is_chosen: demands.is_some(),
            archs: Vec::new(),
            host: located.is_some().then_some(host_report),
            trial: Trial::Skipped,
        };
        let mut this = Self { report, findings: Vec::new() };
        if let Some(toolchain) = this.note(Toolchain::examine(backend, located, host.clone(), probes)) {
            this.check(&toolchain, demands, probes);
        }
        if demands.is_none() {
            for finding in this.findings.iter_mut().filter(|finding| finding.level == Level::Error) {
                finding.level = Level::Warning;
            }
        }
        this
    }

    fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.findings.extend(error.diagnostics)).ok()
    }

    fn check(&mut self, toolchain: &Toolchain, demands: Option<Demands<'_>>, probes: &mut Probes<'_>) {
        let mut arch = None;
        if let Some(compiler) = &toolchain.device {
            self.report.version = compiler.release.clone();
            self.report.archs = self.note(compiler.supported_archs(probes)).unwrap_or_default();
            self.findings.extend(checks::of_release(toolchain));
            let of_host = self.note(checks::of_host_compiler(toolchain, probes));
            self.findings.extend(of_host.into_iter().flatten());
            arch = demands.and_then(|demands| self.check_demands(compiler, demands, probes));
            arch = arch.or_else(|| archs::usual(compiler));
        } else {
            self.report.version = self.note(toolchain.host.cpp.release(probes)).flatten().map(|found| found.release);
        }
        let result = trial::run(toolchain, arch, probes.environment);
        self.report.trial = if result.is_ok() { Trial::Passed } else { Trial::Failed };
        // A fault that has been named already is what made it fail.
        let is_explained =
            |found: &Diagnostic| found.level == Level::Error && ["bad-release", "host-compiler"].contains(&found.code);
        if !self.findings.iter().any(is_explained) {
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
        let backend = compiler.backend;
        self.findings.extend(demands.torch.and_then(|torch| checks::of_toolkit_for_torch(torch, compiler)));
        let listed = demands.targets.iter().map(|target| {
            let ((archs, line), file) = target.settings.archs.as_ref().zip(demands.manifest)?;
            Some((archs.as_slice(), file, *line))
        });
        let lists: Vec<_> = if demands.targets.is_empty() { vec![None] } else { listed.collect() };
        let choices: Vec<_> = lists
            .into_iter()
            .filter_map(|list| self.note(archs::choose(backend, demands.archs, list, compiler, probes)))
            .collect();
        choices.into_iter().flat_map(|choice| choice.archs).next()
    }
}
