// cuda::atomic, cuda::atomic_ref and their cuda::std forms, for types of up to 8 bytes. Every scope is served at
// system scope, which is the strongest. There is no wait(): a lane that waited would hold up its whole wavefront.
#ifndef KERNELWRIGHT_COMPAT_CUDA_ATOMIC_H
#define KERNELWRIGHT_COMPAT_CUDA_ATOMIC_H

#include "cuda_std.h"

#ifdef __cplusplus
#include <atomic>

namespace kernelwright_compat {

// The operations, on what Self::address() points to.
template <class Self, class T>
class AtomicOperations {
  static_assert(sizeof(T) <= 8 && (sizeof(T) & (sizeof(T) - 1)) == 0, "AMD GPUs have no atomics of this size");
#if defined(__HIP_DEVICE_COMPILE__) && __clang_major__ < 16
  static_assert(sizeof(T) >= 4, "this compiler crashes on atomics of under 4 bytes");
#endif
  using Order = std::memory_order;
  using Step = std::conditional_t<std::is_pointer<T>::value, std::ptrdiff_t, T>;
  static constexpr Order strictest = std::memory_order_seq_cst;

 public:
  using value_type = T;
  static constexpr bool is_always_lock_free = true;
  KERNELWRIGHT_ANYWHERE bool is_lock_free() const { return true; }

  KERNELWRIGHT_ANYWHERE T load(Order order = strictest) const {
    T value;
    __atomic_load(target(), &value, static_cast<int>(order));
    return value;
  }
  KERNELWRIGHT_ANYWHERE void store(T value, Order order = strictest) const {
    __atomic_store(target(), &value, static_cast<int>(order));
  }
  KERNELWRIGHT_ANYWHERE T exchange(T value, Order order = strictest) const {
    T old;
    __atomic_exchange(target(), &value, &old, static_cast<int>(order));
    return old;
  }

  KERNELWRIGHT_ANYWHERE bool compare_exchange_strong(T& expected, T value, Order success, Order failure) const {
    return __atomic_compare_exchange(target(), &expected, &value, false, static_cast<int>(success),
                                     static_cast<int>(failure));
  }
  KERNELWRIGHT_ANYWHERE bool compare_exchange_strong(T& expected, T value, Order order = strictest) const {
    const Order failure = order == std::memory_order_acq_rel   ? std::memory_order_acquire
                          : order == std::memory_order_release ? std::memory_order_relaxed
                                                               : order;
    return compare_exchange_strong(expected, value, order, failure);
  }
  template <class... Orders>
  KERNELWRIGHT_ANYWHERE bool compare_exchange_weak(T& expected, T value, Orders... orders) const {
    return compare_exchange_strong(expected, value, orders...);
  }

  KERNELWRIGHT_ANYWHERE T fetch_add(Step step, Order order = strictest) const {
    if constexpr (std::is_integral<T>::value) return __atomic_fetch_add(target(), step, static_cast<int>(order));
    else return update([step](T old) { return old + step; }, order);
  }
  KERNELWRIGHT_ANYWHERE T fetch_sub(Step step, Order order = strictest) const {
    if constexpr (std::is_integral<T>::value) return __atomic_fetch_sub(target(), step, static_cast<int>(order));
    else return update([step](T old) { return old - step; }, order);
  }
  KERNELWRIGHT_ANYWHERE T fetch_and(T bits, Order order = strictest) const {
    return __atomic_fetch_and(target(), bits, static_cast<int>(order));
  }
  KERNELWRIGHT_ANYWHERE T fetch_or(T bits, Order order = strictest) const {
    return __atomic_fetch_or(target(), bits, static_cast<int>(order));
  }
  KERNELWRIGHT_ANYWHERE T fetch_xor(T bits, Order order = strictest) const {
    return __atomic_fetch_xor(target(), bits, static_cast<int>(order));
  }
  KERNELWRIGHT_ANYWHERE T fetch_min(T value, Order order = strictest) const {
    return update([value](T old) { return value < old ? value : old; }, order);
  }
  KERNELWRIGHT_ANYWHERE T fetch_max(T value, Order order = strictest) const {
    return update([value](T old) { return old < value ? value : old; }, order);
  }

