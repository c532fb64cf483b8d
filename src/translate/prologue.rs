//! The lines put above a translated file, and the compatibility headers that they include.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::Request;
use super::pasting::PastedNames;
use super::rewrite::Rewritten;
use super::survey::{LEVELS, Survey};
use crate::host::owned_tree::Output;
use crate::sources::graph::FileId;
use crate::sources::lexer::BYTE_ORDER_MARK;
use crate::vendor::compat::{self, RULES, RuleSet};
use crate::vocabulary::Language;

pub const COMPAT_FOLDER: &str = "kernelwright_compat";
const FIRST_LINE: &str = "// Translated to HIP by kernelwright. Edit the CUDA source, not this file.";
const RUNTIME: &str = "#include <hip/hip_runtime.h>";
const PASTED_NAMES: &str = "pasted_names";

pub fn part_path(part: &str) -> PathBuf {
    Path::new(COMPAT_FOLDER).join(format!("{part}.h"))
}

/// What goes above one file.
#[derive(Debug, Default)]
struct Needs {
    parts: BTreeSet<&'static str>,
    rocm_switch: bool,
}

pub struct Prologues<'a> {
    request: &'a Request<'a>,
    survey: &'a Survey,
    rewritten: &'a [Rewritten],
    pasted: &'a PastedNames,
    needs: Vec<Needs>,
}

impl<'a> Prologues<'a> {
    /// A unit brings in all that its headers need, since they may be included where nothing can be declared.
    /// A header also asks for what it uses itself, for the sake of units that we never see.
    pub fn new(
        request: &'a Request<'a>,
        survey: &'a Survey,
        rewritten: &'a [Rewritten],
        pasted: &'a PastedNames,
    ) -> Self {
        let mut prologues = Self { request, survey, rewritten, pasted, needs: Vec::new() };
        let needs_of = |id: FileId| {
            let closure = if rewritten[id].needs == RuleSet::default() { vec![id] } else { request.graph.closure(id) };
            prologues.needs_of(&[id], &closure)
        };
        let mut needs: Vec<_> = (0..rewritten.len()).map(needs_of).collect();
        for root in survey.roots.iter().take(request.units.len()) {
            needs[root.file] = prologues.needs_of(&root.closure, &root.closure);
        }
        prologues.needs = needs;
        prologues
    }

    fn needs_of(&self, files: &[FileId], context: &[FileId]) -> Needs {
        let (mut needs, mut rules, mut enabled) = <(Needs, RuleSet, RuleSet)>::default();
        context.iter().for_each(|&id| enabled.add(self.rewritten[id].enables));
        for &id in files {
            rules.add(self.rewritten[id].needs);
            needs.parts.extend(&self.rewritten[id].parts);
            needs.rocm_switch |= self.rewritten[id].tests_rocm_switch;
            if self.pasted.files.contains(&id) {
                needs.parts.insert(PASTED_NAMES);
                self.pasted.aliases.values().for_each(|name| rules.add(name.needs));
            }
        }
        let applies =
            |index, rule: &compat::Rule| rules.contains(index) && (rule.when.is_empty() || enabled.contains(index));
        needs.parts.extend(
            RULES.iter().enumerate().filter(|(index, rule)| applies(*index, rule)).map(|(_, rule)| rule.name.as_str()),
        );
        needs
    }

    fn lines(&self, id: FileId, body: &[u8]) -> Vec<String> {
        let Needs { parts, rocm_switch } = &self.needs[id];
        let language = Language::of(&self.request.graph[id].path);
        let mut lines = Vec::new();
        let mut default = |name: &str, value: u32| {
            lines.extend([format!("#ifndef {name}"), format!("#define {name} {value}"), "#endif".into()])
        };
        if *rocm_switch {
            default("USE_ROCM", 1);
        }
        let units = &self.survey.roots[..self.request.units.len()];
        if let Some(root) = parts
            .contains("cuda_arch")
            .then(|| units.iter().find(|root| root.file == id && root.pass.is_device_unit))
            .flatten()
        {
            default("KERNELWRIGHT_CUDA_LEVEL", root.pass.level);
        }
        // nvcc includes its runtime unasked, and hipcc does not.
        if language == Some(Language::Cuda) && !(parts.is_empty() && body.starts_with(RUNTIME.as_bytes())) {
            lines.push(RUNTIME.to_owned());
        }
        // The aliases come last, so that no other part sees them.
        let ordered = parts.iter().filter(|part| **part != PASTED_NAMES).chain(parts.get(PASTED_NAMES));
        lines.extend(ordered.map(|part| format!("#include \"{}\"", part_path(part).display())));
        lines
    }

    /// A file's whole translation. `#line` gives the compiler the source's own line numbers.
    pub fn finish(&self, id: FileId) -> Vec<u8> {
        let text = &self.rewritten[id].text;
        let (mark, body) = text.split_at(if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 });
        let lines = self.lines(id, body);
        if lines.is_empty() || body.starts_with(FIRST_LINE.as_bytes()) {
            return text.clone();
        }
        let is_crlf = memchr::memchr(b'\n', body).is_some_and(|at| body[..at].ends_with(b"\r"));
        let newline = if is_crlf { "\r\n" } else { "\n" };
        let prologue = [FIRST_LINE, &lines.join(newline), "#line 1", ""].join(newline);
        [mark, prologue.as_bytes(), body].concat()
    }

    /// The parts that any file reads, directly or not.
    fn parts_in_use(&self) -> BTreeSet<&'static str> {
        let direct = self
            .needs
            .iter()
            .zip(self.rewritten)
            .flat_map(|(needs, file)| needs.parts.iter().chain(&file.included_parts));
        let mut pending: Vec<_> = direct.copied().collect();
        let mut parts = BTreeSet::new();
        while let Some(part) = pending.pop() {
            if parts.insert(part) {
                pending.extend(compat::text(part).into_iter().flat_map(compat::dependencies));
            }
        }
        parts
    }

    pub fn compat_files(&self) -> Vec<Output> {
        let lowest_level = self.survey.roots.iter().map(|root| root.pass.level).min().unwrap_or(LEVELS[0]);
        let text = |part| match compat::text(part) {
            Some(text) => text
                .replace("@LEVEL@", &lowest_level.to_string())
                .replace("@RELEASE@", &self.survey.release.to_string()),
            None => self.pasted_names_header(),
        };
        self.parts_in_use().into_iter().map(|part| Output::bytes(part_path(part), text(part))).collect()
    }

    fn pasted_names_header(&self) -> String {
        let mut text = String::from("// CUDA names that this project's macros put together.\n#pragma once\n\n");
        for (cuda, hip) in self.pasted.aliases.iter().filter_map(|(cuda, name)| Some((cuda, name.hip?))) {
            let _ = writeln!(text, "#define {} {hip}", String::from_utf8_lossy(cuda));
        }
        text
    }
}
