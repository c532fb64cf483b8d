// Cooperative groups, with their reductions, scans and copies.
#ifndef _COOPERATIVE_GROUPS_H_
#define _COOPERATIVE_GROUPS_H_

#include "cuda_runtime.h"

#ifdef __CUDACC__
#include "kernelwright/parts/group_algorithms.h"
#include "kernelwright/parts/group_copy.h"
#endif

#endif
