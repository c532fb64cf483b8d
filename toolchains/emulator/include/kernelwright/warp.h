// Shuffles, votes, matches and reductions. With 64 lanes a mask means what it does after translation to HIP.
#pragma once

#include <type_traits>

#include "meeting.h"

namespace kw_emulator {

#ifdef KERNELWRIGHT_WARPS_OF_32
constexpr bool has_wide_masks = false;
#else
constexpr bool has_wide_masks = warp_size == 64;
#endif
using Mask = std::conditional_t<has_wide_masks, Lanes, unsigned>;

constexpr Lanes run_of_lanes(int first, int count) { return ~0ull >> (64 - count) << first; }

// The lanes that act as the caller's warp in one call, and those of them that the mask names.
struct Team {
  int first, size;
  Lanes named;

  template <class Bits>
  Team(Bits mask) : first(lane_id() & 32), size(32), named(Lanes(static_cast<unsigned>(mask)) << first) {
    const bool is_wide = sizeof(Bits) > 4;
    if (has_wide_masks && (is_wide ? Lanes(mask) >> 32 != 0 : static_cast<unsigned>(mask) == ~0u)) {
      first = 0, size = 64, named = is_wide ? Lanes(mask) : ~0ull;
    }
  }
  Team(int first, int size, Lanes named) : first(first), size(size), named(named) {}

  Mask as_mask(Lanes lanes) const { return static_cast<Mask>((lanes & named) >> first); }

  // The length of the runs of lanes that shuffle among themselves.
  int segment(int width, Site site) const {
    if (width <= 0 || (width & (width - 1))) fail(site, "a shuffle's width must be a power of 2, and is %d", width);
    return width < size ? width : size;
  }
};

// For the functions without a mask, which act on whichever lanes are together.
inline Team whole_warp() { return {0, warp_size, 0}; }

template <class T>
T read_lane(Lanes named, T value, int source, Site site) {
  Word words[(sizeof(T) + 7) / 8] = {};
  __builtin_memcpy(words, static_cast<const void*>(&value), sizeof(T));
  for (Word& word : words) word = meet(Operation::shuffle, named, word, site).of(source);
  __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

// Each gives the lane to read, for a segment of `size` in a team of `whole`.
inline int source_at(int index, int size, int) { return (lane_id() & -size) + (index & (size - 1)); }
inline int source_below(unsigned delta, int size, int) {
  return lane_id() - (delta <= unsigned(lane_id() & (size - 1)) ? delta : 0);
}
inline int source_above(unsigned delta, int size, int) {
  return lane_id() + (delta < unsigned(size - (lane_id() & (size - 1))) ? delta : 0);
}
inline int source_across(int flip, int size, int whole) {
  const int other = lane_id() ^ (flip & (whole - 1));
  return other < (lane_id() & -size) + size ? other : lane_id();
}

// The lanes that offered the same as the caller, and all that took part.
struct Agreement {
  Lanes same, present;
};

template <class T>
Agreement compare(Operation operation, Lanes named, T value, Site site) {
  static_assert(sizeof(T) <= 8, "only values of up to 64 bits can be matched");
  Word word = 0;
  __builtin_memcpy(&word, static_cast<const void*>(&value), sizeof(T));
  const Meeting meeting = meet(operation, named, word, site);
  Lanes same = 0;
  for (int lane = 0; lane < warp_size; ++lane) same |= Lanes(meeting.offers[lane] == word) << lane;
  return {same & meeting.present, meeting.present};
}

inline Lanes ballot(Lanes named, bool vote, Site site) {
  const Agreement found = compare(Operation::vote, named, vote, site);
  return (vote ? found.same : found.present & ~found.same) & (named ? named : ~0ull);
}

template <class T, class Combine>
T reduce_lanes(Team team, T value, Combine combine, Site site) {
  const Meeting meeting = meet(Operation::reduce, team.named, value, site);
  for (int lane = 0; lane < warp_size; ++lane) {
    if (lane != lane_id() && (meeting.present & team.named) >> lane & 1) value = combine(value, T(meeting.of(lane)));
  }
  return value;
}

}  // namespace kw_emulator

#define KERNELWRIGHT_SHUFFLE(name, Operand, source)                                                                    \
  template <class Bits, class T>                                                                                       \
  T name##_sync(Bits mask, T value, Operand operand, int width = kw_emulator::warp_size, KERNELWRIGHT_SITE) {          \
    const kw_emulator::Team team(mask);                                                                                \
    const int lane = kw_emulator::source(operand, team.segment(width, site), team.size);                               \
    return kw_emulator::read_lane(team.named, value, lane, site);                                                      \
  }                                                                                                                    \
  template <class T, class = void>                                                                                     \
  T name(T value, Operand operand, int width = kw_emulator::warp_size, KERNELWRIGHT_SITE) {                            \
    const kw_emulator::Team team = kw_emulator::whole_warp();                                                          \
    return kw_emulator::read_lane(0, value, kw_emulator::source(operand, team.segment(width, site), team.size), site); \
  }
