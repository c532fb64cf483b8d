//! The link to the `kernelwright` that started this process: its settings, and the reports that go back.

use std::fs::OpenOptions;
use std::hash::{DefaultHasher, Hasher};
use std::io::Write;
use std::path::PathBuf;
use std::sync::LazyLock;

use crate::protocol::{MODELS, Model, Problem, ProblemKind, REPORTS_FILE, Report, SETTINGS_VARIABLE, Settings};

#[expect(clippy::disallowed_methods, reason = "this is the library's one variable")]
static SESSION: LazyLock<(Settings, &Model)> = LazyLock::new(|| {
    let settings = std::env::var(SETTINGS_VARIABLE).ok().and_then(|text| serde_json::from_str::<Settings>(&text).ok());
    let model = settings.as_ref().and_then(|settings| MODELS.iter().find(|model| model.arch == settings.arch));
    settings.zip(model).unwrap_or_else(|| {
        eprintln!("kernelwright: HIP is simulated in this process, but it did not inherit {SETTINGS_VARIABLE}");
        exit()
    })
});

pub fn settings() -> &'static Settings {
    &SESSION.0
}

pub fn model() -> &'static Model {
    SESSION.1
}

pub fn report(report: &Report) {
    let line = serde_json::to_string(report).unwrap_or_default() + "\n";
    // Appending in one write keeps the lines of several processes apart.
    let file = OpenOptions::new().append(true).open(settings().folder.join(REPORTS_FILE));
    if file.and_then(|mut file| file.write_all(line.as_bytes())).is_err()
        && let Report::Problem(problem) = report
    {
        eprintln!("kernelwright: {}", problem.message);
    }
}

/// Writes a code object where the disassembler, and later kernelwright, can read it.
pub fn keep_file(bytes: &[u8]) -> Result<PathBuf, String> {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    let path = settings().folder.join(format!("{:016x}.co", hasher.finish()));
    if !path.exists() {
        let own = path.with_extension(std::process::id().to_string());
        let written = std::fs::write(&own, bytes).and_then(|()| std::fs::rename(&own, &path));
        written.map_err(|cause| format!("cannot write {}: {cause}", path.display()))?;
    }
    Ok(path)
}

pub fn problem(kind: ProblemKind, message: impl Into<String>) -> Problem {
    let program = std::env::current_exe().unwrap_or_default().to_string_lossy().into_owned();
    Problem { kind, message: message.into(), program, kernel: None, thread: None }
}

/// Reports a problem and ends the process, as a fault on a GPU does.
pub fn stop(problem: Problem) -> ! {
    report(&Report::Problem(problem));
    exit()
}

fn exit() -> ! {
    // SAFETY: neither call has a precondition. Exit handlers are skipped, since they would call HIP again.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::_exit(1)
    }
}
