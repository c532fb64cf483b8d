//! The macros by which code asks about its compiler, and what each is under HIP.

use std::sync::LazyLock;

use crate::sources::file::SourceFile;
use crate::sources::segments::{Role, Test};

/// What a macro tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Compiler,
    Architecture,
    Release,
    /// That one of these headers has been included, or the runtime's if there are none.
    Header(&'static [&'static str]),
    /// A switch that the user sets.
    Setting,
}

#[derive(Debug)]
pub struct PlatformMacro {
    pub cuda: &'static str,
    /// Its translation where only its presence is tested.
    pub tested: &'static str,
    /// Its translation where its value is used.
    pub value: &'static str,
    pub topic: Topic,
}

const fn same(cuda: &'static str, hip: &'static str, topic: Topic) -> PlatformMacro {
    PlatformMacro { cuda, tested: hip, value: hip, topic }
}

const fn valued(cuda: &'static str, tested: &'static str, value: &'static str, topic: Topic) -> PlatformMacro {
    PlatformMacro { cuda, tested, value, topic }
}

const RUNTIME: Topic = Topic::Header(&[]);
const BLAS: Topic = Topic::Header(&["cublas_v2.h", "cublas_api.h", "cublas.h", "cublasLt.h", "cusolverDn.h"]);
const HALF: Topic = Topic::Header(&["cuda_fp16.h", "cuda_bf16.h", "cuda_fp8.h", "cublas_v2.h", "mma.h"]);
const BFLOAT: Topic = Topic::Header(&["cuda_bf16.h", "cuda_fp8.h", "cublas_v2.h", "mma.h"]);

pub static MACROS: &[PlatformMacro] = &[
    same("__CUDACC__", "__HIPCC__", Topic::Compiler),
    same("__NVCC__", "__HIPCC__", Topic::Compiler),
    same("__CUDACC_EXTENDED_LAMBDA__", "__HIPCC__", Topic::Compiler),
    same("__CUDACC_RELAXED_CONSTEXPR__", "__HIPCC__", Topic::Compiler),
    valued("__CUDA_ARCH__", "__HIP_DEVICE_COMPILE__", "KERNELWRIGHT_CUDA_ARCH", Topic::Architecture),
    valued("__CUDA_ARCH_LIST__", "__HIPCC__", "KERNELWRIGHT_CUDA_LEVEL", Topic::Architecture),
    valued("CUDA_VERSION", "HIP_VERSION_MAJOR", "KERNELWRIGHT_CUDA_VERSION", Topic::Release),
    valued("CUDART_VERSION", "HIP_VERSION_MAJOR", "KERNELWRIGHT_CUDA_VERSION", Topic::Release),
    valued("__CUDACC_VER_MAJOR__", "__HIPCC__", "KERNELWRIGHT_CUDACC_MAJOR", Topic::Release),
    valued("__CUDACC_VER_MINOR__", "__HIPCC__", "KERNELWRIGHT_CUDACC_MINOR", Topic::Release),
    valued("__CUDACC_VER_BUILD__", "__HIPCC__", "KERNELWRIGHT_CUDACC_BUILD", Topic::Release),
    valued("CUB_VERSION", "HIPCUB_CONFIG_HPP_", "KERNELWRIGHT_CUB_VERSION", Topic::Release),
    same("__CUDA_RUNTIME_H__", "HIP_INCLUDE_HIP_HIP_RUNTIME_H", RUNTIME),
    same("__CUDA_RUNTIME_API_H__", "HIP_INCLUDE_HIP_HIP_RUNTIME_API_H", RUNTIME),
    same("__DRIVER_TYPES_H__", "HIP_INCLUDE_HIP_HIP_RUNTIME_API_H", RUNTIME),
    same("__VECTOR_TYPES_H__", "HIP_INCLUDE_HIP_HIP_VECTOR_TYPES_H", RUNTIME),
    same("__cuda_cuda_h__", "HIP_INCLUDE_HIP_HIP_RUNTIME_API_H", RUNTIME),
    same("__CUDA_FP16_H__", "HIP_INCLUDE_HIP_HIP_FP16_H", HALF),
    same("__CUDA_FP16_TYPES_EXIST__", "HIP_INCLUDE_HIP_HIP_FP16_H", HALF),
    same("__CUDA_BF16_H__", "HIP_INCLUDE_HIP_HIP_BF16_H", BFLOAT),
    same("__CUDA_BF16_TYPES_EXIST__", "HIP_INCLUDE_HIP_HIP_BF16_H", BFLOAT),
    same("__CUDA_FP8_H__", "KERNELWRIGHT_COMPAT_FP8_H", Topic::Header(&["cuda_fp8.h"])),
    same("__CUDA_FP8_TYPES_EXIST__", "KERNELWRIGHT_COMPAT_FP8_H", Topic::Header(&["cuda_fp8.h"])),
    same("CU_COMPLEX_H_", "HIP_INCLUDE_HIP_HIP_COMPLEX_H", Topic::Header(&["cuComplex.h", "cublas_v2.h", "cufft.h"])),
    same("_COOPERATIVE_GROUPS_H_", "HIP_INCLUDE_HIP_HIP_COOPERATIVE_GROUP_H", Topic::Header(&["cooperative_groups.h"])),
    same("CUBLAS_API_H_", "HIPBLAS_H", BLAS),
    same("CUBLAS_V2_H_", "HIPBLAS_H", BLAS),
    same("_CUFFT_H_", "HIPFFT_H_", Topic::Header(&["cufft.h", "cufftXt.h"])),
    same("CURAND_H_", "HIPRAND_H_", Topic::Header(&["curand.h", "curand_kernel.h"])),
    same("CURAND_KERNEL_H_", "HIPRAND_KERNEL_H_", Topic::Header(&["curand_kernel.h"])),
    same("CUSPARSE_H_", "HIPSPARSE_H", Topic::Header(&["cusparse.h", "cusparse_v2.h"])),
    same("CUSPARSEAPI", "HIPSPARSE_H", Topic::Header(&["cusparse.h", "cusparse_v2.h"])),
    same("CUSOLVER_COMMON_H_", "HIPSOLVER_H", Topic::Header(&["cusolverDn.h", "cusolverSp.h"])),
    same("CUDNN_H_", "MIOPEN_GUARD_MIOPEN_H_", Topic::Header(&["cudnn.h"])),
    same("__CUDA_NO_HALF_OPERATORS__", "__HIP_NO_HALF_OPERATORS__", Topic::Setting),
    same("__CUDA_NO_HALF_CONVERSIONS__", "__HIP_NO_HALF_CONVERSIONS__", Topic::Setting),
    same("CUDA_API_PER_THREAD_DEFAULT_STREAM", "HIP_API_PER_THREAD_DEFAULT_STREAM", Topic::Setting),
];

