//! `kernelwright matrix`.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use serde_json::json;

use super::common::Defaults;
use super::printer::Printer;
use crate::matrix::{Job, JobReport, JobStatus, Matrix, MatrixOptions, Shard};
use crate::{Backend, Environment, ErrorKind, Execution, OutFolder, matrix};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// A list of jobs
    Json,
    /// A matrix for GitHub's fromJSON; with --run, annotations
    Github,
    /// A child pipeline for GitLab
    Gitlab,
}

#[derive(Args)]
pub struct Arguments {
    /// A folder with a kernelwright.toml, any folder of CUDA sources, or one file
    path: Option<PathBuf>,
    /// How to print the jobs
    #[arg(long, default_value = "json")]
    format: Format,
    /// Build the jobs here, and go on past failures
    #[arg(long)]
    run: bool,
    /// Take only the I-th of N parts, counting from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Take only this backend's jobs
    #[arg(long, value_delimiter = ',')]
    backend: Vec<Backend>,
    /// Take only this job
    #[arg(long, value_name = "NAME")]
    job: Vec<String>,
    /// Where to build, with a folder for each job [default: a folder for PATH in the user's cache]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write the JUnit report here [default: matrix-reports/junit.xml under --out]
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also choose from this toolkit, or those in this folder; KERNELWRIGHT_TOOLCHAINS lists more
    #[arg(long, value_name = "DIR")]
    toolchain: Vec<PathBuf>,
    /// Skip a job whose toolchain is missing, instead of failing it
    #[arg(long)]
    allow_missing: bool,
    /// Install missing toolchains with apt, pip or conda
    #[arg(long)]
    install: bool,
    /// Commands to run at once in the whole run [default: what fits the processors, the memory and MAX_JOBS]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Build with debug information and no optimisation
    #[arg(long)]
    debug: bool,
    /// torch's package folder, the one with version.py [default: that of the Python on PATH]
    #[arg(long, value_name = "DIR")]
    torch: Option<PathBuf>,
    #[command(flatten)]
    execution: Execution,
}

pub fn run(arguments: Arguments, defaults: &Defaults, environment: &Environment, printer: &mut Printer) -> ExitCode {
    let path = arguments.path.clone().unwrap_or_else(|| defaults.path.clone());
    let command = command_of_a_job(&arguments, environment.display_path(&path));
    let options = MatrixOptions {
        backends: arguments.backend,
        names: arguments.job,
        shard: arguments.shard,
        out: arguments.out.map_or_else(|| defaults.out.clone(), OutFolder::At),
        junit: arguments.junit,
        // In a listing they are folders of the machines that will run the jobs.
        toolchains: if arguments.run { arguments.toolchain } else { Vec::new() },
        allow_missing: arguments.allow_missing,
        install: arguments.install,
        jobs: arguments.jobs.map(usize::from),
        debug: arguments.debug,
        torch: arguments.torch,
        execution: arguments.execution,
        ..MatrixOptions::new(path)
    };
    match Matrix::open(&options, environment) {
        Ok(matrix) if arguments.run => {
            super::common::stop_on_signals(&options.interrupt);
            let is_on_github = environment.text("GITHUB_ACTIONS").is_some_and(|value| value == "true");
            let annotates = is_on_github || arguments.format == Format::Github;
            build(&matrix, annotates.then_some(environment), printer)
        }
        Ok(matrix) => {
            let checked =
                if arguments.format == Format::Github { matrix::check_for_github(matrix.jobs()) } else { Ok(()) };
            let listed = checked.map(|()| list(matrix.jobs(), arguments.format, &command, printer));
            printer.conclude(listed)
        }
        Err(error) => {
            let status = printer.conclude(Err(error));
            if arguments.run {
                finish(false, &[], None, printer);
            }
            status
        }
    }
}

/// The command that builds a job elsewhere as `--run` would here.
fn command_of_a_job(arguments: &Arguments, path: &Path) -> Vec<String> {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let path = if text(path).starts_with('-') { format!("./{}", text(path)) } else { text(path) };
    let mut words = vec!["kernelwright".to_owned(), "matrix".to_owned(), path, "--run".to_owned()];
    let Arguments { allow_missing, install, debug, execution, .. } = arguments;
    let switches = [
        ("--allow-missing", allow_missing),
        ("--install", install),
        ("--debug", debug),
        ("--cache", &execution.cache),
        ("--timings", &execution.timings),
    ];
    words.extend(switches.into_iter().filter(|(_, is_on)| **is_on).map(|(flag, _)| flag.to_owned()));
    words.extend(arguments.out.iter().map(|folder| format!("--out={}", text(folder))));
    words.extend(arguments.toolchain.iter().map(|folder| format!("--toolchain={}", text(folder))));
    words.extend(arguments.torch.iter().map(|folder| format!("--torch={}", text(folder))));
    words.extend(arguments.jobs.iter().map(|jobs| format!("--jobs={jobs}")));
    words.extend(execution.remote.iter().map(|url| format!("--remote={url}")));
    words.extend(execution.remote_jobs.iter().map(|jobs| format!("--remote-jobs={jobs}")));
    words.extend(execution.remote_timeout.iter().map(|seconds| format!("--remote-timeout={seconds}")));
    words
}

