//! Edits one file's text. No edit adds or removes a line.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use super::facts::FileFacts;
use super::own_names::OwnNames;
use super::own_types::{self, Construction};
use super::platform::{self, NVIDIA_ONLY, Topic};
use super::survey::Survey;
use super::{Request, includes, leniency, obstacles, prologue, torch_names, twins};
use crate::sources::file::SourceFile;
use crate::sources::graph::FileId;
use crate::sources::lexer::{Kind, Lexer};
use crate::sources::segments::Role;
use crate::vendor::compat::RuleSet;
use crate::vendor::names;
use crate::vocabulary::{Define, Language};

/// A file's edits, and what its translated text needs.
#[derive(Debug, Default)]
pub struct Rewritten {
    /// Byte ranges and their replacements, in order.
    edits: Vec<Edit>,
    pub needs: RuleSet,
    pub enables: RuleSet,
    /// Parts that must come before the text.
    pub parts: BTreeSet<&'static str>,
    /// Parts that the text itself includes.
    pub included_parts: BTreeSet<&'static str>,
    /// Those of them that stand in a branch which is compiled.
    pub compiled_parts: BTreeSet<&'static str>,
    pub tests_rocm_switch: bool,
    pub has_braced_list: bool,
    pub half_settings: Vec<own_types::Setting>,
}

/// A token, its new name, and the part that declares that.
pub type Rename = (usize, &'static str, &'static str);

type Edit = (Range<usize>, Cow<'static, [u8]>);

struct Edits<'a> {
    file: &'a SourceFile,
    list: Vec<Edit>,
}

impl Edits<'_> {
    fn replace(&mut self, tokens: Range<usize>, text: impl Into<Cow<'static, [u8]>>) {
        let bytes = self.file.tokens[tokens.start].range().start..self.file.tokens[tokens.end - 1].range().end;
        self.list.push((bytes, text.into()));
    }

    fn rename(&mut self, token: usize, name: &'static str) {
        self.replace(token..token + 1, name.as_bytes());
    }

    fn insert_before(&mut self, token: usize, text: &'static str) {
        let start = self.file.tokens[token].range().start;
        self.list.push((start..start, text.as_bytes().into()));
    }

    /// Keeps a project's own HIP code compiling where it calls a constructor of the vector type at `token`.
    fn construct_vector(&mut self, token: usize) {
        let file = self.file;
        let call = || [own_types::CONSTRUCT.as_bytes(), file.word(token), b">"].concat();
        match own_types::construction(file, token) {
            Some(Construction::Value) => self.replace(token..token + 1, call()),
            Some(Construction::Variable) => {
                self.replace(token + 1..token + 2, [file.word(token + 1), b" = ", &call()].concat());
            }
            None => {}
        }
    }
}

impl Rewritten {
    /// Appends the translation of `source`, from the byte at `start`, to `text`.
    pub fn apply(&self, source: &[u8], start: usize, text: &mut Vec<u8>) {
        text.reserve(source.len() + self.edits.iter().map(|(_, replacement)| replacement.len()).sum::<usize>());
        let mut copied = start;
        for (bytes, replacement) in &self.edits {
            let Some(between) = source.get(copied..bytes.start) else { continue };
            text.extend_from_slice(between);
            text.extend_from_slice(replacement);
            // Line breaks inside the old text stay, as splices.
            for line in
                source[bytes.clone()].split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"))
            {
                text.extend_from_slice(if line.ends_with(b"\r\n") { b"\\\r\n" } else { b"\\\n" });
            }
            copied = bytes.end;
        }
        text.extend_from_slice(&source[copied..]);
    }
}

