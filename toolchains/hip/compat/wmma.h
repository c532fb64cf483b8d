// nvcuda::wmma, as a few of matrix_cores.h's products. CUDA leaves the placing of elements unspecified, but programs
// count on it, so fragments have the sizes and the layouts that they have on sm_80.
#ifndef KERNELWRIGHT_COMPAT_WMMA_H
#define KERNELWRIGHT_COMPAT_WMMA_H

#include "bf16.h"
#include "matrix_cores.h"

#ifdef KERNELWRIGHT_KERNELS
namespace nvcuda {
namespace wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
namespace precision {
struct tf32;
}

enum layout_t { mem_row_major, mem_col_major };

}  // namespace wmma
}  // namespace nvcuda

namespace kernelwright_compat {
namespace tiles {

template <class T>
constexpr kw_word word_of = std::is_same<T, __half>::value           ? KW_F16
                            : std::is_same<T, __hip_bfloat16>::value ? KW_BF16
                            : std::is_same<T, double>::value         ? KW_F64
                            : std::is_same<T, unsigned char>::value  ? KW_U8
                            : std::is_integral<T>::value             ? KW_S8
                                                                     : KW_TF32;

// Where the elements of a lane's fragment stand in their matrix. A product of 8 by 32 is computed as its transpose.
template <class Use, int m, int n, int k, class Element>
struct Placing {
  static constexpr bool is_turned = n == 32, is_sums = std::is_same<Use, nvcuda::wmma::accumulator>::value;
  static constexpr bool is_a = std::is_same<Use, nvcuda::wmma::matrix_a>::value, is_left = is_a != is_turned;
  static constexpr int rows = is_turned ? n : m, columns = is_turned ? m : n, halves = rows == 8 ? 1 : 2;
  static constexpr int in_register = sizeof(Element) < 4 ? 4 / sizeof(Element) : 1, steps = k / (4 * in_register);
  static constexpr int distinct = (is_sums ? m * n : is_a ? m * k : k * n) / 32;

  static KERNELWRIGHT_DEVICE size_t offset(int element, size_t stride, bool is_row_major) {
    const int group = lane_id() >> 2 & 7, member = lane_id() & 3;
    if (is_sums) {
      const int tile = element / (2 * halves), across = columns / 8;
      const int row = tile / across * 16 + element / 2 % halves * 8 + group, column = tile % across * 8 + 2 * member + element % 2;
      return is_row_major != is_turned ? row * stride + column : column * stride + row;
    }
    const int at = element % distinct / in_register, lines = is_left ? halves : 1;
    const int line = (at / (lines * steps) * lines + at % lines) * 8 + group;
    const int depth = (at / lines % steps * 4 + member) * in_register + element % in_register;
    return is_row_major == is_a ? line * stride + depth : depth * stride + line;
  }
};

}  // namespace tiles
}  // namespace kernelwright_compat

namespace nvcuda {
namespace wmma {

template <class Use, int m, int n, int k, class T, class Layout = void>
struct fragment {
  static_assert((m * n == 256 && m >= 8 && n >= 8) || (m == 8 && n == 8), "not one of wmma's tile shapes");
  using element_type = T;
  using storage_element_type = std::conditional_t<std::is_same<T, precision::tf32>::value, float, T>;
  using Placing = kernelwright_compat::tiles::Placing<Use, m, n, k, storage_element_type>;
  // Factors of halves repeat their elements, up to the 16 that Volta needed.
  enum { num_elements = std::is_same<T, __half>::value && !Placing::is_sums ? 16 : Placing::distinct };
  enum { num_storage_elements = num_elements };
  alignas(8) storage_element_type x[num_elements];
};

}  // namespace wmma
}  // namespace nvcuda

namespace kernelwright_compat {
namespace tiles {

KERNELWRIGHT_DEVICE float start_sum(__half value) { return widen(value); }
KERNELWRIGHT_DEVICE float start_sum(float value) { return value; }
KERNELWRIGHT_DEVICE double start_sum(double value) { return value; }
KERNELWRIGHT_DEVICE long long start_sum(int value) { return value; }

template <class T>
KERNELWRIGHT_DEVICE T clamp_magnitude(T sum, T largest) {
  return sum != sum ? 0 : sum > largest ? largest : sum < -largest ? -largest : sum;
}

KERNELWRIGHT_DEVICE void finish_sum(__half& to, float sum, bool saturates) {
  to = __float2half(saturates ? clamp_magnitude(sum, 65504.0f) : sum);
}
KERNELWRIGHT_DEVICE void finish_sum(float& to, float sum, bool saturates) {
  to = saturates ? clamp_magnitude(sum, __FLT_MAX__) : sum;
}
KERNELWRIGHT_DEVICE void finish_sum(double& to, double sum, bool saturates) {
  to = saturates ? clamp_magnitude(sum, __DBL_MAX__) : sum;
}
KERNELWRIGHT_DEVICE void finish_sum(int& to, long long sum, bool saturates) {
  to = saturates && sum != static_cast<int>(sum) ? (sum < 0 ? -__INT_MAX__ - 1 : __INT_MAX__) : static_cast<int>(sum);
}

// Converts as an assignment would, even where __HIP_NO_HALF_CONVERSIONS__ forbids one.
template <class To, class From, only_if<!std::is_same<To, __half>::value || !std::is_arithmetic<From>::value> = 0>
KERNELWRIGHT_DEVICE To converted(const From& value) { return static_cast<To>(value); }

template <class To, class From, only_if<std::is_same<To, __half>::value && std::is_arithmetic<From>::value> = 0>
KERNELWRIGHT_DEVICE To converted(const From& value) { return rounded<__half>(value, Rounding::rn); }

}  // namespace tiles
}  // namespace kernelwright_compat

