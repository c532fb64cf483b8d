// std::array::at, std::optional::value and the like report a misuse through functions that only the host has. These are
// the device's, which stop the kernel. They must be declared before the standard headers that call them.
#if defined(__HIPCC__) && !defined(KERNELWRIGHT_COMPAT_RANGE_ERRORS_H)
#define KERNELWRIGHT_COMPAT_RANGE_ERRORS_H
extern "C++" {
namespace std {
template <class... Values>
[[noreturn]] __attribute__((device)) inline void __throw_out_of_range_fmt(const char*, Values...) {
  __builtin_trap();
}
[[noreturn]] __attribute__((device)) inline void __throw_bad_optional_access() { __builtin_trap(); }
[[noreturn]] __attribute__((device)) inline void __throw_bad_variant_access(const char*) { __builtin_trap(); }
[[noreturn]] __attribute__((device)) inline void __throw_bad_variant_access(bool) { __builtin_trap(); }
}  // namespace std
}
#endif
