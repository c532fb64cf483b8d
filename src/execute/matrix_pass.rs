//! Serves the compiles that go through the matrix pass. Ninja can only run programs, and a build script that uses this
//! library has none of ours. So such a command hands its words to this process, and waits for the result.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::diagnostic::{IoContext, Result};
use crate::host::environment::Environment;
use crate::host::fifo;
use crate::host::process::Interrupt;
use crate::matrix_pass::StepwiseHipcc;

/// Names the folder of the script. Where it is not set, as when ninja is run by hand, the command runs as it is.
pub const PASS_VARIABLE: &str = "KERNELWRIGHT_PASS_FOLDER";
pub const SCRIPT_FILE: &str = "ask";
const SCRIPT: &str = r#"set -e
own=$(mktemp -d "${0%/*}/XXXXXX")
printf '%s\n' "$@" >"$own/command"
mkfifo "$own/status"
exec 3<>"$own/status"
echo "${own##*/}" >"${0%/*}/requests"
read status <&3
cat "$own/output"
rm -r "$own"
exit "$status"
"#;

/// Does `work`, which is given the value of [`PASS_VARIABLE`].
pub fn serve<T>(
    environment: &Environment,
    build_folder: &Path,
    interrupt: &Interrupt,
    work: impl FnOnce(&Path) -> T,
) -> Result<T> {
    let folder = tempfile::tempdir().cannot("create a folder in", &std::env::temp_dir())?;
    let (folder, is_over) = (folder.path(), AtomicBool::new(false));
    fs::write(folder.join(SCRIPT_FILE), SCRIPT).cannot("write in", folder)?;
    let requests = fifo::create(&folder.join("requests"))?;
    let stop = || interrupt.is_requested() || is_over.load(Ordering::Relaxed);
    let answer = |scratch: &Path| {
        let mut reply = Reply { pipe: File::options().read(true).write(true).open(scratch.join("status"))?, status: 1 };
        let command = Vec::from_iter(fs::read_to_string(scratch.join("command"))?.lines().map(str::to_owned));
        let ending = StepwiseHipcc { environment, working_directory: build_folder, scratch, stop: &stop }.run(&command);
        fs::write(scratch.join("output"), ending.text)?;
        reply.status = ending.status.unwrap_or(reply.status);
        std::io::Result::Ok(())
    };
    Ok(std::thread::scope(|scope| {
        let hear = |name: String| _ = scope.spawn(move || answer(&folder.join(name)));
        let result = fifo::listen(&requests, hear, || work(folder));
        is_over.store(true, Ordering::Relaxed);
        result
    }))
}

/// Sent however the answer ends, since the command would wait for ever.
struct Reply {
    pipe: File,
    status: i32,
}

impl Drop for Reply {
    fn drop(&mut self) {
        let _ = self.pipe.write_all(format!("{}\n", self.status).as_bytes());
    }
}
