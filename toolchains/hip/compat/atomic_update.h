// Read-modify-write by compare-and-swap, for the atomics that HIP lacks. All are relaxed, like CUDA's.
#ifndef KERNELWRIGHT_COMPAT_ATOMIC_UPDATE_H
#define KERNELWRIGHT_COMPAT_ATOMIC_UPDATE_H

#include "base.h"

#ifdef __HIPCC__
namespace kernelwright_compat {

constexpr int device_scope = __HIP_MEMORY_SCOPE_AGENT;
constexpr int system_scope = __HIP_MEMORY_SCOPE_SYSTEM;

// Replaces *address by change(*address) and returns the old value. Bits are compared, so a NaN ends the loop too.
template <int Scope, class T, class Change, only_if<sizeof(T) == 4 || sizeof(T) == 8> = 0>
KERNELWRIGHT_DEVICE T atomic_update(T* address, Change change) {
  using Word = typename std::conditional<sizeof(T) == 4, unsigned, unsigned long long>::type;
  Word* word = reinterpret_cast<Word*>(address);
  Word seen = __hip_atomic_load(word, __ATOMIC_RELAXED, Scope);
  for (;;) {
    const Word wanted = bit_cast<Word>(static_cast<T>(change(bit_cast<T>(seen))));
    if (__hip_atomic_compare_exchange_strong(word, &seen, wanted, __ATOMIC_RELAXED, __ATOMIC_RELAXED, Scope)) {
      return bit_cast<T>(seen);
    }
  }
}

// AMD GPUs swap nothing smaller than a word, so the neighbouring halfword is written back as it was found.
template <int Scope, class T, class Change, only_if<sizeof(T) == 2> = 0>
KERNELWRIGHT_DEVICE T atomic_update(T* address, Change change) {
  const unsigned offset = reinterpret_cast<uintptr_t>(address) & 2;
  const unsigned shift = 8 * offset;
  const auto part_of = [shift](unsigned word) { return bit_cast<T>(static_cast<unsigned short>(word >> shift)); };
  unsigned* whole = reinterpret_cast<unsigned*>(reinterpret_cast<char*>(address) - offset);
  return part_of(atomic_update<Scope>(whole, [&](unsigned word) {
    const unsigned changed = bit_cast<unsigned short>(static_cast<T>(change(part_of(word))));
    return (word & ~(0xffffu << shift)) | changed << shift;
  }));
}

}  // namespace kernelwright_compat
#endif

#endif
