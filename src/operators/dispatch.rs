//! Which of a target's functions each entry point leads to, for one backend.

use super::definitions::{self, Definition, Device, MEMORY_STEPS, check_function, entry_point};
use super::prototype::{self, Parameter, Passing};
use crate::diagnostic::{Diagnostic, Error, ErrorKind, IoContext, Result};
use crate::manifest::Target;
use crate::manifest::operators::{Interface, Operator};
use crate::sources::file::SourceFile;
use crate::vocabulary::Backend;

#[derive(Debug)]
pub struct Dispatch<'a> {
    pub backend: Backend,
    pub interface: &'a Interface,
    pub header: &'a SourceFile,
    pub entries: Vec<Entry<'a>>,
    /// The memory steps of the backend's device, if an operator there takes tensors. The host's are generated.
    pub memory: Vec<Definition>,
}

#[derive(Debug)]
pub struct Entry<'a> {
    pub operator: &'a Operator,
    pub parameters: Vec<Parameter>,
    pub check: Option<Definition>,
    /// Empty if it is left out.
    pub implementations: Vec<(Device, Definition)>,
}

impl Entry<'_> {
    pub fn symbol(&self) -> String {
        entry_point(&self.operator.name)
    }
}

impl<'a> Dispatch<'a> {
    /// `None` if the target declares no operators. It fails if the sources lack what the manifest promises.
    pub fn of(target: &'a Target, backend: Backend) -> Result<Option<Self>> {
        let Some(interface) = &target.settings.interface else { return Ok(None) };
        let header = header(target, interface)?;
        let defined = definitions::by_name(target.units.iter().map(|unit| &target.graph[unit.file]), backend);
        let (own, mut errors) = (Device::of(backend), Vec::new());
        let mut require = |function: String, operator: &Operator, why: &str, cure: &str| {
            if !defined.contains_key(&function) {
                let message = format!("`{}` {why}, but no source for {backend} defines `{function}`", operator.name);
                errors.push(interface.locate(Diagnostic::error("missing-operator", message).hint(cure), operator));
            }
            defined.get(&function).cloned()
        };

        let prototypes = prototype::all(header);
        let (mut entries, mut memory) = (Vec::new(), None);
        for operator in &interface.operators {
            let parameters = prototype::parameters(header, &prototypes, interface, operator)?;
            let mut entry = Entry { operator, parameters, check: None, implementations: Vec::new() };
            if operator.is_left_out {
                entries.push(entry);
                continue;
            }
            // Every library holds the CPU versions that are among its sources.
            if own != Device::Cpu && operator.is_on(Backend::Cpu) {
                let on_host = defined.get(&Device::Cpu.function(&operator.name));
                entry.implementations.extend(on_host.map(|definition| (Device::Cpu, definition.clone())));
            }
            if operator.is_on(backend) {
                let cure = "define it, or take the backend off the operator's list; --op builds only some operators";
                let definition = require(own.function(&operator.name), operator, "is declared for this backend", cure);
                entry.implementations.extend(definition.map(|definition| (own, definition)));
            }
            let has_outputs = entry.parameters.iter().any(|parameter| parameter.passing == Passing::Output);
            entry.check = if has_outputs && !entry.implementations.is_empty() {
                let cure = "define it with the operator's parameters, and set each output's `shape` in it";
                require(check_function(&operator.name), operator, "has an output tensor", cure)
            } else {
                defined.get(&check_function(&operator.name)).cloned()
            };
            if own != Device::Cpu && operator.tensors.is_some() && operator.is_on(backend) && memory.is_none() {
                let cure = "the entry points allocate tensors and change their layouts with it; see docs/operators.md";
                let step = |step: &&str| require(own.function(step), operator, "takes tensors", cure);
                memory = Some(MEMORY_STEPS.iter().filter_map(step).collect());
            }
            entries.push(entry);
        }
        Error::if_any(ErrorKind::Failed, errors)?;
        Ok(Some(Self { backend, interface, header, entries, memory: memory.unwrap_or_default() }))
    }
}

fn header<'a>(target: &'a Target, interface: &Interface) -> Result<&'a SourceFile> {
    let id = target.graph.id_of(&interface.header).ok_or("it is not a file").cannot("read", &interface.header)?;
    let mut own = target.graph.edges(id).filter(|(_, file)| file.is_some()).map(|(reference, _)| reference);
    match own.find(|reference| !super::definitions::is_common_header(&reference.name)) {
        None => Ok(&target.graph[id]),
        Some(reference) => {
            let message = "this header is handed over alone, so it cannot include another of the project's";
            let refusal = Diagnostic::error("bad-operator", message).hint("move what the prototypes need into it");
            Err(target.graph[id].locate(refusal, reference.tokens.start).misuse())
        }
    }
}
