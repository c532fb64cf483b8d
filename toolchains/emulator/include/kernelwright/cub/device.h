// The algorithms over whole arrays. They run on the calling thread, in the items' order.
#pragma once

#include "basics.h"

// Each starts with the storage, of which it needs one byte. Given none, it only says so.
#define KERNELWRIGHT_STORAGE void* storage, size_t& bytes
#define KERNELWRIGHT_STREAM cudaStream_t = nullptr, bool = false
#define KERNELWRIGHT_OR_SIZE \
  if (!storage) return bytes = 1, cudaSuccess

namespace cub {
namespace detail {

// The type in which CUB adds: the output's, unless that is `void`.
template <class Input, class Output>
using Total = std::conditional_t<std::is_void<Item<Output>>::value, Item<Input>, Item<Output>>;

template <class Input, class Combine, class First>
auto reduce(Input input, ptrdiff_t from, ptrdiff_t to, Combine combine, First first) {
  std::decay_t<decltype(combine(first, input[0]))> total = first;
  for (ptrdiff_t index = from; index < to; ++index) total = combine(total, input[index]);
  return total;
}

template <class Input, class Choose>
KeyValuePair<int, Item<Input>> find(Input input, ptrdiff_t from, ptrdiff_t to, Choose choose, Item<Input> of_nothing) {
  using Pair = KeyValuePair<int, Item<Input>>;
  Pair best = from < to ? Pair(0, input[from]) : Pair(1, of_nothing);
  for (ptrdiff_t index = from + 1; index < to; ++index) best = choose(best, Pair(index - from, input[index]));
  return best;
}

template <class Key, class Value>
void sort(const Key* keys, Key* keys_out, const Value* values, Value* values_out, ptrdiff_t from, ptrdiff_t to, bool descends,
          int first_bit, int end_bit) {
  const auto order = sorted_order(keys + from, std::max<ptrdiff_t>(to - from, 0), descends, first_bit, end_bit);
  gather(keys + from, keys_out + from, order);
  if (values) gather(values + from, values_out + from, order);
}

}  // namespace detail

#define KERNELWRIGHT_LIMIT(which) std::numeric_limits<detail::Item<Input>>::which()
// Gives `define` each name, and the result for the items from `from` to `to`.
#define KERNELWRIGHT_REDUCTIONS(define)                                                       \
  define(Sum, detail::reduce(input, from, to, cub::Sum(), detail::Total<Input, Output>()))    \
  define(Min, detail::reduce(input, from, to, cub::Min(), KERNELWRIGHT_LIMIT(max)))           \
  define(Max, detail::reduce(input, from, to, cub::Max(), KERNELWRIGHT_LIMIT(lowest)))        \
  define(ArgMin, detail::find(input, from, to, cub::ArgMin(), KERNELWRIGHT_LIMIT(max)))       \
  define(ArgMax, detail::find(input, from, to, cub::ArgMax(), KERNELWRIGHT_LIMIT(lowest)))

struct DeviceReduce {
#define KERNELWRIGHT_WHOLE(Name, result)                                                                        \
  template <class Input, class Output>                                                                          \
  static cudaError_t Name(KERNELWRIGHT_STORAGE, Input input, Output output, ptrdiff_t to, KERNELWRIGHT_STREAM) { \
    KERNELWRIGHT_OR_SIZE;                                                                                       \
    const ptrdiff_t from = 0;                                                                                   \
    return output[0] = result, cudaSuccess;                                                                     \
  }
  KERNELWRIGHT_REDUCTIONS(KERNELWRIGHT_WHOLE)
#undef KERNELWRIGHT_WHOLE

  template <class Input, class Output, class Combine, class First>
  static cudaError_t Reduce(KERNELWRIGHT_STORAGE, Input input, Output output, ptrdiff_t count, Combine combine, First first,
                            KERNELWRIGHT_STREAM) {
    KERNELWRIGHT_OR_SIZE;
    return output[0] = detail::reduce(input, 0, count, combine, first), cudaSuccess;
  }

