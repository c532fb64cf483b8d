//! Gets jobs' results from the cache or the service, several at once, and leaves them for ninja to take.

use std::collections::VecDeque;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, PoisonError, mpsc};

use super::job::Job;
use super::remote_action::RemoteAction;
use super::scan::{Scan, Scanner, Unscanned};
use super::sccache::Cache;
use super::service::{Reply, Service};
use crate::event::{Event, Reporter};
use crate::execute::build_folder::SCRATCH_FOLDER;
use crate::execute::timings::Timings;
use crate::host::bounded::Stop;
use crate::host::files::parent;

pub const TAKE_FILE: &str = "take";
/// Puts the output `$1` in place if it was fetched.
pub const TAKE_SCRIPT: &str = r#"ready=${0%/*}/ready/$1
[ -f "$ready" ] && mv -f "$ready.d" "$1.d" && mv -f "$ready" "$1" && cat "$ready.log"
"#;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Source {
    /// Ninja is left to compile it.
    #[default]
    Here,
    Cache,
    Worker,
    ServiceCache,
}

#[derive(Debug, Default)]
pub struct Fetched {
    pub source: Source,
    /// Set if the cache lacked the result, which is then to be stored under this key.
    pub missed: Option<Scan>,
    /// It failed in the preprocessor or on a worker.
    pub is_suspect: bool,
    /// Why the service gave no result.
    pub setback: Option<String>,
}

pub struct Fetcher<'a> {
    pub scanner: Scanner<'a>,
    pub cache: Option<&'a Cache<'a>>,
    pub service: Option<&'a Service<'a>>,
    pub timings: &'a Timings,
    /// Bounds the preprocessors that run here, however many compiles are out.
    pub local_slots: Slots,
    pub threads: usize,
    pub stop: Stop<'a>,
}

/// A job's own folder, from the build folder.
pub fn job_folder(job: &Job<'_>) -> String {
    format!("{SCRATCH_FOLDER}/{}", job.index)
}

