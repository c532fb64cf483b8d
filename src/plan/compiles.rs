//! The actions that compile a target's units: one by one, over a precompiled header, or in a batch.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::target_planner::TargetPlanner;
use super::{Action, Reuse};
use crate::backend::plain_paths::is_plain_byte;
use crate::backend::{Compile, Invocation, words};
use crate::diagnostic::Result;
use crate::extension::NAME_MACRO;
use crate::header_reuse::memory::Memory;
use crate::header_reuse::{Batch, Prelude};
use crate::host::files::{normalize, relative, short_hash};
use crate::host::owned_tree::Output;
use crate::manifest::Unit;
use crate::matrix_pass;
use crate::sources::graph::FileId;
use crate::toolchain::archs::Arch;
use crate::vocabulary::{DeviceFormat, Language};

const STEM_LIMIT: usize = 48;
/// A byte of device code takes about this many times as long to compile as one of host code.
const DEVICE_FACTOR: u64 = 4;

/// gcc gives this warning only for code in included files, which a batch's members become.
const AS_MAIN_FILES: &str = "#ifndef __clang__\n#pragma GCC diagnostic ignored \"-Wsubobject-linkage\"\n#endif\n";

/// An object file, and the units whose code it holds.
pub(super) struct Object {
    pub path: String,
    pub units: Vec<Unit>,
}

impl Object {
    pub fn with_device_units(&self) -> (String, Vec<FileId>) {
        (self.path.clone(), self.units.iter().filter(|unit| unit.language.is_device()).map(|unit| unit.file).collect())
    }
}

/// How a unit's compile uses a precompiled header.
#[derive(Clone)]
pub struct Precompiled {
    flags: Vec<String>,
    outputs: Vec<String>,
}

impl Precompiled {
    fn serve(&self, action: &mut Action, invocation: &mut Invocation) {
        action.inputs.extend_from_slice(&self.outputs);
        invocation.head.extend_from_slice(&self.flags);
    }
}

impl TargetPlanner<'_, '_> {
    pub fn compile_all(&mut self) -> Result<Vec<Object>> {
        let (target, header_reuse) = (&self.prepared.target, &self.prepared.header_reuse);
        let memory = header_reuse.memory.as_ref().map(|_| Output::produced(Memory::path(&target.name)));
        self.planner.plan.files.extend(memory);
        if let Some(define) = self.module_name().filter(|_| !header_reuse.preludes.is_empty()) {
            let text = format!("#ifndef {NAME_MACRO}\n#define {}\n#endif\n", define.replacen('=', " ", 1));
            let file = Output::bytes(self.name_header(), text);
            self.planner.plan.files.push(file);
        }
        let mut precompiled = Vec::new();
        for prelude in &header_reuse.preludes {
            precompiled.push(self.precompile(prelude, &precompiled)?);
        }
        let users = header_reuse.preludes.iter().zip(&precompiled);
        let by_user: FxHashMap<_, _> =
            users.flat_map(|(prelude, made)| prelude.users.iter().map(move |&user| (user, made))).collect();
        let batch_of = |unit: &Unit| header_reuse.batches.iter().position(|batch| batch.members.contains(&unit.file));

        let mut objects = Vec::new();
        for unit in &target.units {
            let precompiled = by_user.get(&unit.file).copied();
            match batch_of(unit) {
                None => {
                    let path = self.compile(unit, "o", None, precompiled)?;
                    objects.push(Object { path, units: vec![unit.clone()] });
                }
                Some(index) if header_reuse.batches[index].members[0] == unit.file => {
                    objects.push(self.compile_batch(index, &header_reuse.batches[index], precompiled)?);
                }
                Some(_) => {}
            }
        }
        Ok(objects)
    }

    fn relative_path(&self, unit: &Unit) -> PathBuf {
        relative(&normalize(&unit.path), self.planner.request.root)
    }

    /// Short, plain and unique even without its folder, as an archive's members must be.
    fn stem(&self, unit: &Unit) -> String {
        let name = unit.path.file_stem().unwrap_or_default().as_bytes().iter().take(STEM_LIMIT);
        let name: String =
            name.map(|&byte| if is_plain_byte(byte) && byte != b'.' { char::from(byte) } else { '_' }).collect();
        let place = relative(&unit.path, self.planner.request.root);
        format!("{}/{name}-{}", self.folder, short_hash(place.as_os_str().as_bytes()))
    }

    fn invocation(&self, unit: &Unit, compile: Compile<'_>) -> Invocation {
        self.planner.dialect.compile(&self.planner.request.toolchain.host, unit.language, &self.options, compile)
    }

