// A thread's coordinates, barriers and fences.
#pragma once

#include "meeting.h"
#include "parts/base.h"

using kw_emulator::coordinates::blockDim;
using kw_emulator::coordinates::blockIdx;
using kw_emulator::coordinates::gridDim;
using kw_emulator::coordinates::threadIdx;
constexpr int warpSize = kw_emulator::warp_size;

inline void __syncthreads(KERNELWRIGHT_SITE) { kw_emulator::sync_block(false, site); }
inline int __syncthreads_count(int vote, KERNELWRIGHT_SITE) { return kw_emulator::sync_block(vote, site).in_favour; }
inline int __syncthreads_or(int vote, KERNELWRIGHT_SITE) { return __syncthreads_count(vote, site) != 0; }
inline int __syncthreads_and(int vote, KERNELWRIGHT_SITE) { return __syncthreads_count(!vote, site) == 0; }

// Memory is always in order. A fence is still a point that a warp's lanes pass together, and may be part of a wait.
inline void __threadfence(KERNELWRIGHT_SITE) { kw_emulator::poll(site), kw_emulator::keep_step(); }
inline void __threadfence_block(KERNELWRIGHT_SITE) { __threadfence(site); }
inline void __threadfence_system(KERNELWRIGHT_SITE) { __threadfence(site); }
inline void __nanosleep(unsigned, KERNELWRIGHT_SITE) { kw_emulator::poll(site); }

[[noreturn]] inline void __trap(KERNELWRIGHT_SITE) { kw_emulator::trap(site); }
inline void __brkpt(KERNELWRIGHT_SITE) { kw_emulator::trap(site); }
KERNELWRIGHT_SUPPLY long long clock64() { return kw_emulator::clock_ticks(); }

KERNELWRIGHT_SUPPLY unsigned __isShared(const void* address) { return kw_emulator::is_shared(address); }
KERNELWRIGHT_SUPPLY unsigned __isLocal(const void* address) { return kw_emulator::is_on_own_stack(address); }
KERNELWRIGHT_SUPPLY unsigned __isGlobal(const void* address) { return !__isShared(address) && !__isLocal(address); }

template <class T, class = void>
T __ldg(const T* address) { return *address; }

template <class T, class = void>
T __ldcg(const T* address, KERNELWRIGHT_SITE) { return kw_emulator::poll(site), *address; }

#ifndef __clang__
#define __builtin_assume(condition) static_cast<void>(0)
#endif