fn list(jobs: &[Job], format: Format, command: &[String], printer: &Printer) {
    jobs.iter().for_each(|job| printer.record("job", json!(job)));
    match format {
        Format::Json => printer.text(&format!("{:#}", json!(jobs))),
        Format::Github => {
            let matrix = matrix::github_matrix(jobs);
            printer.data(&matrix.to_string(), "github-matrix", matrix.clone());
        }
        Format::Gitlab => {
            let yaml = matrix::gitlab_pipeline(jobs, command);
            printer.data(yaml.trim_end(), "gitlab-pipeline", json!({ "yaml": yaml }));
        }
    }
}

fn build(matrix: &Matrix<'_>, github: Option<&Environment>, printer: &mut Printer) -> ExitCode {
    let mut reports = Vec::new();
    for (index, job) in matrix.jobs().iter().enumerate() {
        printer.status("Job", &format!("{} ({} of {})", job.name, index + 1, matrix.jobs().len()));
        let report = matrix.run(job, printer);
        report.error.iter().flat_map(|error| &error.diagnostics).for_each(|error| printer.diagnostic(error));
        let artifacts: Vec<_> = report.build.artifacts.iter().map(|path| path.to_string_lossy()).collect();
        let fields = json!({
            "name": job.name, "backend": job.backend, "version": job.version, "status": report.status,
            "success": report.status == JobStatus::Passed, "toolchain": report.toolchain, "archs": archs(&report),
            "compiled": report.build.compiled, "artifacts": artifacts, "seconds": report.duration.as_secs_f64(),
        });
        printer.record("job-finished", fields);
        reports.push(report);
    }
    for line in github.iter().flat_map(|environment| matrix::github_annotations(&reports, environment)) {
        // The runner reads both streams, and in JSON ours holds nothing else.
        if printer.is_json() { drop(writeln!(std::io::stderr(), "{line}")) } else { printer.text(&line) }
    }
    let junit = matrix.write_junit(&reports, printer);
    let file = junit.as_ref().ok().map(|file| printer.path(file));
    let success = junit.is_ok() && reports.iter().all(|report| report.status != JobStatus::Failed);
    printer.conclude(junit.map(drop));
    printer.text(&table(&reports));
    file.iter().for_each(|file| printer.status("Wrote", file));
    finish(success, &reports, file, printer);
    let is_misuse = |report: &JobReport| report.error.as_ref().is_some_and(|error| error.kind == ErrorKind::Usage);
    ExitCode::from(if success { 0 } else { 1 + u8::from(!reports.is_empty() && reports.iter().all(is_misuse)) })
}

fn archs(report: &JobReport) -> &[String] {
    if report.build.archs.is_empty() { &report.job.archs } else { &report.build.archs }
}

fn counts(reports: &[JobReport]) -> [usize; 3] {
    [JobStatus::Passed, JobStatus::Failed, JobStatus::Skipped]
        .map(|status| reports.iter().filter(|report| report.status == status).count())
}

fn finish(success: bool, reports: &[JobReport], junit: Option<String>, printer: &Printer) {
    let [passed, failed, skipped] = counts(reports);
    let fields = json!({ "success": success, "passed": passed, "failed": failed, "skipped": skipped, "junit": junit });
    printer.record("matrix-finished", fields);
}

fn table(reports: &[JobReport]) -> String {
    let row = |report: &JobReport| {
        let cause = report.cause().map(|cause| format!(": {}", cause.message.lines().next().unwrap_or_default()));
        [
            report.job.name.clone(),
            report.toolchain.clone().unwrap_or_else(|| "-".to_owned()),
            Some(archs(report).join(",")).filter(|archs| !archs.is_empty()).unwrap_or_else(|| "-".to_owned()),
            format!("{:.1} s", report.duration.as_secs_f64()),
            format!("{}{}", report.status, cause.unwrap_or_default()),
        ]
    };
    let head = ["job", "toolchain", "archs", "time", "result"].map(str::to_owned);
    let rows: Vec<_> = [head].into_iter().chain(reports.iter().map(row)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    let [a, b, c, d] = [0, 1, 2, 3].map(width);
    let lines = rows.iter().map(|[job, tools, archs, time, result]| {
        format!("{job:<a$}  {tools:<b$}  {archs:<c$}  {time:>d$}  {result}\n")
    });
    let [passed, failed, skipped] = counts(reports);
    format!("{}\n{passed} passed, {failed} failed, {skipped} skipped", lines.collect::<String>())
}
