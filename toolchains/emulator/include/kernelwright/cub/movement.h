// A block's loads, stores, exchanges and sorts.
#pragma once

#include "collectives.h"

namespace cub {

enum BlockLoadAlgorithm {
  BLOCK_LOAD_DIRECT, BLOCK_LOAD_STRIPED, BLOCK_LOAD_VECTORIZE, BLOCK_LOAD_TRANSPOSE, BLOCK_LOAD_WARP_TRANSPOSE,
  BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED
};
enum BlockStoreAlgorithm {
  BLOCK_STORE_DIRECT, BLOCK_STORE_STRIPED, BLOCK_STORE_VECTORIZE, BLOCK_STORE_TRANSPOSE, BLOCK_STORE_WARP_TRANSPOSE,
  BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED
};

namespace detail {

// Where a thread's item is among all of the block's.
template <int Threads, int Items>
struct Arrangements {
  static int blocked(int item) { return rank() * Items + item; }
  static int striped(int item) { return item * Threads + rank(); }
  static int warp_striped(int item) {
    const int lanes = std::min(Threads, warpSize);
    return rank() / lanes * lanes * Items + item * lanes + rank() % lanes;
  }
};

}  // namespace detail

// Every algorithm but the striped one gives the same items, so none needs the storage.
template <class T, int X, int Items, BlockLoadAlgorithm Algorithm = BLOCK_LOAD_DIRECT, int Y = 1, int Z = 1, int = 0>
struct BlockLoad : private detail::Arrangements<X * Y * Z, Items> {
  struct TempStorage {};
  BlockLoad() {}
  BlockLoad(TempStorage&) {}

  template <class Input>
  void Load(Input input, T (&items)[Items], int valid = X * Y * Z * Items) {
    for (int item = 0; item < Items; ++item) {
      const int index = Algorithm == BLOCK_LOAD_STRIPED ? this->striped(item) : this->blocked(item);
      if (index < valid) items[item] = input[index];
    }
  }
  template <class Input, class Filler>
  void Load(Input input, T (&items)[Items], int valid, Filler filler) {
    for (T& item : items) item = T(filler);
    Load(input, items, valid);
  }
};

template <class T, int X, int Items, BlockStoreAlgorithm Algorithm = BLOCK_STORE_DIRECT, int Y = 1, int Z = 1, int = 0>
struct BlockStore : private detail::Arrangements<X * Y * Z, Items> {
  struct TempStorage {};
  BlockStore() {}
  BlockStore(TempStorage&) {}

  template <class Output>
  void Store(Output output, T (&items)[Items], int valid = X * Y * Z * Items) {
    for (int item = 0; item < Items; ++item) {
      const int index = Algorithm == BLOCK_STORE_STRIPED ? this->striped(item) : this->blocked(item);
      if (index < valid) output[index] = items[item];
    }
  }
};

template <class T, int X, int Items, bool = false, int Y = 1, int Z = 1, int = 0>
class BlockExchange {
  using Places = detail::Arrangements<X * Y * Z, Items>;

 public:
  struct TempStorage : Uninitialized<T[X * Y * Z * Items]> {};
  BlockExchange(TempStorage& storage = detail::private_storage<TempStorage>()) : all(storage.Alias()) {}

#define KERNELWRIGHT_EXCHANGE(Name, from, to)                                                   \
  template <class Out>                                                                          \
  void Name(T (&in)[Items], Out (&out)[Items]) { move(in, out, Places::from, Places::to); }     \
  void Name(T (&items)[Items]) { Name(items, items); }
  KERNELWRIGHT_EXCHANGE(StripedToBlocked, striped, blocked)
  KERNELWRIGHT_EXCHANGE(BlockedToStriped, blocked, striped)
  KERNELWRIGHT_EXCHANGE(WarpStripedToBlocked, warp_striped, blocked)
  KERNELWRIGHT_EXCHANGE(BlockedToWarpStriped, blocked, warp_striped)
#undef KERNELWRIGHT_EXCHANGE

#define KERNELWRIGHT_SCATTER(Name, to)                                                          \
  template <class Out, class Rank>                                                              \
  void Name(T (&in)[Items], Out (&out)[Items], Rank (&ranks)[Items]) {                          \
    move(in, out, [&](int item) { return ranks[item]; }, Places::to);                           \
  }                                                                                             \
  template <class Rank>                                                                         \
  void Name(T (&items)[Items], Rank (&ranks)[Items]) { Name(items, items, ranks); }
  KERNELWRIGHT_SCATTER(ScatterToBlocked, blocked)
  KERNELWRIGHT_SCATTER(ScatterToStriped, striped)
#undef KERNELWRIGHT_SCATTER

 private:
  template <class Out, class From, class To>
  void move(T (&in)[Items], Out (&out)[Items], From from, To to) {
    for (int item = 0; item < Items; ++item) all[from(item)] = in[item];
    __syncthreads();
    for (int item = 0; item < Items; ++item) out[item] = all[to(item)];
  }

  T* all;
};

template <class Key, int X, int Items, class Value = NullType, int = 4, bool = true, BlockScanAlgorithm = BLOCK_SCAN_WARP_SCANS,
          int = 0, int Y = 1, int Z = 1, int = 0>
class BlockRadixSort {
  static constexpr int count = X * Y * Z * Items, bits = 8 * sizeof(Key);
  using Places = detail::Arrangements<X * Y * Z, Items>;
  // The first thread sorts for all. The items are on the heap, so the storage is no larger than CUB's.
  struct All {
    Key keys[count];
    Value values[count];
  };

 public:
  struct TempStorage {
    All* all;
  };
  BlockRadixSort(TempStorage& storage = detail::private_storage<TempStorage>()) : storage(storage) {}

#define KERNELWRIGHT_SORT(Name, descends, to)                                                                      \
  void Name(Key (&keys)[Items], int first = 0, int end = bits) { sort(keys, nullptr, descends, first, end, Places::to); } \
  void Name(Key (&keys)[Items], Value (&values)[Items], int first = 0, int end = bits) {                           \
    sort(keys, values, descends, first, end, Places::to);                                                          \
  }
  KERNELWRIGHT_SORT(Sort, false, blocked)
  KERNELWRIGHT_SORT(SortDescending, true, blocked)
  KERNELWRIGHT_SORT(SortBlockedToStriped, false, striped)
  KERNELWRIGHT_SORT(SortDescendingBlockedToStriped, true, striped)
#undef KERNELWRIGHT_SORT

 private:
  void sort(Key* keys, Value* values, bool descends, int first, int end, int (*to)(int)) {
    const bool leads = detail::rank() == 0;
    if (leads) storage.all = new All();
    __syncthreads();
    All* const all = storage.all;
    for (int item = 0; item < Items; ++item) {
      all->keys[Places::blocked(item)] = keys[item];
      if (values) all->values[Places::blocked(item)] = values[item];
    }
    __syncthreads();
    if (leads) {
      const auto order = detail::sorted_order(all->keys, count, descends, first, end);
      detail::gather(all->keys, all->keys, order);
      detail::gather(all->values, all->values, order);
    }
    __syncthreads();
    for (int item = 0; item < Items; ++item) {
      keys[item] = all->keys[to(item)];
      if (values) values[item] = all->values[to(item)];
    }
    __syncthreads();
    if (leads) delete all;
  }

  TempStorage& storage;
};

}  // namespace cub
