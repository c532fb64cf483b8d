// CUB's warp, block and common device algorithms. Each gives CUB's results, in the plainest way.
#pragma once

#include <kernelwright/cub/basics.h>
#include <kernelwright/cub/device.h>
#ifdef __CUDACC__
#include <kernelwright/cub/collectives.h>
#include <kernelwright/cub/movement.h>
#endif
