//! Has hipcc compile one translated source.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::call::Source;
use super::device_link;
use super::own_port;
use super::session::Session;
use super::unit::Unit;
use crate::backend::{Compile, Dialect, Options, words};
use crate::diagnostic::{Diagnostic, Error, ErrorKind, Level, Result};
use crate::execute::explain::{Placer, with_causes};
use crate::execute::messages;
use crate::execute::receipts::depfile;
use crate::host::files::{canonicalize_existing_part, parent};
use crate::host::process::Reply;
use crate::options::{Flags, Role, at_least_17};
use crate::plan::origins::Origins;
use crate::toolchain::signatures;
use crate::toolkit::settings::{DEVICE_FOLDER, DRIVER_STATUS, INCLUDE_FOLDER, SETTINGS_FILE};
use crate::translate::translate_define;
use crate::vocabulary::{Define, DeviceFormat};

/// What a compile is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Object,
    Module,
    /// The preprocessed source, as the device pass has it.
    Text,
    /// Only the list of the headers that it reads.
    Headers,
}

/// The host compiler's options that are not passed on as they are: clang warns of other things, its intermediate code
/// is not gcc's, and nvcc optimises device code whatever the host's level.
const NOT_PASSED_ON: [Role; 7] =
    [Role::Define, Role::Standard, Role::Warning, Role::LinkTimeCode, Role::Optimize, Role::OpenMp, Role::Verbose];

/// clang gives these for options and code that nvcc and gcc take in silence.
const NOT_NVCCS_WARNINGS: [&str; 6] = [
    "unknown-warning-option",
    "ignored-optimization-argument",
    "unused-command-line-argument",
    "inconsistent-missing-override",
    "pass-failed",
    "vla-cxx-extension",
];

/// Returns the headers that the source depends on, if the call asks for them.
pub fn run(session: &mut Session<'_>, source: &Source<'_>, goal: Goal, output: &str) -> Result<Vec<PathBuf>> {
    let (call, settings) = (session.call, session.settings);
    let mut flags = call.for_compilers();
    flags.take(|flag| flag.is_for_link());
    let ours = settings.macros().into_iter().chain([(own_port::DRIVER_STATUS, DRIVER_STATUS.to_owned())]);
    let ours =
        ours.map(|(name, value)| format!("{name}={value}")).chain(call.is_relocatable.then(|| "__CUDACC_RDC__".into()));
    let (ours, defines): (Vec<String>, _) = (ours.collect(), flags.defines(&[]));
    let taken = flags.take(|flag| NOT_PASSED_ON.contains(&flag.role()));
    // What is left of these would undo a later -D.
    flags.map_values(&[Role::Undefine], |name| defines.iter().all(|it| it.name() != name).then(|| name.to_owned()));
    // nvcc leaves the dialect to gcc, whose own is GNU's.
    let standard = at_least_17(taken.last(Role::Standard).unwrap_or("gnu++17"));
    // Translation cannot see what the compiler defines for itself.
    let others = ours.iter().map(String::as_str).chain(taken.has(Role::OpenMp).then_some("_OPENMP=201511"));
    let seen: Vec<Define> = others.flat_map(str::parse).chain(defines.iter().cloned()).collect();
    let unit = Unit::translate(session, source, &mut flags, &seen, &standard)?;

    let mut options = Options {
        standard,
        is_relocatable: call.is_relocatable && goal != Goal::Module,
        defines: ours.into_iter().chain(defines.iter().map(translate_define)).collect(),
        device_flags: flags,
        ..session.hipcc_options()
    };
    if goal == Goal::Text {
        options.archs.truncate(1);
    }
    let id = unit_id(&unit, output, session);
    let module = (goal == Goal::Module).then_some((DeviceFormat::Cubin, &[][..]));
    let compile = Compile { source: &unit.entry, output, depfile: "", module };
    let mut invocation = settings.hipcc.compile_for_device(&options, compile).unwrap_or_default();
    invocation
        .movable
        .extend(own_flags(session, &taken).into_iter().chain(unit.flags.clone()).chain([format!("-cuid={id}")]));
    // hipcc reads no response file, and must see for itself that it is to compile, and some path.
    invocation.head.extend(words(&["-c", "-isystem", &session.scratch_file(INCLUDE_FOLDER)]));
    invocation.tail = match goal {
        Goal::Object | Goal::Module => words(&[&unit.entry, "-o", output]),
        Goal::Text => words(&["-E", "--cuda-device-only", &unit.entry, "-o", output]),
        Goal::Headers => words(&["-fsyntax-only", "-Xclang", "-Eonly", &unit.entry]),
    };
    // clang's own depfile would show only one of its passes.
    let log = session.write("headers", "")?;
    let variables =
        call.lists_system_headers().map(|_| ["CC_PRINT_HEADERS=1".to_owned(), format!("CC_PRINT_HEADERS_FILE={log}")]);
    let is_code_in_a_file = matches!(goal, Goal::Object | Goal::Module) && output != "-";
    let reply = session.run_hipcc(
        invocation,
        &variables.unwrap_or_default().into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>(),
        unit.multiplies_matrices && is_code_in_a_file && settings.hipcc.has_matrix_pass(&options),
    )?;
    if goal != Goal::Headers || !reply.success {
        report(session, &unit, &reply)?;
    }
    if goal == Goal::Object && options.is_relocatable {
        device_link::name_apart(session, output, &id)?;
    }
    Ok(headers(session, &unit, &std::fs::read(log).unwrap_or_default()))
}

