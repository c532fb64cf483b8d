// hipCUB with warps of 32 lanes. Whatever in it takes a wavefront for a warp is read under another name, and CUB's
// name is then given CUB's meaning.
#ifndef KERNELWRIGHT_COMPAT_CUB_WARPS_H
#define KERNELWRIGHT_COMPAT_CUB_WARPS_H

#include "lanes.h"

#if defined(__HIPCC__) && !KERNELWRIGHT_NATIVE_WARPS && __has_include(<hipcub/hipcub.hpp>)
#ifdef HIPCUB_CONFIG_HPP_
#error "hipCUB was read first. Remove the option or the untranslated header that includes it, or use --warp native."
#endif

#define WarpReduce WavefrontReduce
#define WarpScan WavefrontScan
#define WarpLoad WavefrontLoad
#define WarpStore WavefrontStore
#define WarpExchange WavefrontExchange
#define WarpMergeSort WavefrontMergeSort
#define BlockLoad WavefrontBlockLoad
#define BlockStore WavefrontBlockStore
#define BlockExchange WavefrontBlockExchange
#define LoadDirectWarpStriped LoadDirectWavefrontStriped
#define StoreDirectWarpStriped StoreDirectWavefrontStriped
#define LaneId WavefrontLaneId
#define WarpId WavefrontId
#define WarpMask WavefrontMask
#define LaneMaskLt WavefrontMaskLt
#define LaneMaskLe WavefrontMaskLe
#define LaneMaskGt WavefrontMaskGt
#define LaneMaskGe WavefrontMaskGe
#define ShuffleUp WavefrontShuffleUp
#define ShuffleDown WavefrontShuffleDown
#define WARP_ANY WAVEFRONT_ANY
#define WARP_ALL WAVEFRONT_ALL
#define WARP_BALLOT WAVEFRONT_BALLOT
#include <hipcub/hipcub.hpp>
#undef WarpReduce
#undef WarpScan
#undef WarpLoad
#undef WarpStore
#undef WarpExchange
#undef WarpMergeSort
#undef BlockLoad
#undef BlockStore
#undef BlockExchange
#undef LoadDirectWarpStriped
#undef StoreDirectWarpStriped
#undef LaneId
#undef WarpId
#undef WarpMask
#undef LaneMaskLt
#undef LaneMaskLe
#undef LaneMaskGt
#undef LaneMaskGe
#undef ShuffleUp
#undef ShuffleDown
#undef WARP_ANY
#undef WARP_ALL
#undef WARP_BALLOT

BEGIN_HIPCUB_NAMESPACE

// A width that is no power of 2 means the first lanes of each warp. hipCUB counts them from the wavefront's start, so
// these two work on the whole warp instead, and have only the calls that can leave its other lanes out.

template <class T, int Lanes>
class FirstLanesReduce {
 public:
  using TempStorage = typename WavefrontReduce<T, 32>::TempStorage;
  KERNELWRIGHT_DEVICE FirstLanesReduce(TempStorage& storage) : whole(storage) {}

  KERNELWRIGHT_DEVICE T Sum(T value, int valid = Lanes) { return whole.Sum(value, valid < Lanes ? valid : Lanes); }
  template <class Combine>
  KERNELWRIGHT_DEVICE T Reduce(T value, Combine combine, int valid = Lanes) {
    return whole.Reduce(value, combine, valid < Lanes ? valid : Lanes);
  }

 private:
  WavefrontReduce<T, 32> whole;
};

template <class T>
class FirstLanesScan {
 public:
  using TempStorage = typename WavefrontScan<T, 32>::TempStorage;
  KERNELWRIGHT_DEVICE FirstLanesScan(TempStorage& storage) : whole(storage) {}

  KERNELWRIGHT_DEVICE T Broadcast(T value, unsigned lane) { return whole.Broadcast(value, lane); }
  KERNELWRIGHT_DEVICE void InclusiveSum(T value, T& total) { whole.InclusiveSum(value, total); }
  KERNELWRIGHT_DEVICE void ExclusiveSum(T value, T& total) { whole.ExclusiveSum(value, total); }
  template <class Combine>
  KERNELWRIGHT_DEVICE void InclusiveScan(T value, T& total, Combine combine) { whole.InclusiveScan(value, total, combine); }
  template <class Combine>
  KERNELWRIGHT_DEVICE void ExclusiveScan(T value, T& total, T first, Combine combine) {
    whole.ExclusiveScan(value, total, first, combine);
  }