  KERNELWRIGHT_ANYWHERE operator T() const { return load(); }
  KERNELWRIGHT_ANYWHERE T operator++(int) const { return fetch_add(1); }
  KERNELWRIGHT_ANYWHERE T operator--(int) const { return fetch_sub(1); }
  KERNELWRIGHT_ANYWHERE T operator++() const { return *this += 1; }
  KERNELWRIGHT_ANYWHERE T operator--() const { return *this -= 1; }
  KERNELWRIGHT_ANYWHERE T operator+=(Step step) const { return fetch_add(step) + step; }
  KERNELWRIGHT_ANYWHERE T operator-=(Step step) const { return fetch_sub(step) - step; }
  KERNELWRIGHT_ANYWHERE T operator&=(T bits) const { return fetch_and(bits) & bits; }
  KERNELWRIGHT_ANYWHERE T operator|=(T bits) const { return fetch_or(bits) | bits; }
  KERNELWRIGHT_ANYWHERE T operator^=(T bits) const { return fetch_xor(bits) ^ bits; }

 private:
  KERNELWRIGHT_ANYWHERE T* target() const { return static_cast<const Self*>(this)->address(); }

  template <class Change>
  KERNELWRIGHT_ANYWHERE T update(Change change, Order order) const {
    T seen = load(std::memory_order_relaxed);
    while (!compare_exchange_strong(seen, change(seen), order, std::memory_order_relaxed)) {}
    return seen;
  }
};

}  // namespace kernelwright_compat

namespace cuda {

enum thread_scope { thread_scope_system = 0, thread_scope_device = 1, thread_scope_block = 2, thread_scope_thread = 10 };

using ::std::memory_order;
using ::std::memory_order_acq_rel;
using ::std::memory_order_acquire;
using ::std::memory_order_consume;
using ::std::memory_order_relaxed;
using ::std::memory_order_release;
using ::std::memory_order_seq_cst;

template <class T, thread_scope Scope = thread_scope_system>
class atomic : public kernelwright_compat::AtomicOperations<atomic<T, Scope>, T> {
 public:
  atomic() = default;
  KERNELWRIGHT_ANYWHERE constexpr atomic(T initial) : value(initial) {}
  atomic(const atomic&) = delete;
  atomic& operator=(const atomic&) = delete;
  KERNELWRIGHT_ANYWHERE T operator=(T wanted) {
    this->store(wanted);
    return wanted;
  }

 private:
  friend kernelwright_compat::AtomicOperations<atomic, T>;
  KERNELWRIGHT_ANYWHERE T* address() const { return &value; }
  alignas(sizeof(T)) mutable T value;
};

template <class T, thread_scope Scope = thread_scope_system>
class atomic_ref : public kernelwright_compat::AtomicOperations<atomic_ref<T, Scope>, T> {
 public:
  static constexpr size_t required_alignment = sizeof(T);
  explicit KERNELWRIGHT_ANYWHERE atomic_ref(T& object) : pointer(&object) {}
  atomic_ref(const atomic_ref&) = default;
  atomic_ref& operator=(const atomic_ref&) = delete;
  KERNELWRIGHT_ANYWHERE T operator=(T wanted) const {
    this->store(wanted);
    return wanted;
  }

 private:
  friend kernelwright_compat::AtomicOperations<atomic_ref, T>;
  KERNELWRIGHT_ANYWHERE T* address() const { return pointer; }
  T* pointer;
};

template <class = void>
KERNELWRIGHT_ANYWHERE void atomic_thread_fence(memory_order order, thread_scope = thread_scope_system) {
  __atomic_thread_fence(static_cast<int>(order));
}

namespace std {

template <class T>
using atomic = ::cuda::atomic<T>;

template <class T>
using atomic_ref = ::cuda::atomic_ref<T>;

using ::cuda::atomic_thread_fence;

}  // namespace std
}  // namespace cuda
#endif

#endif
