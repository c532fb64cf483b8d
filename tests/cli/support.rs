//! A temporary project, and ways to run kernelwright on it and look at the results.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use serde_json::Value;

pub const GPUS: [&str; 2] = ["rocm", "cuda"];
pub const BACKENDS: [&str; 3] = ["rocm", "cuda", "cpu"];
pub const KERNEL: &str =
    "__global__ void fill(int* p) { *p = 1; }\nextern \"C\" void run(int* p) { fill<<<1, 1>>>(p); }\n";
const AMBIENT: [&str; 12] = [
    "CXX",
    "CC",
    "CXXFLAGS",
    "LDFLAGS",
    "NVCC_CCBIN",
    "MAX_JOBS",
    "PYTORCH_ROCM_ARCH",
    "GPU_TARGETS",
    "TORCH_CUDA_ARCH_LIST",
    "CUDAARCHS",
    "NO_COLOR",
    "CLICOLOR_FORCE",
];

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A folder that the `ignore`d tests are told of. Without it they fail.
pub fn extra(variable: &str) -> PathBuf {
    let environment = kernelwright::Environment::capture().unwrap();
    environment.get(variable).unwrap_or_else(|| panic!("set {variable}; see docs/development.md")).into()
}

pub fn arch(backend: &str) -> &'static str {
    if backend == "rocm" { "gfx90a" } else { "sm_80" }
}

pub fn toolkit_variable(backend: &str) -> &'static str {
    if backend == "rocm" { "ROCM_PATH" } else { "CUDA_HOME" }
}

/// The suffix of a source that `backend` compiles with its own compiler.
pub fn suffix(backend: &str) -> &'static str {
    if backend == "cpu" { "cpp" } else { "cu" }
}

/// The compiler that kernelwright finds on this machine.
pub fn real_compiler(backend: &str) -> PathBuf {
    let sandbox = Sandbox::with(&[(&format!("src/a.{}", suffix(backend)), "")]);
    let run = sandbox.build(backend).arg("--dry-run").succeeds();
    let words = shlex::split(run.records("command")[0]["command"].as_str().unwrap()).unwrap();
    words.into_iter().find(|word| word.starts_with('/')).unwrap().into()
}

pub struct Sandbox {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
}