 private:
  WavefrontScan<T, 32> whole;
};

template <class T, int Lanes = 32, int Arch = HIPCUB_ARCH>
using WarpReduce =
    std::conditional_t<(Lanes & (Lanes - 1)) == 0, WavefrontReduce<T, Lanes, Arch>, FirstLanesReduce<T, Lanes>>;

template <class T, int Lanes = 32, int Arch = HIPCUB_ARCH>
using WarpScan = std::conditional_t<(Lanes & (Lanes - 1)) == 0, WavefrontScan<T, Lanes, Arch>, FirstLanesScan<T>>;

template <class T, int Items, WarpLoadAlgorithm Algorithm = WARP_LOAD_DIRECT, int Lanes = 32, int Arch = HIPCUB_ARCH>
using WarpLoad = WavefrontLoad<T, Items, Algorithm, Lanes, Arch>;

template <class T, int Items, WarpStoreAlgorithm Algorithm = WARP_STORE_DIRECT, int Lanes = 32, int Arch = HIPCUB_ARCH>
using WarpStore = WavefrontStore<T, Items, Algorithm, Lanes, Arch>;

template <class T, int Items, int Lanes = 32, int Arch = HIPCUB_ARCH, WarpExchangeAlgorithm Algorithm = WARP_EXCHANGE_SMEM>
using WarpExchange = WavefrontExchange<T, Items, Lanes, Arch, Algorithm>;

template <class Key, int Items, int Lanes = 32, class Value = NullType, int Arch = HIPCUB_ARCH>
using WarpMergeSort = WavefrontMergeSort<Key, Items, Lanes, Value, Arch>;

// Transposing by wavefronts needs whole ones. Transposing the whole block gives the same items.
template <class T, int X, int Items, BlockLoadAlgorithm Algorithm = BLOCK_LOAD_DIRECT, int Y = 1, int Z = 1,
          int Arch = HIPCUB_ARCH>
using BlockLoad = WavefrontBlockLoad<
    T, X, Items, Algorithm == BLOCK_LOAD_WARP_TRANSPOSE && X * Y * Z % 64 != 0 ? BLOCK_LOAD_TRANSPOSE : Algorithm,
    Y, Z, Arch>;

template <class T, int X, int Items, BlockStoreAlgorithm Algorithm = BLOCK_STORE_DIRECT, int Y = 1, int Z = 1,
          int Arch = HIPCUB_ARCH>
using BlockStore = WavefrontBlockStore<
    T, X, Items, Algorithm == BLOCK_STORE_WARP_TRANSPOSE && X * Y * Z % 64 != 0 ? BLOCK_STORE_TRANSPOSE : Algorithm,
    Y, Z, Arch>;

// Where an item of a thread lies, when each warp strides through a run of its own.
template <int Items>
KERNELWRIGHT_DEVICE int WarpStripedPlace(int thread, int item, int lanes = 32) {
  return thread / lanes * lanes * Items + item * lanes + thread % lanes;
}

template <class T, int X, int Items, bool SlicesTime = false, int Y = 1, int Z = 1, int Arch = HIPCUB_ARCH>
class BlockExchange : public WavefrontBlockExchange<T, X, Items, SlicesTime, Y, Z, Arch> {
  using Base = WavefrontBlockExchange<T, X, Items, SlicesTime, Y, Z, Arch>;
  static constexpr int lanes = X * Y * Z < 32 ? X * Y * Z : 32;

 public:
  using Base::Base;

  template <class Out>
  KERNELWRIGHT_DEVICE void WarpStripedToBlocked(T (&input)[Items], Out (&output)[Items]) {
    int ranks[Items];
    for (int item = 0; item < Items; ++item) ranks[item] = WarpStripedPlace<Items>(RowMajorTid(X, Y, Z), item, lanes);
    Base::ScatterToBlocked(input, output, ranks);
  }

