//! Gives a target what building against PyTorch takes.

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use crate::diagnostic::{Diagnostic, Result};
use crate::manifest::{Project, Target};
use crate::options::{Compiler, Flags};
use crate::toolchain::Toolchain;
use crate::toolchain::python::Python;
use crate::toolchain::torch::Torch;
use crate::vocabulary::{Define, Kind};

pub const NAME_MACRO: &str = "TORCH_EXTENSION_NAME";
const ABI_SWITCH: &str = "_GLIBCXX_USE_CXX11_ABI";
/// torch's `CUDAExtension` lists these beside torch's own; we find the ones that go with the toolkit.
const RUNTIMES: [&str; 2] = ["cudart", "amdhip64"];

/// What one compile of torch's headers can take, and one batch.
const JOB_MEMORY_MB: u64 = 2048;

/// How a target uses torch.
#[derive(Debug)]
pub struct TorchUse {
    pub torch: Torch,
    /// `None` for a library or program that only links torch.
    pub module: Option<Module>,
    /// Those of torch's to link; none if the build stops at the objects.
    pub libraries: Vec<PathBuf>,
    /// The architectures that the target's own flags asked for.
    pub archs: Vec<String>,
}

#[derive(Debug)]
pub struct Module {
    /// As in `PyInit_NAME`.
    pub name: String,
    /// With the suffix of the Python that it is for.
    pub file_name: String,
}

pub struct ExtensionInput<'a> {
    pub project: &'a Project,
    pub toolchain: &'a Toolchain,
    pub torch: &'a Torch,
    pub links: bool,
}

/// Adds torch's folders, macros and flags to the target's own.
pub fn configure(target: &mut Target, request: &ExtensionInput<'_>) -> Result<TorchUse> {
    let ExtensionInput { torch, toolchain, .. } = *request;
    let backend = toolchain.backend;
    let module = (target.kind() == Kind::TorchExtension).then(|| module(target, request)).transpose()?;
    let with_python = target.kind() != Kind::Executable;
    let archs = target.settings.device_flags.take_archs(backend.compiler());
    check_abi(target, request)?;

    let settings = &mut target.settings;
    settings.standard.get_or_insert_with(|| torch.standard());
    // A conda Python's own flags name a folder that can hold another torch's headers, or another pybind11's.
    settings.system_include.splice(..0, torch.include_folders());
    settings.system_include.extend(include_folders(request, with_python)?);
    let mut seen = FxHashSet::default();
    settings.system_include.retain(|folder| seen.insert(folder.clone()));
    settings.job_memory_mb.get_or_insert(backend.abilities().torch.job_memory_mb.unwrap_or(JOB_MEMORY_MB));

    let name = module.as_ref().map_or_else(|| identifier(&target.name), |module| module.name.clone());
    let mut defines = vec!["TORCH_API_INCLUDE_EXTENSION_H".to_owned(), format!("{NAME_MACRO}={name}")];
    defines.extend(torch.has_cxx11_abi().map(|is_new| format!("{ABI_SWITCH}={}", u8::from(is_new))));
    defines.extend(torch.pybind_defines());
    defines.extend_from_slice(&backend.abilities().torch.defines);
    let is_unset = |define: &Define| settings.defines.iter().all(|own| own.name() != define.name());
    let defines: Vec<_> = defines.into_iter().flat_map(Define::try_from).filter(is_unset).collect();
    settings.defines.splice(..0, defines);
    // They come first, so that the user's -U can take them back.
    let own: Vec<_> = torch.device_defines(backend).iter().map(|define| format!("-D{define}")).collect();
    settings.device_flags = Flags::parse(&own, backend.compiler()).and(&settings.device_flags);

    // torch's own bindings need more of Python than its stable ABI has.
    let is_limited = settings.all_defines().iter().any(|define| define.name() == "Py_LIMITED_API");
    let names = Torch::library_names(backend, with_python && !is_limited);
    settings.libraries.retain(|name| !names.contains(&name.as_str()) && !RUNTIMES.contains(&name.as_str()));
    let libraries = names.iter().filter(|_| request.links).map(|name| library(torch, name)).collect::<Result<_>>()?;
    Ok(TorchUse { torch: torch.clone(), module, libraries, archs })
}