  template <class Keys, class Unique, class Values, class Totals, class Runs, class Combine>
  static cudaError_t ReduceByKey(KERNELWRIGHT_STORAGE, Keys keys, Unique unique, Values values, Totals totals, Runs runs,
                                 Combine combine, ptrdiff_t count, KERNELWRIGHT_STREAM) {
    KERNELWRIGHT_OR_SIZE;
    ptrdiff_t run = 0;
    for (ptrdiff_t from = 0, to; from < count; from = to, ++run) {
      for (to = from + 1; to < count && keys[to] == keys[from];) ++to;
      totals[run] = detail::reduce(values, from + 1, to, combine, values[from]);
      unique[run] = keys[from];
    }
    return runs[0] = run, cudaSuccess;
  }
};

struct DeviceSegmentedReduce {
#define KERNELWRIGHT_SEGMENTS(Name, result, ...)                                                                   \
  static cudaError_t Name(KERNELWRIGHT_STORAGE, Input input, Output output, int segments, Begins begins, Ends ends, \
                          ##__VA_ARGS__, KERNELWRIGHT_STREAM) {                                                    \
    KERNELWRIGHT_OR_SIZE;                                                                                          \
    for (int segment = 0; segment < segments; ++segment) {                                                         \
      const ptrdiff_t from = begins[segment], to = ends[segment];                                                  \
      output[segment] = result;                                                                                    \
    }                                                                                                              \
    return cudaSuccess;                                                                                            \
  }
#define KERNELWRIGHT_NAMED(Name, result) \
  template <class Input, class Output, class Begins, class Ends> KERNELWRIGHT_SEGMENTS(Name, (result))
  KERNELWRIGHT_REDUCTIONS(KERNELWRIGHT_NAMED)
  template <class Input, class Output, class Begins, class Ends, class Combine, class First>
  KERNELWRIGHT_SEGMENTS(Reduce, detail::reduce(input, from, to, combine, first), Combine combine, First first)
#undef KERNELWRIGHT_NAMED
#undef KERNELWRIGHT_SEGMENTS
};
#undef KERNELWRIGHT_REDUCTIONS
#undef KERNELWRIGHT_LIMIT

struct DeviceScan {
  template <class Input, class Output, class Combine>
  static cudaError_t InclusiveScan(KERNELWRIGHT_STORAGE, Input input, Output output, Combine combine, ptrdiff_t count,
                                   KERNELWRIGHT_STREAM) {
    KERNELWRIGHT_OR_SIZE;
    if (count <= 0) return cudaSuccess;
    std::decay_t<decltype(combine(input[0], input[0]))> total = input[0];
    output[0] = total;
    for (ptrdiff_t index = 1; index < count; ++index) output[index] = total = combine(total, input[index]);
    return cudaSuccess;
  }

  template <class Input, class Output, class Combine, class First>
  static cudaError_t ExclusiveScan(KERNELWRIGHT_STORAGE, Input input, Output output, Combine combine, First first,
                                   ptrdiff_t count, KERNELWRIGHT_STREAM) {
    KERNELWRIGHT_OR_SIZE;
    std::decay_t<decltype(combine(first, input[0]))> total = first;
    for (ptrdiff_t index = 0; index < count; ++index) {
      const auto next = combine(total, input[index]);
      output[index] = total;
      total = next;
    }
    return cudaSuccess;
  }

  template <class Input, class Output>
  static cudaError_t InclusiveSum(KERNELWRIGHT_STORAGE, Input input, Output output, ptrdiff_t count, KERNELWRIGHT_STREAM) {
    return InclusiveScan(storage, bytes, input, output, Sum(), count);
  }

  template <class Input, class Output>
  static cudaError_t ExclusiveSum(KERNELWRIGHT_STORAGE, Input input, Output output, ptrdiff_t count, KERNELWRIGHT_STREAM) {
    return ExclusiveScan(storage, bytes, input, output, Sum(), detail::Item<Input>(), count);
  }
};

struct DeviceSelect {
  template <class Input, class Flags, class Output, class Count>
  static cudaError_t Flagged(KERNELWRIGHT_STORAGE, Input input, Flags flags, Output output, Count selected, ptrdiff_t count,
                             KERNELWRIGHT_STREAM) {
    return keep(storage, bytes, input, output, selected, count, [&](ptrdiff_t index) { return flags[index]; });
  }

  template <class Input, class Output, class Count, class Test>
  static cudaError_t If(KERNELWRIGHT_STORAGE, Input input, Output output, Count selected, ptrdiff_t count, Test test,
                        KERNELWRIGHT_STREAM) {
    return keep(storage, bytes, input, output, selected, count, [&](ptrdiff_t index) { return test(input[index]); });
  }

  template <class Input, class Output, class Count>
  static cudaError_t Unique(KERNELWRIGHT_STORAGE, Input input, Output output, Count selected, ptrdiff_t count, KERNELWRIGHT_STREAM) {
    return keep(storage, bytes, input, output, selected, count, [&](ptrdiff_t at) { return at == 0 || !(input[at] == input[at - 1]); });
  }

