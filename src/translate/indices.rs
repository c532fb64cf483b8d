//! Gives `threadIdx` and its kin CUDA's types. HIP's are empty objects, which serve only as long as code reads `.x`.

use std::ops::Range;

use super::input::TranslationInput;
use super::own_types::{self, VECTORS};
use super::warps::words::Rename;
use crate::sources::file::SourceFile;
use crate::sources::macros::parts;
use crate::sources::segments::Role;
use crate::unit::macro_uses::within;
use crate::unit::{declared, occurrences};
use crate::vocabulary::Version;

/// Each name, and what makes a `uint3` or a `dim3` of it.
const INDICES: [(&str, &str); 4] = [
    ("threadIdx", "kw_value(threadIdx)"),
    ("blockIdx", "kw_value(blockIdx)"),
    ("blockDim", "kw_value(blockDim)"),
    ("gridDim", "kw_value(gridDim)"),
];

/// Adds, for each file, the uses of an index that need an edit or a part.
pub fn add_renames(input: &TranslationInput<'_>, by_file: &mut [Vec<Rename>]) {
    if !own_types::is_written_for_cuda(input) {
        return;
    }
    let may_be_old = input.hip_version.is_none_or(|hip| hip < Version(6, 0));
    for (id, file) in input.graph.files() {
        by_file[id].extend(renames_in(file, may_be_old));
    }
}

fn renames_in(file: &SourceFile, may_be_old: bool) -> Vec<Rename> {
    let mut renames = Vec::new();
    for (name, as_value) in INDICES {
        let is_member = |token| matches!(file.word_before(token, 1), b"." | b"->" | b"::");
        let uses: Vec<_> = occurrences::of(file, name.as_bytes()).filter(|&token| !is_member(token)).collect();
        let declarations: Vec<_> = uses.iter().copied().filter(|&token| may_declare(file, token)).collect();
        let is_built_in = |token| {
            let Some(scope) = device_scope(file, token, declarations.is_empty()) else { return false };
            within(&declarations, &scope, |&token| token).is_empty()
        };
        let whole = uses.iter().copied().filter(|&token| file.word(token + 1) != b".");
        renames.extend(whole.filter(|&token| is_built_in(token)).map(|token| (token, as_value, "indices")));
        // The text stays as it is. The part gives HIP 5.2 the members that later releases have.
        if may_be_old
            && let Some(&token) = uses.iter().find(|&&token| shows_its_type(file, token) && is_built_in(token))
        {
            renames.push((token, name, VECTORS));
        }
    }
    renames
}

/// Whether the name may be given a meaning of the project's own here, as in `dim3 blockDim(16, 16);`.
fn may_declare(file: &SourceFile, token: usize) -> bool {
    let segment = &file.segments[file.segment_of(token)];
    let is_type = |word: &[u8]| matches!(word, b"dim3" | b"uint3" | b"const") || declared::is_type(word);
    if segment.role == Role::Define && token < parts(file, segment).1.start {
        return true;
    }
    match file.word_before(token, 1) {
        // CUDA's own cannot be called or initialised, as a member is in `Plan() : blockDim(256) {}`.
        _ if matches!(file.word(token + 1), b"(" | b"{") => true,
        b"return" | b"else" => false,
        b"*" | b"&" => is_type(file.word_before(token, 2)),
        b"," => matches!(file.word(token + 1), b";" | b"="),
        _ => token > segment.tokens.start + usize::from(segment.role == Role::Define) && file.is_identifier(token - 1),
    }
}

/// The function or macro around `token`, if only a device compiler can be meant to read the name there.
fn device_scope(file: &SourceFile, token: usize, is_never_declared: bool) -> Option<Range<usize>> {
    let segment = &file.segments[file.segment_of(token)];
    let is_taken_apart = [file.word_before(token, 1), file.word(token + 1)].iter().any(|word| word.starts_with(b"#"))
        || file.word_before(token, 1) == b"&" && matches!(file.word_before(token, 2), b"(" | b"," | b"=");
    if is_taken_apart {
        return None;
    }
    // Host code often has a `blockDim` of its own, and hardly ever a `threadIdx`.
    let is_sure = is_never_declared
        && file.word(token).ends_with(b"Idx")
        && file
            .path
            .extension()
            .is_some_and(|suffix| suffix.eq_ignore_ascii_case("cu") || suffix.eq_ignore_ascii_case("cuh"));
    match segment.role {
        Role::Define if is_sure => Some(segment.tokens.clone()),
        Role::Code => {
            let function = file.function_around(token)?;
            let has = |word: &[u8]| function.has_specifier(file, |specifier| specifier == word);
            let is_for_device = (has(b"__global__") || has(b"__device__")) && !has(b"__host__");
            Some(function.specifiers.start..function.body.as_ref()?.end).filter(|_| is_sure || is_for_device)
        }
        _ => None,
    }
}

/// Whether a member such as `threadIdx.x` is a whole argument, an arm of `?:` or the value of an `auto`.
fn shows_its_type(file: &SourceFile, token: usize) -> bool {
    let (before, after) = (file.word_before(token, 1), file.word(token + 3));
    let is_deduced = before == b"=" && (3..=4).any(|distance| file.word_before(token, distance) == b"auto");
    file.word(token + 1) == b"."
        && matches!(after, b"," | b")" | b":" | b";")
        && (is_deduced || matches!(before, b"(" | b"," | b"?" | b":" | b"return"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edits(text: &str, may_be_old: bool) -> Vec<(&'static str, &'static str)> {
        renames_in(&SourceFile::from_text(text), may_be_old).into_iter().map(|(_, text, part)| (text, part)).collect()
    }

    #[test]
    fn whole_values_are_wrapped() {
        for (text, wanted) in [
            ("__global__ void k() { auto [x, y, z] = threadIdx; }", "kw_value(threadIdx)"),
            ("__device__ uint3 f() { return scale * gridDim; }", "kw_value(gridDim)"),
            ("#define HERE flatten(blockIdx)", "kw_value(blockIdx)"),
            ("#define HERE blockIdx", "kw_value(blockIdx)"),
        ] {
            assert_eq!(edits(text, false), [(wanted, "indices")], "{text}");
        }
    }

    #[test]
    fn a_projects_own_variables_stay() {
        for text in [
            "void f() { dim3 gridDim(2), blockDim(4); k<<<gridDim, blockDim>>>(); }",
            "void Plan::run() { k<<<gridDim, blockDim>>>(); }",
            "__device__ int f(const uint3& threadIdx) { return g(threadIdx); }",
            "__device__ int f(Shape s) { return g(s.blockDim); }",
            "void f() { for (int blockIdx = 0; blockIdx < 4; ++blockIdx) g(blockIdx); }",
            "struct Plan { __device__ Plan(dim3 size) : blockDim(size) {} };",
            "#define AT(blockIdx) table[blockIdx]",
            "#define threadIdx mine",
        ] {
            assert_eq!(edits(text, true), [], "{text}");
        }
    }

    #[test]
    fn an_old_hip_gets_the_part_only_where_a_members_type_shows() {
        let printed = "__global__ void k() { printf(\"%d\", threadIdx.x); }";
        assert_eq!(edits(printed, true), [("threadIdx", VECTORS)]);
        assert_eq!(edits(printed, false), []);
        assert_eq!(edits("__global__ void k(int* p) { int i = threadIdx.x; p[blockIdx.x] = i; }", true), []);
    }
}
