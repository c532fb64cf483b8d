// Reductions and scans over a warp or a block.
#pragma once

#include "basics.h"

namespace cub {

enum BlockReduceAlgorithm { BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS };
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };

inline int RowMajorTid(int x, int y, int) { return threadIdx.x + x * (threadIdx.y + y * threadIdx.z); }

namespace detail {
inline int rank() { return RowMajorTid(blockDim.x, blockDim.y, blockDim.z); }
}  // namespace detail

inline unsigned LaneId() { return detail::rank() % warpSize; }
inline unsigned WarpId() { return detail::rank() / warpSize; }
inline void CTA_SYNC() { __syncthreads(); }

template <int Lanes>
unsigned long long WarpMask(unsigned warp) { return (~0ull >> (64 - Lanes)) << (PowerOfTwo<Lanes>::VALUE ? warp * Lanes % warpSize : 0); }

namespace detail {

template <class T, class Move>
T in_words(T value, Move move) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  std::memcpy(words, &value, sizeof value);
  for (unsigned& word : words) word = move(word);
  std::memcpy(static_cast<void*>(&value), words, sizeof value);
  return value;
}

// The lanes of one logical warp. A width that is no power of 2 means the first lanes of each warp.
template <int Lanes>
struct Warp {
  static constexpr int width = PowerOfTwo<Lanes>::VALUE ? Lanes : warpSize;
  const int lane = LaneId() % width;
  const unsigned long long mask = WarpMask<Lanes>(LaneId() / width);

  template <class T>
  T from(const T& value, int source) const {
    return in_words(value, [&](unsigned word) { return __shfl_sync(mask, word, source, width); });
  }

  // The lanes up to this one, combined in their order.
  template <class T, class Combine>
  T prefix(T value, Combine combine) const {
    for (int distance = 1; distance < Lanes; distance *= 2) {
      const T before = from(value, lane < distance ? lane : lane - distance);
      if (lane >= distance) value = combine(before, value);
    }
    return value;
  }
};

}  // namespace detail

template <int Lanes, class T>
T ShuffleIndex(T value, int source, unsigned mask) {
  return detail::in_words(value, [&](unsigned word) { return __shfl_sync(mask, word, source, Lanes); });
}

template <int Lanes, class T>
T ShuffleUp(T value, int distance, int first, unsigned mask) {
  const int lane = LaneId() % Lanes;
  return ShuffleIndex<Lanes>(value, lane - distance < first ? lane : lane - distance, mask);
}

template <int Lanes, class T>
T ShuffleDown(T value, int distance, int last, unsigned mask) {
  const int lane = LaneId() % Lanes;
  return ShuffleIndex<Lanes>(value, lane + distance > last ? lane : lane + distance, mask);
}

// As in CUB, only the first lane gets the result.
template <class T, int Lanes = warpSize, int = 0>
class WarpReduce {
 public:
  struct TempStorage {};
  WarpReduce(TempStorage&) {}

  template <class Combine>
  T Reduce(T value, Combine combine, int valid = Lanes) { return up_to(std::min(valid, Lanes), value, combine); }
  T Sum(T value, int valid = Lanes) { return Reduce(value, cub::Sum(), valid); }

  template <class Flag, class Combine>
  T TailSegmentedReduce(T value, Flag is_tail, Combine combine) { return up_to(next_flag(is_tail, warp.lane, Lanes - 1) + 1, value, combine); }
  template <class Flag, class Combine>
  T HeadSegmentedReduce(T value, Flag is_head, Combine combine) { return up_to(next_flag(is_head, warp.lane + 1, Lanes), value, combine); }
  template <class Flag>
  T TailSegmentedSum(T value, Flag is_tail) { return TailSegmentedReduce(value, is_tail, cub::Sum()); }
  template <class Flag>
  T HeadSegmentedSum(T value, Flag is_head) { return HeadSegmentedReduce(value, is_head, cub::Sum()); }

 private:
  int next_flag(bool flag, int lane, int otherwise) {
    const unsigned long long flags = (__ballot_sync(warp.mask, flag) & warp.mask) >> (LaneId() - warp.lane);
    return lane < Lanes && flags >> lane ? lane + __builtin_ctzll(flags >> lane) : otherwise;
  }