pub fn rewrite(
    request: &Request<'_>,
    id: FileId,
    facts: &FileFacts,
    survey: &Survey,
    own_names: &OwnNames<'_>,
    warp_renames: &[Rename],
) -> Rewritten {
    let (file, torch) = (&request.graph[id], request.torch);
    let mut edits = Edits { file, list: Vec::new() };
    let mut result = Rewritten {
        tests_rocm_switch: facts.tests_rocm_switch && survey.has_rocm_switch(),
        has_braced_list: facts.has_braced_list,
        ..Rewritten::default()
    };

    for (reference, target) in request.graph.edges(id) {
        let is_compiled = survey.is_compiled(id, reference.segment);
        if is_compiled && target.is_none() {
            result.needs.add(own_types::rules_for(&reference.name));
        }
        if let Some((name, part)) =
            includes::respell(request, id, reference, target, torch).filter(|(name, _)| *name != reference.name)
        {
            edits.replace(reference.tokens.clone(), name.spelling());
            result.included_parts.extend(part);
            result.compiled_parts.extend(part.filter(|_| is_compiled));
        }
    }
    if prologue::is_translated(&file.text) {
        return Rewritten { edits: edits.list, ..result };
    }
    // What follows `#include` or `#error` is not code.
    let is_code =
        |token| !matches!(file.segments[file.segment_of(token)].role, Role::Include | Role::Error | Role::Other);
    let is_vendors = |token| is_code(token) && !own_names.contains(id, token, &file.joined_word(token));
    // Of two edits to one token, the first counts.
    for (token, name, part) in
        warp_renames.iter().copied().chain(launch_bounds(file, facts)).filter(|(token, ..)| is_vendors(*token))
    {
        edits.rename(token, name);
        result.parts.insert(part);
    }
    let is_for_cuda = std::cell::LazyCell::new(|| own_types::is_written_for_cuda(request));
    let may_hold_hip = || (facts.tests_hip || Language::of(&file.path) == Some(Language::Hip)) && *is_for_cuda;
    for &(token, name) in facts.names.iter().filter(|(token, _)| is_vendors(*token)) {
        result.needs.add(name.needs);
        if name.needs_on_host != RuleSet::default()
            && file.word_before(token, 2) != b"std"
            && !is_in_device_function(file, token)
        {
            result.needs.add(name.needs_on_host);
        }
        result.enables.add(name.enables);
        match name.hip {
            _ if !name.support.includes(request.hip()) && obstacles::is_lone_case(file, token) => {
                (token - 1..token + 5).for_each(|token| edits.rename(token, ""))
            }
            Some(hip) => {
                edits.rename(token, hip);
                let is_elaborated = matches!(file.word_before(token, 1), b"struct" | b"enum")
                    && !matches!(file.word(token + 1), b";" | b"{");
                if is_elaborated && names::is_typedef_only(hip) {
                    edits.rename(token - 1, "");
                }
            }
            None if own_types::is_vector_type(file.word(token)) && may_hold_hip() => edits.construct_vector(token),
            None => {}
        }
    }
    for &(token, entry) in facts.platform_macros.iter().filter(|(token, _)| is_vendors(*token)) {
        if facts.is_before_hip_branch(file.segment_of(token)) && NVIDIA_ONLY.contains(&entry.cuda.as_bytes()) {
            continue;
        }
        let uses_value = !platform::is_presence_test(file, token);
        edits.rename(token, if uses_value { entry.value } else { entry.tested });
        match entry.topic {
            Topic::Architecture if uses_value => _ = result.parts.insert("cuda_arch"),
            Topic::Release if uses_value => _ = result.parts.insert("cuda_version"),
            _ => {}
        }
    }
    result.half_settings = own_types::settings(request.graph, id, survey);
    for &token in facts.namespaces.iter().filter(|&&token| is_code(token)) {
        namespace(file, token).into_iter().for_each(|hip| edits.rename(token, hip));
    }
    for (token, hip) in torch.into_iter().flat_map(|hipify| torch_names::renames(file, hipify)) {
        if is_code(token) {
            edits.rename(token, hip);
        }
    }
    for first in facts.launches.iter().flat_map(|&open| leniency::split_brackets(file, open)) {
        edits.rename(first, if file.word(first) == b"<" { "<<<" } else { ">>>" });
        (first + 1..first + 3).for_each(|token| edits.rename(token, ""));
    }
    for unroll in leniency::stray_unrolls(file) {
        (unroll.tokens.start - 2..unroll.tokens.end).for_each(|token| edits.rename(token, ""));
    }
    for &member in facts.member_templates.iter().filter(|&&member| leniency::lacks_template_keyword(file, member)) {
        edits.insert_before(member, "template ");
    }
    let builtins = facts.builtin_names.iter().copied().filter(|&token| twins::needs_mark(file, token));
    for token in builtins.chain(twins::merged_overloads(file, &facts.names)).collect::<BTreeSet<_>>() {
        edits.insert_before(token, twins::MARK);
        result.parts.insert("prefer");
    }
    result.edits = edits.list;
    result.edits.sort_by_key(|(bytes, _)| (bytes.start, !bytes.is_empty(), std::cmp::Reverse(bytes.end)));
    result
}

