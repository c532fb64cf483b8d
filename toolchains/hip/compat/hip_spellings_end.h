// Ends what hip_spellings_begin.h began.
#ifdef __cplusplus
#undef int2
#undef int4
#undef uint2
#undef uint4
#undef float2
#undef float4
#undef double2
#undef double4
#undef KERNELWRIGHT_SPELL
#undef KERNELWRIGHT_AS_WRITTEN
#undef KERNELWRIGHT_SECOND_OF
#undef KERNELWRIGHT_SECOND
#undef KERNELWRIGHT_CONSTRUCT
#pragma GCC diagnostic pop
#endif
