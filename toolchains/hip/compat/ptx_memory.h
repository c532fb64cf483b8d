// PTX's loads, stores, atomics, fences and copies.
#ifndef KERNELWRIGHT_COMPAT_PTX_MEMORY_H
#define KERNELWRIGHT_COMPAT_PTX_MEMORY_H

#include "address_spaces.h"
#include "atomic_update.h"
#include "intrinsics.h"
#include "lanes.h"
#include "ptx_numbers.h"

#ifdef KERNELWRIGHT_KERNELS
namespace kernelwright_compat::ptx {

template <class F>
KERNELWRIGHT_DEVICE void* pointer_to(kw_bits address) {
  if constexpr (F::has(KW_SHARED, KW_SHARED_CTA)) return __cvta_shared_to_generic(address);
  else if constexpr (F::has(KW_GLOBAL)) return __cvta_global_to_generic(address);
  else return reinterpret_cast<void*>(address);
}

// These accesses reach other blocks. On an AMD GPU a volatile one does, and keeps a vector in one piece.
template <class F>
constexpr bool is_coherent =
    F::has(KW_VOLATILE, KW_RELAXED, KW_ACQUIRE, KW_RELEASE, KW_CV, KW_WT) || (F::has(KW_CG) && !F::has(KW_NC));

// So many bytes, aligned to their size, that may be any object's.
template <int Bytes>
struct Packet {
  using Unit = Unsigned<(Bytes < 4 ? 8 * Bytes : 32)>;
  typedef Unit Type __attribute__((vector_size(Bytes), may_alias));
};

template <class F, int Order>
KERNELWRIGHT_DEVICE void fence([[maybe_unused]] Site site) {
#ifdef KERNELWRIGHT_EMULATOR
  __threadfence(site);
#else
  // The builtin takes only literals.
#define KERNELWRIGHT_FENCE(order)                                       \
  if constexpr (Order != order) {                                       \
  } else if (F::has(KW_CTA)) __builtin_amdgcn_fence(order, "workgroup"); \
  else if (F::has(KW_SYS)) __builtin_amdgcn_fence(order, "");           \
  else __builtin_amdgcn_fence(order, "agent")
  KERNELWRIGHT_FENCE(__ATOMIC_ACQUIRE);
  KERNELWRIGHT_FENCE(__ATOMIC_RELEASE);
  KERNELWRIGHT_FENCE(__ATOMIC_SEQ_CST);
#undef KERNELWRIGHT_FENCE
#endif
}

// The value that an atomic leaves. A float's sum flushes subnormals, except in shared memory.
template <class F, class T>
KERNELWRIGHT_DEVICE T updated(T old, T b, T c, bool is_in_shared_memory) {
  if constexpr (is_real(F::type)) {
    const auto sum = [](auto x, auto y) { return x + y; };
    if (F::type == KW_F32 && !is_in_shared_memory) return on_numbers<Form<F::type, KW_FTZ>>(sum, old, b);
    return on_numbers<F>(sum, old, b);
  } else {
    return F::has(KW_ADD)   ? static_cast<T>(static_cast<kw_bits>(old) + b)
           : F::has(KW_AND) ? old & b
           : F::has(KW_OR)  ? old | b
           : F::has(KW_XOR) ? old ^ b
           : F::has(KW_MIN) ? (b < old ? b : old)
           : F::has(KW_MAX) ? (b > old ? b : old)
           : F::has(KW_INC) ? (old >= b ? 0 : old + 1)
           : F::has(KW_DEC) ? (old == 0 || old > b ? b : old - 1)
           : F::has(KW_CAS) ? (old == b ? c : old)
                            : b;
  }
}

template <class F, class T>
KERNELWRIGHT_DEVICE T update(T* place, T b, T c, [[maybe_unused]] Site site) {
  const auto change = [=](T old) { return updated<F>(old, b, c, F::type == KW_F32 && __isShared(place)); };
#ifdef KERNELWRIGHT_EMULATOR
  return kw_emulator::update(place, change, site);
#else
  constexpr int scope = F::has(KW_SYS) ? system_scope : device_scope, order = __ATOMIC_RELAXED;
  if constexpr (is_real(F::type) || sizeof(T) == 2 || F::has(KW_INC, KW_DEC, KW_MIN, KW_MAX)) {
    return atomic_update<scope>(place, change);
  } else if constexpr (F::has(KW_CAS)) {
    __hip_atomic_compare_exchange_strong(place, &b, c, order, order, scope);
    return b;
  } else {
    return F::has(KW_ADD)   ? __hip_atomic_fetch_add(place, b, order, scope)
           : F::has(KW_AND) ? __hip_atomic_fetch_and(place, b, order, scope)
           : F::has(KW_OR)  ? __hip_atomic_fetch_or(place, b, order, scope)
           : F::has(KW_XOR) ? __hip_atomic_fetch_xor(place, b, order, scope)
                            : __hip_atomic_exchange(place, b, order, scope);
  }
#endif
}

// Bytes past `read` become zero, and their source is not touched.
template <int Bytes>
KERNELWRIGHT_DEVICE void copy_packet(void* to, const void* from, unsigned read) {
  typename Packet<Bytes>::Type packet = {};
  if (read >= Bytes) packet = *static_cast<const typename Packet<Bytes>::Type*>(from);
  *static_cast<typename Packet<Bytes>::Type*>(to) = packet;
  if (read >= Bytes) return;
#ifdef __HIPCC__
#pragma nounroll
#endif
  for (unsigned byte = 0; byte < read; ++byte) static_cast<char*>(to)[byte] = static_cast<const char*>(from)[byte];
}

inline namespace instructions {

KERNELWRIGHT_INSTRUCTION(List<F::length>, ld)(kw_bits address, KERNELWRIGHT_SITE) {
  using T = typename F::Value;
  using Whole = Packet<sizeof(T) * F::length>;
  typename Whole::Type packet;
  // A loop may be waiting for the value to change, so the load must stay in it.
  if constexpr (!F::has(KW_NC)) asm volatile("" ::: "memory");
  if constexpr (is_coherent<F>) {
#ifdef KERNELWRIGHT_EMULATOR
    kw_emulator::poll(site);
#endif
    packet = *static_cast<const volatile typename Whole::Type*>(pointer_to<F>(address));
  } else {
    packet = *static_cast<const typename Whole::Type*>(pointer_to<F>(address));
  }
  if constexpr (F::has(KW_ACQUIRE)) fence<F, __ATOMIC_ACQUIRE>(site);
  T values[F::length];
  __builtin_memcpy(values, &packet, sizeof values);
  List<F::length> loaded;
  for (int index = 0; index < F::length; ++index) loaded.items[index] = values[index];
  return loaded;
}

KERNELWRIGHT_INSTRUCTION(void, st)(kw_bits address, given<List<F::length>> stored, KERNELWRIGHT_SITE) {
  using T = typename F::Value;
  using Whole = Packet<sizeof(T) * F::length>;
  T values[F::length];
  for (int index = 0; index < F::length; ++index) values[index] = static_cast<T>(stored.items[index]);
  typename Whole::Type packet;
  __builtin_memcpy(&packet, values, sizeof values);
  if constexpr (F::has(KW_RELEASE)) fence<F, __ATOMIC_RELEASE>(site);
#ifdef KERNELWRIGHT_EMULATOR
  kw_emulator::Store in_step;
  in_step(*static_cast<std::conditional_t<is_coherent<F>, volatile char, char>*>(pointer_to<F>(address)));
#endif
  if constexpr (is_coherent<F>) *static_cast<volatile typename Whole::Type*>(pointer_to<F>(address)) = packet;
  else *static_cast<typename Whole::Type*>(pointer_to<F>(address)) = packet;
}

KERNELWRIGHT_INSTRUCTION(kw_bits, atom)(kw_bits address, kw_bits b, kw_bits c = 0, KERNELWRIGHT_SITE) {
  using T = std::conditional_t<is_pair(F::type), unsigned, typename F::Value>;
  if constexpr (F::has(KW_RELEASE, KW_ACQ_REL)) fence<F, __ATOMIC_RELEASE>(site);
  const T old = update<F>(static_cast<T*>(pointer_to<F>(address)), static_cast<T>(b), static_cast<T>(c), site);
  if constexpr (F::has(KW_ACQUIRE, KW_ACQ_REL)) fence<F, __ATOMIC_ACQUIRE>(site);
  return old;
}

KERNELWRIGHT_INSTRUCTION(void, fence)(KERNELWRIGHT_SITE) { fence<F, __ATOMIC_SEQ_CST>(site); }

KERNELWRIGHT_INSTRUCTION(kw_bits, cvta)(kw_bits address) {
  if (F::has(KW_GLOBAL)) return address;
  if (F::has(KW_TO)) return __cvta_generic_to_shared(reinterpret_cast<void*>(address));
  return reinterpret_cast<kw_bits>(__cvta_shared_to_generic(address));
}

KERNELWRIGHT_INSTRUCTION(kw_bits, isspacep)(kw_bits address) {
  return F::has(KW_GLOBAL) ? __isGlobal(reinterpret_cast<void*>(address)) : __isShared(reinterpret_cast<void*>(address));
}

KERNELWRIGHT_INSTRUCTION(void, copy)(kw_bits to, kw_bits from, unsigned size, unsigned read = 16) {
  void *const target = __cvta_shared_to_generic(to), *const source = __cvta_global_to_generic(from);
  size == 4 ? copy_packet<4>(target, source, read) : size == 8 ? copy_packet<8>(target, source, read) : copy_packet<16>(target, source, read);
}

KERNELWRIGHT_INSTRUCTION(void, copy_unless)(kw_bits to, kw_bits from, unsigned size, bool ignores_source) {
  kw_ptx_copy(to, from, size, ignores_source ? 0 : size);
}

}  // namespace instructions
}  // namespace kernelwright_compat::ptx
#endif

#endif
