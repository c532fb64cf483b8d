//! Where a build's time went: a summary, and a trace in Chrome's trace-event format.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::ninja_log;
use super::options::Execution;
use crate::diagnostic::Result;
use crate::event::{Event, Reporter};
use crate::host::owned_tree::{self, Content, Output};
use crate::plan::Action;

const TRACE_FILE: &str = "timings.json";
/// How many steps the summary names.
const SLOWEST: usize = 5;

/// Records nothing unless timings were asked for.
#[derive(Debug)]
pub struct Timings(Option<Mutex<Record>>);

#[derive(Debug)]
struct Record {
    origin: Instant,
    stages: Vec<(&'static str, Instant)>,
    steps: Vec<Span>,
    owns_file: bool,
}

#[derive(Debug)]
struct Span {
    name: String,
    category: &'static str,
    start: Instant,
    end: Instant,
}

impl Timings {
    pub fn start(execution: &Execution) -> Self {
        let record = || Record { origin: Instant::now(), stages: Vec::new(), steps: Vec::new(), owns_file: false };
        Self(execution.timings.then(record).map(Mutex::new))
    }

    fn with<T>(&self, work: impl FnOnce(&mut Record) -> T) -> Option<T> {
        Some(work(&mut self.0.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    /// Ends the stage before, and begins this one.
    pub fn stage(&self, name: &'static str) {
        self.with(|record| record.stages.push((name, Instant::now())));
    }

    /// Times one step of the work on a file.
    pub(super) fn step<T>(&self, category: &'static str, name: String, work: impl FnOnce() -> T) -> T {
        let (start, result) = (Instant::now(), work());
        self.with(|record| record.steps.push(Span { name, category, start, end: Instant::now() }));
        result
    }

    /// Takes the times of the actions that succeeded from ninja's log. The run began at `start`.
    pub(super) fn add_ninja_run<'a>(&self, start: Instant, folder: &Path, actions: impl Iterator<Item = &'a Action>) {
        self.with(|record| {
            let runs = ninja_log::last_runs(folder);
            record.steps.extend(actions.filter_map(|action| {
                let run = runs.get(&action.output)?;
                Some(Span {
                    name: action.description.clone(),
                    category: "local",
                    start: start + run.start,
                    end: start + run.end,
                })
            }));
        });
    }

    /// The trace, for the build folder's record.
    pub(super) fn file(&self) -> Option<Output> {
        self.with(|_| Output::produced(TRACE_FILE))
    }

    /// Notes that the trace is on record, so that writing it harms nobody's file.
    pub(super) fn own_file(&self) {
        self.with(|record| record.owns_file = true);
    }

    /// Runs when a build that got as far as its commands has ended, well or not.
    pub fn finish(&self, build_folder: &Path, reporter: &mut dyn Reporter) -> Result<()> {
        self.with(|record| record.owns_file.then(|| record.finish(build_folder, reporter))).flatten().unwrap_or(Ok(()))
    }
}

impl Record {
    fn finish(&mut self, build_folder: &Path, reporter: &mut dyn Reporter) -> Result<()> {
        let ends = self.stages.iter().skip(1).map(|&(_, start)| start).chain([Instant::now()]);
        let (mut spans, mut stages) = (Vec::new(), Vec::<(&'static str, Duration)>::new());
        for (&(name, start), end) in self.stages.iter().zip(ends) {
            spans.push(Span { name: name.to_owned(), category: "stage", start, end });
            match stages.iter_mut().find(|(known, _)| *known == name) {
                Some((_, time)) => *time += end - start,
                None => stages.push((name, end - start)),
            }
        }
        self.steps.sort_by_key(|step| step.start);
        let text = json!({ "displayTimeUnit": "ms", "traceEvents": self.trace_events(&spans) }).to_string();
        owned_tree::replace(build_folder, Path::new(TRACE_FILE), &Content::Bytes(text.into()))?;

        let by_stage: Vec<_> =
            stages.iter().map(|(name, time)| format!("{name} {:.2} s", time.as_secs_f32())).collect();
        reporter.status("Timed", by_stage.join(", "));
        self.steps.sort_by_key(|step| Reverse(step.end - step.start));
        for step in self.steps.iter().take(SLOWEST) {
            reporter.status("Slowest", format!("{:7.2} s  {}", (step.end - step.start).as_secs_f32(), step.name));
        }
        let trace = build_folder.join(TRACE_FILE);
        reporter.status("Traced", format!("to {}; open it in Perfetto or chrome://tracing", trace.display()));
        reporter.report(Event::Timings { trace, stages });
        Ok(())
    }

    /// Viewers need the spans of one row not to overlap, so each step takes the first row that is free.
    fn trace_events(&self, stages: &[Span]) -> Vec<Value> {
        let event = |span: &Span, row: usize| {
            let micros = |instant: Instant| (instant - self.origin).as_micros() as u64;
            let (start, end) = (micros(span.start), micros(span.end));
            json!({ "name": span.name, "cat": span.category, "ph": "X", "ts": start, "dur": end - start, "pid": 1, "tid": row })
        };
        let mut events: Vec<_> = stages.iter().map(|stage| event(stage, 0)).collect();
        let mut busy_until = Vec::new();
        for step in &self.steps {
            let row = busy_until.iter().position(|&end| end <= step.start).unwrap_or(busy_until.len());
            busy_until.resize(busy_until.len().max(row + 1), step.end);
            busy_until[row] = step.end;
            events.push(event(step, row + 1));
        }
        events.extend((0..=busy_until.len()).map(|row| {
            let name = if row == 0 { "stages".to_owned() } else { format!("job {row}") };
            json!({ "name": "thread_name", "ph": "M", "ts": 0, "pid": 1, "tid": row, "args": { "name": name } })
        }));
        events
    }
}
