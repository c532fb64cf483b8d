//! The branches that a project has written for HIP itself.

use std::ops::Range;

use super::platform::{AMD_MACROS, HIP_COMPILER_MACROS, HIP_DEVICE_MACROS, is_hip_macro};
use super::preprocess::{branches, holds};
use crate::sources::file::SourceFile;
use crate::sources::macros::{Definition, Macros};
use crate::sources::segments::Role;
use crate::vocabulary::Language;

/// The conditionals that come before a project's own branch for HIP, in order.
pub fn before_hip_branch(file: &SourceFile) -> Vec<usize> {
    let mut hip = Macros::default();
    for name in AMD_MACROS.into_iter().chain(HIP_COMPILER_MACROS).chain(HIP_DEVICE_MACROS) {
        hip.define(name, Definition::Integer(1));
    }
    let is_for_hip = |&branch: &usize| {
        let segment = &file.segments[branch];
        segment.tokens.clone().any(|token| is_hip_macro(file.word(token)))
            && holds(file, segment, &hip, &[], &|_| false)
            && !holds(file, segment, &Macros::default(), &[], &|_| false)
    };
    let mut earlier = Vec::new();
    for first in (0..file.segments.len()).filter(|&index| matches!(file.segments[index].role, Role::If(_))) {
        if let Some(own) = branches(file, first).skip(1).find(is_for_hip) {
            earlier.extend(branches(file, first).take_while(|&branch| branch < own));
        }
    }
    earlier.sort_unstable();
    earlier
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
