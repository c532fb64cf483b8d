// hipSOLVER, with the cuBLAS and cuSPARSE declarations that cuSOLVER's headers bring along.
#ifndef KERNELWRIGHT_COMPAT_SOLVER_H
#define KERNELWRIGHT_COMPAT_SOLVER_H

#include "blas.h"

#if __has_include(<hipsparse/hipsparse.h>)
#include <hipsparse/hipsparse.h>
#endif
#if __has_include(<hipsolver/hipsolver.h>)
#include <hipsolver/hipsolver.h>
#endif

#endif
