//! The lines put above a translated file, and the compatibility headers that they include.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::input::TranslationInput;
use super::layout::part_path;
use super::output::{FIRST_LINE, is_translated};
use super::own_types::{self, LEADING};
use super::pasting::PastedNames;
use super::rewrite::Rewritten;
use super::warps::{self, Warps};
use crate::host::owned_tree::Output;
use crate::sources::graph::FileId;
use crate::sources::lexer::BYTE_ORDER_MARK;
use crate::unit::pass::LEVELS;
use crate::unit::platform;
use crate::unit::survey::Survey;
use crate::vendor::compat::{self, MATRIX_PASS, RULES, RuleSet};
use crate::vendor::headers;
use crate::vocabulary::{Language, WarpModel};

const RUNTIME: &str = "#include <hip/hip_runtime.h>";
const FOR_HIPCC: &str = "#ifdef __HIPCC__";
const MATRIX_CORES: &str = "matrix_cores";
const PASTED_NAMES: &str = "pasted_names";
/// The parts that need none of HIP's headers. They come last, so that no other part sees them.
const MACRO_PARTS: &[&str] = &[
    "c_bool",
    "later_types",
    "shared_objects",
    "specifiers",
    "cuda_arch",
    "cuda_version",
    "forced_inline",
    "inline_ptx",
    "launch_bounds",
    "narrowing",
    "prefer",
    "register_keyword",
    PASTED_NAMES,
];
/// It must come before the standard headers, which the runtime includes.
const RANGE_ERRORS: &str = "range_errors";
/// It must be the first to include the runtime.
const LEAKED_MACROS: &str = "leaked_macros";

/// The includes with which a precompiled header for this translated unit must begin. `None` if the unit has something
/// of its own to do before any header is read.
pub fn opening(text: &[u8]) -> Option<String> {
    let prologue = lines_of(text);
    let is_own = |line: &[u8]| {
        line == include(LEAKED_MACROS).as_bytes()
            || own_types::SWITCHES.iter().chain([&own_types::KEEP_HIPS]).any(|name| line.ends_with(name.as_bytes()))
    };
    if prologue.iter().copied().any(is_own) {
        return None;
    }
    let leading = [&[RANGE_ERRORS], &LEADING[..]].concat().into_iter().map(include);
    Some(leading.filter(|text| prologue.contains(&text.as_bytes())).map(|text| text + "\n").collect())
}

/// The directives that were put above this translated file.
pub fn prologue_of(text: &[u8]) -> String {
    lines_of(text).into_iter().map(|line| String::from_utf8_lossy(line) + "\n").collect()
}

fn lines_of(text: &[u8]) -> Vec<&[u8]> {
    let lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end).skip(1);
    let mut lines: Vec<_> = lines.take_while(|line| is_translated(text) && *line != b"#line 1").collect();
    // The host compiler does not read this block, and its units are the only ones to have it.
    if let Some(start) = lines.iter().position(|line| *line == FOR_HIPCC.as_bytes()) {
        let length = lines[start..].iter().position(|line| *line == b"#endif");
        lines.drain(start..length.map_or(lines.len(), |length| start + length + 1));
    }
    lines
}

fn include(part: &str) -> String {
    format!("#include \"{}\"", part_path(part).display())
}

/// What goes above one file.
#[derive(Debug, Default)]
struct Needs {
    /// Macros to define unless the user has, with their values.
    defaults: BTreeSet<(&'static str, String)>,
    /// Half settings that the code switches off before it includes the types.
    undefined: BTreeSet<&'static str>,
    parts: BTreeSet<&'static str>,
    /// The part that must be read before any header of HIP's.
    leader: Option<&'static str>,
    /// Plain C++ that a host compiler may read, and that must not gain HIP's runtime header there.
    is_plain_on_host: bool,
}

pub struct Prologues<'a> {
    input: &'a TranslationInput<'a>,
    survey: &'a Survey,
    rewritten: &'a [Rewritten<'a>],
    pasted: &'a PastedNames,
    warps: &'a Warps,
    needs: Vec<Needs>,
    is_for_cuda: bool,
    /// By file: whether any unit that reads it has CUDA's names. Plain C++ may have a `float3` of its own.
    meets_toolkit: Vec<bool>,
}