 private:
  template <class Input, class Output, class Count, class Keeps>
  static cudaError_t keep(KERNELWRIGHT_STORAGE, Input input, Output output, Count selected, ptrdiff_t count, Keeps keeps) {
    KERNELWRIGHT_OR_SIZE;
    ptrdiff_t kept = 0;
    for (ptrdiff_t index = 0; index < count; ++index) {
      if (keeps(index)) output[kept++] = input[index];
    }
    return selected[0] = kept, cudaSuccess;
  }
};

struct DeviceRunLengthEncode {
  template <class Input, class Unique, class Lengths, class Runs>
  static cudaError_t Encode(KERNELWRIGHT_STORAGE, Input input, Unique unique, Lengths lengths, Runs runs, ptrdiff_t count,
                            KERNELWRIGHT_STREAM) {
    return DeviceReduce::ReduceByKey(storage, bytes, input, unique, ConstantInputIterator<int>(1), lengths, runs, Sum(), count);
  }
};

// CUB may leave a sort's result in either of a DoubleBuffer's arrays. These always take the other one, which shows a
// caller who has not asked for `Current()`.
#define KERNELWRIGHT_BITS int first_bit = 0, int end_bit = 8 * sizeof(Key), KERNELWRIGHT_STREAM
#define KERNELWRIGHT_SORTS(suffix, descends)                                                                                   \
  template <class Key, class Value KERNELWRIGHT_TYPES>                                                                         \
  static cudaError_t SortPairs##suffix(KERNELWRIGHT_STORAGE, const Key* keys, Key* keys_out, const Value* values,              \
                                       Value* values_out, KERNELWRIGHT_EXTENT, KERNELWRIGHT_BITS) {                            \
    KERNELWRIGHT_OR_SIZE;                                                                                                      \
    KERNELWRIGHT_EACH detail::sort(keys, keys_out, values, values_out, KERNELWRIGHT_RANGE, descends, first_bit, end_bit);      \
    return cudaSuccess;                                                                                                        \
  }                                                                                                                            \
  template <class Key KERNELWRIGHT_TYPES>                                                                                      \
  static cudaError_t SortKeys##suffix(KERNELWRIGHT_STORAGE, const Key* keys, Key* keys_out, KERNELWRIGHT_EXTENT, KERNELWRIGHT_BITS) { \
    return SortPairs##suffix<Key, char>(storage, bytes, keys, keys_out, nullptr, nullptr, KERNELWRIGHT_PASS, first_bit, end_bit); \
  }                                                                                                                            \
  template <class Key, class Value KERNELWRIGHT_TYPES>                                                                         \
  static cudaError_t SortPairs##suffix(KERNELWRIGHT_STORAGE, DoubleBuffer<Key>& keys, DoubleBuffer<Value>& values,             \
                                       KERNELWRIGHT_EXTENT, KERNELWRIGHT_BITS) {                                               \
    KERNELWRIGHT_OR_SIZE;                                                                                                      \
    keys.selector ^= 1, values.selector ^= 1;                                                                                  \
    return SortPairs##suffix<Key, Value>(storage, bytes, keys.Alternate(), keys.Current(), values.Alternate(), values.Current(), \
                                         KERNELWRIGHT_PASS, first_bit, end_bit);                                               \
  }                                                                                                                            \
  template <class Key KERNELWRIGHT_TYPES>                                                                                      \
  static cudaError_t SortKeys##suffix(KERNELWRIGHT_STORAGE, DoubleBuffer<Key>& keys, KERNELWRIGHT_EXTENT, KERNELWRIGHT_BITS) { \
    DoubleBuffer<char> no_values;                                                                                              \
    return SortPairs##suffix(storage, bytes, keys, no_values, KERNELWRIGHT_PASS, first_bit, end_bit);                          \
  }

struct DeviceRadixSort {
#define KERNELWRIGHT_TYPES
#define KERNELWRIGHT_EXTENT ptrdiff_t count
#define KERNELWRIGHT_PASS count
#define KERNELWRIGHT_EACH
#define KERNELWRIGHT_RANGE 0, count
  KERNELWRIGHT_SORTS(, false)
  KERNELWRIGHT_SORTS(Descending, true)
#undef KERNELWRIGHT_TYPES
#undef KERNELWRIGHT_EXTENT
#undef KERNELWRIGHT_PASS
#undef KERNELWRIGHT_EACH
#undef KERNELWRIGHT_RANGE
};

struct DeviceSegmentedRadixSort {
#define KERNELWRIGHT_TYPES , class Begins, class Ends
#define KERNELWRIGHT_EXTENT [[maybe_unused]] ptrdiff_t count, int segments, Begins begins, Ends ends
#define KERNELWRIGHT_PASS count, segments, begins, ends
#define KERNELWRIGHT_EACH for (int segment = 0; segment < segments; ++segment)
#define KERNELWRIGHT_RANGE begins[segment], ends[segment]
  KERNELWRIGHT_SORTS(, false)
  KERNELWRIGHT_SORTS(Descending, true)
#undef KERNELWRIGHT_TYPES
#undef KERNELWRIGHT_EXTENT
#undef KERNELWRIGHT_PASS
#undef KERNELWRIGHT_EACH
#undef KERNELWRIGHT_RANGE
};

}  // namespace cub

#undef KERNELWRIGHT_SORTS
#undef KERNELWRIGHT_BITS
#undef KERNELWRIGHT_OR_SIZE
#undef KERNELWRIGHT_STREAM
#undef KERNELWRIGHT_STORAGE
