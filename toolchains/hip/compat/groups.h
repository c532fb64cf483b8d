// Cooperative groups: grids, blocks, and tiles and coalesced groups within a wavefront. HIP's own take a wavefront for
// a warp and lack much of CUDA's interface, so these stand in their place.
#ifndef KERNELWRIGHT_COMPAT_GROUPS_H
#define KERNELWRIGHT_COMPAT_GROUPS_H

#include "lanes.h"

#ifdef HIP_INCLUDE_HIP_AMD_DETAIL_HIP_COOPERATIVE_GROUPS_H
#error "<hip/hip_cooperative_groups.h> was read first. Remove the option or the untranslated header that includes it."
#endif
#define HIP_INCLUDE_HIP_HIP_COOPERATIVE_GROUP_H

#ifdef KERNELWRIGHT_WARP_FUNCTION
namespace cooperative_groups {

// Any group, when its kind is known only at run time.
class thread_group {
 public:
  KERNELWRIGHT_DEVICE unsigned long long size() const {
    return kind_ == Kind::lanes ? __builtin_popcountll(lanes_) : (kind_ == Kind::grid ? grid_size() : 1) * block_size();
  }
  KERNELWRIGHT_DEVICE unsigned long long num_threads() const { return size(); }

  KERNELWRIGHT_DEVICE unsigned long long thread_rank() const {
    if (kind_ == Kind::lanes) return __builtin_popcountll(lanes_ & ((1ull << kernelwright_compat::lane_id()) - 1));
    return (kind_ == Kind::grid ? rank_of_block() : 0) * block_size() + kernelwright_compat::rank_in_block();
  }

  KERNELWRIGHT_DEVICE void sync(KERNELWRIGHT_SITE) const {
    if (kind_ == Kind::lanes) return kernelwright_compat::sync_lanes(lanes_, site);
    kind_ == Kind::block ? kernelwright_compat::sync_block(site) : kernelwright_compat::sync_grid(site);
  }

  KERNELWRIGHT_DEVICE bool is_valid() const { return kind_ != Kind::grid || kernelwright_compat::is_cooperative_launch(); }

  // The members' places in the wavefront. None for a block or a grid.
  KERNELWRIGHT_DEVICE kernelwright_compat::LaneSet kw_lanes() const { return lanes_; }

 protected:
  enum class Kind { lanes, block, grid };

  KERNELWRIGHT_DEVICE explicit thread_group(Kind kind, kernelwright_compat::LaneSet lanes = 0)
      : kind_(kind), lanes_(lanes) {}

  static KERNELWRIGHT_DEVICE unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }
  static KERNELWRIGHT_DEVICE unsigned long long grid_size() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
  static KERNELWRIGHT_DEVICE unsigned long long rank_of_block() {
    return (1ull * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }

 private:
  Kind kind_;
  kernelwright_compat::LaneSet lanes_;
};

class thread_block : public thread_group {
 public:
  KERNELWRIGHT_DEVICE thread_block() : thread_group(Kind::block) {}

  static KERNELWRIGHT_DEVICE void sync(KERNELWRIGHT_SITE) { kernelwright_compat::sync_block(site); }
  // Arriving promises nothing until the wait, so the wait is the whole barrier.
  struct arrival_token {};
  static KERNELWRIGHT_DEVICE arrival_token barrier_arrive() { return {}; }
  static KERNELWRIGHT_DEVICE void barrier_wait(arrival_token&&, KERNELWRIGHT_SITE) { sync(site); }
  static KERNELWRIGHT_DEVICE unsigned size() { return block_size(); }
  static KERNELWRIGHT_DEVICE unsigned num_threads() { return block_size(); }
  static KERNELWRIGHT_DEVICE unsigned thread_rank() { return kernelwright_compat::rank_in_block(); }
  static KERNELWRIGHT_DEVICE dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
  static KERNELWRIGHT_DEVICE dim3 thread_index() { return dim3(threadIdx.x, threadIdx.y, threadIdx.z); }
  static KERNELWRIGHT_DEVICE dim3 dim_threads() { return dim3(blockDim.x, blockDim.y, blockDim.z); }
  static KERNELWRIGHT_DEVICE dim3 group_dim() { return dim_threads(); }
};

class grid_group : public thread_group {
 public:
  KERNELWRIGHT_DEVICE grid_group() : thread_group(Kind::grid) {}

