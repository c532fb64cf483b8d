// nvcc runs no constructor for a __shared__ variable, and clang refuses one that has any. A union runs none for its
// member, so it holds the variable, whose name becomes a reference.
#pragma once

#ifdef __cplusplus
extern "C++" {
namespace kernelwright_compat {

template <class T>
union unconstructed {
  T value;
#ifdef __HIPCC__
  __attribute__((device)) unconstructed() {}
  __attribute__((device)) ~unconstructed() {}
#else
  unconstructed() {}
  ~unconstructed() {}
#endif
};

}  // namespace kernelwright_compat
}

#define KERNELWRIGHT_SHARED_TYPE(name) name##_kernelwright_type

// The reference is not static, or an unoptimised build would store the address, which shared memory does not have yet.
#define KERNELWRIGHT_SHARED_OBJECT(name)                                                                     \
  static __shared__ ::kernelwright_compat::unconstructed<name##_kernelwright_type> name##_kernelwright_memory; \
  [[maybe_unused]] constexpr auto& name = name##_kernelwright_memory.value
#endif
