//! The JUnit XML report: one test case for each job.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::chosen_jobs::Matrix;
use super::run::{JobReport, JobStatus};
use crate::diagnostic::{Diagnostic, IoContext, Result};
use crate::event::Reporter;
use crate::execute::build_folder::BuildFolder;
use crate::host::files::{parent, write_whole};
use crate::host::owned_tree::Output;
use crate::host::process::Interrupt;

/// It also marks a file as ours to replace.
const HEAD: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"kernelwright matrix\"";
const REPORTS_FOLDER: &str = "matrix-reports";

impl Matrix<'_> {
    /// Writes the report of some jobs, and returns its path.
    pub fn write_junit(&self, reports: &[JobReport], reporter: &mut dyn Reporter) -> Result<PathBuf> {
        let xml = self.junit(reports);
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

    fn junit(&self, reports: &[JobReport]) -> String {
        let count = |status| reports.iter().filter(|report| report.status == status).count();
        let totals = format!(
            r#"tests="{}" failures="{}" errors="0" skipped="{}" time="{:.3}""#,
            reports.len(),
            count(JobStatus::Failed),
            count(JobStatus::Skipped),
            reports.iter().map(|report| report.duration).sum::<std::time::Duration>().as_secs_f64(),
        );
        let suite = attribute(&self.project.name());
        let mut xml = format!("{HEAD} {totals}>\n  <testsuite name=\"{suite}\" {totals}>\n");
        for report in reports {
            let (name, backend) = (attribute(&report.job.name), report.job.backend);
            let seconds = report.duration.as_secs_f64();
            let _ = writeln!(xml, r#"    <testcase name="{name}" classname="{suite}.{backend}" time="{seconds:.3}">"#);
            if let Some(Diagnostic { code, message, .. }) = report.cause() {
                let message = attribute(message);
                let _ = match &report.error {
                    Some(error) => {
                        let text = self.listing(&error.diagnostics);
                        writeln!(xml, r#"      <failure type="{code}" message="{message}">{text}</failure>"#)
                    }
                    None => writeln!(xml, r#"      <skipped message="{message}"/>"#),
                };
            }
            if !report.warnings.is_empty() {
                let _ = writeln!(xml, "      <system-err>{}</system-err>", self.listing(&report.warnings));
            }
            xml += "    </testcase>\n";
        }
        xml + "  </testsuite>\n</testsuites>\n"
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

/// XML has no way at all to write most control characters, so they are spelt out.
fn text(raw: &str) -> String {
    let escape = |c: char| match c {
        '&' => "&amp;".to_owned(),
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '\n' | '\t' => c.to_string(),
        _ if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') => c.escape_default().to_string(),
        _ => c.to_string(),
    };
    raw.chars().map(escape).collect()
}

fn attribute(raw: &str) -> String {
    text(raw).replace('"', "&quot;").replace('\n', "&#10;").replace('\t', "&#9;")
}
