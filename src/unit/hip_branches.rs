//! The branches that a project has written for HIP itself.

use std::collections::BTreeSet;
use std::ops::Range;

use super::platform::{AMD_MACROS, HIP_COMPILER_MACROS, HIP_DEVICE_MACROS, NVIDIA_ONLY, ROCM_SWITCH, is_hip_macro};
use super::preprocess::{branches, holds};
use crate::sources::file::SourceFile;
use crate::sources::macros::{Definition, Macros};
use crate::sources::segments::Role;
use crate::vocabulary::Language;

/// The conditionals in which NVIDIA's macros must stay undefined, in order. Were they translated, a branch that the
/// project has written for hipcc would not be taken.
pub fn before_hip_branch(file: &SourceFile) -> Vec<usize> {
    let defining = |names: &[&[&'static [u8]]]| {
        let mut macros = Macros::default();
        names.concat().into_iter().for_each(|name| macros.define(name, Definition::Integer(1)));
        macros
    };
    let (hip, no_hip) = (defining(&[&AMD_MACROS, &HIP_COMPILER_MACROS, &HIP_DEVICE_MACROS]), Macros::default());
    let translated = defining(&[&AMD_MACROS, &HIP_COMPILER_MACROS, &HIP_DEVICE_MACROS, NVIDIA_ONLY]);
    let is_taken = |branch: usize, macros| holds(file, &file.segments[branch], macros, &[], &|_| false);
    let tests =
        |branch: usize, names: &[&[u8]]| file.segments[branch].tokens.clone().any(|t| names.contains(&file.word(t)));
    let is_for_hip = |branch: usize| {
        file.segments[branch].tokens.clone().any(|token| is_hip_macro(file.word(token)))
            && is_taken(branch, &hip)
            && !is_taken(branch, &no_hip)
    };
    // Code under `USE_ROCM` is written to be translated, and expects `__CUDACC__` to be. Code that asks for hipcc is not.
    let is_for_hipcc = |branch: usize| {
        is_for_hip(branch) && (tests(branch, &HIP_COMPILER_MACROS) || tests(branch, &HIP_DEVICE_MACROS))
    };

    let mut kept = BTreeSet::new();
    // Each open chain's first branch and present one, and whether that is in the project's code for hipcc.
    let mut open: Vec<(usize, usize, bool)> = Vec::new();
    for (index, segment) in file.segments.iter().enumerate() {
        let first = match segment.role {
            Role::If(_) => index,
            Role::Else(_) | Role::EndIf => open.pop().map_or(index, |(first, ..)| first),
            _ => continue,
        };
        if segment.role == Role::EndIf {
            continue;
        }
        let is_inside = open.last().is_some_and(|&(.., is_inside)| is_inside);
        if is_for_hip(index) {
            kept.extend(branches(file, first).take_while(|&branch| branch < index));
            // A branch that only stops the compile is better switched off.
            let is_refusal = file.segments.get(index + 1).is_some_and(|next| next.role == Role::Error);
            if !tests(index, &[ROCM_SWITCH]) && !is_taken(index, &translated) && !is_refusal {
                kept.insert(index);
            }
        }
        if is_for_hipcc(index)
            && let Some(&(outer_first, outer, _)) = open.last()
        {
            // As in `#ifdef __CUDACC__ … #else #ifdef __HIPCC__`.
            let taken = |macros| branches(file, outer_first).find(|&branch| is_taken(branch, macros));
            if taken(&hip) == Some(outer) && taken(&translated) != Some(outer) {
                kept.extend(branches(file, outer_first).take_while(|&branch| branch <= outer));
            }
        }
        // In code for hipcc, a test for nvcc asks whether HIP is running on NVIDIA's platform.
        if is_inside && tests(index, &[b"__CUDACC__", b"__NVCC__"]) {
            kept.insert(index);
        }
        open.push((first, index, is_inside || is_for_hipcc(index) && !tests(index, NVIDIA_ONLY)));
    }
    kept.into_iter().collect()
}

/// For each segment, whether it is in a file written for HIP, or in a branch that a test of AMD's platform chooses.
pub fn segments_for_hip(file: &SourceFile) -> Vec<bool> {
    let includes_hip = file
        .references
        .iter()
        .any(|reference| reference.name.path.starts_with("hip") && !file.is_conditional(reference.segment));
    let mut enclosing = vec![includes_hip || Language::of(&file.path) == Some(Language::Hip)];
    let mut marks = Vec::with_capacity(file.segments.len());
    for segment in &file.segments {
        let is_inside = enclosing.last() == Some(&true);
        match segment.role {
            Role::If(_) => enclosing.push(is_inside || tests_for_amd(file, &segment.tokens)),
            Role::Else(_) if enclosing.len() > 1 => {
                enclosing.pop();
                enclosing.push(is_inside || tests_for_amd(file, &segment.tokens));
            }
            Role::EndIf if enclosing.len() > 1 => _ = enclosing.pop(),
            _ => {}
        }
        marks.push(enclosing.last() == Some(&true));
    }
    marks
}

/// Projects have switches of their own, such as `WITH_HIP`, so this goes by the words in a macro's name.
/// A test for either vendor's compiler does not count.
fn tests_for_amd(file: &SourceFile, condition: &Range<usize>) -> bool {
    let mentions = |starts: &[&[u8]]| {
        let mut parts = condition.clone().flat_map(|token| file.word(token).split(|&byte| byte == b'_'));
        parts.any(|part| starts.iter().any(|start| part.starts_with(start)))
    };
    let is_for_either = mentions(&[b"CUDA", b"NVCC"]) && mentions(&[b"|"]);
    mentions(&[b"HIP", b"ROCM", b"AMD", b"GFX", b"gfx", b"CDNA", b"GCN"]) && !is_for_either
}

/// Whether a macro is, by the words in its name, one that a project's build defines for ROCm and for nothing else.
pub fn is_switch_for_hip(name: &[u8]) -> bool {
    let has = |words: &[&[u8]]| name.split(|&byte| byte == b'_').any(|part| words.contains(&part));
    has(&[b"HIP", b"ROCM"])
        && !has(&[b"NO", b"NOT", b"DISABLE", b"SKIP", b"WITHOUT", b"NVIDIA", b"NVCC", b"CUDA", b"H"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nvidias_macros_are_kept_only_where_they_would_switch_off_code_for_hip() {
        for (lines, kept) in [
            ("#if !defined(__NVCC__) && defined(__HIPCC__)|#endif", &[0][..]),
            ("#if __HIP_PLATFORM_AMD__ && !defined __CUDACC__|#endif", &[0]),
            ("#ifdef __CUDACC__|#elif defined(USE_ROCM)|#endif", &[0]),
            ("#ifdef __CUDACC__|#else|#ifdef __HIPCC__|#endif|#endif", &[0, 1]),
            ("#ifndef __NVCC__|#ifdef __HIP__|#endif|#endif", &[0]),
            ("#ifdef __HIPCC__|#ifndef __CUDACC__|#endif|#endif", &[1]),
            ("#if defined(__CUDACC__) && defined(USE_ROCM)|#endif", &[]),
            ("#if !defined(__CUDA_ARCH__) && defined(__HIP_DEVICE_COMPILE__)|#error no|#endif", &[]),
            ("#ifdef USE_ROCM|#ifdef __CUDACC__|#endif|#endif", &[]),
            ("#ifndef __CUDACC__|#ifdef USE_ROCM|#endif|#endif", &[]),
            ("#ifdef __CUDACC__|#ifdef __HIPCC__|#endif|#endif", &[]),
        ] {
            assert_eq!(before_hip_branch(&SourceFile::from_text(&lines.replace('|', "\n"))), kept, "{lines}");
        }
    }
}