  template <class Out>
  KERNELWRIGHT_DEVICE void BlockedToWarpStriped(T (&input)[Items], Out (&output)[Items]) {
    const int thread = RowMajorTid(X, Y, Z), lane = thread % lanes;
    int ranks[Items];
    for (int item = 0; item < Items; ++item) {
      const int in_warp = lane * Items + item;
      ranks[item] = (thread - lane + in_warp % lanes) * Items + in_warp / lanes;
    }
    Base::ScatterToBlocked(input, output, ranks);
  }

  KERNELWRIGHT_DEVICE void WarpStripedToBlocked(T (&items)[Items]) { WarpStripedToBlocked(items, items); }
  KERNELWRIGHT_DEVICE void BlockedToWarpStriped(T (&items)[Items]) { BlockedToWarpStriped(items, items); }
};

template <class T, int Items, class Iterator>
KERNELWRIGHT_DEVICE void LoadDirectWarpStriped(int thread, Iterator block, T (&items)[Items], int valid = __INT_MAX__) {
  for (int item = 0; item < Items; ++item) {
    if (WarpStripedPlace<Items>(thread, item) < valid) items[item] = block[WarpStripedPlace<Items>(thread, item)];
  }
}

template <class T, class Default, int Items, class Iterator>
KERNELWRIGHT_DEVICE void LoadDirectWarpStriped(int thread, Iterator block, T (&items)[Items], int valid, Default beyond) {
  for (T& item : items) item = beyond;
  LoadDirectWarpStriped(thread, block, items, valid);
}

template <class T, int Items, class Iterator>
KERNELWRIGHT_DEVICE void StoreDirectWarpStriped(int thread, Iterator block, T (&items)[Items], int valid = __INT_MAX__) {
  for (int item = 0; item < Items; ++item) {
    if (WarpStripedPlace<Items>(thread, item) < valid) block[WarpStripedPlace<Items>(thread, item)] = items[item];
  }
}

KERNELWRIGHT_DEVICE unsigned LaneId() { return kernelwright_compat::lane_id() & 31; }
KERNELWRIGHT_DEVICE unsigned WarpId() { return kernelwright_compat::rank_in_block() / 32; }
KERNELWRIGHT_DEVICE unsigned LaneMaskLt() { return (1u << LaneId()) - 1; }
KERNELWRIGHT_DEVICE unsigned LaneMaskLe() { return (2u << LaneId()) - 1; }
KERNELWRIGHT_DEVICE unsigned LaneMaskGt() { return ~LaneMaskLe(); }
KERNELWRIGHT_DEVICE unsigned LaneMaskGe() { return ~LaneMaskLt(); }

template <int Lanes, int Arch = 0>
KERNELWRIGHT_ANYWHERE unsigned WarpMask(unsigned warp) {
  const bool shares_its_warp = Lanes < 32 && (Lanes & (Lanes - 1)) == 0;
  return (0xffffffffu >> (32 - Lanes)) << (shares_its_warp ? warp * Lanes : 0);
}

KERNELWRIGHT_DEVICE unsigned WARP_BALLOT(int predicate, unsigned mask) {
  return kernelwright_compat::warp_of(mask).where(predicate != 0, {});
}
KERNELWRIGHT_DEVICE int WARP_ANY(int predicate, unsigned mask) { return WARP_BALLOT(predicate, mask) != 0; }
KERNELWRIGHT_DEVICE int WARP_ALL(int predicate, unsigned mask) { return WARP_BALLOT(!predicate, mask) == 0; }

// hipCUB's ignore the first and last lane.
template <int Lanes, class T>
KERNELWRIGHT_DEVICE T ShuffleUp(T value, int distance, int first, unsigned mask) {
  const int rank = LaneId() % Lanes;
  return ShuffleIndex<Lanes>(value, rank - distance >= first % Lanes ? rank - distance : rank, mask);
}

template <int Lanes, class T>
KERNELWRIGHT_DEVICE T ShuffleDown(T value, int distance, int last, unsigned mask) {
  const int rank = LaneId() % Lanes;
  return ShuffleIndex<Lanes>(value, rank + distance <= last % Lanes ? rank + distance : rank, mask);
}

END_HIPCUB_NAMESPACE
#endif

#endif
