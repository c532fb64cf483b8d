// <nv/target>'s macros, which choose code by the pass and by __CUDA_ARCH__. A condition is a test for the preprocessor
// to paste, so that a branch that is not taken is never parsed.
#ifndef KERNELWRIGHT_COMPAT_NV_TARGET_H
#define KERNELWRIGHT_COMPAT_NV_TARGET_H

#include "cuda_arch.h"

#define NV_ANY_TARGET 1
#define NV_NO_TARGET 0
#ifdef KERNELWRIGHT_CUDA_ARCH
#define NV_IS_DEVICE 1
#define NV_IS_HOST 0
#define KERNELWRIGHT_TARGET KERNELWRIGHT_CUDA_ARCH
#else
#define NV_IS_DEVICE 0
#define NV_IS_HOST 1
#define KERNELWRIGHT_TARGET 0
#endif

#if KERNELWRIGHT_TARGET >= 350
#define NV_PROVIDES_SM_35 1
#else
#define NV_PROVIDES_SM_35 0
#endif
#if KERNELWRIGHT_TARGET >= 500
#define NV_PROVIDES_SM_50 1
#else
#define NV_PROVIDES_SM_50 0
#endif
#if KERNELWRIGHT_TARGET >= 530
#define NV_PROVIDES_SM_53 1
#else
#define NV_PROVIDES_SM_53 0
#endif
#if KERNELWRIGHT_TARGET >= 600
#define NV_PROVIDES_SM_60 1
#else
#define NV_PROVIDES_SM_60 0
#endif
#if KERNELWRIGHT_TARGET >= 610
#define NV_PROVIDES_SM_61 1
#else
#define NV_PROVIDES_SM_61 0
#endif
#if KERNELWRIGHT_TARGET >= 700
#define NV_PROVIDES_SM_70 1
#else
#define NV_PROVIDES_SM_70 0
#endif
#if KERNELWRIGHT_TARGET >= 750
#define NV_PROVIDES_SM_75 1
#else
#define NV_PROVIDES_SM_75 0
#endif
#if KERNELWRIGHT_TARGET >= 800
#define NV_PROVIDES_SM_80 1
#else
#define NV_PROVIDES_SM_80 0
#endif
#if KERNELWRIGHT_TARGET >= 860
#define NV_PROVIDES_SM_86 1
#else
#define NV_PROVIDES_SM_86 0
#endif
#if KERNELWRIGHT_TARGET >= 890
#define NV_PROVIDES_SM_89 1
#else
#define NV_PROVIDES_SM_89 0
#endif
#if KERNELWRIGHT_TARGET >= 900
#define NV_PROVIDES_SM_90 1
#else
#define NV_PROVIDES_SM_90 0
#endif
#if KERNELWRIGHT_TARGET >= 1000
#define NV_PROVIDES_SM_100 1
#else
#define NV_PROVIDES_SM_100 0
#endif
#undef KERNELWRIGHT_TARGET

// Drops the parentheses around a branch, if it has them.
#define KERNELWRIGHT_BRANCH(...) KERNELWRIGHT_UNWRAPPED(KERNELWRIGHT_UNWRAP __VA_ARGS__)
#define KERNELWRIGHT_UNWRAP(...) KERNELWRIGHT_UNWRAP __VA_ARGS__
#define KERNELWRIGHT_UNWRAPPED(...) KERNELWRIGHT_WITHOUT_MARK(__VA_ARGS__)
#define KERNELWRIGHT_WITHOUT_MARK(...) { KERNELWRIGHT_NO_##__VA_ARGS__ }
#define KERNELWRIGHT_NO_KERNELWRIGHT_UNWRAP

#define KERNELWRIGHT_TAKE(condition, ...) KERNELWRIGHT_TAKE_##condition(__VA_ARGS__)
#define KERNELWRIGHT_TAKE_1(taken, ...) KERNELWRIGHT_BRANCH(taken)
#define KERNELWRIGHT_TAKE_0(skipped, taken, ...) KERNELWRIGHT_BRANCH(taken)
#define NV_IF_TARGET(condition, ...) KERNELWRIGHT_TAKE(condition, __VA_ARGS__, , )
#define NV_IF_ELSE_TARGET NV_IF_TARGET

// Pairs of a condition and its code, of which the first that holds counts.
#define NV_DISPATCH_TARGET(...) KERNELWRIGHT_FIRST_OF(__VA_ARGS__, 1, , 1, , 1, , 1, , )
#define KERNELWRIGHT_FIRST_OF(a, first, b, second, c, third, d, fourth, ...)                   \
  NV_IF_TARGET(a, first, (NV_IF_TARGET(b, second, (NV_IF_TARGET(c, third, (NV_IF_TARGET(d, fourth, \
      (static_assert(sizeof #__VA_ARGS__ < sizeof "1, , 1, , 1, , 1, , 1", "NV_DISPATCH_TARGET takes four pairs at most");))))))))

#endif
