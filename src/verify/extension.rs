//! Whether a torch extension would import. The system's own loader is asked, and runs none of it.

use std::path::{Path, PathBuf};

use object::{Object, ObjectSymbol};

use crate::diagnostic::{Diagnostic, Error, ErrorKind, IoContext, Result};
use crate::event::Reporter;
use crate::execute::explain::{demangle, undefined};
use crate::extension::{Module, TorchUse};
use crate::host::environment::Environment;
use crate::host::files::parent;
use crate::host::process::ask;
use crate::options::Role;
use crate::plan::Prepared;
use crate::toolchain::matching;
use crate::vocabulary::Kind;

/// The starts of what `TORCH_LIBRARY`, its stable form and the older `RegisterOperators` call.
const REGISTERS_OPERATORS: [&str; 3] = ["_ZN5torch7LibraryC", "aoti_torch_library_init", "_ZN3c1017RegisterOperators"];
/// A GPU's driver is not needed to build, so it may be absent here.
const DRIVER: &str = "libcuda.so.1";

pub fn check(built: &Path, prepared: &Prepared, environment: &Environment, reporter: &mut dyn Reporter) -> Result<()> {
    let is_loaded = matches!(prepared.target.kind(), Kind::TorchExtension | Kind::Shared);
    let Some(usage) = prepared.torch.as_ref().filter(|_| is_loaded) else { return Ok(()) };
    let bytes = std::fs::read(built).cannot("read", built)?;
    let file = object::File::parse(&*bytes).cannot("read", built)?;
    if file.kind() != object::ObjectKind::Dynamic {
        return Ok(());
    }
    let mut errors =
        Vec::from_iter(usage.module.as_ref().and_then(|module| check_entry(&file, module, prepared, reporter)));
    if let Some(python) = usage.torch.python.as_ref().filter(|_| !prepared.target.settings.allow_undefined) {
        errors.extend(check_loading(built, usage, &python.program, prepared, environment)?);
    }
    Error::if_any(ErrorKind::Failed, errors)
}

fn check_entry(
    file: &object::File<'_>,
    module: &Module,
    prepared: &Prepared,
    reporter: &mut dyn Reporter,
) -> Option<Diagnostic> {
    let names = |is_defined: bool| {
        let symbols = file.dynamic_symbols().filter(move |symbol| symbol.is_definition() == is_defined);
        symbols.filter_map(|symbol| symbol.name().ok())
    };
    let entries: Vec<_> = names(true).filter_map(|name| name.strip_prefix("PyInit_")).collect();
    let name = &module.name;
    if entries.contains(&name.as_str()) {
        return None;
    }
    let missing = format!("{} does not define `PyInit_{name}`", module.file_name);
    if entries.is_empty() && names(false).any(|name| REGISTERS_OPERATORS.iter().any(|start| name.starts_with(start))) {
        let note = Diagnostic::note("no-module-entry", format!("{missing}; it only registers operators"));
        reporter.diagnostics([note.hint("load it with torch.ops.load_library, not with import")]);
        return None;
    }
    let binding = prepared.target.graph.files().find_map(|(_, file)| {
        let defines_entry = |word: &[u8]| word == b"PYBIND11_MODULE" || word.starts_with(b"PyInit_");
        Some((file, (0..file.tokens.len()).find(|&token| defines_entry(file.word(token)))?))
    });
    let hint = match (entries.first(), binding) {
        (Some(other), _) => {
            format!(
                "it defines `PyInit_{other}`; write PYBIND11_MODULE(TORCH_EXTENSION_NAME, m), or call the extension `{other}`"
            )
        }
        (None, Some(_)) => {
            "this binding is not compiled or not exported; check the #if around it, and its `extern \"C\"`".to_owned()
        }
        (None, None) => {
            "no source has PYBIND11_MODULE(TORCH_EXTENSION_NAME, m); add the binding file to the sources".to_owned()
        }
    };
    let error = Diagnostic::error("missing-pyinit", format!("{missing}, so Python could not import it")).hint(hint);
    Some(binding.into_iter().fold(error, |error, (file, token)| file.locate(error, token)))
}

