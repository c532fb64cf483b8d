// These give back a type or a value unchanged, but dependent on a template's parameter. clang then looks into a class
// only when the template is instantiated, as nvcc does, and by then the class has been defined.
#pragma once

#ifdef __cplusplus
extern "C++" {
namespace kernelwright_compat {

template <class>
struct tag {};

template <bool, class T>
struct later_type {
  using type = T;
};

template <bool Dependent, class T>
using later_type_t = typename later_type<Dependent, T>::type;

template <bool, class T>
constexpr T&& later(T&& value) {
  return static_cast<T&&>(value);
}

}  // namespace kernelwright_compat
}

#define KERNELWRIGHT_LATER_TYPE(dependent, ...) ::kernelwright_compat::later_type_t<(void(dependent), true), __VA_ARGS__>
#define KERNELWRIGHT_LATER(dependent, ...) ::kernelwright_compat::later<(void(dependent), true)>(__VA_ARGS__)
#endif