  template <class Combine>
  T up_to(int end, T value, Combine combine) {
    for (int distance = 1; distance < Lanes; distance *= 2) {
      const T after = warp.from(value, warp.lane + distance < Lanes ? warp.lane + distance : warp.lane);
      if (warp.lane + distance < end) value = combine(value, after);
    }
    return value;
  }

  detail::Warp<Lanes> warp;
};

template <class T, int Lanes = warpSize, int = 0>
class WarpScan {
 public:
  struct TempStorage {};
  WarpScan(TempStorage&) {}

  T Broadcast(T value, unsigned lane) { return warp.from(value, lane); }

  template <class Combine>
  void InclusiveScan(T value, T& out, Combine combine) { out = warp.prefix(value, combine); }
  template <class Combine>
  void InclusiveScan(T value, T& out, Combine combine, T& total) { total = Broadcast(out = warp.prefix(value, combine), Lanes - 1); }
  template <class Combine>
  void Scan(T value, T& inclusive, T& exclusive, Combine combine) {
    inclusive = warp.prefix(value, combine);
    exclusive = warp.from(inclusive, std::max(warp.lane - 1, 0));
  }
  template <class Combine>
  void Scan(T value, T& inclusive, T& exclusive, T first, Combine combine) {
    Scan(value, inclusive, exclusive, combine);
    inclusive = combine(first, inclusive);
    exclusive = warp.lane ? T(combine(first, exclusive)) : first;
  }
  template <class Combine, class = std::invoke_result_t<Combine, T, T>>
  void ExclusiveScan(T value, T& out, Combine combine) { Scan(value, value, out, combine); }
  template <class Combine, class = std::invoke_result_t<Combine, T, T>>
  void ExclusiveScan(T value, T& out, Combine combine, T& total) {
    Scan(value, value, out, combine);
    total = Broadcast(value, Lanes - 1);
  }
  template <class Combine, class = std::invoke_result_t<Combine, T, T>>
  void ExclusiveScan(T value, T& out, T first, Combine combine) { Scan(value, value, out, first, combine); }
  template <class Combine>
  void ExclusiveScan(T value, T& out, T first, Combine combine, T& total) {
    ExclusiveScan(value, out, combine, total);
    out = warp.lane ? T(combine(first, out)) : first;
  }

  template <class... Total>
  void InclusiveSum(T value, T& out, Total&... total) { InclusiveScan(value, out, Sum(), total...); }
  template <class... Total>
  void ExclusiveSum(T value, T& out, Total&... total) { ExclusiveScan(value, out, T(), Sum(), total...); }

 private:
  detail::Warp<Lanes> warp;
};

namespace detail {

// The storage that a block's algorithm uses if it is given none.
template <class Storage>
Storage& private_storage() {
  static void* const memory = kw_emulator::static_shared(sizeof(Storage), "CUB's private storage", {__FILE__, __LINE__});
  return *static_cast<Storage*>(memory);
}

// The warps of a block, of which the last may be partly filled, and a value from each.
template <class T, int Threads>
struct Warps {
  static constexpr int count = (Threads + warpSize - 1) / warpSize;
  Uninitialized<T[count]> totals;
  Uninitialized<T> prefix;

  static Warp<warpSize> own() {
    const int lanes = std::min(Threads - int(WarpId()) * warpSize, warpSize);
    return {int(LaneId()), ~0ull >> (64 - lanes)};
  }

  // Leaves each warp's total of its threads below `valid`. Returns the calling thread's prefix within its warp.
  template <class Combine>
  T combine_within(T value, Combine combine, int valid) {
    value = own().prefix(value, combine);
    if (rank() < valid && (LaneId() == warpSize - 1 || rank() == valid - 1)) totals.Alias()[WarpId()] = value;
    __syncthreads();
    return value;
  }

  template <class Combine>
  T total_of(int warps, Combine combine) {
    T total = totals.Alias()[0];
    for (int warp = 1; warp < warps; ++warp) total = combine(total, totals.Alias()[warp]);
    return total;
  }
};

}  // namespace detail

// As in CUB, only the first thread gets the result, and the storage may be used again only after a barrier.
template <class T, int X, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int Y = 1, int Z = 1, int = 0>
class BlockReduce {
 public:
  struct TempStorage : detail::Warps<T, X * Y * Z> {};
  BlockReduce(TempStorage& storage = detail::private_storage<TempStorage>()) : warps(storage) {}

