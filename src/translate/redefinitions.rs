//! Functions that would be defined twice under HIP: a project's own versions of builtins, such as
//! `atomicMax(float*, float)`, and overloads whose parameter types are one type in HIP.

use rustc_hash::FxHashMap;

use crate::sources::file::SourceFile;
use crate::vendor::names::{self, Name};

pub const MARK: &str = "KERNELWRIGHT_PREFER ";
const ATOMICS: [&[u8]; 11] = [b"Add", b"Sub", b"Exch", b"Min", b"Max", b"Inc", b"Dec", b"CAS", b"And", b"Or", b"Xor"];
const HALF_MATH: [&[u8]; 15] = [
    b"ceil", b"cos", b"exp", b"exp10", b"exp2", b"floor", b"log", b"log10", b"log2", b"rcp", b"rint", b"rsqrt", b"sin",
    b"sqrt", b"trunc",
];

#[inline]
pub fn is_builtin_name(word: &[u8]) -> bool {
    match word {
        b"operator" => true,
        [b'_', b'_', first, .., last] => first.is_ascii_lowercase() && *last != b'_',
        [b'h', b'2', math @ ..] | [b'h', math @ ..] => HALF_MATH.contains(&math),
        [b'a', b't', b'o', b'm', b'i', b'c', rest @ ..] => {
            ATOMICS.contains(&rest.split(|&byte| byte == b'_').next().unwrap_or(rest))
        }
        _ => false,
    }
}

/// Whether the builtin's name at `token` is declared there, and lacks the mark. HIP has no operator for a class of the
/// project's own, whatever its name.
pub fn needs_mark(file: &SourceFile, token: usize, is_own_class: impl Fn(usize) -> bool) -> bool {
    let before = file.word_before(token, 1);
    let follows_a_type =
        (file.is_identifier(token.wrapping_sub(1)) || matches!(before, b"*" | b"&" | b">")) && before != b"return";
    if !follows_a_type || before == MARK.trim_end().as_bytes() {
        return false;
    }
    let Some(function) = file.free_function_named(token) else {
        return false;
    };
    let mut operands = (token..file.tokens.len()).take(16).take_while(|&t| file.word(t) != b")");
    let is_hips_too = file.word(token) != b"operator"
        || (function.body.is_some() && operands.any(|t| is_vector_type(file.word(t)) && !is_own_class(t)));
    let has = |word: &[u8]| function.has_specifier(file, |specifier| specifier == word);
    // The mark changes the symbol, so it is kept off anything that a host compiler's object could call.
    let stays_in_hip =
        has(b"inline") || has(b"static") || has(b"__forceinline__") || (has(b"__device__") && !has(b"__host__"));
    is_hips_too && stays_in_hip && !has(b"template") && !has(b"\"C\"") && !function.is_kernel(file)
}

/// The names of overloads such as `check(CUresult)` after `check(cudaError_t)`.
pub fn merged_overloads(file: &SourceFile, used: &[(usize, Name)]) -> Vec<usize> {
    let mut spellings = FxHashMap::default();
    let merges = |(token, name): &(usize, Name)| {
        name.hip.is_some_and(|hip| *spellings.entry(hip).or_insert(file.word(*token)) != file.word(*token))
    };
    if !used.iter().any(merges) {
        return Vec::new();
    }
    let mut first_of = FxHashMap::default();
    let is_later_twin = |&name: &usize| {
        let end = file.closing_parenthesis(name + 1, file.tokens.len().min(name + 256)).unwrap_or(name);
        let is_parameter_name = |t| {
            file.is_identifier(t)
                && matches!(file.word(t + 1), b"," | b")" | b"=")
                && !matches!(file.word_before(t, 1), b"(" | b"," | b"const")
        };
        let cuda: Vec<_> =
            (name..end).filter(|&token| !is_parameter_name(token)).map(|token| file.word(token)).collect();
        let hip: Vec<_> = cuda
            .iter()
            .map(|word| names::lookup(word).and_then(|name| name.hip).map_or(*word, str::as_bytes))
            .collect();
        // `cudaError` and `cudaError_t` are one type in CUDA too; only the driver's types are not.
        let driver: Vec<_> = cuda.iter().map(|word| word.starts_with(b"CU")).collect();
        *first_of.entry(hip).or_insert_with(|| driver.clone()) != driver
    };
    let unmarked = file
        .functions()
        .iter()
        .map(|function| function.name)
        .filter(|&name| file.word_before(name, 1) != MARK.trim_end().as_bytes());
    unmarked.filter(is_later_twin).collect()
}

fn is_vector_type(word: &[u8]) -> bool {
    crate::vendor::names::is_vector_type(word)
        || [b"half".as_slice(), b"half2", b"bfloat16", b"bfloat162", b"Complex"]
            .iter()
            .any(|suffix| word.ends_with(suffix))
}
