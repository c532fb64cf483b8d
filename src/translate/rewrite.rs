//! Edits one file's text. No edit adds or removes a line.

use std::collections::BTreeSet;

use super::facts::Facts;
use super::input::TranslationInput;
use super::leniency::Mends;
use super::output::is_translated;
use super::own_names::OwnNames;
use super::own_types::{self, Construction};
use super::warps::words::Rename;
use super::{includes, torch_names, untranslatable};
use crate::sources::file::SourceFile;
use crate::sources::graph::FileId;
use crate::sources::lexer::{Kind, Lexer};
use crate::sources::segments::Role;
use crate::unit::assembly::is_for_device_only;
use crate::unit::edits::Edits;
use crate::unit::platform::{self, NVIDIA_ONLY, Topic};
use crate::unit::scopes::Scopes;
use crate::unit::survey::Survey;
use crate::vendor::compat::RuleSet;
use crate::vendor::names;
use crate::vendor::torch::V1;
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
    mends: Mends<'a>,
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
        has_braced_list: facts.lenient.has_braced_list,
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
    untranslatable::set_aside(file, mentions, input.hip(), &is_vendors, &mut edits);
    result.parts.extend(mentions.ptx.edit(&mut edits));
    for &(token, name, part) in warp_renames.iter().filter(|(token, ..)| is_vendors(*token)) {
        edits.replace(token, name);
        result.parts.insert(part);
    }
    let is_for_cuda = std::cell::LazyCell::new(|| own_types::is_written_for_cuda(input));
    let may_hold_hip = || (mentions.tests_hip || Language::of(&file.path) == Some(Language::Hip)) && *is_for_cuda;
    for &(token, name) in mentions.names.iter().filter(|(token, _)| is_vendors(*token)) {
        result.needs.add(name.needs);
        if name.needs_on_host != RuleSet::default()
            && file.word_before(token, 2) != b"std"
            && !is_for_device_only(file, token)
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
    edits.extend(mends.edits);
    result.parts.extend(mends.parts);
    Rewritten { edits, ..result }
}

/// The HIP name of a library's namespace, or of Thrust's category of errors, where the word is one.
fn namespace(file: &SourceFile, token: usize) -> Option<&'static str> {
    let before = |distance| file.word_before(token, distance);
    let is_in_thrust =
        before(1) == b"::" && (before(2) == b"thrust" || (before(2) == b"system" && before(4) == b"thrust"));
    match file.word(token) {
        b"cuda" if is_in_thrust => Some("hip"),
        b"cuda_cub" if is_in_thrust => Some("hip_rocprim"),
        b"cuda_category" if is_in_thrust => Some("hip_category"),
        b"cub" => {
            let is_namespace = file.word(token + 1) == b"::"
                || before(1) == b"namespace"
                || before(3) == b"namespace" && before(1) == b"=";
            // `at::cuda::cub` is torch's.
            let is_nested = matches!(before(1), b"." | b"->") || (before(1) == b"::" && before(2) == b"cuda");
            (is_namespace && !is_nested && !is_global_alias_of_hipcub(file, token)).then_some("hipcub")
        }
        _ => None,
    }
}

/// A port's own `namespace cub = hipcub;` would define `hipcub` again, unless it is inside another namespace.
fn is_global_alias_of_hipcub(file: &SourceFile, token: usize) -> bool {
    let target = token + 2 + usize::from(file.word(token + 2) == b"::");
    file.word(token + 1) == b"="
        && file.word(target) == b"hipcub"
        && file.word(target + 1) != b"::"
        && Scopes::of(file).around(token).next().is_none()
}

/// Whether the translation may spell a name otherwise.
pub fn may_rename(word: &[u8]) -> bool {
    let of_torch =
        std::str::from_utf8(word).is_ok_and(|word| word == torch_names::SWITCH.0 || V1.names.contains_key(word));
    of_torch || platform::lookup(word).is_some() || names::lookup(word).is_some()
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