impl Sandbox {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::Builder::new().prefix("kw").tempdir().unwrap();
        let sandbox = Self { root: folder.path().canonicalize().unwrap(), _folder: folder };
        files.iter().for_each(|(path, text)| sandbox.write(path, text));
        sandbox
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(path)).unwrap_or_else(|cause| panic!("{path}: {cause}")))
            .into_owned()
    }

    pub fn append(&self, path: &str, text: &str) {
        self.write(path, self.read(path) + text);
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.path(path)).unwrap();
    }

    pub fn link(&self, path: &str, target: impl AsRef<Path>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, self.path(path)).unwrap();
    }

    /// Another process writes it: a script that this one had open could be "busy" for a while.
    pub fn script(&self, path: &str, body: &str) -> PathBuf {
        self.write("script.tmp", format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path("script.tmp"), fs::Permissions::from_mode(0o755)).unwrap();
        self.tool("install", &["-D", "script.tmp", path]);
        self.remove("script.tmp");
        self.path(path)
    }

    /// A toolkit whose compiler runs `before`, and then the real one. `$out` is set for a compile or a link.
    pub fn wrap(&self, backend: &str, before: &str) -> (&'static str, PathBuf) {
        let real = real_compiler(backend);
        let body =
            format!("for a; do [ \"$p\" = -o ] && out=$a; p=$a; done\n{before}\nexec '{}' \"$@\"", real.display());
        let script = self.script(&format!("wrapped-{backend}/bin/{}", real.file_name().unwrap().display()), &body);
        if backend == "cpu" {
            ("CXX", script)
        } else {
            (toolkit_variable(backend), self.path(&format!("wrapped-{backend}")))
        }
    }

    pub fn kernelwright(&self, arguments: &[&str]) -> Call {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kernelwright"));
        command.args(arguments).current_dir(&self.root);
        for name in AMBIENT {
            command.env_remove(name);
        }
        Call(command)
    }

    /// Builds `path` into `out`, in JSON, with no architecture given.
    pub fn build_at(&self, path: &str, backend: &str) -> Call {
        self.kernelwright(&["build", path, "--backend", backend, "--out", "out", "--message-format", "json"])
    }

    /// Builds `src` for one architecture.
    pub fn build(&self, backend: &str) -> Call {
        self.build_at("src", backend).for_one_arch(backend)
    }

    /// Translates `src` into `hip`, in JSON.
    pub fn hipify(&self) -> Call {
        self.kernelwright(&["hipify", "src", "--out", "hip", "--message-format", "json"])
    }

    /// Runs another program here, which must succeed, and returns its output.
    pub fn tool(&self, program: impl AsRef<Path>, arguments: &[&str]) -> String {
        let mut command = Command::new(program.as_ref());
        command.args(arguments).current_dir(&self.root);
        Call(command).succeeds().stdout
    }

    /// Loads a library with every symbol bound at once.
    pub fn dlopen(&self, library: &str) {
        self.write("loader/load.cpp", "#include <dlfcn.h>\n#include <cstdio>\nint main(int, char** v) { return dlopen(v[1], RTLD_NOW) ? 0 : std::puts(dlerror()); }");
        self.tool("g++", &["loader/load.cpp", "-ldl", "-o", "loader/load"]);
        self.tool(self.path("loader/load"), &[library]);
    }

    /// Each file below `folder`, with its content and time.
    pub fn snapshot(&self, folder: &str) -> BTreeMap<PathBuf, (Vec<u8>, SystemTime)> {
        let files = walkdir::WalkDir::new(self.path(folder))
            .into_iter()
            .map(Result::unwrap)
            .filter(|entry| entry.file_type().is_file());
        let state = |path: &Path| (fs::read(path).unwrap(), path.metadata().unwrap().modified().unwrap());
        files
            .map(|entry| (entry.path().strip_prefix(self.path(folder)).unwrap().to_owned(), state(entry.path())))
            .collect()
    }

    pub fn files(&self, folder: &str) -> Vec<String> {
        self.snapshot(folder).keys().map(|path| path.display().to_string()).collect()
    }

    pub fn wait_for(&self, path: &str) {
        let start = Instant::now();
        while !self.path(path).exists() {
            assert!(start.elapsed() < Duration::from_secs(300), "{path} never appeared");
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

pub struct Call(pub Command);

impl Call {
    pub fn arg(mut self, argument: impl AsRef<std::ffi::OsStr>) -> Self {
        self.0.arg(argument);
        self
    }

    pub fn args(self, arguments: &[&str]) -> Self {
        arguments.iter().fold(self, Self::arg)
    }

    pub fn for_one_arch(self, backend: &str) -> Self {
        if backend == "cpu" { self } else { self.args(&["--arch", arch(backend)]) }
    }

    pub fn env(mut self, name: &str, value: impl AsRef<std::ffi::OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    pub fn through(self, wrapper: &(&str, PathBuf)) -> Self {
        self.env(wrapper.0, &wrapper.1)
    }

    #[track_caller]
    pub fn exits(mut self, status: i32) -> Run {
        let output = self.0.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let run = Run { stdout: text(&output.stdout), stderr: text(&output.stderr) };
        assert_eq!(output.status.code(), Some(status), "{:?}\n{}{}", self.0, run.stdout, run.stderr);
        assert!(!run.stderr.contains("Traceback") && !run.stdout.contains("Traceback"), "{run:?}");
        run
    }

    #[track_caller]
    pub fn succeeds(self) -> Run {
        self.exits(0)
    }
}

#[derive(Debug)]
pub struct Run {
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn records(&self, reason: &str) -> Vec<Value> {
        let parse = |line: &str| {
            assert!(line.starts_with("{\"reason\":"), "{line}");
            serde_json::from_str::<Value>(line).unwrap()
        };
        self.stdout.lines().map(parse).filter(|record| record["reason"] == reason).collect()
    }

    /// The `build-finished` line, which must be the last.
    pub fn finished(&self) -> Value {
        assert!(self.stdout.lines().last().unwrap().contains("build-finished"), "{self:?}");
        self.records("build-finished").remove(0)
    }

    pub fn compiled(&self) -> u64 {
        self.finished()["compiled"].as_u64().unwrap()
    }

    pub fn artifacts(&self) -> Vec<String> {
        serde_json::from_value(self.finished()["artifacts"].clone()).unwrap()
    }

    pub fn artifact(&self) -> String {
        let [artifact] = self.artifacts().try_into().unwrap();
        artifact
    }

    /// Each diagnostic of a level, as `code file:line`.
    pub fn places(&self, level: &str) -> Vec<String> {
        let place = |d: &Value| {
            format!(
                "{} {}:{}",
                d["code"].as_str().unwrap(),
                d["file"].as_str().unwrap_or(""),
                d["line"].as_u64().unwrap_or(0)
            )
        };
        self.records("diagnostic").iter().filter(|diagnostic| diagnostic["level"] == level).map(place).collect()
    }

    /// Checks that a diagnostic with this code has each of `words` in its message, detail or hint.
    #[track_caller]
    pub fn says(&self, code: &str, words: &[&str]) -> &Self {
        let text = |d: &Value| ["message", "detail", "hint"].map(|field| d[field].as_str().unwrap_or("")).join("\n");
        let matches = |d: &Value| d["code"] == code && words.iter().all(|word| text(d).contains(word));
        assert!(self.records("diagnostic").iter().any(matches), "no {code} with {words:?} in\n{}", self.stdout);
        self
    }
}

pub fn holds(file: &str, text: &str) -> bool {
    memchr::memmem::find(&fs::read(file).unwrap(), text.as_bytes()).is_some()
}
