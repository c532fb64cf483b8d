// CUdeviceptr, and the driver's records that hold one. Each record is laid out as HIP's is, so that HIP can read it.
#ifndef KERNELWRIGHT_COMPAT_DRIVER_RECORDS_H
#define KERNELWRIGHT_COMPAT_DRIVER_RECORDS_H

#include <hip/hip_runtime_api.h>

typedef unsigned long long kw_hipDeviceptr_t;

// Declares a member with the type that it has in HIP's record, which differs from release to release.
#define KW_MEMBER(name) __typeof__(((KW_RECORD*)0)->name) name

#define KW_RECORD hip_Memcpy2D
typedef struct kw_hip_Memcpy2D {
  KW_MEMBER(srcXInBytes); KW_MEMBER(srcY); KW_MEMBER(srcMemoryType); KW_MEMBER(srcHost);
  kw_hipDeviceptr_t srcDevice;
  KW_MEMBER(srcArray); KW_MEMBER(srcPitch); KW_MEMBER(dstXInBytes); KW_MEMBER(dstY); KW_MEMBER(dstMemoryType);
  KW_MEMBER(dstHost);
  kw_hipDeviceptr_t dstDevice;
  KW_MEMBER(dstArray); KW_MEMBER(dstPitch); KW_MEMBER(WidthInBytes); KW_MEMBER(Height);
} kw_hip_Memcpy2D;
#undef KW_RECORD

#define KW_RECORD HIP_MEMCPY3D
typedef struct kw_HIP_MEMCPY3D {
  KW_MEMBER(srcXInBytes); KW_MEMBER(srcY); KW_MEMBER(srcZ); KW_MEMBER(srcLOD); KW_MEMBER(srcMemoryType);
  KW_MEMBER(srcHost);
  kw_hipDeviceptr_t srcDevice;
  KW_MEMBER(srcArray); KW_MEMBER(srcPitch); KW_MEMBER(srcHeight); KW_MEMBER(dstXInBytes); KW_MEMBER(dstY);
  KW_MEMBER(dstZ); KW_MEMBER(dstLOD); KW_MEMBER(dstMemoryType); KW_MEMBER(dstHost);
  kw_hipDeviceptr_t dstDevice;
  KW_MEMBER(dstArray); KW_MEMBER(dstPitch); KW_MEMBER(dstHeight); KW_MEMBER(WidthInBytes); KW_MEMBER(Height);
  KW_MEMBER(Depth);
} kw_HIP_MEMCPY3D;
#undef KW_RECORD

#define KW_RECORD hipMemsetParams
typedef struct kw_hipMemsetParams {
  kw_hipDeviceptr_t dst;
  KW_MEMBER(elementSize); KW_MEMBER(height); KW_MEMBER(pitch); KW_MEMBER(value); KW_MEMBER(width);
} kw_hipMemsetParams;
#undef KW_RECORD

#if HIP_VERSION_MAJOR >= 6
#define KW_RECORD hipMemAllocNodeParams
typedef struct kw_hipMemAllocNodeParams {
  KW_MEMBER(poolProps); KW_MEMBER(accessDescs); KW_MEMBER(accessDescCount); KW_MEMBER(bytesize);
  kw_hipDeviceptr_t dptr;
} kw_hipMemAllocNodeParams;
#undef KW_RECORD
#endif
#undef KW_MEMBER

typedef struct kw_HIP_RESOURCE_DESC {
  HIPresourcetype resType;
  union {
    struct { hipArray_t hArray; } array;
    struct { hipMipmappedArray_t hMipmappedArray; } mipmap;
    struct { kw_hipDeviceptr_t devPtr; hipArray_Format format; unsigned numChannels; size_t sizeInBytes; } linear;
    struct { kw_hipDeviceptr_t devPtr; hipArray_Format format; unsigned numChannels; size_t width, height, pitchInBytes; } pitch2D;
    struct { int reserved[32]; } reserved;
  } res;
  unsigned flags;
} kw_HIP_RESOURCE_DESC;

#if HIP_VERSION >= 60400000
typedef union kw_hipStreamBatchMemOpParams {
  hipStreamBatchMemOpType operation;
  struct {
    hipStreamBatchMemOpType operation;
    kw_hipDeviceptr_t address;
    union { uint32_t value; uint64_t value64; };
    unsigned flags;
    kw_hipDeviceptr_t alias;
  } waitValue, writeValue;
  struct { hipStreamBatchMemOpType operation; unsigned flags; } flushRemoteWrites, memoryBarrier;
  uint64_t pad[6];
} kw_hipStreamBatchMemOpParams;
#endif

#ifdef __cplusplus
extern "C++" {
namespace kernelwright_compat {

// HIP's record for one of those above. A release that moves a member fails here instead of misreading it.
template <class Record>
struct HipRecord;
#define KERNELWRIGHT_RECORD(Hip, member)                                                                          \
  template <>                                                                                                     \
  struct HipRecord<kw_##Hip> {                                                                                    \
    using type = Hip;                                                                                             \
    static_assert(sizeof(kw_##Hip) == sizeof(Hip) && offsetof(kw_##Hip, member) == offsetof(Hip, member), #Hip);  \
  };
KERNELWRIGHT_RECORD(hip_Memcpy2D, dstDevice)
KERNELWRIGHT_RECORD(HIP_MEMCPY3D, dstDevice)
KERNELWRIGHT_RECORD(hipMemsetParams, width)
KERNELWRIGHT_RECORD(HIP_RESOURCE_DESC, res.pitch2D.pitchInBytes)
#if HIP_VERSION_MAJOR >= 6
KERNELWRIGHT_RECORD(hipMemAllocNodeParams, dptr)
#endif
#if HIP_VERSION >= 60400000
KERNELWRIGHT_RECORD(hipStreamBatchMemOpParams, writeValue.alias)
#endif
#undef KERNELWRIGHT_RECORD

}  // namespace kernelwright_compat
}
#endif

#endif