/// The bounds that are CUDA's. In a project's own code for HIP, the second already counts wavefronts.
fn launch_bounds(file: &SourceFile, facts: &FileFacts) -> Vec<Rename> {
    let is_plain = |token: usize| {
        matches!(file.word_before(token, 1), b"define" | b"undef" | b"ifndef" | b"ifdef")
            || file.word(token + 1) != b"("
            || file.tokens.get(token + 2).is_some_and(|first| first.kind == Kind::Number)
                && file.word(token + 3) == b")"
    };
    let mut tokens: Vec<_> = facts.launch_bounds.iter().copied().filter(|&token| !is_plain(token)).collect();
    if !tokens.is_empty() {
        let for_hip = platform::segments_for_hip(file);
        tokens.retain(|&token| !for_hip[file.segment_of(token)]);
    }
    tokens.into_iter().map(|token| (token, "KERNELWRIGHT_LAUNCH_BOUNDS", "launch_bounds")).collect()
}

fn is_in_device_function(file: &SourceFile, token: usize) -> bool {
    file.function_around(token).is_some_and(|function| {
        let has = |word: &[u8]| function.has_specifier(file, |specifier| specifier == word);
        (has(b"__global__") || has(b"__device__")) && !has(b"__host__")
    })
}

/// The HIP name of a library's namespace, where the word is one.
fn namespace(file: &SourceFile, token: usize) -> Option<&'static str> {
    let before = |distance| file.word_before(token, distance);
    let is_in_thrust =
        before(1) == b"::" && (before(2) == b"thrust" || (before(2) == b"system" && before(4) == b"thrust"));
    match file.word(token) {
        b"cuda" if is_in_thrust => Some("hip"),
        b"cuda_cub" if is_in_thrust => Some("hip_rocprim"),
        b"cub" => {
            let is_namespace = file.word(token + 1) == b"::"
                || before(1) == b"namespace"
                || before(3) == b"namespace" && before(1) == b"=";
            // `at::cuda::cub` is torch's.
            let is_nested = matches!(before(1), b"." | b"->") || (before(1) == b"::" && before(2) == b"cuda");
            (is_namespace && !is_nested).then_some("hipcub")
        }
        _ => None,
    }
}

/// A `-D` option with the CUDA names in it translated.
pub fn translate_define(define: &Define) -> String {
    let text = define.to_string();
    let words = Lexer::new(text.as_bytes()).map(|token| {
        let word = &text.as_bytes()[token.range()];
        let setting = platform::lookup(word).filter(|entry| entry.topic == Topic::Setting).map(|entry| entry.value);
        let hip = setting.or_else(|| names::lookup(word)?.hip).filter(|_| token.kind == Kind::Identifier);
        hip.map_or(word, str::as_bytes)
    });
    String::from_utf8_lossy(&words.collect::<Vec<_>>().concat()).into_owned()
}
