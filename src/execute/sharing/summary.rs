//! Tells where a build's results came from, and what stood in the way.

use rustc_hash::FxHashMap;

use super::fetch::{Fetched, Source};
use super::job::Job;
use super::sccache::Cache;
use super::service::Service;
use crate::diagnostic::{Diagnostic, counted};
use crate::event::{Event, Reporter};
use crate::execute::ninja_run::Outcome;

/// By the index of the action.
pub type Results<'a> = FxHashMap<usize, (&'a Job<'a>, Fetched)>;

pub struct Summary<'a> {
    /// The compiles that ninja ran or took.
    pub compiles: Vec<&'a Outcome>,
    pub results: &'a Results<'a>,
}

impl Summary<'_> {
    fn count(&self, is_meant: impl Fn(&Fetched) -> bool) -> usize {
        let results = self.compiles.iter().filter_map(|outcome| self.results.get(&outcome.action));
        results.filter(|(_, fetched)| is_meant(fetched)).count()
    }

    fn from(&self, source: Source) -> usize {
        self.count(|fetched| fetched.source == source)
    }

    /// `cache` is `None` if there was nothing to ask it.
    pub fn report_cache(&self, cache: Option<&Cache<'_>>, reporter: &mut dyn Reporter) {
        reporter.diagnostics(cache.and_then(Cache::trouble));
        let (hits, misses) = (self.from(Source::Cache), self.count(|fetched| fetched.missed.is_some()));
        let skipped = self.compiles.len() - hits - misses;
        let mut text = format!("{}, {misses} {}", counted(hits, "hit"), if misses == 1 { "miss" } else { "misses" });
        text.extend((skipped > 0).then(|| format!(", {skipped} not looked up")));
        text.extend(cache.and_then(Cache::location).map(|store| format!(" in sccache ({store})")));
        reporter.status("Cache", text);
        reporter.report(Event::Cache { hits, misses, skipped });
    }

    pub fn report_service(&self, service: &Service<'_>, reporter: &mut dyn Reporter) {
        let (executed, cached) = (self.from(Source::Worker), self.from(Source::ServiceCache));
        let local = self.compiles.len() - executed - cached - self.from(Source::Cache);
        reporter.diagnostics(self.setbacks(service));
        let url = service.url;
        reporter.status(
            "Remote",
            format!("{executed} compiled on {url}, {cached} from its cache, {local} compiled locally"),
        );
        reporter.report(Event::Remote { executed, cached, local });
    }

    /// A compile that fails here too is no fault of the service's.
    fn setbacks(&self, service: &Service<'_>) -> Option<Diagnostic> {
        let succeeded = self.compiles.iter().filter(|outcome| !outcome.failed && service.fault().is_none());
        let results = succeeded.filter_map(|outcome| self.results.get(&outcome.action));
        let setbacks: Vec<_> = results.filter_map(|(job, fetched)| Some((job, fetched.setback.as_ref()?))).collect();
        let (job, reason) = setbacks.first()?;
        let message = format!(
            "{} could not be compiled on {}, and fell back to a local compile",
            counted(setbacks.len(), "source"),
            service.url
        );
        let warning = Diagnostic::warning("remote-fallback", message).detail(format!("{}: {reason}", job.name()));
        Some(warning.hint("check the service, and that its workers have this machine's toolchain at the same paths"))
    }
}

/// The warning for a service that has been given up.
pub fn unavailable(service: &Service<'_>) -> Option<Diagnostic> {
    let message =
        format!("the remote service at {} is unavailable, so the build falls back to local compiles", service.url);
    let warning = Diagnostic::warning("remote-unavailable", message).detail(service.fault()?);
    Some(warning.hint("check the address and the service; what it finished is kept"))
}
