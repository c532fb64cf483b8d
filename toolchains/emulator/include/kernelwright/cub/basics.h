// CUB's small types, operators and iterators.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <limits>
#include <type_traits>
#include <vector>

#define CUB_VERSION 200500
#define CUB_MAJOR_VERSION 2
#define CUB_MINOR_VERSION 5
#define CUB_SUBMINOR_VERSION 0
#define CUB_PTX_WARP_THREADS KERNELWRIGHT_WARP_SIZE
#define CUB_WARP_THREADS(arch) KERNELWRIGHT_WARP_SIZE
#define CUB_MAX(a, b) ((b) > (a) ? (b) : (a))
#define CUB_MIN(a, b) ((b) < (a) ? (b) : (a))

namespace cub {

struct NullType {};

template <int Value>
struct Int2Type {
  enum { VALUE = Value };
};

template <int Value>
struct PowerOfTwo {
  enum { VALUE = (Value & (Value - 1)) == 0 };
};

template <int Value>
struct Log2 {
  enum { VALUE = Value <= 1 ? 0 : 32 - __builtin_clz(Value <= 1 ? 1 : Value - 1) };
};

// Room for a T, with no constructor, as shared memory needs.
template <class T>
struct Uninitialized {
  alignas(T) char storage[sizeof(T)];
  T& Alias() { return reinterpret_cast<T&>(storage); }
};

template <class K, class V>
struct KeyValuePair {
  using Key = K;
  using Value = V;
  K key;
  V value;
  KeyValuePair() = default;
  KeyValuePair(const K& key, const V& value) : key(key), value(value) {}
};

template <class T>
struct DoubleBuffer {
  T* d_buffers[2];
  int selector = 0;
  DoubleBuffer(T* current = nullptr, T* alternate = nullptr) : d_buffers{current, alternate} {}
  T* Current() { return d_buffers[selector]; }
  T* Alternate() { return d_buffers[selector ^ 1]; }
};

#define KERNELWRIGHT_OPERATOR(Name, Result, result)              \
  struct Name {                                                  \
    template <class A, class B>                                  \
    Result operator()(const A& a, const B& b) const { return result; } \
  };
#define KERNELWRIGHT_COMMON std::common_type_t<A, B>
KERNELWRIGHT_OPERATOR(Sum, auto, a + b)
KERNELWRIGHT_OPERATOR(Difference, auto, a - b)
KERNELWRIGHT_OPERATOR(Equality, bool, a == b)
KERNELWRIGHT_OPERATOR(Inequality, bool, a != b)
KERNELWRIGHT_OPERATOR(Max, KERNELWRIGHT_COMMON, b > a ? b : a)
KERNELWRIGHT_OPERATOR(Min, KERNELWRIGHT_COMMON, b < a ? b : a)
KERNELWRIGHT_OPERATOR(ArgMax, A, b.value > a.value || (a.value == b.value && b.key < a.key) ? b : a)
KERNELWRIGHT_OPERATOR(ArgMin, A, b.value < a.value || (a.value == b.value && b.key < a.key) ? b : a)
#undef KERNELWRIGHT_COMMON
#undef KERNELWRIGHT_OPERATOR

namespace detail {

template <class Iterator>
using Item = typename std::iterator_traits<Iterator>::value_type;

// An iterator that computes its items. `Own` has `at(index)`.
template <class Own, class T>
struct Computed {
  using value_type = T;
  using difference_type = ptrdiff_t;
  using reference = T;
  using pointer = T*;
  using iterator_category = std::random_access_iterator_tag;
  ptrdiff_t position = 0;

  T operator[](ptrdiff_t index) const { return static_cast<const Own&>(*this).at(position + index); }
  T operator*() const { return (*this)[0]; }
  Own& operator+=(ptrdiff_t steps) { return position += steps, static_cast<Own&>(*this); }
  Own& operator++() { return *this += 1; }
  Own operator+(ptrdiff_t steps) const { return Own(static_cast<const Own&>(*this)) += steps; }
};

// A key as a radix sort orders it: the chosen bits of a number that grows with it.
template <class Key>
unsigned long long radix_of(Key key, int first_bit, int end_bit) {
  static_assert(sizeof(Key) <= 8, "the emulator sorts keys of up to 64 bits");
  const unsigned long long sign = 1ull << (8 * sizeof(Key) - 1), all = sign | (sign - 1);
  unsigned long long bits = 0;
  std::memcpy(&bits, &key, sizeof key);
  if (!std::is_integral<Key>::value) bits = bits == sign ? sign : bits & sign ? ~bits & all : bits | sign;
  if (std::is_integral<Key>::value && std::is_signed<Key>::value) bits ^= sign;
  return first_bit >= end_bit ? 0 : (bits & (~0ull >> (64 - end_bit))) >> first_bit;
}

// Where each of the sorted keys comes from.
template <class Key>
std::vector<size_t> sorted_order(const Key* keys, size_t count, bool descends, int first_bit, int end_bit) {
  std::vector<size_t> order(count);
  for (size_t index = 0; index < count; ++index) order[index] = index;
  std::stable_sort(order.begin(), order.end(), [=](size_t a, size_t b) {
    return radix_of(keys[descends ? b : a], first_bit, end_bit) < radix_of(keys[descends ? a : b], first_bit, end_bit);
  });
  return order;
}

// The two may be the same.
template <class T>
void gather(const T* from, T* to, const std::vector<size_t>& order) {
  std::vector<Uninitialized<T>> moved(order.size());
  for (size_t index = 0; index < order.size(); ++index) std::memcpy(moved[index].storage, from + order[index], sizeof(T));
  for (size_t index = 0; index < order.size(); ++index) to[index] = moved[index].Alias();
}

}  // namespace detail

template <class T, class = ptrdiff_t>
struct CountingInputIterator : detail::Computed<CountingInputIterator<T>, T> {
  T first;
  CountingInputIterator(const T& first) : first(first) {}
  T at(ptrdiff_t index) const { return first + T(index); }
};

template <class T, class = ptrdiff_t>
struct ConstantInputIterator : detail::Computed<ConstantInputIterator<T>, T> {
  T value;
  ConstantInputIterator(const T& value) : value(value) {}
  T at(ptrdiff_t) const { return value; }
};

template <class T, class Convert, class Input, class = ptrdiff_t>
struct TransformInputIterator : detail::Computed<TransformInputIterator<T, Convert, Input>, T> {
  Input input;
  mutable Convert convert;
  TransformInputIterator(Input input, Convert convert) : input(input), convert(convert) {}
  T at(ptrdiff_t index) const { return convert(input[index]); }
};

}  // namespace cub