/// Has the loader bind every symbol as if Python had imported torch and then the module.
fn check_loading(
    built: &Path,
    usage: &TorchUse,
    python: &Path,
    prepared: &Prepared,
    environment: &Environment,
) -> Result<Vec<Diagnostic>> {
    // LD_PRELOAD cannot hold a space or a colon, so it names links, from their own folder.
    let scratch = tempfile::tempdir().cannot("create", Path::new("a temporary folder"))?;
    let torch_first =
        usage.torch.library("torch_global_deps").into_iter().chain(matching(&usage.torch.folder, "_C.*.so"));
    let mut preloads = Vec::new();
    for (index, file) in torch_first.chain(usage.libraries.iter().cloned()).chain([built.to_owned()]).enumerate() {
        let link = scratch.path().join(index.to_string());
        std::os::unix::fs::symlink(parent(&file), &link).cannot("create", &link)?;
        preloads.push(format!("./{index}/{}", file.file_name().unwrap_or_default().display()));
    }
    let mut command = environment.command(python);
    command
        .current_dir(scratch.path())
        .envs(["LD_TRACE_LOADED_OBJECTS", "LD_BIND_NOW", "LD_WARN"].map(|name| (name, "1")));
    let reply =
        ask(command.env("LD_PRELOAD", preloads.join(":")).env("LD_LIBRARY_PATH", search_path(prepared, environment)))?;

    let (own, name) = (preloads.last().map_or("", String::as_str), built.file_name().unwrap_or_default().display());
    let lacks_driver = reply.text.contains(&format!("{DRIVER} => not found"));
    let complaint = |line: &str| {
        if let Some(library) = line.trim().strip_suffix(" => not found").filter(|library| *library != DRIVER) {
            let error =
                Diagnostic::error("missing-library", format!("{name} needs {library}, which the loader cannot find"));
            return Some(error.hint("install it, or put its folder in LD_LIBRARY_PATH or runtime_library_dirs"));
        }
        if let Some((_, lack)) =
            line.strip_suffix(&format!(" (required by {own})")).and_then(|line| line.split_once(": "))
        {
            let error = Diagnostic::error("abi-mismatch", format!("{name} would not import: {lack}"));
            return Some(error.hint("the compiler is newer than the library that this Python loads; update that, or set CXX to the environment's own compiler"));
        }
        let symbol = line.strip_prefix("undefined symbol: ")?.strip_suffix(&format!("\t({own})"))?.split(',').next()?;
        let is_drivers = symbol.strip_prefix("cu").is_some_and(|rest| rest.starts_with(char::is_uppercase));
        (!(lacks_driver && is_drivers)).then(|| explain(symbol, usage, prepared))
    };
    let mut errors: Vec<_> = reply.text.lines().filter_map(complaint).collect();
    // A library that is missing takes its symbols with it.
    if errors.iter().any(|error| error.code == "missing-library") {
        errors.retain(|error| error.code == "missing-library");
    }
    errors.dedup();
    Ok(errors)
}

/// Where the module's own libraries were found when it was linked. A wheel or a run path brings them along later.
fn search_path(prepared: &Prepared, environment: &Environment) -> std::ffi::OsString {
    let settings = &prepared.target.settings;
    let given = environment.get("LD_LIBRARY_PATH").into_iter().flat_map(std::env::split_paths);
    let linked = settings.link_flags.values(&[Role::LibraryFolder]).map(PathBuf::from);
    let own = linked.chain(settings.library_files.iter().map(|file| parent(file).to_owned()));
    // A toolkit's folder would put its runtime in front of the one that torch loads.
    let is_toolkits =
        |folder: &PathBuf| ["libcudart.so*", "libamdhip64.so*"].iter().any(|name| !matching(folder, name).is_empty());
    let folders = given.map(|folder| environment.absolute(&folder)).chain(own.filter(|folder| !is_toolkits(folder)));
    std::env::join_paths(folders.filter(|folder| !folder.as_os_str().as_encoded_bytes().contains(&b':')))
        .unwrap_or_default()
}

fn explain(symbol: &str, usage: &TorchUse, prepared: &Prepared) -> Diagnostic {
    let readable = demangle(symbol);
    let mut error = undefined(&readable, prepared);
    let name = readable.split('(').next().unwrap_or_default().rsplit(' ').next().unwrap_or_default();
    let is_torchs = ["at::", "c10::", "torch::", "caffe2::"].iter().any(|namespace| name.starts_with(namespace));
    let has_other_abi = match usage.torch.has_cxx11_abi() {
        Some(true) => readable.contains("std::string") || readable.contains("std::basic_string"),
        Some(false) => symbol.contains("__cxx11") || symbol.contains("B5cxx11"),
        None => false,
    };
    let torch = usage.torch.describe();
    if has_other_abi {
        error.code = "abi-mismatch";
        error = error.hint(format!("it was compiled with another _GLIBCXX_USE_CXX11_ABI than {torch}; remove that macro from the sources, and rebuild prebuilt libraries with torch's value"));
    } else if is_torchs {
        error = error.hint(format!(
            "{torch} does not export it; it is internal, belongs to another release, or needs a torch for a GPU"
        ));
    } else if name.starts_with("__cuda") || name.starts_with("cuda") {
        error = error.hint(format!(
            "the CUDA runtime that {torch} loads lacks it; build with the toolkit of that torch's CUDA release"
        ));
    } else if name.trim_start_matches('_').starts_with("Py") {
        error = error.hint("this Python does not have it; it belongs to another release of Python");
    }
    error.detail(format!("Python would stop with `ImportError: undefined symbol: {symbol}`"))
}