/// Keeps the names of one object's device code apart from another's. clang's own would change with the scratch folder.
fn unit_id(unit: &Unit, output: &str, session: &Session<'_>) -> String {
    let output =
        Some(session.environment.absolute(Path::new(output))).filter(|path| !path.starts_with(session.scratch()));
    let text = format!("{:?}{output:?}{:?}", unit.source, session.call.flags);
    format!("k{}", &blake3::hash(text.as_bytes()).to_hex()[..16])
}

/// `taken` holds the options that were not passed on.
fn own_flags(session: &Session<'_>, taken: &Flags) -> Vec<String> {
    let (call, folder) = (session.call, &session.settings.folder);
    let (include, device) =
        (folder.join(INCLUDE_FOLDER).display().to_string(), folder.join(DEVICE_FOLDER).display().to_string());
    let mut flags = NOT_NVCCS_WARNINGS.map(|name| format!("-Wno-{name}")).to_vec();
    // A header of the system's is not translated, and may include the toolkit's.
    flags.extend(words(&["-isystem", &device, "-isystem", &include]));
    flags.push(format!("-ffile-prefix-map={}={include}", session.scratch_file(INCLUDE_FOLDER)));
    if taken.last(Role::Optimize).is_none_or(|level| level == "0") {
        flags.extend(words(&["-Xarch_host", "-O0"]));
    }
    if call.flags.has(Role::DeviceLines) && !call.flags.has(Role::Debug) {
        flags.push("-gline-tables-only".to_owned());
    }
    if taken.has(Role::OpenMp) {
        flags.extend(words(&["-fopenmp=libomp", "-fopenmp-version=45", "-include", &format!("{device}/openmp.h")]));
    }
    flags
}

/// Reports the warnings, and fails with the errors.
fn report(session: &mut Session<'_>, unit: &Unit, reply: &Reply) -> Result<()> {
    let environment = session.environment;
    let placer = Placer {
        root: parent(&unit.source),
        graph: &unit.graph,
        origins: &Origins::in_place(environment.working_directory()),
        unit: Some(&unit.source),
        has_gpu_toolkit: true,
        clang: session.settings.clang,
        environment,
    };
    // Building the patterns takes longer than a small compile should lose.
    let messages = if reply.text.is_empty() { Vec::new() } else { messages::parse(&reply.text) };
    let mut found = placer.place_all(&messages, Level::Warning);
    if !reply.success {
        let mut errors = placer.place_all(&messages, Level::Error);
        if errors.is_empty() {
            errors.push(placer.verbatim(Level::Error, "hipcc failed".to_owned(), &reply.text));
        }
        errors.extend(signatures::diagnose_output(&reply.text).into_iter().map(|it| Diagnostic {
            line: None,
            detail: None,
            ..it
        }));
        let suspects = unit.findings.iter().filter(|finding| !finding.blocks.is_empty());
        found.extend(with_causes(errors, suspects.map(|finding| &finding.diagnostic)));
    }
    // The host is told of the capability that the kernels have, and a project's every compile would repeat the notes.
    let is_wanted =
        |it: &Diagnostic| it.code != "compute-capability" && (it.level != Level::Note || session.is_verbose());
    let is_used = |finding: &&crate::translate::Finding| {
        finding.blocks.is_empty() || session.call.is_relocatable || !reply.success
    };
    found.extend(unit.findings.iter().filter(is_used).map(|finding| finding.diagnostic.clone()).filter(is_wanted));
    let mut seen = FxHashSet::default();
    found.retain(|it| seen.insert((it.file.clone(), it.line, it.message.clone())));
    for diagnostic in &mut found {
        diagnostic.hint =
            diagnostic.hint.take().map(|hint| hint.replace("__HIP_PLATFORM_AMD__", "KERNELWRIGHT_TOOLKIT"));
    }
    let (errors, mut others): (Vec<_>, Vec<_>) = found.into_iter().partition(|it| it.level == Level::Error);
    others.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    session.reporter.diagnostics(others);
    Error::if_any(ErrorKind::Failed, errors)
}

/// Those in clang's log that outlast the call, and the file that changes when the toolkit is made anew.
fn headers(session: &Session<'_>, unit: &Unit, log: &[u8]) -> Vec<PathBuf> {
    let Some(lists_system_headers) = session.call.lists_system_headers() else { return Vec::new() };
    let is_projects =
        |path: &Path| unit.graph.id_of(&canonicalize_existing_part(&session.environment.absolute(path))).is_some();
    let mut seen = FxHashSet::default();
    let listed = depfile::of_header_log(log)
        .into_iter()
        .filter(|path| !path.starts_with(session.scratch()) && seen.insert(path.clone()));
    let listed = listed.filter(|path| lists_system_headers || is_projects(path)).map(Cow::into_owned);
    listed.chain([session.settings.folder.join(SETTINGS_FILE)]).collect()
}