impl<'a> Prologues<'a> {
    /// A unit brings in all that its headers need, since they may be included where nothing can be declared.
    /// A header also asks for what it uses itself, for the sake of units that we never see.
    pub fn new(
        input: &'a TranslationInput<'a>,
        survey: &'a Survey,
        rewritten: &'a [Rewritten<'a>],
        pasted: &'a PastedNames,
        warps: &'a Warps,
    ) -> Self {
        let is_for_cuda = own_types::is_written_for_cuda(input);
        let mut meets_toolkit = vec![false; rewritten.len()];
        for root in survey.roots.iter().filter(|root| root.pass.is_device_unit || root.uses_toolkit) {
            root.closure.iter().for_each(|&id| meets_toolkit[id] = true);
        }
        let mut prologues =
            Self { input, survey, rewritten, pasted, warps, needs: Vec::new(), is_for_cuda, meets_toolkit };
        let graph = input.graph;
        let needs_of = |id: FileId| {
            let closure = if rewritten[id].needs == RuleSet::default() { vec![id] } else { graph.closure(id) };
            let mut toolkit =
                graph.edges(id).filter(|(r, target)| target.is_none() && headers::lookup(&r.name.path).is_some());
            let is_plain_on_host = toolkit.all(|(reference, _)| graph[id].is_conditional(reference.segment));
            Needs { is_plain_on_host, ..prologues.needs_of(&[id], &closure, None) }
        };
        let mut needs: Vec<_> = (0..rewritten.len()).map(needs_of).collect();
        for root in survey.roots.iter().take(input.units.len()) {
            let unit = &mut needs[root.file];
            let reads_torch = input.torch.is_some() && root.pass.is_device_unit && is_for_cuda;
            *unit = prologues.needs_of(&root.closure, &root.closure, reads_torch.then_some(own_types::FOR_TORCH));
            unit.is_plain_on_host = !root.pass.is_device_unit && !root.uses_toolkit;
            unit.parts.retain(|&part| part != RANGE_ERRORS || root.pass.is_device_unit);
            let is_cuda = Language::of(&graph[root.file].path) == Some(Language::Cuda);
            if is_cuda && root.closure.iter().any(|&id| rewritten[id].has_braced_list) {
                unit.parts.insert("narrowing");
            }
            if root.pass.is_device_unit && unit.parts.contains("cuda_arch") {
                unit.defaults.insert(("KERNELWRIGHT_CUDA_LEVEL", root.pass.level.to_string()));
            }
            if root.pass.release != survey.release {
                unit.defaults.insert(("KERNELWRIGHT_CUDA_RELEASE", root.pass.release.to_string()));
            }
        }
        for &unit in &warps.exceptions {
            needs[unit].defaults.extend([(warps::NATIVE, "0".to_owned()), (warps::MAY_DIFFER, String::new())]);
        }
        prologues.needs = needs;
        prologues
    }

    fn needs_of(&self, files: &[FileId], context: &[FileId], also: Option<&'static str>) -> Needs {
        let (mut needs, mut rules, mut enabled) = <(Needs, RuleSet, RuleSet)>::default();
        needs.parts.extend(also);
        context.iter().for_each(|&id| enabled.add(self.rewritten[id].enables));
        for &id in files {
            rules.add(self.rewritten[id].needs);
            needs.parts.extend(&self.rewritten[id].parts);
            needs.defaults.extend(self.rewritten[id].tests_rocm_switch.then(|| ("USE_ROCM", "1".to_owned())));
            if self.pasted.files.contains(&id) {
                needs.parts.insert(PASTED_NAMES);
                self.pasted.aliases.values().for_each(|name| rules.add(name.needs));
            }
        }
        let is_corrected = self.is_for_cuda && files.iter().all(|&id| self.meets_toolkit[id]);
        let applies = |index, rule: &compat::Rule| {
            rules.contains(index)
                && (rule.when.is_empty() || enabled.contains(index))
                && (is_corrected || !rule.corrects)
        };
        needs.parts.extend(
            RULES.iter().enumerate().filter(|(index, rule)| applies(*index, rule)).map(|(_, rule)| rule.name.as_str()),
        );
        let files = || files.iter().map(|&id| &self.rewritten[id]);
        let compiled = files().flat_map(|file| &file.compiled_parts);
        // Under other options a branch that is not compiled now may be, and it is then too late for the vectors.
        let possible = own_types::leader(files().flat_map(|file| &file.included_parts).copied());
        needs.leader =
            own_types::leader(needs.parts.iter().chain(compiled).copied()).or(possible.map(|_| own_types::VECTORS));
        if needs.leader.is_some() && !self.is_for_cuda {
            needs.defaults.insert((own_types::KEEP_HIPS, "1".to_owned()));
        } else if needs.leader.is_some() && needs.parts.contains(LEAKED_MACROS) {
            needs.defaults.insert(("KERNELWRIGHT_CUDA_VECTORS", "1".to_owned()));
        }
        if needs.leader.is_some_and(|part| part != own_types::VECTORS) {
            for (name, value) in files().flat_map(|file| &file.half_settings) {
                match value {
                    Some(value) => needs.defaults.insert((name, value.clone())),
                    None => needs.undefined.insert(name),
                };
            }
        }
        needs
    }

    fn lines(&self, id: FileId, body: &[u8]) -> Vec<String> {
        let Needs { defaults, undefined, parts, leader, is_plain_on_host } = &self.needs[id];
        let default = |(name, value): &(&str, String)| {
            [format!("#ifndef {name}"), format!("#define {name} {value}").trim_end().to_owned(), "#endif".to_owned()]
        };
        let mut lines: Vec<_> = undefined.iter().map(|name| format!("#undef {name}")).collect();
        lines.extend(defaults.iter().flat_map(default));
        lines.extend(parts.get(RANGE_ERRORS).map(|part| include(part)));
        // nvcc includes its runtime unasked, and hipcc does not.
        let is_cuda = Language::of(&self.input.graph[id].path) == Some(Language::Cuda);
        if is_cuda
            && !parts.contains(LEAKED_MACROS)
            && leader.is_none()
            && !(parts.is_empty() && body.starts_with(b"#include <cuda_runtime.h>"))
        {
            lines.push(RUNTIME.to_owned());
        }
        let include = |part: &&str| include(part);
        let is_other = |part: &&&str| {
            !MACRO_PARTS.contains(part) && !LEADING.contains(part) && ![LEAKED_MACROS, RANGE_ERRORS].contains(part)
        };
        let first = parts.get(LEAKED_MACROS).into_iter().chain(leader);
        let mut code: Vec<_> = first.chain(parts.iter().filter(is_other)).map(include).collect();
        if *is_plain_on_host && !code.is_empty() {
            code = [vec![FOR_HIPCC.to_owned()], code, vec!["#endif".to_owned()]].concat();
        }
        lines.extend(code.into_iter().chain(MACRO_PARTS.iter().filter(|part| parts.contains(*part)).map(include)));
        lines
    }

    /// A file's whole translation. `#line` gives the compiler the source's own line numbers.
    pub fn finish(&self, id: FileId) -> Vec<u8> {
        let source = &self.input.graph[id].text;
        let (mark, body) = source.split_at(if source.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 });
        let (mut text, lines) = (mark.to_vec(), self.lines(id, body));
        if !lines.is_empty() && !is_translated(source) {
            let is_crlf = memchr::memchr(b'\n', body).is_some_and(|at| body[..at].ends_with(b"\r"));
            let newline = if is_crlf { "\r\n" } else { "\n" };
            text.extend([FIRST_LINE, &lines.join(newline), "#line 1", ""].join(newline).bytes());
        }
        self.rewritten[id].edits.append_to(&mut text, mark.len()..source.len());
        text
    }

    /// The parts that any of the files reads, directly or not.
    fn parts_of(&self, files: impl Iterator<Item = FileId>) -> BTreeSet<&'static str> {
        let direct = |id: FileId| {
            let needs = &self.needs[id];
            needs.parts.iter().chain(&needs.leader).chain(&self.rewritten[id].included_parts)
        };
        let mut parts = compat::with_dependencies(files.flat_map(direct).copied());
        parts.extend(parts.contains(MATRIX_CORES).then_some(MATRIX_PASS));
        parts
    }

    pub fn multiplying_units(&self) -> Vec<FileId> {
        let multiplies = |id| self.parts_of([id].into_iter()).contains(MATRIX_CORES);
        let files: Vec<_> = (0..self.needs.len()).map(multiplies).collect();
        let units = self.survey.roots.iter().take(self.input.units.len());
        units.filter(|unit| unit.closure.iter().any(|&id| files[id])).map(|unit| unit.file).collect()
    }

    pub fn compat_files(&self) -> Vec<Output> {
        let lowest_level = self.survey.roots.iter().map(|root| root.pass.level).min().unwrap_or(LEVELS[0]);
        let text = |part| match compat::text(part) {
            Some(text) => text
                .replace("@LEVEL@", &lowest_level.to_string())
                .replace("@NATIVE_WARPS@", if self.warps.model == WarpModel::Native { "1" } else { "0" })
                .replace("@RELEASE@", &self.survey.release.to_string())
                .replace("@CUB@", &platform::CUB_RELEASE.to_string()),
            None => self.pasted_names_header(),
        };
        self.parts_of(0..self.needs.len()).into_iter().map(|part| Output::bytes(part_path(part), text(part))).collect()
    }

    fn pasted_names_header(&self) -> String {
        let mut text = String::from("// CUDA names that this project's macros put together.\n#pragma once\n\n");
        for (cuda, hip) in self.pasted.aliases.iter().filter_map(|(cuda, name)| Some((cuda, name.hip?))) {
            let _ = writeln!(text, "#define {} {hip}", String::from_utf8_lossy(cuda));
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Targets share a precompiled header, and each has its own copy of the parts in it.
    #[test]
    fn the_leading_parts_are_the_same_in_every_mirror_and_known_by_their_guards() {
        for part in compat::with_dependencies(LEADING.into_iter().chain([RANGE_ERRORS])) {
            let text = compat::text(part).unwrap();
            assert!(!text.contains("#pragma once") && !text.contains('@'), "{part}");
        }
    }
}