    /// A unit's action, without its command. Returns the source to give the compiler too.
    fn action(&mut self, unit: &Unit, output: &str) -> Result<(Action, String)> {
        let (graph, source) = (&self.prepared.target.graph, self.inputs.source(self.planner, unit, output)?);
        let entry = self.inputs.entry(unit);
        let closure = graph.closure(entry);
        let size: u64 = closure.iter().map(|&id| graph[id].text.len() as u64).sum();
        let takes_matrix_pass = unit.language.is_device()
            && self.prepared.mirror.as_ref().is_some_and(|it| it.translation.multiplying_units.contains(&entry))
            && self.planner.dialect.has_matrix_pass(&self.options);
        let revision = if takes_matrix_pass { matrix_pass::REVISION.as_str() } else { "" };
        let action = Action {
            takes_matrix_pass,
            target: self.index,
            unit: Some((unit.file, self.inputs.file(unit))),
            description: format!("Compile {}", self.relative_path(unit).display()),
            output: output.to_owned(),
            inputs: vec![source.clone()],
            reads_odd_names: !self.inputs.has_readable_depfile(unit, &closure),
            fingerprint: format!("{}{}{revision}", self.inputs.fingerprint(&closure), self.tools),
            weight: if unit.language.is_device() { size * DEVICE_FACTOR } else { size },
            ..Action::default()
        };
        Ok((action, source))
    }

    pub fn compile(
        &mut self,
        unit: &Unit,
        suffix: &str,
        module: Option<(DeviceFormat, &[Arch])>,
        precompiled: Option<&Precompiled>,
    ) -> Result<String> {
        let output = format!("{}.{suffix}", self.stem(unit));
        let ((mut action, source), depfile) = (self.action(unit, &output)?, format!("{output}.d"));
        let mut invocation =
            self.invocation(unit, Compile { source: &source, output: &output, depfile: &depfile, module });
        if let Some(precompiled) = precompiled {
            self.tell_editors(action.clone(), invocation.clone());
            self.apply(precompiled, &mut action, &mut invocation);
        }
        self.planner.push(action, invocation)?;
        Ok(output)
    }

    /// An editor has its own compiler, which can read neither our precompiled headers nor make sense of a batch.
    fn tell_editors(&mut self, action: Action, Invocation { head, movable, tail, .. }: Invocation) {
        self.planner.plan.plain_compiles.push(Action { arguments: [head, movable, tail].concat(), ..action });
    }

    /// The `-D` value that names the module. A precompiled header is made without it, so that other modules can use it.
    fn module_name(&self) -> Option<&String> {
        self.options.defines.iter().find(|define| define.split('=').next() == Some(NAME_MACRO))
    }

    fn name_header(&self) -> String {
        format!("{}/module-name.h", self.folder)
    }

    fn apply(&self, precompiled: &Precompiled, action: &mut Action, invocation: &mut Invocation) {
        precompiled.serve(action, invocation);
        // clang refuses a precompiled header that was made without one of the command's macros.
        if let Some(define) = self.module_name() {
            invocation.movable.retain(|word| word.strip_prefix("-D") != Some(define));
            invocation.head.extend(["-include".to_owned(), self.name_header()]);
            action.fingerprint += define;
        }
    }