  static KERNELWRIGHT_DEVICE void sync(KERNELWRIGHT_SITE) { kernelwright_compat::sync_grid(site); }
  struct arrival_token {};
  static KERNELWRIGHT_DEVICE arrival_token barrier_arrive() { return {}; }
  static KERNELWRIGHT_DEVICE void barrier_wait(arrival_token&&, KERNELWRIGHT_SITE) { sync(site); }
  static KERNELWRIGHT_DEVICE unsigned long long size() { return grid_size() * block_size(); }
  static KERNELWRIGHT_DEVICE unsigned long long num_threads() { return size(); }
  static KERNELWRIGHT_DEVICE unsigned long long thread_rank() {
    return rank_of_block() * block_size() + kernelwright_compat::rank_in_block();
  }
  static KERNELWRIGHT_DEVICE unsigned long long num_blocks() { return grid_size(); }
  static KERNELWRIGHT_DEVICE unsigned long long block_rank() { return rank_of_block(); }
  static KERNELWRIGHT_DEVICE dim3 block_index() { return thread_block::group_index(); }
  static KERNELWRIGHT_DEVICE dim3 dim_blocks() { return dim3(gridDim.x, gridDim.y, gridDim.z); }
  static KERNELWRIGHT_DEVICE dim3 group_dim() { return dim_blocks(); }
  // No launch here asks for clusters, and CUDA then makes each block a cluster of its own.
  static KERNELWRIGHT_DEVICE unsigned long long num_clusters() { return num_blocks(); }
  static KERNELWRIGHT_DEVICE unsigned long long cluster_rank() { return block_rank(); }
  static KERNELWRIGHT_DEVICE dim3 cluster_index() { return block_index(); }
  static KERNELWRIGHT_DEVICE dim3 dim_clusters() { return dim_blocks(); }
  static KERNELWRIGHT_DEVICE dim3 dim_threads() {
    return dim3(gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z);
  }
  static KERNELWRIGHT_DEVICE dim3 thread_index() {
    return dim3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                blockIdx.z * blockDim.z + threadIdx.z);
  }
};

}  // namespace cooperative_groups

namespace kernelwright_compat {

// What tiles and coalesced groups share. `Group` turns a set of lanes into a mask of ranks.
template <class Group, class Mask>
class LaneGroup : public cooperative_groups::thread_group {
 public:
  KERNELWRIGHT_DEVICE unsigned meta_group_rank() const { return rank_of_group_; }
  KERNELWRIGHT_DEVICE unsigned meta_group_size() const { return groups_; }

  KERNELWRIGHT_DEVICE Mask ballot(int predicate, KERNELWRIGHT_SITE) const {
    return ranks(lanes_where(kw_lanes(), predicate != 0, site));
  }
  KERNELWRIGHT_DEVICE int any(int predicate, KERNELWRIGHT_SITE) const {
    return (lanes_where(kw_lanes(), predicate != 0, site) & kw_lanes()) != 0;
  }
  KERNELWRIGHT_DEVICE int all(int predicate, KERNELWRIGHT_SITE) const { return !any(predicate == 0, site); }

  template <class T>
  KERNELWRIGHT_DEVICE Mask match_any(T value, KERNELWRIGHT_SITE) const {
    return ranks(lanes_with_same(kw_lanes(), Shuffled<T>(value), site));
  }
  template <class T>
  KERNELWRIGHT_DEVICE Mask match_all(T value, int& all_match, KERNELWRIGHT_SITE) const {
    const Mask members = ballot(1, site);
    all_match = match_any(value, site) == members;
    return all_match ? members : 0;
  }

 protected:
  KERNELWRIGHT_DEVICE LaneGroup(LaneSet lanes, unsigned rank_of_group, unsigned groups)
      : thread_group(Kind::lanes, lanes), rank_of_group_(rank_of_group), groups_(groups) {}

  // A group's shuffles give the type that they take, however small.
  template <class T>
  using Value = std::conditional_t<std::is_empty<T>::value, Shuffled<T>, std::remove_cv_t<T>>;

  template <class T>
  KERNELWRIGHT_DEVICE Value<T> read(const T& value, int lane, Site site) const {
    const Value<T> own = value;
    return read_lane(kw_lanes(), own, lane, site);
  }

 private:
  KERNELWRIGHT_DEVICE Mask ranks(LaneSet lanes) const {
    return static_cast<Mask>(static_cast<const Group*>(this)->kw_ranks_of(lanes & kw_lanes()));
  }

  unsigned rank_of_group_, groups_;
};

}  // namespace kernelwright_compat

namespace cooperative_groups {

class coalesced_group : public kernelwright_compat::LaneGroup<coalesced_group, kernelwright_compat::WholeWarpMask> {
  using LaneSet = kernelwright_compat::LaneSet;

 public:
  KERNELWRIGHT_DEVICE explicit coalesced_group(LaneSet lanes, unsigned rank_of_group = 0, unsigned groups = 1)
      : LaneGroup(lanes, rank_of_group, groups) {}

  KERNELWRIGHT_DEVICE unsigned size() const { return __builtin_popcountll(kw_lanes()); }
  KERNELWRIGHT_DEVICE unsigned num_threads() const { return size(); }
  KERNELWRIGHT_DEVICE unsigned thread_rank() const { return static_cast<unsigned>(thread_group::thread_rank()); }

