// cuda::std::mdspan, with its three layouts. There is no submdspan.
#ifndef KERNELWRIGHT_COMPAT_CUDA_STD_MDSPAN_H
#define KERNELWRIGHT_COMPAT_CUDA_STD_MDSPAN_H

#include "cuda_std_span.h"

#ifdef __cplusplus
namespace cuda::std {

template <class Index, size_t... Sizes>
class extents {
 public:
  using index_type = Index;
  using size_type = make_unsigned_t<Index>;
  using rank_type = size_t;

  static constexpr size_t rank() { return sizeof...(Sizes); }
  static constexpr size_t rank_dynamic() { return (0 + ... + (Sizes == dynamic_extent)); }
  static constexpr size_t static_extent(size_t axis) {
    const size_t sizes[] = {Sizes..., 0};
    return sizes[axis];
  }
  constexpr Index extent(size_t axis) const { return static_extent(axis) == dynamic_extent ? given_[axis] : static_extent(axis); }

  constexpr extents() = default;
  // These take every size, or only the dynamic ones.
  template <class Given, size_t Count>
  constexpr extents(const array<Given, Count>& sizes) {
    static_assert(Count == rank() || Count == rank_dynamic(), "give every size, or every dynamic one");
    for (size_t axis = 0, next = 0; axis < rank(); ++axis) {
      if (Count == rank() || static_extent(axis) == dynamic_extent) given_[axis] = static_cast<Index>(sizes[next++]);
    }
  }
  template <class... Given, enable_if_t<(is_convertible_v<Given, Index> && ...), int> = 0>
  constexpr explicit extents(Given... sizes) : extents(array<Index, sizeof...(Given)>{static_cast<Index>(sizes)...}) {}
  template <class Other, size_t... OtherSizes>
  constexpr extents(const extents<Other, OtherSizes...>& other) {
    static_assert(sizeof...(OtherSizes) == rank(), "the ranks differ");
    for (size_t axis = 0; axis < rank(); ++axis) given_[axis] = other.extent(axis);
  }

  template <class Other, size_t... OtherSizes>
  constexpr bool operator==(const extents<Other, OtherSizes...>& other) const {
    bool is_same = other.rank() == rank();
    for (size_t axis = 0; is_same && axis < rank(); ++axis) is_same = size_t(extent(axis)) == size_t(other.extent(axis));
    return is_same;
  }

  constexpr Index kw_product(size_t from, size_t to) const {
    Index product = 1;
    for (; from < to; ++from) product *= extent(from);
    return product;
  }

 private:
  Index given_[rank() + (rank() == 0)] = {};
};

template <class... Given>
KERNELWRIGHT_GUIDE explicit extents(Given...) -> extents<size_t, (sizeof(Given) ? dynamic_extent : 0)...>;

template <class Index, size_t... Axes>
constexpr extents<Index, (Axes | dynamic_extent)...> kw_all_dynamic(index_sequence<Axes...>) { return {}; }
template <class Index, size_t Rank>
using dextents = decltype(kw_all_dynamic<Index>(make_index_sequence<Rank>()));
template <size_t Rank, class Index = size_t>
using dims = dextents<Index, Rank>;

// What follows from a mapping's strides.
template <class Layout, class Extents, class Self>
class kw_mapping {
 public:
  using extents_type = Extents;
  using index_type = typename Extents::index_type;
  using size_type = typename Extents::size_type;
  using rank_type = size_t;
  using layout_type = Layout;

  constexpr kw_mapping(const Extents& sizes = {}) : sizes_(sizes) {}
  constexpr const Extents& extents() const { return sizes_; }

  template <class... Indices>
  constexpr index_type operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == Extents::rank(), "give one index for each axis");
    index_type offset = 0;
    [[maybe_unused]] size_t axis = 0;
    ((offset += static_cast<index_type>(indices) * static_cast<const Self*>(this)->stride(axis++)), ...);
    return offset;
  }
  constexpr index_type required_span_size() const {
    index_type size = 1;
    for (size_t axis = 0; axis < sizes_.rank(); ++axis) size += (sizes_.extent(axis) - 1) * static_cast<const Self*>(this)->stride(axis);
    return sizes_.kw_product(0, sizes_.rank()) == 0 ? 0 : size;
  }
  constexpr bool is_exhaustive() const { return required_span_size() == sizes_.kw_product(0, sizes_.rank()); }
  static constexpr bool is_unique() { return true; }
  static constexpr bool is_strided() { return true; }

 private:
  Extents sizes_;
};

template <bool LastIsNearest>
struct kw_dense_layout {
  template <class Extents>
  struct mapping : kw_mapping<kw_dense_layout, Extents, mapping<Extents>> {
    constexpr mapping(const Extents& sizes = {}) : mapping::kw_mapping(sizes) {}
    template <class Other>
    constexpr mapping(const mapping<Other>& other) : mapping::kw_mapping(other.extents()) {}
    constexpr auto stride(size_t axis) const {
      return LastIsNearest ? this->extents().kw_product(axis + 1, Extents::rank()) : this->extents().kw_product(0, axis);
    }
  };
};
using layout_right = kw_dense_layout<true>;
using layout_left = kw_dense_layout<false>;

