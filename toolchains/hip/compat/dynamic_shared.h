// A function that is not inlined finds dynamic shared memory through a number that its kernel passes. Clang 19 leaves
// that number out, unless the function plainly reads it (llvm-project pull request 107092).
#ifndef KERNELWRIGHT_COMPAT_DYNAMIC_SHARED_H
#define KERNELWRIGHT_COMPAT_DYNAMIC_SHARED_H

#if defined(__HIP_DEVICE_COMPILE__) && defined(__AMDGCN__) && __clang_major__ == 19
// A host function is marked too if one of its variables has an array's name, and this pass parses it.
extern "C" __attribute__((host, device, const)) int kw_kernel_number() __asm("llvm.amdgcn.lds.kernel.id");
// A kernel cannot read it, so the read must be gone before code is generated, as an assumption is.
#define KERNELWRIGHT_USES_DYNAMIC_SHARED __builtin_assume(kw_kernel_number() != -2);
#else
#define KERNELWRIGHT_USES_DYNAMIC_SHARED
#endif

#endif