  template <class T>
  KERNELWRIGHT_DEVICE Value<T> shfl(const T& value, unsigned rank, KERNELWRIGHT_SITE) const {
    return read(value, lane_of(rank % size()), site);
  }
  template <class T>
  KERNELWRIGHT_DEVICE Value<T> shfl_up(const T& value, unsigned distance, KERNELWRIGHT_SITE) const {
    return read(value, lane_of(thread_rank() - (distance <= thread_rank() ? distance : 0)), site);
  }
  template <class T>
  KERNELWRIGHT_DEVICE Value<T> shfl_down(const T& value, unsigned distance, KERNELWRIGHT_SITE) const {
    return read(value, lane_of(thread_rank() + (distance < size() - thread_rank() ? distance : 0)), site);
  }

  KERNELWRIGHT_DEVICE LaneSet kw_ranks_of(LaneSet chosen) const {
    LaneSet ranks = 0, rank = 1;
    for (LaneSet rest = kw_lanes(); rest != 0; rest &= rest - 1, rank <<= 1) ranks |= chosen & rest & -rest ? rank : 0;
    return ranks;
  }

 private:
  // A binary search, so that every member takes the same path whatever rank it asks for.
  KERNELWRIGHT_DEVICE int lane_of(unsigned rank) const {
    int lane = 0;
    for (int step = kernelwright_compat::lanes_in_wavefront() / 2; step > 0; step /= 2) {
      const unsigned before = __builtin_popcountll(kw_lanes() & ((1ull << (lane + step)) - 1));
      lane += before <= rank ? step : 0;
    }
    return lane;
  }
};

template <unsigned Size, class Parent = void>
class thread_block_tile;

template <unsigned Size>
class thread_block_tile<Size, void>
    : public kernelwright_compat::LaneGroup<
          thread_block_tile<Size>, std::conditional_t<(Size > 32), unsigned long long, kernelwright_compat::WholeWarpMask>> {
  static_assert(Size != 0 && (Size & (Size - 1)) == 0, "a tile's size must be a power of 2");
  static_assert(Size <= kernelwright_compat::wavefront_size,
                "a tile cannot be larger than a wavefront; use tiles of 32, and join them through shared memory");
  static constexpr int whole = Size > 32 ? Size : 32;

 public:
  KERNELWRIGHT_DEVICE thread_block_tile(unsigned rank_of_group, unsigned groups)
      : thread_block_tile::LaneGroup(kernelwright_compat::run_of_lanes(kernelwright_compat::start_of_run(Size), Size),
                                     rank_of_group, groups) {}

  static constexpr KERNELWRIGHT_DEVICE unsigned size() { return Size; }
  static constexpr KERNELWRIGHT_DEVICE unsigned num_threads() { return Size; }
  static KERNELWRIGHT_DEVICE unsigned thread_rank() { return kernelwright_compat::lane_id() & (Size - 1); }

  template <class T>
  KERNELWRIGHT_DEVICE auto shfl(const T& value, int rank, KERNELWRIGHT_SITE) const {
    return this->read(value, kernelwright_compat::lane_at(rank, Size, whole), site);
  }
  template <class T>
  KERNELWRIGHT_DEVICE auto shfl_up(const T& value, unsigned distance, KERNELWRIGHT_SITE) const {
    return this->read(value, kernelwright_compat::lane_below(distance, Size, whole), site);
  }
  template <class T>
  KERNELWRIGHT_DEVICE auto shfl_down(const T& value, unsigned distance, KERNELWRIGHT_SITE) const {
    return this->read(value, kernelwright_compat::lane_above(distance, Size, whole), site);
  }
  template <class T>
  KERNELWRIGHT_DEVICE auto shfl_xor(const T& value, unsigned flip, KERNELWRIGHT_SITE) const {
    return this->read(value, kernelwright_compat::lane_across(static_cast<int>(flip), Size, whole), site);
  }

  KERNELWRIGHT_DEVICE kernelwright_compat::LaneSet kw_ranks_of(kernelwright_compat::LaneSet chosen) const {
    return chosen >> kernelwright_compat::start_of_run(Size);
  }
};

template <unsigned Size, class Parent>
class thread_block_tile : public thread_block_tile<Size> {
 public:
  using thread_block_tile<Size>::thread_block_tile;
};

template <unsigned Size, class Parent>
KERNELWRIGHT_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  static_assert(!std::is_same<Parent, coalesced_group>::value, "give a coalesced group's tile size as an argument");
  return {static_cast<unsigned>(parent.thread_rank()) / Size, (static_cast<unsigned>(parent.size()) + Size - 1) / Size};
}

