// cuda::std::span, which the host's library has only from C++20.
#ifndef KERNELWRIGHT_COMPAT_CUDA_STD_SPAN_H
#define KERNELWRIGHT_COMPAT_CUDA_STD_SPAN_H

#include "cuda_std.h"

// Before version 22, clang uses a deduction guide only on the side that it is marked for.
#if defined(__HIPCC__) && __clang_major__ < 22
#define KERNELWRIGHT_GUIDE __host__ __device__
#else
#define KERNELWRIGHT_GUIDE
#endif

#if defined(__cplusplus) && __cplusplus < 202002L
namespace cuda::std {

inline constexpr size_t dynamic_extent = static_cast<size_t>(-1);

template <class T, size_t Extent = dynamic_extent>
class span {
  template <class Range>
  using ElementOf = remove_pointer_t<decltype(::std::data(declval<Range&>()))>;

 public:
  using element_type = T;
  using value_type = remove_cv_t<T>;
  using size_type = size_t;
  using difference_type = ptrdiff_t;
  using pointer = T*;
  using const_pointer = const T*;
  using reference = T&;
  using const_reference = const T&;
  using iterator = T*;
  static constexpr size_t extent = Extent;

  constexpr span() = default;
  constexpr span(T* first, size_t count) : first_(first), count_(count) {}
  // A template, so that a literal 0 is a count.
  template <class End, enable_if_t<is_pointer_v<End>, int> = 0>
  constexpr span(T* first, End last) : span(first, static_cast<size_t>(last - first)) {}
  template <class Range, enable_if_t<is_convertible_v<ElementOf<Range> (*)[], T (*)[]>, int> = 0>
  constexpr span(Range&& range) : span(::std::data(range), ::std::size(range)) {}

  constexpr T* data() const { return first_; }
  constexpr size_t size() const { return Extent == dynamic_extent ? count_ : Extent; }
  constexpr size_t size_bytes() const { return size() * sizeof(T); }
  constexpr bool empty() const { return size() == 0; }
  constexpr T& operator[](size_t index) const { return first_[index]; }
  constexpr T& front() const { return *first_; }
  constexpr T& back() const { return first_[size() - 1]; }
  constexpr T* begin() const { return first_; }
  constexpr T* end() const { return first_ + size(); }
  constexpr auto rbegin() const { return make_reverse_iterator(end()); }
  constexpr auto rend() const { return make_reverse_iterator(begin()); }

  constexpr span<T> subspan(size_t skipped, size_t count = dynamic_extent) const {
    return {first_ + skipped, count == dynamic_extent ? size() - skipped : count};
  }
  constexpr span<T> first(size_t count) const { return subspan(0, count); }
  constexpr span<T> last(size_t count) const { return subspan(size() - count); }
  template <size_t Skipped, size_t Count = dynamic_extent>
  constexpr span<T, Count == dynamic_extent && Extent != dynamic_extent ? Extent - Skipped : Count> subspan() const {
    return subspan(Skipped, Count);
  }
  template <size_t Count>
  constexpr span<T, Count> first() const { return first(Count); }
  template <size_t Count>
  constexpr span<T, Count> last() const { return last(Count); }

 private:
  T* first_ = nullptr;
  size_t count_ = 0;
};

template <class T, class End>
KERNELWRIGHT_GUIDE span(T*, End) -> span<T>;
template <class T, size_t Count>
KERNELWRIGHT_GUIDE span(T (&)[Count]) -> span<T, Count>;
template <class T, size_t Count>
KERNELWRIGHT_GUIDE span(array<T, Count>&) -> span<T, Count>;
template <class Range>
KERNELWRIGHT_GUIDE span(Range&&) -> span<remove_pointer_t<decltype(::std::data(declval<Range&>()))>>;

}  // namespace cuda::std
#endif

#endif
