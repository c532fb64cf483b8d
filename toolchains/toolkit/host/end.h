// Ends what begin.h began.
#pragma pop_macro("__NVCC__")
#pragma pop_macro("__HIP_PLATFORM_AMD__")