KERNELWRIGHT_DEVICE coalesced_group tiled_partition(const thread_group& parent, unsigned size, KERNELWRIGHT_SITE) {
  namespace compat = kernelwright_compat;
  compat::check_width("a tile's size", static_cast<int>(size), site);
  const unsigned threads = static_cast<unsigned>(parent.size()), index = static_cast<unsigned>(parent.thread_rank()) / size;
  compat::LaneSet lanes = 0;
  if (parent.kw_lanes() == 0) {
    const unsigned left = threads - index * size;
    lanes = compat::run_of_lanes(compat::start_of_run(static_cast<int>(size)), static_cast<int>(left < size ? left : size));
  }
  unsigned rank = 0;
  for (compat::LaneSet rest = parent.kw_lanes(); rest != 0; rest &= rest - 1) {
    lanes |= rank++ / size == index ? rest & -rest : 0;
  }
  return coalesced_group(lanes, index, (threads + size - 1) / size);
}

KERNELWRIGHT_DEVICE thread_block this_thread_block() { return {}; }
KERNELWRIGHT_DEVICE grid_group this_grid() { return {}; }
KERNELWRIGHT_DEVICE thread_block_tile<1> this_thread() { return {0, 1}; }

KERNELWRIGHT_DEVICE coalesced_group coalesced_threads(KERNELWRIGHT_SITE) {
  namespace compat = kernelwright_compat;
  const compat::LaneSet in_warp = compat::ballot_of_warp(true, site);
  return coalesced_group(in_warp << compat::start_of_run(compat::warp_size()));
}

// The groups are ranked by their first lanes.
template <class Label>
KERNELWRIGHT_DEVICE coalesced_group labeled_partition(const thread_group& parent, Label label, KERNELWRIGHT_SITE) {
  namespace compat = kernelwright_compat;
  const compat::LaneSet among = parent.kw_lanes();
  const compat::LaneSet same = compat::lanes_with_same(among, compat::Shuffled<Label>(label), site);
  const compat::LaneSet leaders = compat::lanes_where(among, compat::lowest_lane(same) == compat::lane_id(), site) & among;
  return coalesced_group(same, __builtin_popcountll(leaders & ((same & -same) - 1)), __builtin_popcountll(leaders));
}

KERNELWRIGHT_DEVICE coalesced_group binary_partition(const thread_group& parent, bool label, KERNELWRIGHT_SITE) {
  namespace compat = kernelwright_compat;
  const compat::LaneSet among = parent.kw_lanes();
  const compat::LaneSet in_favour = compat::lanes_where(among, label, site) & among;
  const compat::LaneSet against = compat::lanes_where(among, !label, site) & among;
  const bool is_split = in_favour != 0 && against != 0;
  return coalesced_group(label ? in_favour : against, is_split && label, is_split ? 2 : 1);
}

template <class Group>
KERNELWRIGHT_DEVICE void sync(const Group& group, KERNELWRIGHT_SITE) { group.sync(site); }

template <class Group>
KERNELWRIGHT_DEVICE auto thread_rank(const Group& group) { return group.thread_rank(); }

template <class Group>
KERNELWRIGHT_DEVICE auto group_size(const Group& group) { return group.size(); }

template <class Group, class Function, class... Arguments>
KERNELWRIGHT_DEVICE void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
  if (group.thread_rank() == 0) function(static_cast<Arguments&&>(arguments)...);
}

template <class Group, class Function, class... Arguments>
KERNELWRIGHT_DEVICE auto invoke_one_broadcast(const Group& group, Function&& function, Arguments&&... arguments) {
  std::decay_t<decltype(function(static_cast<Arguments&&>(arguments)...))> result{};
  if (group.thread_rank() == 0) result = function(static_cast<Arguments&&>(arguments)...);
  return group.shfl(result, 0);
}

#ifndef KERNELWRIGHT_EMULATOR
class multi_grid_group {
 public:
  static KERNELWRIGHT_DEVICE bool is_valid() { return __ockl_multi_grid_is_valid(); }
  static KERNELWRIGHT_DEVICE void sync(kernelwright_compat::Site = {}) { __ockl_multi_grid_sync(); }
  static KERNELWRIGHT_DEVICE unsigned long long size() { return __ockl_multi_grid_size(); }
  static KERNELWRIGHT_DEVICE unsigned long long num_threads() { return size(); }
  static KERNELWRIGHT_DEVICE unsigned long long thread_rank() { return __ockl_multi_grid_thread_rank(); }
  static KERNELWRIGHT_DEVICE unsigned grid_rank() { return __ockl_multi_grid_grid_rank(); }
  static KERNELWRIGHT_DEVICE unsigned num_grids() { return __ockl_multi_grid_num_grids(); }
};

KERNELWRIGHT_DEVICE multi_grid_group this_multi_grid() { return {}; }
#endif

}  // namespace cooperative_groups
#endif

#endif
