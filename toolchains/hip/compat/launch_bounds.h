// CUDA's second bound counts the blocks that a multiprocessor should hold, and HIP's the wavefronts of one SIMD unit.
#pragma once

#ifdef __HIPCC__
namespace kernelwright_compat {

constexpr unsigned most_threads(unsigned threads, unsigned /* blocks */ = 0, unsigned /* in a cluster */ = 0) {
  return threads;
}

// A compute unit spreads its wavefronts over four SIMD units, each of which holds eight or more. Zero asks for nothing.
constexpr unsigned least_wavefronts(unsigned threads, unsigned blocks = 0, unsigned /* in a cluster */ = 0) {
#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
  constexpr unsigned lanes = 32;
#else
  constexpr unsigned lanes = 64;
#endif
  const unsigned on_each = ((threads + lanes - 1) / lanes * blocks + 3) / 4;
  return on_each < 8 ? on_each : 8;
}

}  // namespace kernelwright_compat

#define KERNELWRIGHT_LAUNCH_BOUNDS(...)                                                           \
  __attribute__((amdgpu_flat_work_group_size(1, ::kernelwright_compat::most_threads(__VA_ARGS__)), \
                 amdgpu_waves_per_eu(::kernelwright_compat::least_wavefronts(__VA_ARGS__))))
#else
#define KERNELWRIGHT_LAUNCH_BOUNDS(...)
#endif
