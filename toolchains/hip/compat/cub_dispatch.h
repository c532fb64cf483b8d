// The Dispatch classes that lie beneath CUB's device sorts and scans, in CUB 2's form. Programs call them for wider counts.
#ifndef KERNELWRIGHT_COMPAT_CUB_DISPATCH_H
#define KERNELWRIGHT_COMPAT_CUB_DISPATCH_H

#include "cub.h"

#if defined(__HIPCC__) && __has_include(<hipcub/hipcub.hpp>)
BEGIN_HIPCUB_NAMESPACE

// `where` is the arguments that follow the buffers. Unless the input may be overwritten, the output is the other buffer.
template <class Sort, bool Descends, class Key, class Value, class... Where>
hipError_t kw_sort(void* room, size_t& bytes, DoubleBuffer<Key>& keys, DoubleBuffer<Value>& values, bool overwrites, Where... where) {
  const auto of_keys = [&](auto&&... buffers) {
    if constexpr (Descends) return Sort::SortKeysDescending(room, bytes, buffers..., where...);
    else return Sort::SortKeys(room, bytes, buffers..., where...);
  };
  const auto of_pairs = [&](auto&&... buffers) {
    if constexpr (Descends) return Sort::SortPairsDescending(room, bytes, buffers..., where...);
    else return Sort::SortPairs(room, bytes, buffers..., where...);
  };
  hipError_t status;
  if constexpr (std::is_same<Value, NullType>::value) {
    status = overwrites ? of_keys(keys) : of_keys(keys.Current(), keys.Alternate());
  } else {
    status = overwrites ? of_pairs(keys, values) : of_pairs(keys.Current(), keys.Alternate(), values.Current(), values.Alternate());
  }
  if (room && !overwrites) keys.selector ^= 1, values.selector ^= 1;
  return status;
}

template <bool Descends, class Key, class Value, class Offset>
struct DispatchRadixSort {
  static hipError_t Dispatch(void* room, size_t& bytes, DoubleBuffer<Key>& keys, DoubleBuffer<Value>& values, Offset count,
                             int first_bit, int end_bit, bool overwrites, hipStream_t stream, bool /* waits */ = false) {
    return kw_sort<DeviceRadixSort, Descends>(room, bytes, keys, values, overwrites, count, first_bit, end_bit, stream);
  }
};

template <bool Descends, class Key, class Value, class Begins, class Ends, class Offset>
struct DispatchSegmentedRadixSort {
  static hipError_t Dispatch(void* room, size_t& bytes, DoubleBuffer<Key>& keys, DoubleBuffer<Value>& values, int count,
                             int segments, Begins begins, Ends ends, int first_bit, int end_bit, bool overwrites,
                             hipStream_t stream, bool /* waits */ = false) {
    return kw_sort<DeviceSegmentedRadixSort, Descends>(room, bytes, keys, values, overwrites, count, segments, begins, ends,
                                                       first_bit, end_bit, stream);
  }
};

// Only the inclusive scan, which has no first value.
template <class Input, class Output, class Operation, class First, class Offset>
struct DispatchScan {
  static hipError_t Dispatch(void* room, size_t& bytes, Input input, Output output, Operation operation, NullType,
                             Offset count, hipStream_t stream, bool /* waits */ = false) {
    return DeviceScan::InclusiveScan(room, bytes, input, output, operation, static_cast<size_t>(count), stream);
  }
};

END_HIPCUB_NAMESPACE
#endif

#endif
