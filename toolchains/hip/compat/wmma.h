// nvcuda::wmma without matrix cores. Each group of 32 lanes holds its own tiles, so a wavefront of 64 acts as two
// CUDA warps. CUDA leaves the placing of elements unspecified. Here a lane holds one row of A, one column of B, and
// a run of one row of the accumulator.
#ifndef KERNELWRIGHT_COMPAT_WMMA_H
#define KERNELWRIGHT_COMPAT_WMMA_H

#include "bf16.h"
#include "lanes.h"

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

template <class Use, int m, int n, int k, class T, class Layout = void>
struct fragment {
  static_assert(32 % m == 0 && 32 % n == 0 && m * n % 32 == 0, "not one of wmma's tile shapes");
  using element_type = T;
  using storage_element_type = std::conditional_t<std::is_same<T, precision::tf32>::value, float, T>;
  enum { num_elements = std::is_same<Use, accumulator>::value ? m * n / 32 : k, num_storage_elements = num_elements };
  storage_element_type x[num_elements];
};

}  // namespace wmma
}  // namespace nvcuda

namespace kernelwright_compat {
namespace tiles {

KERNELWRIGHT_DEVICE int lane() { return lane_id() & 31; }

KERNELWRIGHT_DEVICE LaneSet warp() { return run_of_lanes(start_of_run(32), 32); }

template <int m>
KERNELWRIGHT_DEVICE int row() { return lane() % m; }

template <int m, int n>
KERNELWRIGHT_DEVICE int accumulator_column(int element) { return lane() / m * (m * n / 32) + element; }

KERNELWRIGHT_DEVICE size_t offset(int row, int column, size_t stride, bool is_row_major) {
  return is_row_major ? row * stride + column : column * stride + row;
}

// The number that an element stands for. A float operand is tf32, whose low 13 bits do not count.
KERNELWRIGHT_DEVICE float operand(__half value) { return widen(value); }
KERNELWRIGHT_DEVICE float operand(__hip_bfloat16 value) { return widen(value); }
KERNELWRIGHT_DEVICE float operand(float value) { return bit_cast<float>(bit_cast<unsigned>(value) & 0xffffe000u); }
KERNELWRIGHT_DEVICE double operand(double value) { return value; }
KERNELWRIGHT_DEVICE int operand(signed char value) { return value; }
KERNELWRIGHT_DEVICE int operand(unsigned char value) { return value; }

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
  namespace tiles = kernelwright_compat::tiles;
  static_assert(!std::is_same<Use, accumulator>::value, "loading an accumulator needs a layout argument");
  constexpr bool is_row_major = std::is_same<Layout, row_major>::value;
  kernelwright_compat::sync_lanes(tiles::warp(), site);
  for (int step = 0; step < k; ++step) {
    tile.x[step] = from[std::is_same<Use, matrix_a>::value ? tiles::offset(tiles::row<m>(), step, stride, is_row_major)
                                                        : tiles::offset(step, tiles::lane() % n, stride, is_row_major)];
  }
  kernelwright_compat::sync_lanes(tiles::warp(), site);
}

template <int m, int n, int k, class T>
KERNELWRIGHT_DEVICE void load_matrix_sync(fragment<accumulator, m, n, k, T>& tile, const T* from, unsigned stride,
                                          layout_t layout, KERNELWRIGHT_SITE) {
  namespace tiles = kernelwright_compat::tiles;
  kernelwright_compat::sync_lanes(tiles::warp(), site);
  for (int i = 0; i < m * n / 32; ++i) {
    tile.x[i] = from[tiles::offset(tiles::row<m>(), tiles::accumulator_column<m, n>(i), stride, layout == mem_row_major)];
  }
  kernelwright_compat::sync_lanes(tiles::warp(), site);
}

template <int m, int n, int k, class T>
KERNELWRIGHT_DEVICE void store_matrix_sync(T* to, const fragment<accumulator, m, n, k, T>& tile, unsigned stride,
                                           layout_t layout, KERNELWRIGHT_SITE) {
  namespace tiles = kernelwright_compat::tiles;
  kernelwright_compat::sync_lanes(tiles::warp(), site);
  for (int i = 0; i < m * n / 32; ++i) {
    to[tiles::offset(tiles::row<m>(), tiles::accumulator_column<m, n>(i), stride, layout == mem_row_major)] = tile.x[i];
  }
  kernelwright_compat::sync_lanes(tiles::warp(), site);
}

template <int m, int n, int k, class Sum, class T, class LayoutOfA, class LayoutOfB, class Addend>
KERNELWRIGHT_DEVICE void mma_sync(fragment<accumulator, m, n, k, Sum>& d, const fragment<matrix_a, m, n, k, T, LayoutOfA>& a,
                                  const fragment<matrix_b, m, n, k, T, LayoutOfB>& b,
                                  const fragment<accumulator, m, n, k, Addend>& c, bool saturates = false,
                                  KERNELWRIGHT_SITE) {
  namespace tiles = kernelwright_compat::tiles;
  const int first_lane = kernelwright_compat::start_of_run(32);
  for (int i = 0; i < m * n / 32; ++i) {
    const int source = first_lane + tiles::accumulator_column<m, n>(i);
    const auto column = kernelwright_compat::read_lane(tiles::warp(), b, source, site);
    auto sum = tiles::start_sum(c.x[i]);
    for (int step = 0; step < k; ++step) sum += tiles::operand(a.x[step]) * tiles::operand(column.x[step]);
    tiles::finish_sum(d.x[i], sum, saturates);
  }
}

}  // namespace wmma
}  // namespace nvcuda
#endif

#endif
