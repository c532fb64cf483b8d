// All of hipCUB, with the libcu++ functors that <cub/cub.cuh> brings along.
#ifndef KERNELWRIGHT_COMPAT_CUB_H
#define KERNELWRIGHT_COMPAT_CUB_H

#include "cub_warps.h"
#include "cuda_std.h"

#if defined(__HIPCC__) && __has_include(<hipcub/hipcub.hpp>)
#include <hipcub/hipcub.hpp>
#if __has_include(<hipcub/device/device_for.hpp>)
#include <hipcub/device/device_for.hpp>
#endif

#define KERNELWRIGHT_CUB_DEBUG_EXIT(call) \
  if (HipcubDebug(call) != hipSuccess) { exit(1); }
#endif

#endif
