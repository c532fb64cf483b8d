// Atomics. Device threads take turns, but a host thread may be working on the same managed memory.
#pragma once

#include <type_traits>

#include "meeting.h"

namespace kw_emulator {

// An update that changes nothing is how a thread waits for a lock or a flag, so it gives others a turn.
template <class T, class Change>
T update(T* address, Change change, Site site) {
  using Bits = std::conditional_t<sizeof(T) == 2, unsigned short, std::conditional_t<sizeof(T) == 4, unsigned, Word>>;
  if (reinterpret_cast<Size>(address) % sizeof(T)) fail(site, "an atomic's address is not a multiple of its size");
  Bits* const bits = reinterpret_cast<Bits*>(address);
  Bits seen = __atomic_load_n(bits, __ATOMIC_RELAXED), wanted;
  T old;
  do {
    __builtin_memcpy(static_cast<void*>(&old), &seen, sizeof old);
    const T changed = change(old);
    __builtin_memcpy(&wanted, static_cast<const void*>(&changed), sizeof wanted);
  } while (!__atomic_compare_exchange_n(bits, &seen, wanted, false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED));
  wanted == seen ? poll(site) : note_progress();
  return old;
}

}  // namespace kw_emulator

#define KERNELWRIGHT_ATOMIC(name, T, changed)                                               \
  template <class Late = T>                                                                 \
  T name(T* address, T value, KERNELWRIGHT_SITE) {                                          \
    return kw_emulator::update(address, [value](Late old) -> T { return changed; }, site);  \
  }
#define KERNELWRIGHT_INTEGER_ATOMICS(T)                        \
  KERNELWRIGHT_ATOMIC(atomicAdd, T, old + value)               \
  KERNELWRIGHT_ATOMIC(atomicSub, T, old - value)               \
  KERNELWRIGHT_ATOMIC(atomicExch, T, value)                    \
  KERNELWRIGHT_ATOMIC(atomicMin, T, value < old ? value : old) \
  KERNELWRIGHT_ATOMIC(atomicMax, T, value > old ? value : old) \
  KERNELWRIGHT_ATOMIC(atomicAnd, T, old & value)               \
  KERNELWRIGHT_ATOMIC(atomicOr, T, old | value)                \
  KERNELWRIGHT_ATOMIC(atomicXor, T, old ^ value)               \
  KERNELWRIGHT_COMPARE_AND_SWAP(T)
#define KERNELWRIGHT_COMPARE_AND_SWAP(T)                                                                 \
  template <class Late = T>                                                                              \
  T atomicCAS(T* address, T expected, T value, KERNELWRIGHT_SITE) {                                      \
    return kw_emulator::update(address, [=](Late old) -> T { return old == expected ? value : old; }, site); \
  }
KERNELWRIGHT_INTEGER_ATOMICS(int)
KERNELWRIGHT_INTEGER_ATOMICS(unsigned)
KERNELWRIGHT_INTEGER_ATOMICS(long long)
KERNELWRIGHT_INTEGER_ATOMICS(unsigned long long)
KERNELWRIGHT_COMPARE_AND_SWAP(unsigned short)
KERNELWRIGHT_ATOMIC(atomicInc, unsigned, old >= value ? 0 : old + 1)
KERNELWRIGHT_ATOMIC(atomicDec, unsigned, old == 0 || old > value ? value : old - 1)
KERNELWRIGHT_ATOMIC(atomicAdd, float, old + value)
KERNELWRIGHT_ATOMIC(atomicAdd, double, old + value)
KERNELWRIGHT_ATOMIC(atomicExch, float, value)
#undef KERNELWRIGHT_COMPARE_AND_SWAP
#undef KERNELWRIGHT_INTEGER_ATOMICS

template <class = void>
float2 atomicAdd(float2* to, float2 value) { return {atomicAdd(&to->x, value.x), atomicAdd(&to->y, value.y)}; }

template <class = void>
float4 atomicAdd(float4* to, float4 value) {
  return {atomicAdd(&to->x, value.x), atomicAdd(&to->y, value.y), atomicAdd(&to->z, value.z), atomicAdd(&to->w, value.w)};
}

#define KERNELWRIGHT_IN_SCOPE(name, scope) \
  template <class T, class... Operands>    \
  T name##scope(T* address, Operands... operands) { return name(address, static_cast<T>(operands)...); }
#define KERNELWRIGHT_SCOPES(name) KERNELWRIGHT_IN_SCOPE(name, _block) KERNELWRIGHT_IN_SCOPE(name, _system)
KERNELWRIGHT_SCOPES(atomicAdd) KERNELWRIGHT_SCOPES(atomicSub) KERNELWRIGHT_SCOPES(atomicExch)
KERNELWRIGHT_SCOPES(atomicMin) KERNELWRIGHT_SCOPES(atomicMax) KERNELWRIGHT_SCOPES(atomicCAS)
KERNELWRIGHT_SCOPES(atomicInc) KERNELWRIGHT_SCOPES(atomicDec)
KERNELWRIGHT_SCOPES(atomicAnd) KERNELWRIGHT_SCOPES(atomicOr) KERNELWRIGHT_SCOPES(atomicXor)
#undef KERNELWRIGHT_SCOPES
#undef KERNELWRIGHT_IN_SCOPE
