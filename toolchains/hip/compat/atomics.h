// The scoped, signed 64-bit and vector atomics that HIP lacks.
#ifndef KERNELWRIGHT_COMPAT_ATOMICS_H
#define KERNELWRIGHT_COMPAT_ATOMICS_H

#include "atomic_update.h"

#ifdef __HIPCC__

#define KERNELWRIGHT_ATOMIC(name, scope, T, changed)                       \
  template <class = void>                                                  \
  KERNELWRIGHT_DEVICE T name(T* address, T value) {                        \
    return kernelwright_compat::atomic_update<kernelwright_compat::scope>( \
        address, [value](T old) { return changed; });                      \
  }
#define KERNELWRIGHT_SIGNED_64(name, changed)                 \
  KERNELWRIGHT_ATOMIC(name, device_scope, long long, changed) \
  KERNELWRIGHT_ATOMIC(name##_system, system_scope, long long, changed)
KERNELWRIGHT_SIGNED_64(atomicMin, old < value ? old : value)
KERNELWRIGHT_SIGNED_64(atomicMax, old > value ? old : value)
KERNELWRIGHT_SIGNED_64(atomicAnd, old & value)
KERNELWRIGHT_SIGNED_64(atomicOr, old | value)
KERNELWRIGHT_SIGNED_64(atomicXor, old ^ value)
KERNELWRIGHT_ATOMIC(atomicInc_system, system_scope, unsigned, old >= value ? 0 : old + 1)
KERNELWRIGHT_ATOMIC(atomicDec_system, system_scope, unsigned, old == 0 || old > value ? value : old - 1)

// CUDA, too, makes these atomic for each element and not for the vector.
#define KERNELWRIGHT_VECTOR_ADD(name)                                                                           \
  template <class = void>                                                                                       \
  KERNELWRIGHT_DEVICE float2 name(float2* address, float2 value) {                                              \
    float* at = reinterpret_cast<float*>(address);                                                              \
    return make_float2(name(at, value.x), name(at + 1, value.y));                                               \
  }                                                                                                             \
  template <class = void>                                                                                       \
  KERNELWRIGHT_DEVICE float4 name(float4* address, float4 value) {                                              \
    float* at = reinterpret_cast<float*>(address);                                                              \
    return make_float4(name(at, value.x), name(at + 1, value.y), name(at + 2, value.z), name(at + 3, value.w)); \
  }
KERNELWRIGHT_VECTOR_ADD(atomicAdd)
KERNELWRIGHT_VECTOR_ADD(atomicAdd_system)

// What is atomic for the device is atomic for the block.
#define KERNELWRIGHT_FOR_BLOCK(name)                                     \
  template <class T, class... Operands>                                  \
  KERNELWRIGHT_DEVICE T name##_block(T* address, Operands... operands) { \
    return name(address, static_cast<T>(operands)...);                   \
  }
KERNELWRIGHT_FOR_BLOCK(atomicAdd)
KERNELWRIGHT_FOR_BLOCK(atomicSub)
KERNELWRIGHT_FOR_BLOCK(atomicExch)
KERNELWRIGHT_FOR_BLOCK(atomicMin)
KERNELWRIGHT_FOR_BLOCK(atomicMax)
KERNELWRIGHT_FOR_BLOCK(atomicInc)
KERNELWRIGHT_FOR_BLOCK(atomicDec)
KERNELWRIGHT_FOR_BLOCK(atomicCAS)
KERNELWRIGHT_FOR_BLOCK(atomicAnd)
KERNELWRIGHT_FOR_BLOCK(atomicOr)
KERNELWRIGHT_FOR_BLOCK(atomicXor)

#undef KERNELWRIGHT_FOR_BLOCK
#undef KERNELWRIGHT_VECTOR_ADD
#undef KERNELWRIGHT_SIGNED_64
#undef KERNELWRIGHT_ATOMIC
#endif

#endif
