// __CUDA_ARCH__ asks two questions. "Is this the device pass?" is translated to
// __HIP_DEVICE_COMPILE__, and "is this feature there?" to the value below.
#pragma once

// Each unit chooses its own level before it gets here; -D overrides them all.
#ifndef KERNELWRIGHT_CUDA_LEVEL
#define KERNELWRIGHT_CUDA_LEVEL @LEVEL@
#endif

// As under nvcc, the host pass has no architecture, so it never takes a device-only branch.
#ifdef __HIP_DEVICE_COMPILE__
#define KERNELWRIGHT_CUDA_ARCH KERNELWRIGHT_CUDA_LEVEL
#endif
