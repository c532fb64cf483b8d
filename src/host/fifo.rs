//! Named pipes, by which ninja's commands ask things of this process.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;

use rustix::fs::{CWD, Mode, mkfifoat};

use crate::diagnostic::{IoContext, Result};

/// Holding both ends means that no open blocks, and no read meets the end.
pub fn create(path: &Path) -> Result<File> {
    mkfifoat(CWD, path, Mode::RUSR | Mode::WUSR).cannot("create", path)?;
    File::options().read(true).write(true).open(path).cannot("open", path)
}

/// Does `work`, while another thread hears each line that is written to the pipe.
pub fn listen<T>(pipe: &File, hear: impl FnMut(String) + Send, work: impl FnOnce() -> T) -> T {
    let lines = BufReader::new(pipe).lines().map_while(std::io::Result::ok);
    std::thread::scope(|scope| {
        scope.spawn(|| lines.take_while(|line| !line.is_empty()).for_each(hear));
        let _stop = Stop(pipe);
        work()
    })
}

/// Ends the listener, even if the work panics.
struct Stop<'a>(&'a File);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        let _ = self.0.write_all(b"\n");
    }
}
