// nvcuda::wmma, as the compatibility header for HIP computes it. A fragment's elements lie otherwise than on a GPU.
#pragma once

#include "cuda_bf16.h"

#ifdef __CUDACC__
#include "kernelwright/parts/wmma.h"
#endif
