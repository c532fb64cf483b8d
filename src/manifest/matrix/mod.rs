//! The manifest's `[matrix]` table, and the jobs that it stands for.

mod backends;
mod job;

use toml::{Spanned, Value};

use self::job::{arch_words, is_arch};
use super::schema::Manifest;
use super::tables::{Axes, MatrixTable, Rule, Test, Text};
use crate::diagnostic::{Diagnostic, Error, Result, quoted_list};
use crate::vocabulary::Backend;

pub use self::backends::jobs_of_folder;
pub use self::job::Job;

/// Those of its `[matrix]`, or one for each backend that its targets have.
pub fn jobs(manifest: &Manifest) -> Result<Vec<Job>> {
    Expansion { manifest, table: manifest.matrix.as_ref().unwrap_or(&MatrixTable::default()) }.jobs()
}

struct Expansion<'a> {
    manifest: &'a Manifest,
    table: &'a MatrixTable,
}

impl Expansion<'_> {
    fn jobs(&self) -> Result<Vec<Job>> {
        let mut jobs = Vec::new();
        for backend in self.backends()? {
            let none = Axes::default();
            let axes = self.table.of(backend).map_or(&none, Spanned::get_ref);
            let versions = axes.versions.iter().map(|version| self.version(Some(backend), version).map(Some));
            let sets = axes.archs.iter().map(|archs| self.archs(Some(backend), archs));
            let (versions, sets) =
                (or_default(versions.collect::<Result<_>>()?), or_default(sets.collect::<Result<_>>()?));
            for version in versions {
                jobs.extend(sets.iter().map(|archs| self.job(backend, version.clone(), archs)));
            }
        }
        let all = jobs.clone();
        for rule in &self.table.exclude {
            self.exclude(rule, &all, &mut jobs)?;
        }
        for rule in &self.table.include {
            let Some(backend) = rule.get_ref().backend else {
                return Err(self.wrong(rule, "this job has no backend", "add one, such as `backend = \"rocm\"`"));
            };
            let (version, archs) = self.parts(rule.get_ref())?;
            jobs.push(self.job(backend, version, &archs));
        }
        let mut names = rustc_hash::FxHashSet::default();
        jobs.retain(|job| names.insert(job.name.clone()));
        for test in &self.table.simulate {
            for job in self.test_jobs(test.get_ref())? {
                if !names.insert(job.name.clone()) {
                    let message = format!("there is already a job called `{}`", job.name);
                    return Err(self.wrong(test, &message, "give this test a `name` of its own"));
                }
                jobs.push(job);
            }
        }
        if jobs.is_empty() {
            let empty = Diagnostic::error("bad-manifest", "the matrix has no job").in_file(&self.manifest.path);
            return Err(empty.hint("list `backends` under [matrix], or exclude less").misuse());
        }
        Ok(jobs)
    }

    fn test_jobs(&self, test: &Test) -> Result<Vec<Job>> {
        let backend = Backend::Rocm;
        if let Some(name) = test.name.as_ref().filter(|name| !job::is_label(name.get_ref())) {
            return Err(self.wrong(
                name,
                "this cannot be part of a job's name",
                "use up to 32 letters, digits, `-` and `_`",
            ));
        }
        let label = test.name.as_ref().map_or("simulate", |name| name.get_ref());
        let version = test.version.as_ref().map(|version| self.version(Some(backend), version)).transpose()?;
        let job = |arch: String| Job::new(backend, version.clone(), &[arch]).testing(label, &test.command);
        Ok(self.archs(Some(backend), &test.archs)?.into_iter().map(job).collect())
    }

    /// Those listed; or else those that the targets have, and those with a table here.
    fn backends(&self) -> Result<Vec<Backend>> {
        let Some(listed) = &self.table.backends else {
            let of_targets = backends::of_manifest(self.manifest);
            let wanted = |backend: &Backend| of_targets.contains(backend) || self.table.of(*backend).is_some();
            return Ok(Backend::all().into_iter().filter(wanted).collect());
        };
        let listed: Vec<_> = listed.iter().map(|backend| *backend.get_ref()).collect();
        match self.table.by_backend.iter().find(|(backend, _)| !listed.contains(backend)) {
            Some((backend, axes)) => Err(self.wrong(
                axes,
                &format!("[matrix.{backend}] has no effect, since `backends` leaves {backend} out"),
                "add it there, or remove this table",
            )),
            None => Ok(listed),
        }
    }

    fn job(&self, backend: Backend, version: Option<String>, archs: &[String]) -> Job {
        let mut job = Job::new(backend, version, archs);
        if archs.is_empty() {
            job.archs = backends::archs_of_targets(self.manifest, backend);
        }
        job
    }

    /// A rule with `archs` takes those out of the jobs that it matches, and drops a job only if none is left.
    fn exclude(&self, rule: &Spanned<Rule>, all: &[Job], jobs: &mut Vec<Job>) -> Result<()> {
        let (backend, (version, archs)) = (rule.get_ref().backend, self.parts(rule.get_ref())?);
        if backend.is_none() && version.is_none() && archs.is_empty() {
            return Err(self.wrong(
                rule,
                "this rule would exclude every job",
                "give a `backend`, `version` or `archs`",
            ));
        }
        let is_of = |job: &Job| {
            backend.is_none_or(|backend| backend == job.backend)
                && version.as_ref().is_none_or(|wanted| job.version.as_ref().is_some_and(|it| covers(wanted, it)))
        };
        let present: Vec<_> = all.iter().filter(|job| is_of(job)).flat_map(|job| &job.archs).collect();
        let absent = archs.iter().find(|arch| !present.contains(arch));
        if let Some((arch, listed)) = absent.zip(rule.get_ref().archs.as_ref()).filter(|_| !present.is_empty()) {
            let idle = Diagnostic::error("bad-manifest", format!("no job that this rule matches has `{arch}`"));
            return Err(self.manifest.locate(idle.suggest(arch, &present), listed.span()).misuse());
        }
        if absent.is_some() || !all.iter().any(is_of) {
            let hint = format!("the jobs are {}", quoted_list(all.iter().map(|job| &job.name)));
            return Err(self.wrong(rule, "this rule matches no job", &hint));
        }
        jobs.retain_mut(|job| {
            let left: Vec<_> = job.archs.iter().filter(|arch| !archs.contains(arch)).cloned().collect();
            if !is_of(job) || (!archs.is_empty() && left == job.archs) {
                return true;
            }
            *job = Job::new(job.backend, job.version.take(), &left);
            !archs.is_empty() && !left.is_empty()
        });
        Ok(())
    }

    fn parts(&self, rule: &Rule) -> Result<(Option<String>, Vec<String>)> {
        let version = rule.version.as_ref().map(|version| self.version(rule.backend, version)).transpose()?;
        let archs = rule.archs.as_ref().map(|archs| self.archs(rule.backend, archs)).transpose()?;
        Ok((version, archs.unwrap_or_default()))
    }

    fn version(&self, backend: Option<Backend>, version: &Text) -> Result<String> {
        if let Some(backend) = backend.filter(|backend| !backend.abilities().has_toolkit) {
            let message = format!("the {backend} backend has no toolkit whose version could be chosen");
            return Err(self.wrong(version, &message, "leave it out; CXX chooses the compiler"));
        }
        let text = version.get_ref();
        let is_number = |part: &str| part.parse::<u32>().is_ok_and(|number| number.to_string() == part);
        if text.split('.').count() > 2 || !text.split('.').all(is_number) {
            return Err(self.wrong(version, &format!("`{text}` is not a version"), "write it like \"6.4\" or \"12\""));
        }
        Ok(text.clone())
    }

    fn archs(&self, backend: Option<Backend>, archs: &Spanned<Value>) -> Result<Vec<String>> {
        if let Some(backend) = backend.filter(|backend| !backend.has_archs()) {
            return Err(self.wrong(archs, &format!("the {backend} backend has no architectures"), "leave `archs` out"));
        }
        let entries = archs.get_ref().as_array().map_or(std::slice::from_ref(archs.get_ref()), Vec::as_slice);
        let texts: Option<Vec<_>> = entries.iter().map(Value::as_str).collect();
        let words = arch_words(texts.unwrap_or_default());
        if words.is_empty() || !words.iter().all(|word| is_arch(word)) {
            let message = format!("{} is not an architecture, or a list of them", archs.get_ref());
            return Err(self.wrong(archs, &message, "write it like \"gfx90a\" or [\"sm_80\", \"9.0+PTX\"]"));
        }
        Ok(words)
    }

    fn wrong<T>(&self, place: &Spanned<T>, message: &str, hint: &str) -> Error {
        self.manifest.locate(Diagnostic::error("bad-manifest", message).hint(hint), place.span()).misuse()
    }
}

/// An axis with no entry still has one job.
fn or_default<T: Default>(axis: Vec<T>) -> Vec<T> {
    if axis.is_empty() { vec![T::default()] } else { axis }
}

/// Whether `version` is `wanted`, or a release of it: `12` covers `12.9`, and `1` does not.
pub fn covers(wanted: &str, version: &str) -> bool {
    version.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
