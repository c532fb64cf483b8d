//! Progress and diagnostics to stderr and data to stdout; or, as JSON, diagnostics to stdout too.

use std::io::{IsTerminal, Stderr, Write};
use std::path::Path;
use std::process::ExitCode;

use anstream::AutoStream;
use anstyle::AnsiColor;
use clap::{ColorChoice, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use super::renderer::Renderer;
use crate::{Diagnostic, Environment, ErrorKind, Event, Level, Reporter, Result};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum MessageFormat {
    Human,
    Json,
}

pub struct Printer {
    format: MessageFormat,
    is_quiet: bool,
    environment: Option<Environment>,
    stderr: AutoStream<Stderr>,
    bar: Option<ProgressBar>,
    renderer: Renderer,
    /// Those of the warnings and errors that were printed as text, in the order of their first use.
    codes: Vec<&'static str>,
}

/// A closed pipe is the reader's choice. After any other failure the answer is lost, so the program ends at once.
fn print(line: &str) {
    match writeln!(std::io::stdout(), "{line}") {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            let error = Diagnostic::error("io", format!("cannot write to standard output: {cause}"));
            let _ = writeln!(std::io::stderr(), "{error}");
            std::process::exit(1);
        }
        _ => {}
    }
}

impl Printer {
    pub fn new(format: MessageFormat, color: ColorChoice, is_quiet: bool, environment: Option<Environment>) -> Self {
        let choice = match color {
            ColorChoice::Auto => anstream::ColorChoice::Auto,
            ColorChoice::Always => anstream::ColorChoice::Always,
            ColorChoice::Never => anstream::ColorChoice::Never,
        };
        Self {
            format,
            is_quiet,
            environment,
            stderr: AutoStream::new(std::io::stderr(), choice),
            bar: None,
            renderer: Renderer::default(),
            codes: Vec::new(),
        }
    }

    pub fn path(&self, path: &Path) -> String {
        self.environment
            .as_ref()
            .map_or(path, |environment| environment.display_path(path))
            .to_string_lossy()
            .into_owned()
    }

    pub fn is_json(&self) -> bool {
        self.format == MessageFormat::Json
    }

    /// One JSON line, with `reason` first. In text, nothing.
    pub fn record(&self, reason: &str, fields: Value) {
        if self.format == MessageFormat::Json {
            let mut line = serde_json::Map::from_iter([("reason".to_owned(), reason.into())]);
            line.extend(fields.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), value.clone())));
            print(&Value::Object(line).to_string());
        }
    }

    /// A line of text on stdout. In JSON, nothing.
    pub fn text(&self, text: &str) {
        if self.format == MessageFormat::Human {
            print(text);
        }
    }

    /// A result, in whichever form was asked for.
    pub fn data(&self, text: &str, reason: &str, fields: Value) {
        self.text(text);
        self.record(reason, fields);
    }

    pub fn status(&mut self, verb: &str, message: &str) {
        if !self.is_quiet {
            let style = AnsiColor::Green.on_default().bold();
            self.say(&format!("{style}{verb:>12}{style:#} {message}\n"));
        }
    }

    pub fn say(&mut self, text: &str) {
        self.bar.take().inspect(ProgressBar::finish_and_clear);
        let _ = self.stderr.write_all(text.as_bytes());
    }

    pub fn diagnostic(&mut self, diagnostic: &Diagnostic) {
        let Diagnostic { level, code, message, line, columns, detail, hint, .. } = diagnostic;
        let file = diagnostic.file.as_ref().map(|file| self.path(file));
        if self.format == MessageFormat::Json {
            let (column, end_column) = columns.as_ref().map(|columns| (columns.start, columns.end)).unzip();
            let fields = json!({
                "level": level, "code": code, "message": message, "file": file, "line": line, "column": column,
                "end_column": end_column, "hint": hint, "detail": detail,
            });
            return self.record("diagnostic", fields);
        }
        if *level == Level::Note && self.is_quiet {
            return;
        }
        if *level != Level::Note && !self.codes.contains(code) {
            self.codes.push(code);
        }
        let text = self.renderer.render(diagnostic, file.as_deref());
        self.say(&text);
    }

    /// Ends a run that printed warnings or errors.
    pub fn point_to_explanations(&mut self) {
        match self.codes.as_slice() {
            [] => {}
            [code] => self.say(&format!("For more about this, run `kernelwright explain {code}`.\n")),
            codes => {
                let list = codes.join(", ");
                self.say(&format!("For more about these, run `kernelwright explain` with one of: {list}.\n"));
            }
        }
    }

    fn progress(&mut self, finished: usize, total: usize, description: String) {
        if self.is_quiet || !std::io::stderr().is_terminal() {
            return self.status(&format!("[{finished}/{total}]"), &description);
        }
        let style = || {
            ProgressStyle::with_template("             [{bar:24}] {pos}/{len} {wide_msg}")
                .map(|style| style.progress_chars("=> "))
        };
        let bar =
            self.bar.get_or_insert_with(|| style().into_iter().fold(ProgressBar::new(0), ProgressBar::with_style));
        bar.set_length(total as u64);
        bar.set_position(finished as u64);
        bar.set_message(description);
    }

    /// Prints the errors, if any, and gives the exit status.
    pub fn conclude(&mut self, result: Result<()>) -> ExitCode {
        let Err(error) = result else { return ExitCode::SUCCESS };
        error.diagnostics.iter().for_each(|diagnostic| self.diagnostic(diagnostic));
        ExitCode::from(if error.kind == ErrorKind::Usage { 2 } else { 1 })
    }
}

impl Reporter for Printer {
    fn report(&mut self, event: Event) {
        match event {
            Event::Diagnostic(diagnostic) => self.diagnostic(&diagnostic),
            Event::Status { verb, message } => self.status(verb, &message),
            Event::Progress { finished, total, description } => self.progress(finished, total, description),
            Event::Command(line) => self.data(&line, "command", json!({ "command": line })),
            Event::Cache { hits, misses, skipped } => {
                self.record("cache", json!({ "hits": hits, "misses": misses, "skipped": skipped }));
            }
            Event::Remote { executed, cached, local } => {
                self.record("remote", json!({ "executed": executed, "cached": cached, "local": local }));
            }
            Event::Timings { trace, stages } => {
                let stages: Vec<_> =
                    stages.iter().map(|(name, time)| json!({ "name": name, "seconds": time.as_secs_f64() })).collect();
                self.record("timings", json!({ "trace": trace.to_string_lossy(), "stages": stages }));
            }
        }
    }
}
