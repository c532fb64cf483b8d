// Where device code meets the scheduler.
#pragma once

#include "hooks.h"
#include "vectors.h"

namespace kw_emulator {

using Lanes = unsigned long long;
using Word = unsigned long long;

constexpr int warp_size = KERNELWRIGHT_WARP_SIZE;

// The running thread's coordinates. One thread runs at a time.
namespace coordinates {
extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;
}  // namespace coordinates
extern unsigned rank_in_block;

inline int lane_id() { return rank_in_block % warp_size; }

// Within one statement, a later one here counts as coming first: a store is last, and a poll before all.
enum class Operation { step, sync, shuffle, vote, poll };

// Who took part in a warp operation, and what each lane offered. It is valid until the caller's next one.
struct Meeting {
  Lanes present;
  const Word* offers;

  // An AMD GPU reads zero from a lane that is not there; on an NVIDIA GPU the value is undefined.
  Word of(int lane) const { return present >> lane & 1 ? offers[lane] : 0; }
};

// With 32 lanes, waits for those `named`, as NVIDIA GPUs do. With 64 lanes, or none named, meets the lanes that have
// taken the same path, as AMD GPUs do.
Meeting meet(Operation operation, Lanes named, Word offer, Site site);

struct Tally {
  unsigned arrived, in_favour;
};
Tally sync_block(bool vote, Site site);
void sync_grid(Site site);
bool is_cooperative_launch();

[[noreturn]] void trap(Site site);
[[noreturn]] __attribute__((format(printf, 2, 3))) void fail(Site site, const char* format, ...);
bool is_on_own_stack(const void* address);
long long clock_ticks();

}  // namespace kw_emulator
