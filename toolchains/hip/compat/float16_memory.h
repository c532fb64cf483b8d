// The loads, atomics and shuffles of a 16-bit floating-point type and its pair, on an AMD GPU. float16_functions.h
// includes this. KERNELWRIGHT_PACKED_ATOMIC_ADD is the GPU's instruction for a pair, if it has one.

// The shuffles are HIP's own, which its libraries call. Their parameters must be those of its other overloads.
#define KERNELWRIGHT_SHUFFLE(T, Bits, name, Lane)                                                      \
  KERNELWRIGHT_SUPPLY T name(T value, Lane lane, int width = warpSize) {                               \
    const int moved = name(static_cast<int>(kernelwright_compat::bit_cast<Bits>(value)), lane, width); \
    return kernelwright_compat::bit_cast<T>(static_cast<Bits>(moved));                                 \
  }
#define KERNELWRIGHT_MEMORY(T, Bits, add)                                                    \
  KERNELWRIGHT_SUPPLY T __ldg(const T* address) { return *address; }                         \
  KERNELWRIGHT_SUPPLY T atomicAdd(T* address, T value) {                                     \
    return kernelwright_compat::atomic_update<kernelwright_compat::device_scope>(            \
        address, [&value](T old) { return add(old, value); });                               \
  }                                                                                          \
  KERNELWRIGHT_SHUFFLE(T, Bits, __shfl, int) KERNELWRIGHT_SHUFFLE(T, Bits, __shfl_xor, int)  \
  KERNELWRIGHT_SHUFFLE(T, Bits, __shfl_up, unsigned) KERNELWRIGHT_SHUFFLE(T, Bits, __shfl_down, unsigned)
KERNELWRIGHT_MEMORY(KERNELWRIGHT_ONE, unsigned short, __hadd_rn)
KERNELWRIGHT_MEMORY(KERNELWRIGHT_TWO, int, __hadd2_rn)
#undef KERNELWRIGHT_MEMORY
#undef KERNELWRIGHT_SHUFFLE

// HIP's name for an addition that may use an instruction which only works on some kinds of memory.
KERNELWRIGHT_SUPPLY KERNELWRIGHT_ONE unsafeAtomicAdd(KERNELWRIGHT_ONE* address, KERNELWRIGHT_ONE value) {
  return atomicAdd(address, value);
}

KERNELWRIGHT_SUPPLY KERNELWRIGHT_TWO unsafeAtomicAdd(KERNELWRIGHT_TWO* address, KERNELWRIGHT_TWO value) {
#if (defined(__gfx942__) || defined(__gfx950__) || defined(__GFX12__)) && __clang_major__ >= 19
  using Both = decltype(KERNELWRIGHT_PACKED_ATOMIC_ADD(nullptr, {}));
  return kernelwright_compat::bit_cast<KERNELWRIGHT_TWO>(
      KERNELWRIGHT_PACKED_ATOMIC_ADD(reinterpret_cast<Both*>(address), kernelwright_compat::bit_cast<Both>(value)));
#else
  return atomicAdd(address, value);
#endif
}
