// CUDA's vector types under the name of HIP's template, which its textures and libraries take and their symbols hold.
// They are aggregates with CUDA's members and nothing else in them. What code written for HIP expects besides, such
// as `.data` and arithmetic, is there in ways that cannot change the meaning of code written for CUDA.
#ifndef KERNELWRIGHT_COMPAT_VECTOR_CLASSES_H
#define KERNELWRIGHT_COMPAT_VECTOR_CLASSES_H

// HIP's other headers count on these.
#include <array>
#include <iosfwd>
#include <type_traits>
#define __HOST_DEVICE__ __host__ __device__

#define KERNELWRIGHT_SMALL __host__ __device__ inline __attribute__((always_inline))

template <class T, unsigned Count>
struct HIP_vector_type;

template <class T, unsigned Count>
struct HIP_vector_base {
#ifdef __clang__
  typedef T Native_vec_ __attribute__((ext_vector_type(Count)));
#else
  typedef T Native_vec_[Count];
#endif
};

template <class T>
struct HIP_vector_base<T, 3> {
  typedef T Native_vec_[3];
};

namespace kernelwright_compat {
namespace vectors {

template <class T>
using Member = typename std::conditional<std::is_same<T, char>::value, signed char, T>::type;

template <class Vector>
KERNELWRIGHT_SMALL constexpr unsigned count_of() { return sizeof(Vector) / sizeof(Vector::x); }

template <class Vector, class Number>
KERNELWRIGHT_SMALL Vector spread(Number number) {
  Vector vector;
  for (unsigned index = 0; index < count_of<Vector>(); ++index) vector[index] = static_cast<decltype(vector.x)>(number);
  return vector;
}

// An operand of HIP's arithmetic. Reaching it takes a conversion, so any operator of the project's own is better.
template <class Vector, class T>
struct Operand {
  Vector vector;
  KERNELWRIGHT_SMALL Operand(const Vector& given) : vector(given) {}
  template <class Number, typename std::enable_if<std::is_convertible<Number, T>::value, int>::type = 0>
  KERNELWRIGHT_SMALL Operand(const Number& number) : vector(spread<Vector>(number)) {}
};

// What HIP's constructors make of one value for each member, of one for all, of a vector, and of nothing.
template <class Vector, class... Numbers, typename std::enable_if<sizeof...(Numbers) != 1, int>::type = 0>
KERNELWRIGHT_SMALL constexpr Vector construct(Numbers... numbers) { return {static_cast<decltype(Vector::x)>(numbers)...}; }

template <class Vector, class Source, typename std::enable_if<std::is_constructible<Vector, const Source&>::value &&
                                                               !std::is_scalar<Source>::value, int>::type = 0>
KERNELWRIGHT_SMALL constexpr Vector construct(const Source& source) { return static_cast<Vector>(source); }

template <class Vector, class Number, typename std::enable_if<std::is_scalar<Number>::value, int>::type = 0>
KERNELWRIGHT_SMALL Vector construct(const Number& number) { return spread<Vector>(number); }

}  // namespace vectors
}  // namespace kernelwright_compat

#define KERNELWRIGHT_EACH_MEMBER(count) for (unsigned index = 0; index < count; ++index)
#define KERNELWRIGHT_VECTOR_OPERATOR(count, sign)                                                    \
  friend KERNELWRIGHT_SMALL HIP_vector_type operator sign(Operand_ left, Operand_ right) {           \
    KERNELWRIGHT_EACH_MEMBER(count) left.vector[index] sign## = right.vector[index];                 \
    return left.vector;                                                                              \
  }                                                                                                  \
  friend KERNELWRIGHT_SMALL HIP_vector_type& operator sign## = (HIP_vector_type & left, Operand_ right) { \
    KERNELWRIGHT_EACH_MEMBER(count) left[index] sign## = right.vector[index];                        \
    return left;                                                                                     \
  }
#define KERNELWRIGHT_VECTOR_UNARY(count, sign)                                         \
  friend KERNELWRIGHT_SMALL HIP_vector_type operator sign(Operand_ operand) {          \
    KERNELWRIGHT_EACH_MEMBER(count) operand.vector[index] = sign operand.vector[index]; \
    return operand.vector;                                                             \
  }

// A property is no member, so braces and structured bindings do not see it.
#ifdef __HIPCC__
#define KERNELWRIGHT_VECTOR_DATA(count)                                                                       \
  typedef Native_vec_ Overlay_ __attribute__((may_alias, aligned(KERNELWRIGHT_VECTOR_ALIGNMENT(T, count)))); \
  KERNELWRIGHT_SMALL Overlay_& native_() { return *reinterpret_cast<Overlay_*>(this); }                       \
  KERNELWRIGHT_SMALL const Overlay_& native_() const { return *reinterpret_cast<const Overlay_*>(this); }     \
  KERNELWRIGHT_SMALL void set_native_(const Native_vec_& value) { __builtin_memcpy(this, &value, sizeof *this); } \
  __declspec(property(get = native_, put = set_native_)) Native_vec_ data;
