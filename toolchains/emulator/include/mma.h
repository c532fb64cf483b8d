// nvcuda::wmma, as the compatibility header for HIP computes it. A fragment's elements lie otherwise than on a GPU.
#pragma once

#include "cuda_bf16.h"

#ifdef __CUDACC__
// What that header takes from the others.
namespace kernelwright_compat {

template <class T>
float widen(T value) { return value; }

template <class T, class Number>
T rounded(Number value, Rounding rounding) { return kw_emulator::narrow<T>(value, rounding); }

}  // namespace kernelwright_compat

#include "kernelwright/parts/wmma.h"
#endif
