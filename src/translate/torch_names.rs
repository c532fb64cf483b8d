//! Renames PyTorch's own CUDA names as the hipify of a ROCm torch does.

use crate::sources::file::SourceFile;
use crate::vendor::torch::{Hipify, V1};

/// A `setup.py` defines one of the two, and relies on the translation for the other.
pub const SWITCH: (&str, &str) = ("USE_CUDA", "USE_ROCM");

/// Each token to rename, with its new text.
pub fn renames(file: &SourceFile, hipify: Hipify) -> impl Iterator<Item = (usize, &'static str)> {
    let identifiers = (0..file.tokens.len()).filter(|&token| file.is_identifier(token));
    identifiers.filter_map(move |token| match file.word(token) {
        word if word == SWITCH.0.as_bytes() => Some((token, SWITCH.1)),
        _ if hipify == Hipify::V2 => None,
        b"cuda" => is_hip_namespace(file, token).then_some((token, "hip")),
        _ => Some((token, name(file, token)?)),
    })
}

fn name(file: &SourceFile, token: usize) -> Option<&'static str> {
    let text = |token: usize| std::str::from_utf8(file.word(token)).unwrap_or_default();
    let member_of_allocator = |scope: usize| {
        let is_allocator = text(scope) == "CUDACachingAllocator" && text(scope.wrapping_add(1)) == "::";
        is_allocator.then(|| V1.allocator.members.get(text(scope + 2)))?
    };
    let in_own_namespace = member_of_allocator(token).map(|_| &V1.allocator.namespace);
    let renamed = in_own_namespace.or_else(|| member_of_allocator(token.wrapping_sub(2)));
    renamed.or_else(|| V1.names.get(text(token))).map(String::as_str)
}

/// `at::cuda` stays, and takes in `c10::hip`; but the renamed classes are not in it.
fn is_hip_namespace(file: &SourceFile, token: usize) -> bool {
    let before = |distance| file.word_before(token, distance);
    let is_c10s = (before(1) == b"::" && before(2) == b"c10")
        || (before(1) == b"namespace" && before(2) == b"{" && before(3) == b"c10");
    let is_nested =
        before(1) == b"::" && !matches!(before(2), b"at" | b"torch") && file.is_identifier(token.wrapping_sub(2));
    is_c10s || (file.word(token + 1) == b"::" && !is_nested && name(file, token + 2).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn translated(text: &str, hipify: Hipify) -> String {
        let file = SourceFile::from_text(text);
        let mut words: Vec<_> = (0..file.tokens.len()).map(|token| file.name(token)).collect();
        renames(&file, hipify).for_each(|(token, hip)| words[token] = hip.to_owned());
        words.concat()
    }

    #[test]
    fn follows_each_version() {
        for (cuda, first) in [
            ("at::cuda::CUDAGuard", "at::hip::HIPGuardMasqueradingAsCUDA"),
            ("at::cuda::getCurrentDeviceProperties()", "at::cuda::getCurrentDeviceProperties()"),
            ("c10::cuda::compat::min", "c10::hip::compat::min"),
            ("c10::cuda::CUDACachingAllocator::get()", "c10::hip::HIPCachingAllocatorMasqueradingAsCUDA::get()"),
            ("c10::cuda::CUDACachingAllocator::raw_alloc", "c10::hip::HIPCachingAllocator::raw_alloc"),
            ("mine::cuda::CUDAStream", "mine::cuda::HIPStreamMasqueradingAsCUDA"),
            ("AT_CUDA_CHECK(at::kCUDA,x.cuda(),\"CUDAGuard\")", "AT_CUDA_CHECK(at::kCUDA,x.cuda(),\"CUDAGuard\")"),
        ] {
            assert_eq!(translated(cuda, Hipify::V1), first);
            assert_eq!(translated(cuda, Hipify::V2), cuda);
        }
    }
}