#else
#define KERNELWRIGHT_VECTOR_DATA(count)
#endif

#define KERNELWRIGHT_VECTOR_CLASS(count, member_at_index, ...)                                              \
  template <class T>                                                                                        \
  struct alignas(KERNELWRIGHT_VECTOR_ALIGNMENT(T, count)) HIP_vector_type<T, count> {                       \
    using Member_ = kernelwright_compat::vectors::Member<T>;                                                \
    Member_ __VA_ARGS__;                                                                                    \
                                                                                                            \
    using value_type = T;                                                                                   \
    using Native_vec_ = typename HIP_vector_base<T, count>::Native_vec_;                                    \
    using Operand_ = kernelwright_compat::vectors::Operand<HIP_vector_type, T>;                             \
    KERNELWRIGHT_VECTOR_DATA(count)                                                                         \
    KERNELWRIGHT_SMALL Member_& operator[](unsigned index) { return member_at_index; }                      \
    KERNELWRIGHT_SMALL const Member_& operator[](unsigned index) const { return member_at_index; }          \
    KERNELWRIGHT_VECTOR_OPERATOR(count, +) KERNELWRIGHT_VECTOR_OPERATOR(count, -)                           \
    KERNELWRIGHT_VECTOR_OPERATOR(count, *) KERNELWRIGHT_VECTOR_OPERATOR(count, /)                           \
    KERNELWRIGHT_VECTOR_OPERATOR(count, %) KERNELWRIGHT_VECTOR_OPERATOR(count, ^)                           \
    KERNELWRIGHT_VECTOR_OPERATOR(count, &) KERNELWRIGHT_VECTOR_OPERATOR(count, |)                           \
    KERNELWRIGHT_VECTOR_OPERATOR(count, <<) KERNELWRIGHT_VECTOR_OPERATOR(count, >>)                         \
    KERNELWRIGHT_VECTOR_UNARY(count, -) KERNELWRIGHT_VECTOR_UNARY(count, ~)                                 \
    friend KERNELWRIGHT_SMALL bool operator==(Operand_ left, Operand_ right) {                              \
      KERNELWRIGHT_EACH_MEMBER(count) if (left.vector[index] != right.vector[index]) return false;          \
      return true;                                                                                          \
    }                                                                                                       \
    friend KERNELWRIGHT_SMALL bool operator!=(Operand_ left, Operand_ right) { return !operator==(left, right); } \
  };
KERNELWRIGHT_VECTOR_CLASS(1, (static_cast<void>(index), x), x)
KERNELWRIGHT_VECTOR_CLASS(2, index == 0 ? x : y, x, y)
KERNELWRIGHT_VECTOR_CLASS(3, index == 0 ? x : index == 1 ? y : z, x, y, z)
KERNELWRIGHT_VECTOR_CLASS(4, index == 0 ? x : index == 1 ? y : index == 2 ? z : w, x, y, z, w)
#undef KERNELWRIGHT_VECTOR_CLASS
#undef KERNELWRIGHT_VECTOR_DATA
#undef KERNELWRIGHT_VECTOR_UNARY
#undef KERNELWRIGHT_VECTOR_OPERATOR

// HIP's texture functions call the rest. This converts the members that both have, and clears the rest.
template <class To, unsigned ToCount, class From, unsigned FromCount>
KERNELWRIGHT_SMALL HIP_vector_type<To, ToCount> __hipMapVector(const HIP_vector_type<From, FromCount>& from) {
  HIP_vector_type<To, ToCount> to;
  KERNELWRIGHT_EACH_MEMBER(ToCount) to[index] = index < FromCount ? static_cast<To>(from[index]) : To();
  return to;
}

#ifdef __HIPCC__
template <class Vector>
KERNELWRIGHT_SMALL auto get_native_vector(Vector&& vector) -> decltype(vector.native_()) { return vector.native_(); }

#if HIP_VERSION_MAJOR < 6
// A texture unit gives each member a word of its own, whatever its size.
template <class T, class Words>
KERNELWRIGHT_SMALL T mapFrom(const Words& words) {
  T texel;
  if constexpr (std::is_scalar<T>::value) {
    __builtin_memcpy(&texel, &words, sizeof texel);
  } else {
    KERNELWRIGHT_EACH_MEMBER(sizeof texel / sizeof texel.x) {
      __builtin_memcpy(&texel[index], reinterpret_cast<const char*>(&words) + 4 * index, sizeof texel.x);
    }
  }
  return texel;
}
#endif
#endif

#undef KERNELWRIGHT_EACH_MEMBER
#undef KERNELWRIGHT_SMALL

#endif
