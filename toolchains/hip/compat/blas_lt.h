// hipBLASLt, with the cuBLAS declarations that <cublasLt.h> brings along.
#ifndef KERNELWRIGHT_COMPAT_BLAS_LT_H
#define KERNELWRIGHT_COMPAT_BLAS_LT_H

#include "blas.h"

#if defined(__cplusplus) && __has_include(<hipblaslt/hipblaslt.h>)
#include <hipblaslt/hipblaslt.h>
#endif

#endif