  template <class Combine>
  T Reduce(T value, Combine combine, int valid = X * Y * Z) {
    valid = std::min(valid, X * Y * Z);
    value = warps.combine_within(value, combine, valid);
    return detail::rank() == 0 && valid > 0 ? warps.total_of((valid + warpSize - 1) / warpSize, combine) : value;
  }
  template <int Items, class Combine>
  T Reduce(T (&items)[Items], Combine combine) {
    T own = items[0];
    for (int index = 1; index < Items; ++index) own = combine(own, items[index]);
    return Reduce(own, combine);
  }
  T Sum(T value, int valid = X * Y * Z) { return Reduce(value, cub::Sum(), valid); }
  template <int Items>
  T Sum(T (&items)[Items]) { return Reduce(items, cub::Sum()); }

 private:
  TempStorage& warps;
};

// Each scan takes one item or an array. It may end with a place for the block's total, or with a function that is given
// that total and answers with what comes before the block.
template <class T, int X, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int Y = 1, int Z = 1, int = 0>
class BlockScan {
  template <class Combine>
  using IfOperator = std::invoke_result_t<Combine, T, T>;

 public:
  struct TempStorage : detail::Warps<T, X * Y * Z> {};
  BlockScan(TempStorage& storage = detail::private_storage<TempStorage>()) : warps(storage) {}

  template <class In, class Out, class Combine, class... Last>
  void InclusiveScan(const In& in, Out& out, Combine combine, Last&... last) { scan(in, out, true, nullptr, combine, last...); }
  template <class In, class Out, class Combine, class... Last, class = IfOperator<Combine>>
  void ExclusiveScan(const In& in, Out& out, Combine combine, Last&... last) { scan(in, out, false, nullptr, combine, last...); }
  template <class In, class Out, class Combine, class... Last, class = IfOperator<Combine>>
  void ExclusiveScan(const In& in, Out& out, T first, Combine combine, Last&... last) { scan(in, out, false, &first, combine, last...); }
  template <class In, class Out, class... Last>
  void InclusiveSum(const In& in, Out& out, Last&... last) { InclusiveScan(in, out, Sum(), last...); }
  template <class In, class Out, class... Last>
  void ExclusiveSum(const In& in, Out& out, Last&... last) { ExclusiveScan(in, out, T(), Sum(), last...); }

 private:
  static void finish(const T&, const T*&) {}
  static void finish(const T& total, const T*&, T& out) { out = total; }
  template <class Callback>
  void finish(const T& total, const T*& first, Callback& callback) {
    if (WarpId() == 0) {
      const T before = callback(total);
      if (LaneId() == 0) warps.prefix.Alias() = before;
    }
    __syncthreads();
    first = &warps.prefix.Alias();
  }

  template <class In, class Combine, class... Last>
  void scan(const In& in, T& out, bool is_inclusive, const T* first, Combine combine, Last&... last) {
    const T given[1] = {T(in)};
    scan(given, reinterpret_cast<T(&)[1]>(out), is_inclusive, first, combine, last...);
  }

  template <int Items, class Combine, class... Last>
  void scan(const T (&in)[Items], T (&out)[Items], bool is_inclusive, const T* first, Combine combine, Last&... last) {
    T own = in[0];
    for (int index = 1; index < Items; ++index) own = combine(own, in[index]);
    const auto warp = warps.own();
    T before = warp.from(warps.combine_within(own, combine, X * Y * Z), std::max(warp.lane - 1, 0));
    bool has_before = warp.lane > 0;
    const auto put_first = [&](const T& earlier) { before = has_before ? T(combine(earlier, before)) : earlier, has_before = true; };
    if (WarpId() > 0) put_first(warps.total_of(WarpId(), combine));
    finish(warps.total_of(warps.count, combine), first, last...);
    if (first) put_first(*first);
    for (int index = 0; index < Items; ++index) {
      const T with_item = has_before ? T(combine(before, in[index])) : in[index];
      out[index] = is_inclusive ? with_item : before;
      before = with_item, has_before = true;
    }
  }

  TempStorage& warps;
};

}  // namespace cub
