//! Where commands run and what they leave: the cache, remote workers, reproducible results and timings.

mod cache;
mod remote;
mod reproducible;
mod timings;

use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::support::*;

const MANIFEST: &str = "schema = 1\n[target.ops]\nsources = [\"*.c*\"]\ninclude = [\"../shared\"]\n\
                        system-include = [\"../vendor\"]\n";
/// Has all that compilers name after a path: `__FILE__`, and kernels and variables with no outside linkage.
const DEVICE_SOURCE: &str = r#"#include <shared.h>
#ifndef __CUDA_ARCH__
#include "host_only.h"
#elif __CUDA_ARCH__ == 900 || defined(__gfx1030__)
#include "one_arch_only.h"
#include <vendor_device_only.h>
#endif
namespace { __global__ void hidden(int* p) { *p = __FILE__[*p]; } }
static __device__ int counter;
static __global__ void count() { ++counter; }
static struct Launcher { Launcher() { if (where()[0] == '?') { hidden<<<1, 1>>>(nullptr); count<<<1, 1>>>(); } } } launcher;
"#;

/// Writes a project in `folder/src`, with one source for the GPU and one for the host.
fn check_out(sandbox: &Sandbox, folder: &str) {
    for (path, text) in [
        ("src/kernelwright.toml", MANIFEST),
        ("src/kernel.cu", DEVICE_SOURCE),
        ("src/host.cpp", "#warning mind this\nextern \"C\" const char* host_file() { return __FILE__; }\n"),
        ("src/host_only.h", ""),
        ("src/one_arch_only.h", ""),
        ("shared/shared.h", "inline const char* where() { return __FILE__; }\n"),
        ("vendor/vendor_device_only.h", ""),
    ] {
        sandbox.write(&format!("{folder}/{path}"), text);
    }
}

/// A GPU backend, and the toolkit to use if not the usual one.
#[derive(Clone, Debug)]
struct Kit(&'static str, Option<PathBuf>);

impl Kit {
    fn usual() -> [Self; 2] {
        GPUS.map(|backend| Self(backend, None))
    }

    fn others() -> [Self; 2] {
        [Self("rocm", Some(extra("KERNELWRIGHT_TEST_ROCM6"))), Self("cuda", Some(extra("KERNELWRIGHT_TEST_CUDA12")))]
    }

    /// Builds a checkout into a folder of its own.
    fn build(&self, sandbox: &Sandbox, folder: &str, archs: usize) -> Call {
        let names = if self.0 == "rocm" { ["gfx90a", "gfx1030"] } else { ["sm_80", "sm_90"] };
        let call = sandbox.build_at(&format!("{folder}/src"), self.0);
        let call = call.args(&["--arch", &names[..archs].join(","), "--out", &format!("{folder}/out")]);
        self.1.iter().fold(call, |call, root| call.env(toolkit_variable(self.0), root))
    }
}

/// A server of the test's own, with all that it starts. It ends with the test.
struct Server(Child);

impl Server {
    fn start(command: &mut Command, socket: &Path) -> Self {
        let quiet = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let (mut server, start) = (Self(quiet.process_group(0).spawn().unwrap()), Instant::now());
        while UnixStream::connect(socket).is_err() {
            assert!(
                server.0.try_wait().unwrap().is_none() && start.elapsed() < Duration::from_secs(120),
                "{command:?}"
            );
            std::thread::sleep(Duration::from_millis(10));
        }
        server
    }

    fn signal(&self, signal: Signal) {
        let _ = kill_process_group(Pid::from_child(&self.0), signal);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        self.0.wait().unwrap();
    }
}

fn bytes(run: &Run) -> Vec<u8> {
    std::fs::read(run.artifact()).unwrap()
}

/// Some numbers of a record that the run has once.
#[track_caller]
fn figures(run: &Run, reason: &str, fields: [&str; 3]) -> [u64; 3] {
    let [record] = run.records(reason).try_into().unwrap();
    fields.map(|field| record[field].as_u64().unwrap())
}
