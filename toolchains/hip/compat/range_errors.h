// std::array::at and std::string_view::at report a bad index through a function that only the host has. This is the
// device's, which stops the kernel. It must be declared before the standard headers that call it.
#if defined(__HIPCC__) && !defined(KERNELWRIGHT_COMPAT_RANGE_ERRORS_H)
#define KERNELWRIGHT_COMPAT_RANGE_ERRORS_H
extern "C++" {
namespace std {
template <class... Values>
[[noreturn]] __attribute__((device)) inline void __throw_out_of_range_fmt(const char*, Values...) {
  __builtin_trap();
}
}  // namespace std
}
#endif
