//! CUDA's vector, half and bfloat16 types take the place of HIP's, so their parts must be read before HIP's headers.

use std::collections::BTreeSet;

use super::input::TranslationInput;
use super::layout::COMPAT_FOLDER;
use super::output::is_translated;
use crate::sources::file::{HeaderName, SourceFile};
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::segments::Role;
use crate::sources::system_headers::is_system_header;
use crate::unit::platform;
use crate::unit::survey::Survey;
use crate::vendor::compat::{self, RULES, RuleSet};
use crate::vendor::headers;
use crate::vocabulary::Language;

pub const VECTORS: &str = "vectors";
/// torch's headers reach every header of HIP's that the parts replace, and this part includes all the others.
pub const FOR_TORCH: &str = "hip_small_floats";
/// Each includes those before it.
pub const LEADING: [&str; 4] = [VECTORS, "half", "bf16", FOR_TORCH];
/// Goes before a vector type's name, and `>` after it, to call what would be HIP's constructor.
pub const CONSTRUCT: &str = "kernelwright_compat::vectors::construct<";

/// With this macro the parts only add functions to HIP's own types.
pub const KEEP_HIPS: &str = "KERNELWRIGHT_KEEPS_HIP_TYPES";
/// The macros that change what the half types offer.
pub const SWITCHES: [&str; 10] = [
    "CUDA_NO_HALF",
    "__CUDA_NO_HALF_OPERATORS__",
    "__CUDA_NO_HALF_CONVERSIONS__",
    "__CUDA_NO_HALF2_OPERATORS__",
    "__CUDA_NO_BFLOAT16_OPERATORS__",
    "__CUDA_NO_BFLOAT16_CONVERSIONS__",
    "__CUDA_NO_BFLOAT162_OPERATORS__",
    "HIP_NO_HALF",
    "__HIP_NO_HALF_OPERATORS__",
    "__HIP_NO_HALF_CONVERSIONS__",
];

/// Whether a tree means by its names what CUDA does. One written for HIP, or translated already, is left as it is.
pub fn is_written_for_cuda(input: &TranslationInput<'_>) -> bool {
    let has = |language| input.units.iter().any(|&unit| Language::of(&input.graph[unit].path) == Some(language));
    let is_ours = |(id, file): (FileId, &SourceFile)| {
        is_translated(&file.text) || input.layout.home(id).starts_with(COMPAT_FOLDER)
    };
    has(Language::Cuda) || !(has(Language::Hip) || input.graph.files().any(is_ours))
}

/// The one leading part that holds all the types which `parts` reach.
pub fn leader(parts: impl IntoIterator<Item = &'static str>) -> Option<&'static str> {
    let reached: BTreeSet<_> = compat::with_dependencies(parts);
    LEADING.into_iter().rfind(|part| reached.contains(part))
}

/// The rules that including a header sets off.
pub fn rules_for(name: &HeaderName) -> RuleSet {
    let translated = headers::lookup(&name.path).and_then(|found| found.hip_name());
    let spellings = [name.path.to_str(), translated.as_deref()];
    let mut rules = RuleSet::default();
    for (index, rule) in RULES.iter().enumerate() {
        if rule.headers.iter().any(|start| spellings.iter().flatten().any(|name| name.starts_with(start))) {
            rules.insert(index);
        }
    }
    rules
}

/// The parts that must be read, in this order, before a header of the toolkit, or before the `part` that stands for it.
pub fn parts_before(name: &HeaderName, part: Option<&'static str>) -> Vec<&'static str> {
    let rules = rules_for(name);
    let needed = RULES.iter().enumerate().filter(|(index, _)| rules.contains(*index));
    let needed = needed.map(|(_, rule)| rule.name.as_str());
    leader(needed.clone().chain(part)).into_iter().chain(needed).collect()
}

/// A switch of the half types, by its name in HIP, with its value or `None` where it is undefined.
pub type Setting = (&'static str, Option<String>);

/// The switches that a file sets in time for the half types. The prologue includes those earlier, so it repeats these.
pub fn settings(graph: &IncludeGraph, id: FileId, survey: &Survey) -> Vec<Setting> {
    let file = &graph[id];
    let mut found = Vec::new();
    for (index, segment) in file.segments.iter().enumerate() {
        if !matches!(segment.role, Role::Define | Role::Undefine) {
            continue;
        }
        let Some(name) = SWITCHES.into_iter().find(|name| name.as_bytes() == file.macro_name(segment)) else {
            continue;
        };
        if survey.is_compiled(id, index) && precedes_libraries(graph, id, segment.tokens.start) {
            let value = segment.tokens.clone().skip(1).map(|token| file.name(token)).collect();
            let hip = platform::lookup(name.as_bytes()).map_or(name, |entry| entry.value);
            found.push((hip, (segment.role == Role::Define).then_some(value)));
        }
    }
    found
}

/// Whether a setting at `token` comes before anything in its file that could include the half types.
fn precedes_libraries(graph: &IncludeGraph, id: FileId, token: usize) -> bool {
    let is_harmless = |name: &HeaderName| {
        let hip = headers::lookup(&name.path).map(|found| found.hip_name());
        hip.map_or_else(
            || is_system_header(&name.path),
            |hip| hip.is_some_and(|hip| hip.starts_with("hip/hip_runtime")),
        )
    };
    graph.edges(id).all(|(reference, _)| reference.tokens.start > token || is_harmless(&reference.name))
}

/// A use of a constructor that only HIP's vector types have.
#[derive(Debug, PartialEq, Eq)]
pub enum Construction {
    /// `float2(a, b)`
    Value,
    /// `float2 v(a, b)`
    Variable,
}

/// What the vector type's name at `token` constructs, if anything.
pub fn construction(file: &SourceFile, token: usize) -> Option<Construction> {
    let is_in_body =
        || file.function_around(token).and_then(|f| f.body.clone()).is_some_and(|body| body.contains(&token));
    let has_arguments = |open| file.word(open) == b"(" && !matches!(file.word(open + 1), b")" | b"*" | b"&");
    if has_arguments(token + 1) {
        let before = file.word_before(token, 1);
        let starts_a_value = before == b"return" || before.last().is_some_and(|last| b"=(,+-*/?~".contains(last));
        let is_macro = file.segments[file.segment_of(token)].role == Role::Define;
        return (starts_a_value && (is_macro || is_in_body())).then_some(Construction::Value);
    }
    let is_variable = file.is_identifier(token + 1) && file.word(token + 1) != b"operator" && has_arguments(token + 2);
    let starts_a_statement = matches!(file.word_before(token, 1), b";" | b"{" | b"}" | b"const")
        || file.segments[file.segment_of(token)].tokens.start == token;
    let ends_there =
        || file.closing_parenthesis(token + 2, file.tokens.len()).is_some_and(|end| file.word(end + 1) == b";");
    (is_variable && starts_a_statement && is_in_body() && ends_there()).then_some(Construction::Variable)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vendor::names::is_vector_type;

    #[test]
    fn constructors_are_told_from_declarations() {
        let found = |text: &str| {
            let file = SourceFile::from_text(text);
            (0..file.tokens.len()).filter(|&t| is_vector_type(file.word(t))).find_map(|t| construction(&file, t))
        };
        assert_eq!(found("auto f() { return float2(1, 2); }"), Some(Construction::Value));
        assert_eq!(found("void f() { const int4 v(0); }"), Some(Construction::Variable));
        for other in ["float2 f(int a);", "void f() { float2 (*p)[2]; }", "void f() { std::function<float2(int)> g; }"]
        {
            assert_eq!(found(other), None, "{other}");
        }
    }
}
