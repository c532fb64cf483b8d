// ROCm's own 8-bit floats, for its libraries and a project's HIP branch. Their header is written for HIP's vector and
// half types, so it is read here, where those spellings have HIP's meaning.
#ifndef KERNELWRIGHT_COMPAT_HIP_SMALL_FLOATS_H
#define KERNELWRIGHT_COMPAT_HIP_SMALL_FLOATS_H

#include "bf16.h"

#if defined(__HIPCC__) && defined(KERNELWRIGHT_HAS_CUDA_HALF) && __has_include(<hip/hip_fp8.h>)
namespace kernelwright_compat {

// In HIP the braces of a __half_raw hold a number, and in CUDA its bits.
struct HalfRawOfNumber : __half_raw {
  HalfRawOfNumber() = default;
  KERNELWRIGHT_ANYWHERE HalfRawOfNumber(_Float16 number) { data = number; }
  KERNELWRIGHT_ANYWHERE HalfRawOfNumber(const __half_raw& raw) : __half_raw(raw) {}
  KERNELWRIGHT_ANYWHERE HalfRawOfNumber(const __half& value) : __half_raw(bit_cast<__half_raw>(value)) {}
};

}  // namespace kernelwright_compat

#include <climits>
#include "hip_spellings_begin.h"
#define __half_raw kernelwright_compat::HalfRawOfNumber
#include <hip/hip_fp8.h>
#undef __half_raw
#include "hip_spellings_end.h"
#endif

#endif
