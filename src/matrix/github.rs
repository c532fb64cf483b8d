//! What GitHub Actions reads: a matrix, and annotations.

use std::path::Path;

use serde_json::{Value, json};

use super::run::JobReport;
use crate::diagnostic::{Diagnostic, Level, Result};
use crate::host::environment::Environment;
use crate::host::files::canonicalize_existing_part;
use crate::manifest::matrix::Job;

/// The most jobs that GitHub makes of one matrix.
const JOB_LIMIT: usize = 256;

/// Fails if GitHub would refuse a matrix of these jobs, which it does only once the workflow runs.
pub fn check_for_github(jobs: &[Job]) -> Result<()> {
    let (message, hint) = match jobs.len() {
        0 => ("this shard has no job, and GitHub refuses an empty matrix".to_owned(), "use fewer shards".to_owned()),
        1..=JOB_LIMIT => return Ok(()),
        count => (
            format!("the matrix has {count} jobs, and GitHub takes at most {JOB_LIMIT}"),
            format!(
                "list it in parts with --shard I/{}, or build several architectures in each job",
                count.div_ceil(JOB_LIMIT)
            ),
        ),
    };
    Err(Diagnostic::error("matrix-size", message).hint(hint).misuse())
}

/// The jobs as `strategy.matrix` takes them from `fromJSON`. `arch` holds `archs` as `--arch` takes them.
pub fn github_matrix(jobs: &[Job]) -> Value {
    let entry = |job: &Job| {
        let mut entry = json!({ "backend": job.backend, "name": job.name, "version": job.version });
        (entry["archs"], entry["arch"]) = (json!(job.archs), json!(job.archs.join(",")));
        if job.simulate.is_some() {
            entry["simulate"] = json!(true);
        }
        entry
    };
    json!({ "include": jobs.iter().map(entry).collect::<Vec<_>>() })
}

/// A workflow command for each error and warning. GitHub shows few, so one that several jobs met comes once.
pub fn github_annotations(reports: &[JobReport], environment: &Environment) -> Vec<String> {
    let workspace = environment.path("GITHUB_WORKSPACE").unwrap_or_else(|| environment.working_directory().into());
    let workspace = canonicalize_existing_part(&workspace);
    let mut found: Vec<(&Diagnostic, Vec<&str>)> = Vec::new();
    let gist = |it: &'_ Diagnostic| (it.level, it.file.clone(), it.line, it.message.clone());
    let mut places = rustc_hash::FxHashMap::default();
    for report in reports {
        // The log is on a runner that will be gone.
        for diagnostic in report.diagnostics().filter(|diagnostic| diagnostic.code != "full-log") {
            let place = *places.entry(gist(diagnostic)).or_insert(found.len());
            if place == found.len() {
                found.push((diagnostic, Vec::new()));
            }
            found[place].1.push(&report.job.name);
        }
    }
    found.into_iter().map(|(diagnostic, jobs)| annotation(diagnostic, &jobs, &workspace)).collect()
}

fn annotation(diagnostic: &Diagnostic, jobs: &[&str], workspace: &Path) -> String {
    let mut text = diagnostic.message.clone();
    let mut properties = Vec::new();
    let line = diagnostic.line.filter(|&line| line > 0);
    match diagnostic.file.as_ref().map(|file| file.strip_prefix(workspace).map_err(|_| file)) {
        Some(Ok(file)) => {
            properties.push(format!("file={}", property(&file.to_string_lossy())));
            properties.extend(line.map(|line| format!("line={line}")));
        }
        // GitHub can show only the repository's files.
        Some(Err(file)) => {
            text = format!("{}{}: {text}", file.display(), line.map(|line| format!(":{line}")).unwrap_or_default());
        }
        None => {}
    }
    properties.push(format!("title={}", property(&format!("{} in {}", diagnostic.code, jobs.join(" and ")))));
    text.extend(diagnostic.detail.iter().map(|detail| format!("\n{}", detail.trim_end())));
    text.extend(diagnostic.hint.iter().map(|hint| format!("\nhint: {hint}")));
    let command = if diagnostic.level == Level::Error { "error" } else { "warning" };
    format!("::{command} {}::{}", properties.join(","), data(&text))
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