impl Fetcher<'_> {
    /// Works through `queue`, or with `stops_early` only until a job looks like failing.
    pub fn fetch<'j>(
        &self,
        queue: &mut VecDeque<&'j Job<'j>>,
        stops_early: bool,
        reporter: &mut dyn Reporter,
    ) -> Vec<(&'j Job<'j>, Fetched)> {
        let (total, queue) = (queue.len(), Mutex::new(queue));
        let (is_over, has_suspect) = (AtomicBool::new(false), AtomicBool::new(false));
        let next = || {
            let must_stop = (self.stop)() || (stops_early && has_suspect.load(Ordering::Relaxed));
            (!must_stop).then(|| queue.lock().unwrap_or_else(PoisonError::into_inner).pop_front()).flatten()
        };
        let scratch = self.scanner.build_folder.join(SCRATCH_FOLDER);
        std::thread::scope(|scope| {
            if let Some(service) = self.service {
                scope.spawn(|| service.watch(&scratch, &|| (self.stop)() || is_over.load(Ordering::Relaxed)));
            }
            let (sender, receiver) = mpsc::channel();
            for sender in vec![sender; self.threads.min(total)] {
                let (next, has_suspect) = (&next, &has_suspect);
                scope.spawn(move || {
                    std::iter::from_fn(next).try_for_each(|job| {
                        let fetched = self.fetch_one(job);
                        has_suspect.fetch_or(fetched.is_suspect, Ordering::Relaxed);
                        sender.send((job, fetched)).ok()
                    })
                });
            }
            let report = |(finished, (job, fetched)): (usize, (&'j Job<'j>, Fetched))| {
                let description = match fetched.source {
                    Source::Here => format!("Leave {} to this machine", job.name()),
                    Source::Cache => format!("Take {} from the cache", job.name()),
                    Source::Worker => format!("Compile {} remotely", job.name()),
                    Source::ServiceCache => format!("Take {} from the remote service", job.name()),
                };
                reporter.report(Event::Progress { finished, total, description });
                (job, fetched)
            };
            let all = (1..).zip(receiver).map(report).collect();
            is_over.store(true, Ordering::Relaxed);
            all
        })
    }

    fn fetch_one(&self, job: &Job<'_>) -> Fetched {
        let (mut fetched, folder) = (Fetched::default(), self.scanner.build_folder.join(job_folder(job)));
        if let Err(cause) = fs::create_dir_all(&folder).and_then(|()| self.try_sources(job, &folder, &mut fetched)) {
            fetched.setback = Some(cause.to_string());
        }
        // The whole scratch folder goes in the end; this only keeps it small.
        let _ = fs::remove_dir_all(&folder);
        fetched
    }

    fn try_sources(&self, job: &Job<'_>, folder: &Path, fetched: &mut Fetched) -> io::Result<()> {
        let service = || self.service.filter(|service| service.fault().is_none() && RemoteAction::is_possible(job));
        let name = |verb: &str| format!("{verb} {}", job.name());
        let scanned = self.local_slots.with_one(|| {
            let scan = || self.scanner.scan(job, &job_folder(job), self.stop);
            let is_of_use = self.cache.is_some_and(Cache::is_up) || service().is_some();
            is_of_use.then(|| self.timings.step("scan", name("Preprocess"), scan))
        });
        let Some(Ok((scan, depfile))) = scanned else {
            fetched.is_suspect = matches!(scanned, Some(Err(Unscanned::Failed)));
            return Ok(());
        };

        let look_up =
            |cache: &Cache<'_>| self.timings.step("cache", name("Look up"), || cache.look_up(&scan.key, folder));
        let entry = self.cache.and_then(look_up);
        let has_missed = matches!(entry, Some(None));
        let found = match (entry.flatten(), service()) {
            (Some((result, warnings)), _) => Some((Source::Cache, result, job.folders.restore(&warnings))),
            (None, Some(service)) => self.send(job, &scan, service, fetched),
            (None, None) => None,
        };
        if let Some((source, result, warnings)) = found.filter(|_| scan.is_current()) {
            let ready = self.scanner.build_folder.join(SCRATCH_FOLDER).join("ready").join(&job.action.output);
            fs::create_dir_all(parent(&ready))?;
            fs::write(ready.with_added_extension("d"), depfile)?;
            fs::write(ready.with_added_extension("log"), warnings)?;
            fs::rename(result, ready)?;
            fetched.source = source;
        }
        fetched.missed = has_missed.then_some(scan);
        Ok(())
    }

    fn send(
        &self,
        job: &Job<'_>,
        scan: &Scan,
        service: &Service<'_>,
        fetched: &mut Fetched,
    ) -> Option<(Source, PathBuf, String)> {
        let (action, folder) = (RemoteAction::new(job, scan, &self.scanner), job_folder(job));
        let execute =
            || service.execute(&scan.key, &job.action.output, &self.scanner.build_folder.join(&folder), self.stop);
        let reply = match action.write(&self.scanner, &folder, self.stop) {
            Ok(()) => self.timings.step("remote", format!("Compile {} remotely", job.name()), execute),
            Err(cause) => Reply::Lost(cause.to_string()),
        };
        fetched.is_suspect = matches!(reply, Reply::Failed(_));
        match reply {
            Reply::Built { result, warnings, was_cached } => Some((
                if was_cached { Source::ServiceCache } else { Source::Worker },
                result,
                action.restore(&warnings),
            )),
            Reply::Failed(reason) | Reply::Lost(reason) => {
                fetched.setback = Some(action.restore(&reason));
                None
            }
        }
    }
}

/// A counting semaphore.
#[derive(Debug)]
pub struct Slots {
    free: Mutex<usize>,
    freed: Condvar,
}

impl Slots {
    pub fn new(count: usize) -> Self {
        Self { free: Mutex::new(count), freed: Condvar::new() }
    }

    fn with_one<T>(&self, work: impl FnOnce() -> T) -> T {
        let free = || self.free.lock().unwrap_or_else(PoisonError::into_inner);
        *self.freed.wait_while(free(), |free| *free == 0).unwrap_or_else(PoisonError::into_inner) -= 1;
        let result = work();
        *free() += 1;
        self.freed.notify_one();
        result
    }
}
