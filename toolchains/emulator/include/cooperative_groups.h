// Cooperative groups: grids, blocks, and tiles and coalesced groups within one warp.
#ifndef _COOPERATIVE_GROUPS_H_
#define _COOPERATIVE_GROUPS_H_

#include "cuda_runtime.h"

#ifdef __CUDACC__
namespace cooperative_groups {

// A whole block, or some lanes of a warp.
class thread_group {
 public:
  unsigned size() const { return lanes ? __popcll(lanes) : blockDim.x * blockDim.y * blockDim.z; }
  unsigned num_threads() const { return size(); }
  unsigned thread_rank() const {
    return lanes ? __popcll(lanes & ((1ull << kw_emulator::lane_id()) - 1)) : kw_emulator::rank_in_block;
  }
  void sync(KERNELWRIGHT_SITE) const {
    lanes ? void(kw_emulator::meet(kw_emulator::Operation::sync, lanes, 0, site)) : __syncthreads(site);
  }

  // None for a block.
  kw_emulator::Lanes lanes = 0;
};

class thread_block : public thread_group {
 public:
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 group_dim() { return blockDim; }
  static dim3 dim_threads() { return blockDim; }
};

class grid_group {
 public:
  static bool is_valid() { return kw_emulator::is_cooperative_launch(); }
  static void sync(KERNELWRIGHT_SITE) { kw_emulator::sync_grid(site); }
  static dim3 block_index() { return blockIdx; }
  static dim3 group_dim() { return gridDim; }
  static dim3 dim_blocks() { return gridDim; }
  static unsigned long long num_blocks() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
  static unsigned long long block_rank() {
    return (1ull * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  static unsigned long long size() { return num_blocks() * thread_block().size(); }
  static unsigned long long num_threads() { return size(); }
  static unsigned long long thread_rank() { return block_rank() * thread_block().size() + kw_emulator::rank_in_block; }
};

class coalesced_group : public thread_group {
 public:
  explicit coalesced_group(kw_emulator::Lanes lanes, unsigned rank = 0, unsigned count = 1)
      : thread_group{lanes}, rank_of_group(rank), groups(count) {}

  unsigned meta_group_rank() const { return rank_of_group; }
  unsigned meta_group_size() const { return groups; }

  template <class T>
  T shfl(T value, unsigned rank, KERNELWRIGHT_SITE) const {
    return kw_emulator::read_lane(lanes, value, lane_of(rank % size()), site);
  }
  template <class T>
  T shfl_up(T value, unsigned delta, KERNELWRIGHT_SITE) const {
    return shfl(value, thread_rank() - (delta <= thread_rank() ? delta : 0), site);
  }
  template <class T>
  T shfl_down(T value, unsigned delta, KERNELWRIGHT_SITE) const {
    return shfl(value, thread_rank() + (delta < size() - thread_rank() ? delta : 0), site);
  }
  template <class T>
  T shfl_xor(T value, unsigned flip, KERNELWRIGHT_SITE) const {
    return shfl(value, (thread_rank() ^ flip) < size() ? thread_rank() ^ flip : thread_rank(), site);
  }

  kw_emulator::Mask ballot(int vote, KERNELWRIGHT_SITE) const {
    return by_rank(kw_emulator::ballot(lanes, vote, site));
  }
  int any(int vote, KERNELWRIGHT_SITE) const { return ballot(vote, site) != 0; }
  int all(int vote, KERNELWRIGHT_SITE) const { return ballot(!vote, site) == 0; }

  template <class T>
  kw_emulator::Mask match_any(T value, KERNELWRIGHT_SITE) const {
    return by_rank(lanes_with(value, site));
  }
  template <class T>
  kw_emulator::Mask match_all(T value, int& all_match, KERNELWRIGHT_SITE) const {
    all_match = lanes_with(value, site) == lanes;
    return all_match ? by_rank(lanes) : 0;
  }

  template <class T>
  kw_emulator::Lanes lanes_with(T value, kw_emulator::Site site) const {
    return kw_emulator::compare(kw_emulator::Operation::match, lanes, value, site).same & lanes;
  }

  int lane_of(unsigned rank) const {
    kw_emulator::Lanes rest = lanes;
    const int first = __builtin_ctzll(rest);
    if (rest == kw_emulator::run_of_lanes(first, size())) return first + rank;
    while (rank--) rest &= rest - 1;
    return __builtin_ctzll(rest);
  }

 private:
  unsigned rank_of_group, groups;

  kw_emulator::Mask by_rank(kw_emulator::Lanes chosen) const {
    kw_emulator::Mask ranks = 0;
    for (unsigned rank = 0; rank < size(); ++rank) ranks |= kw_emulator::Mask(chosen >> lane_of(rank) & 1) << rank;
    return ranks;
  }
};

inline coalesced_group tiled_partition(const thread_group& parent, unsigned size, KERNELWRIGHT_SITE) {
  if (size == 0 || size > warpSize || (size & (size - 1))) {
    kw_emulator::fail(site, "a tile's size must be a power of 2 up to %d, and is %u", warpSize, size);
  }
  const unsigned index = parent.thread_rank() / size, count = (parent.size() + size - 1) / size;
  kw_emulator::Lanes lanes = parent.lanes ? 0 : kw_emulator::run_of_lanes(kw_emulator::lane_id() & -size, size);
  unsigned rank = 0;
  for (kw_emulator::Lanes rest = parent.lanes; rest; rest &= rest - 1)
    lanes |= rank++ / size == index ? rest & -rest : 0;
  return coalesced_group(lanes, index, count);
}

template <unsigned Size, class Parent = void>
class thread_block_tile : public thread_block_tile<Size> {
 public:
  using thread_block_tile<Size>::thread_block_tile;
};

template <unsigned Size>
class thread_block_tile<Size, void> : public coalesced_group {
  static_assert(Size <= warpSize, "the emulator has no tiles larger than a warp");

 public:
  explicit thread_block_tile(const coalesced_group& group) : coalesced_group(group) {}
  static constexpr unsigned size() { return Size; }
  static constexpr unsigned num_threads() { return Size; }
};

template <unsigned Size, class Parent>
thread_block_tile<Size, Parent> tiled_partition(const Parent& parent, KERNELWRIGHT_SITE) {
  return thread_block_tile<Size, Parent>(tiled_partition(parent, Size, site));
}

inline thread_block this_thread_block() { return {}; }
inline grid_group this_grid() { return {}; }
inline thread_block_tile<1> this_thread() { return tiled_partition<1>(this_thread_block()); }
inline coalesced_group coalesced_threads(KERNELWRIGHT_SITE) { return coalesced_group(__ballot(1, site)); }

template <class Label>
coalesced_group labeled_partition(const coalesced_group& parent, Label label, KERNELWRIGHT_SITE) {
  return coalesced_group(parent.lanes_with(label, site));
}

inline coalesced_group binary_partition(const coalesced_group& parent, bool label, KERNELWRIGHT_SITE) {
  return coalesced_group(parent.lanes_with(label, site), label, 2);
}

template <class Group>
void sync(const Group& group, KERNELWRIGHT_SITE) {
  group.sync(site);
}
template <class Group>
auto thread_rank(const Group& group) {
  return group.thread_rank();
}
template <class Group>
auto group_size(const Group& group) {
  return group.size();
}

}  // namespace cooperative_groups

#include "kernelwright/group_algorithms.h"
#endif

#endif
