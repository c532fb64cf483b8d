// The headers that NVIDIA's Thrust brings along with any algorithm or container, and AMD's does not.
#ifndef KERNELWRIGHT_COMPAT_THRUST_EXTRAS_H
#define KERNELWRIGHT_COMPAT_THRUST_EXTRAS_H

#if defined(__HIPCC__) && __has_include(<thrust/sequence.h>)
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/sequence.h>
#include <thrust/tabulate.h>
#include <thrust/zip_function.h>
#endif

#endif
