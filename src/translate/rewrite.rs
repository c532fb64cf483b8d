//! Edits one file's text. No edit adds or removes a line.

use std::collections::BTreeSet;

use super::facts::{Facts, FileFacts};
use super::input::TranslationInput;
use super::output::is_translated;
use super::own_names::OwnNames;
use super::own_types::{self, Construction};
use super::warps::words::Rename;
use super::{includes, leniency, redefinitions, torch_names, untranslatable};
use crate::sources::file::SourceFile;
use crate::sources::graph::FileId;
use crate::sources::lexer::{Kind, Lexer};
use crate::sources::segments::Role;
use crate::unit::edits::Edits;
use crate::unit::hip_branches;
use crate::unit::platform::{self, NVIDIA_ONLY, Topic};
use crate::unit::survey::Survey;
use crate::vendor::compat::RuleSet;
use crate::vendor::names;
use crate::vocabulary::{Define, Language};

/// A file's edits, and what its translated text needs.
pub struct Rewritten<'a> {
    pub edits: Edits<'a>,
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

/// Keeps a project's own HIP code compiling where it calls a constructor of the vector type at `token`.
fn construct_vector(file: &SourceFile, token: usize, edits: &mut Edits<'_>) {
    let call = || [own_types::CONSTRUCT.as_bytes(), file.word(token), b">"].concat();
    match own_types::construction(file, token) {
        Some(Construction::Value) => edits.replace(token, call()),
        Some(Construction::Variable) => edits.replace(token + 1, [file.word(token + 1), b" = ", &call()].concat()),
        None => {}
    }
}

pub fn rewrite<'a>(
    input: &TranslationInput<'a>,
    id: FileId,
    facts: &Facts,
    survey: &Survey,
    own_names: &OwnNames<'_>,
    warp_renames: &[Rename],
) -> Rewritten<'a> {
    let (file, torch) = (&input.graph[id], input.torch);
    let (facts, mentions) = (&facts[id], &facts.mentions[id]);
    let mut edits = Edits::new(file);
    let mut result = Rewritten {
        edits: Edits::new(file),
        needs: RuleSet::default(),
        enables: RuleSet::default(),
        parts: BTreeSet::new(),
        included_parts: BTreeSet::new(),
        compiled_parts: BTreeSet::new(),
        tests_rocm_switch: mentions.tests_rocm_switch && survey.has_rocm_switch(),
        has_braced_list: facts.has_braced_list,
        half_settings: Vec::new(),
    };

    for include in includes::in_file(input, id, survey) {
        if include.is_compiled && include.target.is_none() {
            result.needs.add(own_types::rules_for(include.name));
        }
        if let Some((name, part)) = include.respelt {
            edits.replace_all(include.tokens, name.spelling());
            result.included_parts.extend(part);
            result.compiled_parts.extend(part.filter(|_| include.is_compiled));
        }
    }
    if is_translated(&file.text) {
        return Rewritten { edits, ..result };
    }
    // What follows `#include` or `#error` is not code.
    let is_code =
        |token| !matches!(file.segments[file.segment_of(token)].role, Role::Include | Role::Error | Role::Other);
    let is_vendors = |token| is_code(token) && !own_names.contains(id, token, &file.joined_word(token));
    // Of two edits to one token, the first counts.
    result.parts.extend(untranslatable::set_aside(file, mentions, input.hip(), &is_vendors, &mut edits));
    for (token, name, part) in
        warp_renames.iter().copied().chain(launch_bounds(file, facts)).filter(|(token, ..)| is_vendors(*token))
    {
        edits.replace(token, name);
        result.parts.insert(part);
    }
    let is_for_cuda = std::cell::LazyCell::new(|| own_types::is_written_for_cuda(input));
    let may_hold_hip = || (mentions.tests_hip || Language::of(&file.path) == Some(Language::Hip)) && *is_for_cuda;
    for &(token, name) in mentions.names.iter().filter(|(token, _)| is_vendors(*token)) {
        result.needs.add(name.needs);
        if name.needs_on_host != RuleSet::default()
            && file.word_before(token, 2) != b"std"
            && !is_in_device_function(file, token)
        {
            result.needs.add(name.needs_on_host);
        }
        result.enables.add(name.enables);
        match name.hip {
            Some(hip) => {
                edits.replace(token, hip);
                let is_elaborated = matches!(file.word_before(token, 1), b"struct" | b"enum")
                    && !matches!(file.word(token + 1), b";" | b"{");
                if is_elaborated && names::is_typedef_only(hip) {
                    edits.replace(token - 1, "");
                }
            }
            None if names::is_vector_type(file.word(token)) && may_hold_hip() => {
                construct_vector(file, token, &mut edits)
            }
            None => {}
        }
    }
    for &(token, entry) in mentions.platform_macros.iter().filter(|(token, _)| is_vendors(*token)) {
        if mentions.is_before_hip_branch(file.segment_of(token)) && NVIDIA_ONLY.contains(&entry.cuda.as_bytes()) {
            continue;
        }
        let uses_value = !platform::is_presence_test(file, token);
        edits.replace(token, if uses_value { entry.value } else { entry.tested });
        match entry.topic {
            Topic::Architecture if uses_value => _ = result.parts.insert("cuda_arch"),
            Topic::Release if uses_value => _ = result.parts.insert("cuda_version"),
            _ => {}
        }
    }
    result.half_settings = own_types::settings(input.graph, id, survey);
    for &token in facts.namespaces.iter().filter(|&&token| is_code(token)) {
        namespace(file, token).into_iter().for_each(|hip| edits.replace(token, hip));
    }
    for (token, hip) in torch.into_iter().flat_map(|hipify| torch_names::renames(file, hipify)) {
        if is_code(token) {
            edits.replace(token, hip);
        }
    }
    for first in facts.launches.iter().flat_map(|&open| leniency::split_brackets(file, open)) {
        edits.replace(first, if file.word(first) == b"<" { "<<<" } else { ">>>" });
        (first + 1..first + 3).for_each(|token| edits.replace(token, ""));
    }
    for unroll in leniency::stray_unrolls(file) {
        (unroll.tokens.start - 2..unroll.tokens.end).for_each(|token| edits.replace(token, ""));
    }
    for &member in facts.member_templates.iter().filter(|&&member| leniency::lacks_template_keyword(file, member)) {
        edits.before(member, "template ");
    }
    let builtins = facts.builtin_names.iter().copied().filter(|&token| redefinitions::needs_mark(file, token));
    for token in builtins.chain(redefinitions::merged_overloads(file, &mentions.names)).collect::<BTreeSet<_>>() {
        edits.before(token, redefinitions::MARK);
        result.parts.insert("prefer");
    }
    Rewritten { edits, ..result }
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
        let for_hip = hip_branches::segments_for_hip(file);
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
