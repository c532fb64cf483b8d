//! Results from a shared cache and from remote workers.
//!
//! Each outdated compile is preprocessed here, which gives its key and its inputs. Its result is then fetched, if it
//! can be, into a scratch folder. Ninja runs as always: it takes what was fetched and compiles the rest. So whatever
//! goes wrong with a store or a service ends in an ordinary local compile, and no output is ever half written.

mod bounded;
mod compilers;
mod fetch;
mod headers;
mod job;
mod remote_action;
mod rules;
mod scan;
mod sccache;
mod service;
mod session;
mod summary;

use std::path::PathBuf;

use self::job::Job;
use self::remote_action::RemoteAction;
use self::service::Service;
use super::options::Execution;
use crate::diagnostic::{Diagnostic, Result};
use crate::event::Reporter;
use crate::host::environment::Environment;
use crate::host::owned_tree::Content;
use crate::host::process::shell_line;
use crate::plan::Plan;
use crate::toolchain::Toolchain;
use crate::toolchain::install::Installer;
use crate::toolchain::probes::Probes;

pub(super) use self::session::run;

/// The programs that the options call for, checked before any work is done.
pub struct Helpers<'a> {
    sccache: Option<PathBuf>,
    service: Option<Service<'a>>,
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

/// The program that a variable names. One that points at nothing is an error.
fn program_from(variable: &str, environment: &Environment) -> Result<Option<PathBuf>> {
    let find = |name: String| {
        environment.program(&name).ok_or_else(|| {
            Diagnostic::error("bad-variable", format!("{variable} is `{name}`, but there is no such program"))
                .hint("set it to the program's path, or unset it")
                .failure()
        })
    };
    environment.text(variable).map(find).transpose()
}
