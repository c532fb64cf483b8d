// The ways into features that the emulator lacks, each as an error that says so. Other names are just undeclared.
#pragma once

#define KERNELWRIGHT_NO_TEXTURES _Pragma("GCC error \"the emulator has no textures or surfaces\"")
#define cudaTextureObject_t KERNELWRIGHT_NO_TEXTURES unsigned long long
#define cudaSurfaceObject_t KERNELWRIGHT_NO_TEXTURES unsigned long long
#define cudaArray_t KERNELWRIGHT_NO_TEXTURES cudaArray*
#define cudaGraph_t _Pragma("GCC error \"the emulator has no graphs\"") void*
