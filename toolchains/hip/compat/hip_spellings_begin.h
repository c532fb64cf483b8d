// Lets headers of HIP's, up to hip_spellings_end.h, call the constructors that CUDA's vector types do not have.
#ifdef __cplusplus
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wnarrowing"
#define KERNELWRIGHT_CONSTRUCT(Vector, ...) kernelwright_compat::vectors::construct<Vector>(__VA_ARGS__)
// With nothing in the parentheses it may be `operator float2()`, which has to stay as it is.
#define KERNELWRIGHT_SECOND(first, second, ...) second
#define KERNELWRIGHT_SECOND_OF(...) KERNELWRIGHT_SECOND(__VA_ARGS__)
#define KERNELWRIGHT_AS_WRITTEN(Vector, ...) Vector()
#define KERNELWRIGHT_SPELL(Vector, ...) \
  KERNELWRIGHT_SECOND_OF(__VA_OPT__(, ) KERNELWRIGHT_CONSTRUCT, KERNELWRIGHT_AS_WRITTEN, )(Vector, __VA_ARGS__)
#define int2(...) KERNELWRIGHT_SPELL(int2, __VA_ARGS__)
#define int4(...) KERNELWRIGHT_SPELL(int4, __VA_ARGS__)
#define uint2(...) KERNELWRIGHT_SPELL(uint2, __VA_ARGS__)
#define uint4(...) KERNELWRIGHT_SPELL(uint4, __VA_ARGS__)
#define float2(...) KERNELWRIGHT_SPELL(float2, __VA_ARGS__)
#define float4(...) KERNELWRIGHT_SPELL(float4, __VA_ARGS__)
#define double2(...) KERNELWRIGHT_SPELL(double2, __VA_ARGS__)
#define double4(...) KERNELWRIGHT_SPELL(double4, __VA_ARGS__)
#endif
