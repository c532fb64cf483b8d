// cuda::std::tuple and pair before C++20, when the standard's assignments are not constexpr, and so not for the device.
#ifndef KERNELWRIGHT_COMPAT_CUDA_STD_TUPLE_H
#define KERNELWRIGHT_COMPAT_CUDA_STD_TUPLE_H

#include "base.h"

#if defined(__cplusplus) && __cplusplus < 202002L
#include <tuple>
#include <utility>

namespace kernelwright_compat {

template <class To, class From, size_t... Places>
constexpr To& assign_at(To& to, From&& from, std::index_sequence<Places...>) {
  (void(std::get<Places>(to) = std::get<Places>(std::forward<From>(from))), ...);
  return to;
}

template <class To, class From>
constexpr To& assign_each(To& to, From&& from) {
  static_assert(std::tuple_size<To>::value == std::tuple_size<std::decay_t<From>>::value, "the tuples differ in size");
  return kernelwright_compat::assign_at(to, std::forward<From>(from), std::make_index_sequence<std::tuple_size<To>::value>());
}

// tuple_cat refuses a derived class.
template <class T>
constexpr typename std::decay_t<T>::Standard_ as_standard(T&& value, int) { return std::forward<T>(value); }
template <class T>
constexpr T&& as_standard(T&& value, long) { return std::forward<T>(value); }

}  // namespace kernelwright_compat

namespace cuda {
namespace std {

// An inherited constructor would be the host's alone.
#define KERNELWRIGHT_ASSIGNABLE(name)                                                                                 \
  name() = default;                                                                                                   \
  name(const name&) = default;                                                                                        \
  name(name&&) = default;                                                                                             \
  template <class... Given, kernelwright_compat::only_if<::std::is_constructible<Standard_, Given...>::value> = 0>    \
  constexpr name(Given&&... given) : Standard_(::std::forward<Given>(given)...) {}                                    \
  constexpr name& operator=(const name& other) { return kernelwright_compat::assign_each(*this, other); }             \
  constexpr name& operator=(name&& other) { return kernelwright_compat::assign_each(*this, ::std::move(other)); }     \
  template <class Other, size_t = ::std::tuple_size<::std::decay_t<Other>>::value>                                    \
  constexpr name& operator=(Other&& other) { return kernelwright_compat::assign_each(*this, ::std::forward<Other>(other)); }

template <class... T>
struct tuple : ::std::tuple<T...> {
  using Standard_ = ::std::tuple<T...>;
  KERNELWRIGHT_ASSIGNABLE(tuple)
  // For elements in braces, which have no type to deduce.
  template <bool HasAny = sizeof...(T) != 0, kernelwright_compat::only_if<HasAny> = 0>
  constexpr tuple(const T&... elements) : Standard_(elements...) {}
};

template <class First, class Second>
struct pair : ::std::pair<First, Second> {
  using Standard_ = ::std::pair<First, Second>;
  KERNELWRIGHT_ASSIGNABLE(pair)
  constexpr pair(const First& first, const Second& second) : Standard_(first, second) {}
};
#undef KERNELWRIGHT_ASSIGNABLE

#ifdef __HIPCC__
#define KERNELWRIGHT_GUIDE __host__ __device__
#else
#define KERNELWRIGHT_GUIDE
#endif
template <class... T>
KERNELWRIGHT_GUIDE tuple(T...) -> tuple<T...>;
template <class... T>
KERNELWRIGHT_GUIDE tuple(::std::tuple<T...>) -> tuple<T...>;
template <class First, class Second>
KERNELWRIGHT_GUIDE pair(First, Second) -> pair<First, Second>;
template <class First, class Second>
KERNELWRIGHT_GUIDE pair(::std::pair<First, Second>) -> pair<First, Second>;
#undef KERNELWRIGHT_GUIDE

template <class... T>
constexpr auto make_tuple(T&&... values) { return tuple(::std::make_tuple(::std::forward<T>(values)...)); }
template <class First, class Second>
constexpr auto make_pair(First&& first, Second&& second) {
  return pair(::std::make_pair(::std::forward<First>(first), ::std::forward<Second>(second)));
}
template <class... T>
constexpr tuple<T&...> tie(T&... places) { return ::std::tie(places...); }
template <class... T>
constexpr tuple<T&&...> forward_as_tuple(T&&... values) { return ::std::forward_as_tuple(::std::forward<T>(values)...); }
template <class... T>
constexpr auto tuple_cat(T&&... parts) {
  return tuple(::std::tuple_cat(kernelwright_compat::as_standard(::std::forward<T>(parts), 0)...));
}

}  // namespace std
}  // namespace cuda

namespace std {
template <class... T>
struct tuple_size<::cuda::std::tuple<T...>> : tuple_size<tuple<T...>> {};
template <size_t Place, class... T>
struct tuple_element<Place, ::cuda::std::tuple<T...>> : tuple_element<Place, tuple<T...>> {};
template <class First, class Second>
struct tuple_size<::cuda::std::pair<First, Second>> : tuple_size<pair<First, Second>> {};
template <size_t Place, class First, class Second>
struct tuple_element<Place, ::cuda::std::pair<First, Second>> : tuple_element<Place, pair<First, Second>> {};
}  // namespace std
#endif

#endif