    /// `earlier` is what the target's preludes before this one have become.
    fn precompile(&mut self, prelude: &Prelude, earlier: &[Precompiled]) -> Result<Precompiled> {
        let name = short_hash(format!("{}{}", prelude.is_for_device, prelude.text).as_bytes());
        let (folder, key) = (format!("{}/prelude-{name}", self.folder), (self.prepared.header_reuse.family, name));
        if let Some(made) = self.planner.precompiled.get(&key) {
            return Ok(made.clone());
        }
        let mut options = self.options.clone();
        options.defines.retain(|define| Some(define) != self.module_name());
        let (header, passes) = (format!("{folder}/prelude.h"), format!("{folder}/passes"));
        self.planner.plan.files.push(Output::bytes(&header, prelude.text.clone()));
        // clang takes from a folder the file that suits each pass; gcc looks beside the header.
        let has_passes = prelude.is_for_device && !self.prepared.backend.is_emulated();
        let (flags, outputs) = if has_passes {
            let of_device = options
                .archs
                .iter()
                .zip(0..)
                .map(|(arch, number)| (format!("{passes}/device-{number}.pch"), Some(arch)));
            (
                self.planner.dialect.over_precompiled(&passes),
                of_device.chain([(format!("{passes}/host.pch"), None)]).collect(),
            )
        } else {
            (words(&["-include", &header]), vec![(format!("{header}.gch"), None)])
        };
        for (number, (output, arch)) in outputs.iter().enumerate() {
            let depfile = format!("{folder}/{number}.d");
            let compile = Compile { source: &header, output, depfile: &depfile, module: None };
            let (dialect, host) = (&self.planner.dialect, &self.planner.request.toolchain.host);
            let invocation = has_passes.then(|| dialect.precompile(&options, compile, *arch)).flatten();
            let mut invocation = invocation.unwrap_or_else(|| {
                // The result serves only compiles with the very same flags.
                let language = if prelude.is_for_device { Language::Cuda } else { Language::Cpp };
                let mut invocation = dialect.compile(host, language, &options, compile);
                invocation.tail.splice(..0, words(&["-x", "c++-header"]));
                invocation
            });
            let pass = arch.map_or(if has_passes { "HIP's host pass" } else { "the host" }, |arch| &arch.name);
            let description = format!("Precompile the headers of {} sources for {pass}", prelude.all_users);
            let mut action = self.step(description, output, std::slice::from_ref(&header));
            action.fingerprint.insert_str(0, &prelude.fingerprint);
            action.reuse = Some(Reuse::Prelude(earlier.len()));
            if let Some(base) = prelude.base {
                earlier[base].serve(&mut action, &mut invocation);
            }
            self.planner.push(action, invocation)?;
        }
        let made = Precompiled { flags, outputs: outputs.into_iter().map(|(output, _)| output).collect() };
        Ok(self.planner.precompiled.entry(key).or_insert(made).clone())
    }

    /// Through the search path where it can, so that `__FILE__` is the same as in a compile of the member alone.
    fn name_in_batch(&self, member: &str) -> String {
        let in_mirror = match self.options.quote_include.as_slice() {
            [root] if self.inputs.mirror_root() == Path::new(root) => member.strip_prefix(&format!("{root}/")),
            _ => None,
        };
        let way_back = if Path::new(member).is_absolute() { 0 } else { self.folder.split('/').count() };
        in_mirror.map_or_else(|| "../".repeat(way_back) + member, str::to_owned)
    }

    fn compile_batch(&mut self, index: usize, batch: &Batch, precompiled: Option<&Precompiled>) -> Result<Object> {
        let find = |&file: &FileId| self.prepared.target.units.iter().find(|unit| unit.file == file).cloned();
        let units: Vec<_> = batch.members.iter().filter_map(find).collect();
        let stem = format!("{}-batch", self.stem(&units[0]));
        let suffix = if units[0].language.is_device() { "cu" } else { "cpp" };
        let (source, output, depfile) = (format!("{stem}.{suffix}"), format!("{stem}.o"), format!("{stem}.o.d"));
        let mut whole = Action {
            target: self.index,
            description: format!("Compile {} and {} more", self.relative_path(&units[0]).display(), units.len() - 1),
            output: output.clone(),
            inputs: vec![source.clone()],
            reuse: Some(Reuse::Batch(index)),
            ..Action::default()
        };
        let mut text = format!("{}{AS_MAIN_FILES}", batch.opening);
        for (unit, macros) in units.iter().zip(&batch.passing_macros) {
            let alone = format!("{}.o", self.stem(unit));
            let (action, member) = self.action(unit, &alone)?;
            let pragmas =
                |verb| macros.iter().map(|name| format!("#pragma {verb}_macro(\"{name}\")\n")).collect::<String>();
            text += &format!("{}#include \"{}\"\n{}", pragmas("push"), self.name_in_batch(&member), pragmas("pop"));
            whole.fingerprint += &action.fingerprint;
            whole.weight += action.weight;
            whole.takes_matrix_pass |= action.takes_matrix_pass;
            whole.reads_odd_names |= action.reads_odd_names;
            let compile = Compile { source: &member, output: &alone, depfile: &format!("{alone}.d"), module: None };
            self.tell_editors(action, self.invocation(unit, compile));
        }
        text += &batch.assertions;
        whole.fingerprint += &text;
        let mut invocation =
            self.invocation(&units[0], Compile { source: &source, output: &output, depfile: &depfile, module: None });
        if let Some(precompiled) = precompiled {
            self.apply(precompiled, &mut whole, &mut invocation);
        }
        self.planner.plan.files.push(Output::bytes(source, text));
        self.planner.push(whole, invocation)?;
        Ok(Object { path: output, units })
    }
}
