// The driver's calls, with an integer for a device address. CUdeviceptr is an integer in CUDA and a void* in HIP.
//
// HIP's own type and calls stay as they are, so a project's branch for HIP may use them beside these overloads.
#ifndef KERNELWRIGHT_COMPAT_DRIVER_H
#define KERNELWRIGHT_COMPAT_DRIVER_H

#include "driver_records.h"

// An overload of hipFree would break `std::shared_ptr<T>(pointer, cudaFree)`, so the driver's forms have own names.
static inline hipError_t kw_hipFree(kw_hipDeviceptr_t address) { return hipFree((void*)address); }

static inline hipError_t kw_hipFreeAsync(kw_hipDeviceptr_t address, hipStream_t stream) {
  return hipFreeAsync((void*)address, stream);
}

static inline hipError_t kw_hipIpcCloseMemHandle(kw_hipDeviceptr_t address) { return hipIpcCloseMemHandle((void*)address); }

// These two copy in whichever direction the addresses imply.
static inline hipError_t kw_hipMemcpy(kw_hipDeviceptr_t to, kw_hipDeviceptr_t from, size_t bytes) {
  return hipMemcpy((void*)to, (const void*)from, bytes, hipMemcpyDefault);
}

static inline hipError_t kw_hipMemcpyAsync(kw_hipDeviceptr_t to, kw_hipDeviceptr_t from, size_t bytes, hipStream_t stream) {
  return hipMemcpyAsync((void*)to, (const void*)from, bytes, hipMemcpyDefault, stream);
}