KERNELWRIGHT_SHUFFLE(__shfl, int, source_at)
KERNELWRIGHT_SHUFFLE(__shfl_up, unsigned, source_below)
KERNELWRIGHT_SHUFFLE(__shfl_down, unsigned, source_above)
KERNELWRIGHT_SHUFFLE(__shfl_xor, int, source_across)
#undef KERNELWRIGHT_SHUFFLE

inline kw_emulator::Mask __ballot_sync(kw_emulator::Team team, int vote, KERNELWRIGHT_SITE) {
  return team.as_mask(kw_emulator::ballot(team.named, vote, site));
}
inline int __any_sync(kw_emulator::Team team, int vote, KERNELWRIGHT_SITE) {
  return __ballot_sync(team, vote, site) != 0;
}
inline int __all_sync(kw_emulator::Team team, int vote, KERNELWRIGHT_SITE) {
  return __ballot_sync(team, !vote, site) == 0;
}
inline int __uni_sync(kw_emulator::Team team, int vote, KERNELWRIGHT_SITE) {
  const int all = __all_sync(team, vote, site);
  return all == __any_sync(team, vote, site);
}

inline std::conditional_t<kw_emulator::warp_size == 64, kw_emulator::Lanes, unsigned> __ballot(int vote,
                                                                                               KERNELWRIGHT_SITE) {
  return kw_emulator::ballot(0, vote, site);
}
inline int __any(int vote, KERNELWRIGHT_SITE) { return __ballot(vote, site) != 0; }
inline int __all(int vote, KERNELWRIGHT_SITE) { return __ballot(!vote, site) == 0; }
inline kw_emulator::Mask __activemask(KERNELWRIGHT_SITE) { return kw_emulator::Team(~0u).as_mask(__ballot(1, site)); }

inline void __syncwarp(kw_emulator::Team team = ~0u, KERNELWRIGHT_SITE) {
  kw_emulator::meet(kw_emulator::Operation::sync, team.named, 0, site);
}

template <class T>
kw_emulator::Mask __match_any_sync(kw_emulator::Team team, T value, KERNELWRIGHT_SITE) {
  return team.as_mask(kw_emulator::compare(kw_emulator::Operation::match, team.named, value, site).same);
}

template <class T>
kw_emulator::Mask __match_all_sync(kw_emulator::Team team, T value, int* all_match, KERNELWRIGHT_SITE) {
  const auto found = kw_emulator::compare(kw_emulator::Operation::match, team.named, value, site);
  *all_match = team.as_mask(found.same) == team.as_mask(found.present);
  return *all_match ? team.as_mask(team.named) : 0;
}

#define KERNELWRIGHT_REDUCTION(name, T, combined)                                                \
  template <class = void>                                                                        \
  T __reduce_##name##_sync(kw_emulator::Team team, T value, KERNELWRIGHT_SITE) {                 \
    return kw_emulator::reduce_lanes(team, value, [](T a, T b) -> T { return combined; }, site); \
  }
KERNELWRIGHT_REDUCTION(add, int, unsigned(a) + unsigned(b))
KERNELWRIGHT_REDUCTION(add, unsigned, a + b)
KERNELWRIGHT_REDUCTION(min, int, b < a ? b : a)
KERNELWRIGHT_REDUCTION(min, unsigned, b < a ? b : a)
KERNELWRIGHT_REDUCTION(max, int, b > a ? b : a)
KERNELWRIGHT_REDUCTION(max, unsigned, b > a ? b : a)
KERNELWRIGHT_REDUCTION(and, unsigned, a& b)
KERNELWRIGHT_REDUCTION(or, unsigned, a | b)
KERNELWRIGHT_REDUCTION(xor, unsigned, a ^ b)
#undef KERNELWRIGHT_REDUCTION
