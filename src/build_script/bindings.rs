//! Rust bindings for the project's headers, by bindgen, with the build's own include folders and defines.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use super::link_lines::text;
use crate::build::BuildOptions;
use crate::diagnostic::{Diagnostic, IoContext, Result};
use crate::host::environment::Environment;
use crate::host::files::parent;
use crate::host::observed;
use crate::host::owned_tree::Output;
use crate::manifest::{Given, Target};

#[derive(Clone, Debug)]
pub struct BindingsInput {
    pub header: PathBuf,
    pub adjust: fn(bindgen::Builder) -> bindgen::Builder,
}

pub fn generate(requests: &[BindingsInput], options: &BuildOptions, environment: &Environment) -> Result<Vec<Output>> {
    if requests.is_empty() {
        return Ok(Vec::new());
    }
    let project = options.project(environment)?;
    let given = Given::new(&options.sources, &project, environment)?;
    // The build has reported what there is to say about them.
    let targets = project.targets(options.backend, &options.targets, &given, &mut |_| {})?;
    let mut sources: Vec<Output> = Vec::new();
    for request in requests {
        let header = environment.absolute(&request.header).canonicalize().cannot("read", &request.header)?;
        let file = Path::new(header.file_name().unwrap_or_default()).with_extension("rs");
        if sources.iter().any(|source| source.path == file) {
            let clash = format!("the bindings of another header are called {} too", file.display());
            return Err(Diagnostic::error("rename-collision", clash).in_file(&header).hint("rename one").misuse());
        }
        let target = targets.iter().find(|target| target.graph.id_of(&header).is_some()).unwrap_or(&targets[0]);
        let builder = (request.adjust)(builder(&header, &project.root, target)?);
        sources.push(Output::bytes(file, run(builder, &header)?));
    }
    Ok(sources)
}

fn builder(header: &Path, root: &Path, target: &Target) -> Result<bindgen::Builder> {
    let settings = &target.settings;
    let mut builder = bindgen::builder().header(text(header)?).parse_callbacks(Box::new(Watcher));
    builder = builder.clang_args(settings.defines.iter().map(|define| format!("-D{define}")));
    for (flag, folders) in
        [("-iquote", &settings.search.quoted), ("-I", &settings.search.all), ("-isystem", &settings.system_include)]
    {
        for folder in folders {
            builder = builder.clang_args([flag, text(folder)?]);
        }
    }
    let own = settings.search.quoted.iter().chain(&settings.search.all).map(PathBuf::as_path);
    for folder in own.chain([root, parent(header)]) {
        builder = builder.allowlist_file(format!("{}/.*", regex::escape(text(folder)?)));
    }
    Ok(builder)
}

fn run(builder: bindgen::Builder, header: &Path) -> Result<String> {
    let failure = |message: String| Diagnostic::error("bindings-failed", message).in_file(header);
    // bindgen panics when it cannot load libclang.
    match catch_unwind(AssertUnwindSafe(|| builder.generate())) {
        Ok(Ok(bindings)) => Ok(bindings.to_string()),
        Ok(Err(cause)) => Err(failure("bindgen cannot read this header".into()).detail(cause.to_string()).failure()),
        Err(panic) => Err(failure("bindgen stopped".into())
            .detail(panic.downcast_ref::<String>().cloned().unwrap_or_default())
            .hint("it needs libclang: install it (libclang-dev on Debian), or set LIBCLANG_PATH to its folder")
            .failure()),
    }
}

#[derive(Debug)]
struct Watcher;

impl bindgen::callbacks::ParseCallbacks for Watcher {
    fn header_file(&self, file: &str) {
        observed::path(Path::new(file));
    }

    fn include_file(&self, file: &str) {
        observed::path(Path::new(file));
    }

    fn read_env_var(&self, name: &str) {
        observed::variable(name);
    }
}
