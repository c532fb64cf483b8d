// A function that is not inlined finds dynamic shared memory through a number that its kernel passes. Clang 19 leaves
// that number out, unless the function plainly reads it (llvm-project pull request 107092).
#ifndef KERNELWRIGHT_COMPAT_DYNAMIC_SHARED_H
#define KERNELWRIGHT_COMPAT_DYNAMIC_SHARED_H

#if defined(__HIP_DEVICE_COMPILE__) && defined(__AMDGCN__) && __clang_major__ == 19
extern "C" __attribute__((device)) int kw_kernel_number() __asm("llvm.amdgcn.lds.kernel.id");
#define KERNELWRIGHT_USES_DYNAMIC_SHARED __asm__ volatile("" ::"s"(kw_kernel_number()));
#else
#define KERNELWRIGHT_USES_DYNAMIC_SHARED
#endif

#endif
