//! Running tools, and stopping them.

use std::cell::RefCell;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::process::{Pid, Signal};

use crate::diagnostic::{Diagnostic, IoContext, Result};

/// The time that a tool has to tidy up before it is killed.
pub const GRACE: Duration = Duration::from_secs(1);

/// Asks a running build to stop. Clones share one state.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// The flag to set, from a signal handler or another thread.
    pub fn flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.0)
    }

    pub(crate) fn is_requested(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Does `work`, during which [`is_interrupted`] answers for this.
    pub(crate) fn watch<T>(&self, work: impl FnOnce() -> T) -> T {
        let enclosing = WATCHED.replace(Some(self.clone()));
        let result = work();
        WATCHED.set(enclosing);
        result
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.is_requested() {
            return Err(Diagnostic::error("interrupted", "the build was interrupted").failure());
        }
        Ok(())
    }
}

thread_local! {
    static WATCHED: RefCell<Option<Interrupt>> = const { RefCell::new(None) };
}

/// Whether this thread's build was asked to stop. It is for long loops that are far from the build's options.
pub fn is_interrupted() -> bool {
    WATCHED.with_borrow(|watched| watched.as_ref().is_some_and(Interrupt::is_requested))
}

/// How a short command ended.
#[derive(Debug)]
pub struct Reply {
    pub success: bool,
    /// Standard output, then standard error.
    pub text: String,
}

pub fn ask(command: &mut Command) -> Result<Reply> {
    let output = command.output().cannot("run", Path::new(command.get_program()))?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    Ok(Reply { success: output.status.success(), text })
}

/// Starts a child that is told to stop if this thread ends first, even by SIGKILL.
pub fn spawn_attached(command: &mut Command) -> Result<Child> {
    // SAFETY: the closure makes one system call, and neither allocates nor takes a lock.
    unsafe {
        command.pre_exec(|| Ok(rustix::process::set_parent_process_death_signal(Some(Signal::TERM))?));
    }
    command.spawn().cannot("run", Path::new(command.get_program()))
}

pub fn terminate(child: &Child) {
    // It fails only if the child has already gone.
    let _ = rustix::process::kill_process(Pid::from_child(child), Signal::TERM);
}

/// Quotes one word for `sh`.
pub fn quote(word: &str) -> String {
    shell_line([word])
}

/// A command line that `sh` splits back into exactly these words.
pub fn shell_line<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-+=.,/:@%".contains(&byte);
    words.into_iter().fold(String::new(), |mut line, word| {
        let (gap, word) = (if line.is_empty() { "" } else { " " }, word.as_ref());
        if !word.is_empty() && word.bytes().all(is_plain) {
            line.extend([gap, word]);
        } else {
            line.extend([gap, "'", &word.replace('\'', r"'\''"), "'"]);
        }
        line
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shell_gives_back_what_was_quoted() {
        let words = ["a b", "$HOME", "it's", "\"", "`id`", "", "\\", "é#;|&*~"];
        let line = format!("printf '%s\\n' {}", shell_line(words));
        let reply = ask(Command::new("sh").args(["-c", &line])).unwrap();
        assert_eq!(reply.text.lines().collect::<Vec<_>>(), words);
    }
}
