// nvcuda::wmma, as the compatibility header for HIP computes it. A fragment's elements lie otherwise than on a GPU.
#pragma once

#include "cuda_bf16.h"

#ifdef __CUDACC__
// What that header takes from the others.
namespace kernelwright_compat {

using kw_emulator::lane_id;

template <class T>
float widen(T value) { return value; }

template <class T, class Number>
T rounded(Number value, Rounding rounding) { return kw_emulator::narrow<T>(value, rounding); }

inline void sync_wavefront(KERNELWRIGHT_SITE) { __syncwarp(~0u, site); }

template <class T>
T read_lane(const T& value, int lane, KERNELWRIGHT_SITE) { return kw_emulator::read_lane(~0u, value, lane, site); }

}  // namespace kernelwright_compat

#include "kernelwright/parts/wmma.h"
#endif
