//! The programs that reach a cache or a service.

use std::path::PathBuf;

use super::job::Job;
use super::remote_action::RemoteAction;
use super::service::Service;
use super::{fetch, sccache};
use crate::diagnostic::Result;
use crate::event::Reporter;
use crate::execute::options::Execution;
use crate::host::owned_tree::Content;
use crate::host::process::shell_line;
use crate::plan::Plan;
use crate::toolchain::Toolchain;
use crate::toolchain::install::Installer;
use crate::toolchain::probes::Probes;

/// The programs that the options call for, checked before any work is done.
pub struct Helpers<'a> {
    pub(super) sccache: Option<PathBuf>,
    pub(super) service: Option<Service<'a>>,
}

impl<'a> Helpers<'a> {
    pub fn find(
        execution: &'a Execution,
        installer: &Installer<'a>,
        probes: &mut Probes<'_>,
        reporter: &mut dyn Reporter,
    ) -> Result<Self> {
        let service = Service::new(execution, installer.environment)?;
        Ok(Self { sccache: execution.cache.then(|| sccache::find(installer, probes, reporter)).transpose()?, service })
    }

    /// The shell lines that try to fetch results before the plan's own commands run. No key is known until then.
    pub fn command_lines(&self, plan: &Plan, toolchain: &Toolchain) -> Vec<String> {
        if self.sccache.is_none() && self.service.is_none() {
            return Vec::new();
        }
        let read =
            |path: &str| match plan.files.iter().find(|file| file.path.as_os_str() == path).map(|file| &file.content) {
                Some(Content::Bytes(text)) => String::from_utf8_lossy(text).into_owned(),
                _ => String::new(),
            };
        let mut lines = Vec::new();
        for job in Job::among(0..plan.actions.len(), plan, toolchain, &read) {
            let folder = fetch::job_folder(&job);
            let stand_in = format!("../{}", sccache::STAND_IN_FILE);
            let look_up = self.sccache.as_ref().map(|program| {
                shell_line([program.to_string_lossy().as_ref(), &stand_in].into_iter().chain(sccache::ARGUMENTS))
            });
            let service = self.service.as_ref().filter(|_| RemoteAction::is_possible(&job));
            let send = service.map(|service| shell_line(service.command("KEY", &job.action.output)));
            let attempts: Vec<_> =
                look_up.into_iter().chain(send).map(|line| format!("(cd {folder} && {line})")).collect();
            lines.extend(
                (!attempts.is_empty()).then(|| job.preprocessing_line(job.action, &folder)).into_iter().chain(attempts),
            );
        }
        lines
    }
}
