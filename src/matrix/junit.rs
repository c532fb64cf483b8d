//! The JUnit XML report: one test case for each job.

use std::path::{Path, PathBuf};

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::chosen_jobs::Matrix;
use super::run::{JobReport, JobStatus};
use crate::diagnostic::{Diagnostic, IoContext, Result};
use crate::event::Reporter;
use crate::execute::build_folder::BuildFolder;
use crate::host::files::{parent, write_whole};
use crate::host::owned_tree::Output;
use crate::host::process::Interrupt;

/// How a report starts, which marks a file as ours to replace.
const HEAD: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"kernelwright matrix\"";
const REPORTS_FOLDER: &str = "matrix-reports";

impl Matrix<'_> {
    /// Writes the report of some jobs, and returns its path.
    pub fn write_junit(&self, reports: &[JobReport], reporter: &mut dyn Reporter) -> Result<PathBuf> {
        let xml = self.junit(reports).to_string().cannot("write", Path::new("the JUnit report"))?;
        if let Some(file) = &self.options.junit {
            let file = self.environment.absolute(file);
            check_replaceable(&file)?;
            std::fs::create_dir_all(parent(&file)).cannot("create", parent(&file))?;
            return write_whole(&file, xml.as_bytes()).map(|()| file);
        }
        let shard = self.options.shard.map(|shard| format!("-{}-of-{}", shard.number, shard.count));
        let name = format!("junit{}.xml", shard.unwrap_or_default());
        // As a build folder, it is one that `clean` removes. An interrupted run has a report too.
        let folder = self.options.out.resolve(&self.project, self.environment)?.join(REPORTS_FOLDER);
        BuildFolder::lock(&folder, &Interrupt::default(), reporter)?.update(
            &[Output::bytes(&name, xml)],
            &[],
            reporter,
        )?;
        Ok(folder.join(name))
    }

    fn junit(&self, reports: &[JobReport]) -> Report {
        let mut suite = TestSuite::new(self.project.name());
        for report in reports {
            let mut status = match report.status {
                JobStatus::Passed => TestCaseStatus::success(),
                JobStatus::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
                JobStatus::Skipped => TestCaseStatus::skipped(),
            };
            if let Some(cause) = report.cause() {
                status.set_message(text(&cause.message));
            }
            if let Some(error) = &report.error {
                status.set_type(error.diagnostics[0].code).set_description(self.listing(&error.diagnostics));
            }
            let mut case = TestCase::new(&report.job.name, status);
            case.set_classname(format!("{}.{}", self.project.name(), report.job.backend)).set_time(report.duration);
            if !report.warnings.is_empty() {
                case.set_system_err(self.listing(&report.warnings));
            }
            suite.add_test_case(case);
        }
        let (mut junit, time) = (Report::new("kernelwright matrix"), reports.iter().map(|job| job.duration).sum());
        suite.set_time(time);
        junit.set_time(time).add_test_suite(suite);
        junit
    }

    fn listing(&self, diagnostics: &[Diagnostic]) -> String {
        let line = |diagnostic: &Diagnostic| {
            let file = diagnostic.file.as_ref().map(|file| self.environment.display_path(file).to_owned());
            format!("{}\n", Diagnostic { file, ..diagnostic.clone() })
        };
        text(&diagnostics.iter().map(line).collect::<String>())
    }
}

/// Fails unless `file` is new, empty, or an earlier report.
pub fn check_replaceable(file: &Path) -> Result<()> {
    let is_ours = |content: Vec<u8>| content.is_empty() || content.starts_with(HEAD.as_bytes());
    match file.symlink_metadata() {
        Ok(found) if !(found.is_file() && std::fs::read(file).is_ok_and(is_ours)) => {
            Err(Diagnostic::error("foreign-file", "kernelwright did not write this, and would overwrite it")
                .in_file(file)
                .hint("name another file with --junit, or remove it")
                .failure())
        }
        _ => Ok(()),
    }
}

/// XML cannot hold these two characters, and quick-junit takes out only the control characters.
fn text(raw: &str) -> String {
    raw.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
