//! Finds what a child has started, even once the child has gone, by a pipe that all of them inherit.

use std::fs;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{Pid, Signal, getpid, kill_process};

use super::process::GRACE;

const POLL: Duration = Duration::from_millis(5);

pub struct Descendants {
    /// How `/proc` names the pipe.
    mark: PathBuf,
}

impl Descendants {
    pub fn of(command: &mut Command) -> std::io::Result<Self> {
        let (pipe, _) = std::io::pipe()?;
        // Without `/proc` nobody is found, which is no reason to refuse a build.
        let mark = fs::read_link(format!("/proc/self/fd/{}", pipe.as_raw_fd())).unwrap_or_default();
        // SAFETY: the closure makes one system call, and neither allocates nor takes a lock.
        unsafe {
            command.pre_exec(move || Ok(fcntl_setfd(&pipe, FdFlags::empty())?));
        }
        Ok(Self { mark })
    }

    /// Waits for those that were told to stop, and kills any that take too long.
    pub fn end(&self) {
        let start = Instant::now();
        // Even a killed process may stay, if it waits for a dead file server.
        while start.elapsed() < GRACE * 5 {
            let running = self.running();
            if running.is_empty() {
                return;
            }
            if start.elapsed() > GRACE {
                running.into_iter().for_each(|pid| _ = kill_process(pid, Signal::KILL));
            }
            std::thread::sleep(POLL);
        }
    }

    /// A server that a compiler's launcher has started is meant to stay, and has a session of its own.
    fn running(&self) -> Vec<Pid> {
        let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
        let is_marked = |pid: &Pid| {
            entries(format!("/proc/{}/fd", pid.as_raw_nonzero()).into())
                .any(|file| fs::read_link(file.path()).is_ok_and(|target| target == self.mark))
        };
        entries("/proc".into())
            .filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
            .filter(|&pid| pid != getpid() && is_marked(&pid) && session(pid) == session(getpid()))
            .collect()
    }
}

/// rustix's `getsid` cannot give the 0 of a session that began outside the container.
fn session(pid: Pid) -> Option<String> {
    let status = fs::read(format!("/proc/{}/stat", pid.as_raw_nonzero())).ok()?;
    Some(String::from_utf8_lossy(&status).rsplit_once(") ")?.1.split(' ').nth(3)?.to_owned())
}
