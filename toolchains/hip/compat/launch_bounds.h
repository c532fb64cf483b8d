// CUDA's second bound counts the blocks that a multiprocessor should hold, and HIP's the wavefronts of one SIMD unit.
#pragma once

#ifdef __HIPCC__
namespace kernelwright_compat {

// nvcc ignores a bound that no block can meet, such as zero.
constexpr unsigned most_threads(long long threads, long long /* blocks */ = 0, long long /* in a cluster */ = 0) {
  return threads < 1 || threads > 1024 ? 1024 : threads;
}

// A compute unit spreads its wavefronts over four SIMD units, each of which holds eight or more. Zero asks for nothing.
constexpr unsigned least_wavefronts(long long threads, long long blocks = 0, long long /* in a cluster */ = 0) {
  if (most_threads(threads) != threads || blocks < 1) return 0;
#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
  constexpr unsigned lanes = 32;
#else
  constexpr unsigned lanes = 64;
#endif
  const long long on_each = ((threads + lanes - 1) / lanes * blocks + 3) / 4;
  return on_each < 8 ? on_each : 8;
}

}  // namespace kernelwright_compat

#define KERNELWRIGHT_LAUNCH_BOUNDS(...)                                                           \
  __attribute__((amdgpu_flat_work_group_size(1, ::kernelwright_compat::most_threads(__VA_ARGS__)), \
                 amdgpu_waves_per_eu(::kernelwright_compat::least_wavefronts(__VA_ARGS__))))
#else
#define KERNELWRIGHT_LAUNCH_BOUNDS(...)
#endif