namespace nvcuda {
namespace wmma {

// Rounds to 10 bits of fraction, ties away from zero.
template <class = void>
KERNELWRIGHT_DEVICE float __float_to_tf32(float value) {
  using kernelwright_compat::bit_cast;
  return value != value ? value : bit_cast<float>((bit_cast<unsigned>(value) + 0x1000u) & 0xffffe000u);
}

template <class Use, int m, int n, int k, class T, class Layout, class Value>
KERNELWRIGHT_DEVICE void fill_fragment(fragment<Use, m, n, k, T, Layout>& tile, const Value& value) {
  using Element = typename fragment<Use, m, n, k, T, Layout>::storage_element_type;
  for (Element& element : tile.x) element = kernelwright_compat::tiles::converted<Element>(value);
}

// Loads and stores synchronise the warp, as CUDA's do: lanes read what other lanes have just written.
template <class Use, int m, int n, int k, class T, class Layout>
KERNELWRIGHT_DEVICE void load_matrix_sync(fragment<Use, m, n, k, T, Layout>& tile,
                                          const typename fragment<Use, m, n, k, T, Layout>::storage_element_type* from,
                                          unsigned stride, KERNELWRIGHT_SITE) {
  static_assert(!std::is_same<Use, accumulator>::value, "loading an accumulator needs a layout argument");
  constexpr bool is_row_major = std::is_same<Layout, row_major>::value;
  kernelwright_compat::sync_lanes(kernelwright_compat::ptx::own_warp(), site);
  using Tile = fragment<Use, m, n, k, T, Layout>;
  for (int i = 0; i < Tile::num_elements; ++i) tile.x[i] = from[Tile::Placing::offset(i, stride, is_row_major)];
  kernelwright_compat::sync_lanes(kernelwright_compat::ptx::own_warp(), site);
}

template <int m, int n, int k, class T>
KERNELWRIGHT_DEVICE void load_matrix_sync(fragment<accumulator, m, n, k, T>& tile, const T* from, unsigned stride,
                                          layout_t layout, KERNELWRIGHT_SITE) {
  kernelwright_compat::sync_lanes(kernelwright_compat::ptx::own_warp(), site);
  for (int i = 0; i < m * n / 32; ++i) {
    tile.x[i] = from[fragment<accumulator, m, n, k, T>::Placing::offset(i, stride, layout == mem_row_major)];
  }
  kernelwright_compat::sync_lanes(kernelwright_compat::ptx::own_warp(), site);
}

template <int m, int n, int k, class T>
KERNELWRIGHT_DEVICE void store_matrix_sync(T* to, const fragment<accumulator, m, n, k, T>& tile, unsigned stride,
                                           layout_t layout, KERNELWRIGHT_SITE) {
  kernelwright_compat::sync_lanes(kernelwright_compat::ptx::own_warp(), site);
  for (int i = 0; i < m * n / 32; ++i) {
    to[fragment<accumulator, m, n, k, T>::Placing::offset(i, stride, layout == mem_row_major)] = tile.x[i];
  }
  kernelwright_compat::sync_lanes(kernelwright_compat::ptx::own_warp(), site);
}

template <int m, int n, int k, class Sum, class T, class LayoutOfA, class LayoutOfB, class Addend>
KERNELWRIGHT_DEVICE void mma_sync(fragment<accumulator, m, n, k, Sum>& d, const fragment<matrix_a, m, n, k, T, LayoutOfA>& a,
                                  const fragment<matrix_b, m, n, k, T, LayoutOfB>& b,
                                  const fragment<accumulator, m, n, k, Addend>& c, bool saturates = false,
                                  KERNELWRIGHT_SITE) {
  namespace tiles = kernelwright_compat::tiles;
  using Shape = typename fragment<matrix_a, m, n, k, T, LayoutOfA>::Placing;
  constexpr int across = Shape::columns / 8, in_tile = 2 * Shape::halves;
  const void *const left = Shape::is_turned ? b.x : a.x, *const right = Shape::is_turned ? a.x : b.x;
  for (int tile = 0; tile < m * n / 32 / in_tile; ++tile) {
    kernelwright_compat::ptx::Factors<tiles::word_of<T>, tiles::word_of<T>, Shape::halves, Shape::steps> factors;
    __builtin_memcpy(&factors.a, static_cast<const char*>(left) + tile / across * sizeof factors.a, sizeof factors.a);
    __builtin_memcpy(&factors.b, static_cast<const char*>(right) + tile % across * sizeof factors.b, sizeof factors.b);
    // An integer that saturates is added last, where its overflow can be seen.
    const bool is_added_last = saturates && std::is_integral<Sum>::value;
    typename decltype(factors)::Product sums = {};
    for (int i = 0; i < in_tile && !is_added_last; ++i) sums.at[i / 2][i % 2] = tiles::start_sum(c.x[tile * in_tile + i]);
    sums = factors.added_to(sums, site);
    for (int i = 0; i < in_tile; ++i) {
      const auto sum = sums.at[i / 2][i % 2];
      tiles::finish_sum(d.x[tile * in_tile + i], is_added_last ? tiles::start_sum(c.x[tile * in_tile + i]) + sum : sum, saturates);
    }
  }
}

}  // namespace wmma
}  // namespace nvcuda
#endif

#endif