/// The release of CUB whose interface hipCUB has in ROCm 6.4.
pub const CUB_RELEASE: u32 = 200_500;

/// A project's usual switch for its own AMD code. It is turned on, as torch does, if that code is all there.
pub const ROCM_SWITCH: &[u8] = b"USE_ROCM";
/// Defined for every unit.
pub const AMD_MACROS: [&[u8]; 3] = [b"__HIP_PLATFORM_AMD__", b"__HIP_PLATFORM_HCC__", ROCM_SWITCH];
pub const HIP_COMPILER_MACROS: [&[u8]; 2] = [b"__HIPCC__", b"__HIP__"];
pub const HIP_DEVICE_MACROS: [&[u8]; 3] = [b"__HIP_DEVICE_COMPILE__", b"__AMDGCN__", b"__AMDGPU__"];
/// These stay untranslated, and so false, where a later branch is the project's own for HIP.
pub const NVIDIA_ONLY: &[&[u8]] =
    &[b"__CUDACC__", b"__NVCC__", b"__CUDA_ARCH__", b"__CUDACC_VER_MAJOR__", b"CUDA_VERSION", b"CUDART_VERSION"];

#[inline]
pub fn lookup(word: &[u8]) -> Option<&'static PlatformMacro> {
    static BY_NAME: LazyLock<rustc_hash::FxHashMap<&[u8], &PlatformMacro>> =
        LazyLock::new(|| MACROS.iter().map(|entry| (entry.cuda.as_bytes(), entry)).collect());
    matches!(word.first(), Some(b'_' | b'C')).then(|| BY_NAME.get(word).copied())?
}

/// Whether `token` is the operand of `defined`, `#ifdef` or `#ifndef`.
pub fn is_presence_test(file: &SourceFile, token: usize) -> bool {
    match file.segments[file.segment_of(token)].role {
        Role::If(Test::Defined | Test::NotDefined) | Role::Else(Test::Defined | Test::NotDefined) => true,
        _ => file.word_before(token, 1 + usize::from(file.word_before(token, 1) == b"(")) == b"defined",
    }
}

pub fn is_hip_macro(word: &[u8]) -> bool {
    AMD_MACROS.iter().chain(&HIP_COMPILER_MACROS).chain(&HIP_DEVICE_MACROS).any(|name| *name == word)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_emulator_takes_the_branches_for_the_same_release_of_cub() {
        let header = include_str!("../../toolchains/emulator/include/kernelwright/cub/basics.h");
        assert!(header.contains(&format!("#define CUB_VERSION {}\n", super::CUB_RELEASE)));
    }
}
