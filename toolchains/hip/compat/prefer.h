// Marks a project's own version of a function that HIP may have too, such as atomicMax(float*).
// To clang the mark makes it a separate overload and the better one, so the two do not clash. It has one
// condition more than KERNELWRIGHT_INSTEAD, and so wins over that too.
#pragma once

#ifdef __HIPCC__
#define KERNELWRIGHT_PREFER __attribute__((enable_if(true, ""), enable_if(true, "")))
#else
#define KERNELWRIGHT_PREFER
#endif