struct layout_stride {
  template <class Extents>
  class mapping : public kw_mapping<layout_stride, Extents, mapping<Extents>> {
   public:
    constexpr mapping() : mapping(layout_right::mapping<Extents>()) {}
    template <class Strides>
    constexpr mapping(const Extents& sizes, const Strides& strides) : mapping::kw_mapping(sizes) {
      for (size_t axis = 0; axis < Extents::rank(); ++axis) strides_[axis] = strides[axis];
    }
    template <class Other, class = typename Other::layout_type>
    constexpr mapping(const Other& other) : mapping::kw_mapping(other.extents()) {
      for (size_t axis = 0; axis < Extents::rank(); ++axis) strides_[axis] = other.stride(axis);
    }
    constexpr auto stride(size_t axis) const { return strides_[axis]; }
    constexpr auto strides() const { return strides_; }

   private:
    array<typename Extents::index_type, Extents::rank()> strides_ = {};
  };
};

template <class T>
struct default_accessor {
  using offset_policy = default_accessor;
  using element_type = T;
  using reference = T&;
  using data_handle_type = T*;
  constexpr default_accessor() = default;
  template <class Other>
  constexpr default_accessor(default_accessor<Other>) {}
  constexpr T& access(T* data, size_t at) const { return data[at]; }
  constexpr T* offset(T* data, size_t at) const { return data + at; }
};

template <class T, class Extents, class Layout = layout_right, class Accessor = default_accessor<T>>
class mdspan {
 public:
  using extents_type = Extents;
  using layout_type = Layout;
  using accessor_type = Accessor;
  using mapping_type = typename Layout::template mapping<Extents>;
  using element_type = T;
  using value_type = remove_cv_t<T>;
  using index_type = typename Extents::index_type;
  using size_type = typename Extents::size_type;
  using rank_type = size_t;
  using data_handle_type = typename Accessor::data_handle_type;
  using reference = typename Accessor::reference;

  constexpr mdspan() = default;
  constexpr mdspan(data_handle_type data, const mapping_type& mapping, const Accessor& accessor = {})
      : data_(data), mapping_(mapping), accessor_(accessor) {}
  constexpr mdspan(data_handle_type data, const Extents& sizes) : data_(data), mapping_(sizes) {}
  template <class... Sizes, enable_if_t<(is_convertible_v<Sizes, index_type> && ...), int> = 0>
  constexpr explicit mdspan(data_handle_type data, Sizes... sizes) : mdspan(data, Extents(sizes...)) {}
  template <class... Other>
  constexpr mdspan(const mdspan<Other...>& other) : data_(other.data_handle()), mapping_(other.mapping()), accessor_(other.accessor()) {}

  template <class... Indices, enable_if_t<(is_convertible_v<Indices, index_type> && ...), int> = 0>
  constexpr reference operator()(Indices... indices) const { return accessor_.access(data_, mapping_(indices...)); }
  constexpr reference operator[](index_type index) const { return (*this)(index); }
  template <class Index>
  constexpr reference operator()(const array<Index, Extents::rank()>& indices) const { return ::std::apply(*this, indices); }
  template <class Index>
  constexpr reference operator[](const array<Index, Extents::rank()>& indices) const { return (*this)(indices); }

  static constexpr size_t rank() { return Extents::rank(); }
  static constexpr size_t rank_dynamic() { return Extents::rank_dynamic(); }
  static constexpr size_t static_extent(size_t axis) { return Extents::static_extent(axis); }
  constexpr const Extents& extents() const { return mapping_.extents(); }
  constexpr index_type extent(size_t axis) const { return extents().extent(axis); }
  constexpr index_type stride(size_t axis) const { return mapping_.stride(axis); }
  constexpr size_type size() const { return extents().kw_product(0, rank()); }
  constexpr bool empty() const { return size() == 0; }
  constexpr bool is_exhaustive() const { return mapping_.is_exhaustive(); }
  constexpr const data_handle_type& data_handle() const { return data_; }
  constexpr const mapping_type& mapping() const { return mapping_; }
  constexpr const Accessor& accessor() const { return accessor_; }

 private:
  data_handle_type data_ = {};
  mapping_type mapping_;
  Accessor accessor_;
};

template <class T, class... Sizes, enable_if_t<(is_convertible_v<Sizes, size_t> && ...), int> = 0>
KERNELWRIGHT_GUIDE explicit mdspan(T*, Sizes...) -> mdspan<T, dextents<size_t, sizeof...(Sizes)>>;
template <class T, class Index, size_t... Sizes>
KERNELWRIGHT_GUIDE mdspan(T*, const extents<Index, Sizes...>&) -> mdspan<T, extents<Index, Sizes...>>;
template <class T, class Mapping>
KERNELWRIGHT_GUIDE mdspan(T*, const Mapping&) -> mdspan<T, typename Mapping::extents_type, typename Mapping::layout_type>;

}  // namespace cuda::std
#endif

#endif