#ifndef __cplusplus
// C has no overloads. It converts an integer to a pointer by itself, which new compilers refuse unless told otherwise.
#pragma GCC diagnostic ignored "-Wint-conversion"
#pragma GCC diagnostic ignored "-Wincompatible-pointer-types"
#else
extern "C++" {
namespace kernelwright_compat {

// A parameter that takes CUDA's type and holds HIP's. Reaching it takes a conversion, so HIP's own function is the
// better overload wherever it fits, as it does for a literal 0.
template <class Cuda, class Hip>
struct DriverArgument {
  Hip hip;
  DriverArgument(Cuda given) : hip(reinterpret_cast<Hip>(given)) {}
};

// The overloads below take the types of their parameters from this, which delays the lookup of HIP's function until
// it is called. An older HIP lacks some.
template <class>
struct DriverTypes {
  using Address = DriverArgument<kw_hipDeviceptr_t, void*>;
  using AddressOut = DriverArgument<kw_hipDeviceptr_t*, void**>;
  template <class Record>
  using In = DriverArgument<const Record*, const typename HipRecord<Record>::type*>;
  template <class Record>
  using Out = DriverArgument<Record*, typename HipRecord<Record>::type*>;
};

}  // namespace kernelwright_compat

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#define KERNELWRIGHT_OVERLOAD(name, parameters, arguments)      \
  template <class Types = kernelwright_compat::DriverTypes<void>> \
  hipError_t name parameters {                                  \
    return name arguments;                                      \
  }
#define KW_ADDRESS typename Types::Address
#define KW_ADDRESS_OUT typename Types::AddressOut
#define KW_IN(Record) typename Types::template In<Record>
#define KW_OUT(Record) typename Types::template Out<Record>

// Allocating.
KERNELWRIGHT_OVERLOAD(hipMalloc, (KW_ADDRESS_OUT out, size_t bytes), (out.hip, bytes))
KERNELWRIGHT_OVERLOAD(hipMallocManaged, (KW_ADDRESS_OUT out, size_t bytes, unsigned flags), (out.hip, bytes, flags))
KERNELWRIGHT_OVERLOAD(hipMallocAsync, (KW_ADDRESS_OUT out, size_t bytes, hipStream_t stream), (out.hip, bytes, stream))
KERNELWRIGHT_OVERLOAD(hipMallocFromPoolAsync, (KW_ADDRESS_OUT out, size_t bytes, hipMemPool_t pool, hipStream_t stream),
                      (out.hip, bytes, pool, stream))
KERNELWRIGHT_OVERLOAD(hipMemAllocPitch, (KW_ADDRESS_OUT out, size_t* pitch, size_t width, size_t height, unsigned element),
                      (out.hip, pitch, width, height, element))

// Finding and sharing addresses.
KERNELWRIGHT_OVERLOAD(hipModuleGetGlobal, (KW_ADDRESS_OUT out, size_t* bytes, hipModule_t module, const char* name),
                      (out.hip, bytes, module, name))
KERNELWRIGHT_OVERLOAD(hipMemGetAddressRange, (KW_ADDRESS_OUT base, size_t* bytes, KW_ADDRESS at), (base.hip, bytes, at.hip))
KERNELWRIGHT_OVERLOAD(hipHostGetDevicePointer, (KW_ADDRESS_OUT out, void* host, unsigned flags), (out.hip, host, flags))
KERNELWRIGHT_OVERLOAD(hipIpcGetMemHandle, (hipIpcMemHandle_t* handle, KW_ADDRESS at), (handle, at.hip))
KERNELWRIGHT_OVERLOAD(hipIpcOpenMemHandle, (KW_ADDRESS_OUT out, hipIpcMemHandle_t handle, unsigned flags),
                      (out.hip, handle, flags))
KERNELWRIGHT_OVERLOAD(hipMemPoolExportPointer, (hipMemPoolPtrExportData* data, KW_ADDRESS at), (data, at.hip))
KERNELWRIGHT_OVERLOAD(hipMemPoolImportPointer, (KW_ADDRESS_OUT out, hipMemPool_t pool, hipMemPoolPtrExportData* data),
                      (out.hip, pool, data))
KERNELWRIGHT_OVERLOAD(hipExternalMemoryGetMappedBuffer,
                      (KW_ADDRESS_OUT out, hipExternalMemory_t memory, const hipExternalMemoryBufferDesc* buffer),
                      (out.hip, memory, buffer))
KERNELWRIGHT_OVERLOAD(hipGraphicsResourceGetMappedPointer, (KW_ADDRESS_OUT out, size_t* bytes, hipGraphicsResource_t resource),
                      (out.hip, bytes, resource))

// Copying. Before ROCm 7, HIP's copies from the host take a source that is not const.
KERNELWRIGHT_OVERLOAD(hipMemcpyHtoD, (KW_ADDRESS to, const void* from, size_t bytes), (to.hip, const_cast<void*>(from), bytes))
KERNELWRIGHT_OVERLOAD(hipMemcpyHtoDAsync, (KW_ADDRESS to, const void* from, size_t bytes, hipStream_t stream),
                      (to.hip, const_cast<void*>(from), bytes, stream))
KERNELWRIGHT_OVERLOAD(hipMemcpyDtoH, (void* to, KW_ADDRESS from, size_t bytes), (to, from.hip, bytes))
KERNELWRIGHT_OVERLOAD(hipMemcpyDtoHAsync, (void* to, KW_ADDRESS from, size_t bytes, hipStream_t stream),
                      (to, from.hip, bytes, stream))
KERNELWRIGHT_OVERLOAD(hipMemcpyDtoD, (KW_ADDRESS to, KW_ADDRESS from, size_t bytes), (to.hip, from.hip, bytes))
KERNELWRIGHT_OVERLOAD(hipMemcpyDtoDAsync, (KW_ADDRESS to, KW_ADDRESS from, size_t bytes, hipStream_t stream),
                      (to.hip, from.hip, bytes, stream))
KERNELWRIGHT_OVERLOAD(hipMemcpyDtoA, (hipArray_t to, size_t offset, KW_ADDRESS from, size_t bytes), (to, offset, from.hip, bytes))
KERNELWRIGHT_OVERLOAD(hipMemcpyAtoD, (KW_ADDRESS to, hipArray_t from, size_t offset, size_t bytes), (to.hip, from, offset, bytes))
KERNELWRIGHT_OVERLOAD(hipMemcpyParam2D, (KW_IN(kw_hip_Memcpy2D) copy), (copy.hip))
KERNELWRIGHT_OVERLOAD(hipMemcpyParam2DAsync, (KW_IN(kw_hip_Memcpy2D) copy, hipStream_t stream), (copy.hip, stream))
KERNELWRIGHT_OVERLOAD(hipDrvMemcpy2DUnaligned, (KW_IN(kw_hip_Memcpy2D) copy), (copy.hip))
KERNELWRIGHT_OVERLOAD(hipDrvMemcpy3D, (KW_IN(kw_HIP_MEMCPY3D) copy), (copy.hip))
KERNELWRIGHT_OVERLOAD(hipDrvMemcpy3DAsync, (KW_IN(kw_HIP_MEMCPY3D) copy, hipStream_t stream), (copy.hip, stream))

// Filling.
#define KERNELWRIGHT_FILLS(bits, T)                                                                                        \
  KERNELWRIGHT_OVERLOAD(hipMemsetD##bits, (KW_ADDRESS to, T value, size_t count), (to.hip, value, count))                  \
  KERNELWRIGHT_OVERLOAD(hipMemsetD##bits##Async, (KW_ADDRESS to, T value, size_t count, hipStream_t stream),               \
                        (to.hip, value, count, stream))                                                                    \
  KERNELWRIGHT_OVERLOAD(hipMemsetD2D##bits, (KW_ADDRESS to, size_t pitch, T value, size_t width, size_t height),           \
                        (to.hip, pitch, value, width, height))                                                             \
  KERNELWRIGHT_OVERLOAD(hipMemsetD2D##bits##Async,                                                                         \
                        (KW_ADDRESS to, size_t pitch, T value, size_t width, size_t height, hipStream_t stream),           \
                        (to.hip, pitch, value, width, height, stream))
KERNELWRIGHT_FILLS(8, unsigned char)
KERNELWRIGHT_FILLS(16, unsigned short)
KERNELWRIGHT_FILLS(32, int)  // It must be HIP's type, or a literal 0 for the address would fit both overloads alike.
#undef KERNELWRIGHT_FILLS

// Virtual memory.
KERNELWRIGHT_OVERLOAD(hipMemAddressReserve,
                      (KW_ADDRESS_OUT out, size_t bytes, size_t alignment, KW_ADDRESS wanted, unsigned long long flags),
                      (out.hip, bytes, alignment, wanted.hip, flags))
KERNELWRIGHT_OVERLOAD(hipMemAddressFree, (KW_ADDRESS at, size_t bytes), (at.hip, bytes))
KERNELWRIGHT_OVERLOAD(hipMemMap,
                      (KW_ADDRESS at, size_t bytes, size_t offset, hipMemGenericAllocationHandle_t handle, unsigned long long flags),
                      (at.hip, bytes, offset, handle, flags))
KERNELWRIGHT_OVERLOAD(hipMemUnmap, (KW_ADDRESS at, size_t bytes), (at.hip, bytes))
KERNELWRIGHT_OVERLOAD(hipMemSetAccess, (KW_ADDRESS at, size_t bytes, const hipMemAccessDesc* access, size_t count),
                      (at.hip, bytes, access, count))
KERNELWRIGHT_OVERLOAD(hipMemGetAccess, (unsigned long long* flags, const hipMemLocation* location, KW_ADDRESS at),
                      (flags, location, at.hip))

// Attributes and managed memory.
KERNELWRIGHT_OVERLOAD(hipPointerGetAttribute, (void* data, hipPointer_attribute which, KW_ADDRESS at), (data, which, at.hip))
KERNELWRIGHT_OVERLOAD(hipPointerSetAttribute, (const void* data, hipPointer_attribute which, KW_ADDRESS at), (data, which, at.hip))
KERNELWRIGHT_OVERLOAD(hipDrvPointerGetAttributes, (unsigned count, hipPointer_attribute* which, void** data, KW_ADDRESS at),
                      (count, which, data, at.hip))
KERNELWRIGHT_OVERLOAD(hipMemPrefetchAsync, (KW_ADDRESS at, size_t bytes, int device, hipStream_t stream),
                      (at.hip, bytes, device, stream))
KERNELWRIGHT_OVERLOAD(hipMemPrefetchAsync_v2,
                      (KW_ADDRESS at, size_t bytes, hipMemLocation location, unsigned flags, hipStream_t stream),
                      (at.hip, bytes, location, flags, stream))
KERNELWRIGHT_OVERLOAD(hipMemAdvise, (KW_ADDRESS at, size_t bytes, hipMemoryAdvise advice, int device),
                      (at.hip, bytes, advice, device))
KERNELWRIGHT_OVERLOAD(hipMemRangeGetAttribute, (void* data, size_t size, hipMemRangeAttribute which, KW_ADDRESS at, size_t bytes),
                      (data, size, which, at.hip, bytes))
KERNELWRIGHT_OVERLOAD(hipMemRangeGetAttributes,
                      (void** data, size_t* sizes, hipMemRangeAttribute* which, size_t count, KW_ADDRESS at, size_t bytes),
                      (data, sizes, which, count, at.hip, bytes))

// Streams.
KERNELWRIGHT_OVERLOAD(hipStreamAttachMemAsync, (hipStream_t stream, KW_ADDRESS at, size_t bytes, unsigned flags),
                      (stream, at.hip, bytes, flags))
#define KERNELWRIGHT_STREAM_VALUE(name, T) \
  KERNELWRIGHT_OVERLOAD(name, (hipStream_t stream, KW_ADDRESS at, T value, unsigned flags), (stream, at.hip, value, flags))
KERNELWRIGHT_STREAM_VALUE(hipStreamWaitValue32, uint32_t)
KERNELWRIGHT_STREAM_VALUE(hipStreamWaitValue64, uint64_t)
KERNELWRIGHT_STREAM_VALUE(hipStreamWriteValue32, uint32_t)
KERNELWRIGHT_STREAM_VALUE(hipStreamWriteValue64, uint64_t)
#undef KERNELWRIGHT_STREAM_VALUE

// Textures.
KERNELWRIGHT_OVERLOAD(hipTexRefGetAddress, (KW_ADDRESS_OUT out, const textureReference* texture), (out.hip, texture))
KERNELWRIGHT_OVERLOAD(hipTexRefSetAddress, (size_t* offset, textureReference* texture, KW_ADDRESS at, size_t bytes),
                      (offset, texture, at.hip, bytes))
KERNELWRIGHT_OVERLOAD(hipTexRefSetAddress2D,
                      (textureReference* texture, const HIP_ARRAY_DESCRIPTOR* array, KW_ADDRESS at, size_t pitch),
                      (texture, array, at.hip, pitch))
KERNELWRIGHT_OVERLOAD(hipTexObjectCreate,
                      (hipTextureObject_t* out, KW_IN(kw_HIP_RESOURCE_DESC) resource, const HIP_TEXTURE_DESC* texture,
                       const HIP_RESOURCE_VIEW_DESC* view),
                      (out, resource.hip, texture, view))
KERNELWRIGHT_OVERLOAD(hipTexObjectGetResourceDesc, (KW_OUT(kw_HIP_RESOURCE_DESC) out, hipTextureObject_t texture),
                      (out.hip, texture))

// Graphs.
#define KW_NEW_NODE hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after, size_t count
KERNELWRIGHT_OVERLOAD(hipDrvGraphAddMemFreeNode, (KW_NEW_NODE, KW_ADDRESS at), (node, graph, after, count, at.hip))
KERNELWRIGHT_OVERLOAD(hipDrvGraphAddMemcpyNode, (KW_NEW_NODE, KW_IN(kw_HIP_MEMCPY3D) copy, hipCtx_t context),
                      (node, graph, after, count, copy.hip, context))
KERNELWRIGHT_OVERLOAD(hipDrvGraphMemcpyNodeGetParams, (hipGraphNode_t node, KW_OUT(kw_HIP_MEMCPY3D) out), (node, out.hip))
KERNELWRIGHT_OVERLOAD(hipDrvGraphMemcpyNodeSetParams, (hipGraphNode_t node, KW_IN(kw_HIP_MEMCPY3D) copy), (node, copy.hip))
KERNELWRIGHT_OVERLOAD(hipDrvGraphExecMemcpyNodeSetParams,
                      (hipGraphExec_t graph, hipGraphNode_t node, KW_IN(kw_HIP_MEMCPY3D) copy, hipCtx_t context),
                      (graph, node, copy.hip, context))
KERNELWRIGHT_OVERLOAD(hipDrvGraphAddMemsetNode, (KW_NEW_NODE, KW_IN(kw_hipMemsetParams) fill, hipCtx_t context),
                      (node, graph, after, count, fill.hip, context))
KERNELWRIGHT_OVERLOAD(hipGraphMemsetNodeGetParams, (hipGraphNode_t node, KW_OUT(kw_hipMemsetParams) out), (node, out.hip))
KERNELWRIGHT_OVERLOAD(hipGraphMemsetNodeSetParams, (hipGraphNode_t node, KW_IN(kw_hipMemsetParams) fill), (node, fill.hip))
KERNELWRIGHT_OVERLOAD(hipDrvGraphExecMemsetNodeSetParams,
                      (hipGraphExec_t graph, hipGraphNode_t node, KW_IN(kw_hipMemsetParams) fill, hipCtx_t context),
                      (graph, node, fill.hip, context))
#if HIP_VERSION_MAJOR >= 6
KERNELWRIGHT_OVERLOAD(hipGraphAddMemAllocNode, (KW_NEW_NODE, KW_OUT(kw_hipMemAllocNodeParams) allocation),
                      (node, graph, after, count, allocation.hip))
KERNELWRIGHT_OVERLOAD(hipGraphMemAllocNodeGetParams, (hipGraphNode_t node, KW_OUT(kw_hipMemAllocNodeParams) out), (node, out.hip))
#endif
#undef KW_NEW_NODE

#if HIP_VERSION >= 60400000
KERNELWRIGHT_OVERLOAD(hipStreamBatchMemOp,
                      (hipStream_t stream, unsigned count, KW_OUT(kw_hipStreamBatchMemOpParams) operations, unsigned flags),
                      (stream, count, operations.hip, flags))
#endif
#if HIP_VERSION >= 70200000
KERNELWRIGHT_OVERLOAD(hipMemGetHandleForAddressRange,
                      (void* handle, KW_ADDRESS at, size_t bytes, hipMemRangeHandleType type, unsigned long long flags),
                      (handle, at.hip, bytes, type, flags))
KERNELWRIGHT_OVERLOAD(hipMemcpyBatchAsync,
                      (KW_ADDRESS_OUT to, KW_ADDRESS_OUT from, size_t* sizes, size_t count, hipMemcpyAttributes* attributes,
                       size_t* starts, size_t attribute_count, size_t* failed, hipStream_t stream),
                      (to.hip, from.hip, sizes, count, attributes, starts, attribute_count, failed, stream))
#endif

#undef KW_OUT
#undef KW_IN
#undef KW_ADDRESS_OUT
#undef KW_ADDRESS
#undef KERNELWRIGHT_OVERLOAD
#pragma GCC diagnostic pop
}
#endif

#endif
