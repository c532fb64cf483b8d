// How many lanes a warp has: 32, as in CUDA, or natively a whole wavefront.
#ifndef KERNELWRIGHT_COMPAT_WARP_MODEL_H
#define KERNELWRIGHT_COMPAT_WARP_MODEL_H

#ifndef KERNELWRIGHT_NATIVE_WARPS
#define KERNELWRIGHT_NATIVE_WARPS @NATIVE_WARPS@
#endif

#ifdef __HIPCC__
// ROCm 6.4 deprecates the compiler's own macro, and ROCm 7 lacks it. The host pass takes the larger size.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated"
#ifdef __AMDGCN_WAVEFRONT_SIZE
#define KERNELWRIGHT_WAVEFRONT_IS_KNOWN
#if __AMDGCN_WAVEFRONT_SIZE == 32
#define KERNELWRIGHT_WAVEFRONT_SIZE 32
#endif
#elif defined(__HIP_DEVICE_COMPILE__) && (defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__))
#define KERNELWRIGHT_WAVEFRONT_SIZE 32
#endif
#pragma clang diagnostic pop
#ifndef KERNELWRIGHT_WAVEFRONT_SIZE
#define KERNELWRIGHT_WAVEFRONT_SIZE 64
#endif

#if KERNELWRIGHT_NATIVE_WARPS && defined(__SPIRV__)
#define kw_warpSize warpSize  // Not known until the driver compiles the code.
#else
static constexpr int kw_warpSize = KERNELWRIGHT_NATIVE_WARPS ? KERNELWRIGHT_WAVEFRONT_SIZE : 32;
#endif
#endif

// Objects of different models must not link in silence, whoever links them. Linkers refuse a symbol that is
// thread-local in only one of two objects; lld notices only if that one comes first, so there is one each way round.
#if !defined(__HIP_DEVICE_COMPILE__) && !defined(KERNELWRIGHT_WARP_MODELS_MAY_DIFFER)
#define KERNELWRIGHT_MARK __attribute__((weak, visibility("hidden")))
#if KERNELWRIGHT_NATIVE_WARPS
KERNELWRIGHT_MARK char kernelwright_warp_models_differ_a = 1;
KERNELWRIGHT_MARK __thread char kernelwright_warp_models_differ_b = 0;
#else
KERNELWRIGHT_MARK __thread char kernelwright_warp_models_differ_a = 0;
KERNELWRIGHT_MARK char kernelwright_warp_models_differ_b = 1;
#endif
#undef KERNELWRIGHT_MARK
#endif

#endif