fn module(target: &Target, request: &ExtensionInput<'_>) -> Result<Module> {
    let name = match request.project.manifest_path() {
        Some(_) => target.name.rsplit('.').next().unwrap_or_default().to_owned(),
        None => identifier(&target.name),
    };
    if name != identifier(&name) {
        let wrong = Diagnostic::error("bad-manifest", format!("Python cannot import a module called `{name}`"))
            .hint(format!("call the target `{}`", identifier(&name)));
        return Err(request.project.manifest_path().into_iter().fold(wrong, Diagnostic::in_file).misuse());
    }
    Ok(Module { file_name: format!("{name}{}", python(request.torch)?.suffix), name })
}

fn identifier(name: &str) -> String {
    let start = if name.starts_with(|c: char| !c.is_ascii_digit()) { "" } else { "_" };
    format!("{start}{}", name.replace(['-', '.'], "_"))
}

fn python(torch: &Torch) -> Result<&Python> {
    torch.python.as_ref().ok_or_else(|| {
        Diagnostic::error("missing-tool", "found no Python to build the extension for")
            .hint("put one on PATH, or name it with --python")
            .failure()
    })
}

/// Those besides torch's own. The toolkit comes first, or a wheel's copy of its headers would be taken for them.
fn include_folders(request: &ExtensionInput<'_>, with_python: bool) -> Result<Vec<PathBuf>> {
    let ExtensionInput { torch, toolchain, .. } = *request;
    if torch.include_folders().is_empty() {
        return Err(Diagnostic::error("bad-torch", format!("{} has no headers", torch.describe()))
            .hint("reinstall it")
            .failure());
    }
    let mut folders = Vec::from_iter(toolchain.device.iter().filter_map(|device| device.include.clone()));
    if toolchain.backend.compiler() == Compiler::Nvcc {
        folders.extend(torch.vendor_folders("include"));
    }
    if with_python {
        let python = python(torch)?;
        if !python.include.join("Python.h").is_file() {
            let message = format!("{} has no Python.h in {}", python.program.display(), python.include.display());
            return Err(Diagnostic::error("missing-header", message)
                .hint(format!("install its development package, such as python{}-dev", python.version))
                .failure());
        }
        folders.push(python.include.clone());
    }
    Ok(folders)
}

fn library(torch: &Torch, name: &str) -> Result<PathBuf> {
    torch.library(name).ok_or_else(|| {
        Diagnostic::error("bad-torch", format!("{} has no lib{name}.so to link", torch.describe()))
            .hint("install a whole torch for this backend, or stop at the objects with --no-link")
            .failure()
    })
}

/// With the other ABI, every function of torch's that takes a string would be missing at import.
fn check_abi(target: &Target, request: &ExtensionInput<'_>) -> Result<()> {
    let (settings, Some(is_new)) = (&target.settings, request.torch.has_cxx11_abi()) else { return Ok(()) };
    let in_flags = [&settings.host_flags, &settings.device_flags, &request.toolchain.host_flags];
    let mut defines = in_flags.iter().flat_map(|flags| flags.defines(&settings.defines));
    let Some(wrong) = defines.find(|define| define.name() == ABI_SWITCH && (define.value() != "0") != is_new) else {
        return Ok(());
    };
    let message =
        format!("{wrong} is set, but {} was built with {ABI_SWITCH}={}", request.torch.describe(), u8::from(is_new));
    Err(Diagnostic::error("abi-mismatch", message)
        .detail("the module would not import: each of torch's functions that takes a std::string would be undefined")
        .hint(format!("remove {ABI_SWITCH} from the defines, the flags and CXXFLAGS; torch's value is passed for you"))
        .failure())
}
