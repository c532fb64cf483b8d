// The C++ overloads and default arguments of CUDA's runtime that HIP lacks in one version or another.
#ifndef KERNELWRIGHT_COMPAT_RUNTIME_H
#define KERNELWRIGHT_COMPAT_RUNTIME_H

#include <hip/hip_runtime.h>

// The percentage of the first cache that a kernel would like as shared memory. It is only a hint.
enum kw_shared_carveout { KERNELWRIGHT_CARVEOUT_DEFAULT = -1, KERNELWRIGHT_CARVEOUT_LEAST = 0, KERNELWRIGHT_CARVEOUT_MOST = 100 };

typedef struct kw_graph_update_info {
  hipGraphExecUpdateResult result;
  hipGraphNode_t errorNode;
  hipGraphNode_t errorFromNode;  // HIP does not report it, so it is always null.
} kw_graph_update_info;

typedef struct kw_peer_copy {
  hipArray_t srcArray;
  hipPos srcPos;
  hipPitchedPtr srcPtr;
  int srcDevice;
  hipArray_t dstArray;
  hipPos dstPos;
  hipPitchedPtr dstPtr;
  int dstDevice;
  hipExtent extent;
} kw_peer_copy;

// All devices share one address space, so the addresses say which two are meant.
static inline hipMemcpy3DParms kw_plain_copy(const kw_peer_copy* copy) {
  const hipMemcpy3DParms plain = {copy->srcArray, copy->srcPos, copy->srcPtr, copy->dstArray,
                                  copy->dstPos,   copy->dstPtr, copy->extent, hipMemcpyDeviceToDevice};
  return plain;
}

static inline hipError_t kw_copy_to_peer(const kw_peer_copy* copy) {
  const hipMemcpy3DParms plain = kw_plain_copy(copy);
  return hipMemcpy3D(&plain);
}

static inline hipError_t kw_copy_to_peer_async(const kw_peer_copy* copy, hipStream_t stream) {
  const hipMemcpy3DParms plain = kw_plain_copy(copy);
  return hipMemcpy3DAsync(&plain, stream);
}

#ifdef __cplusplus
#include <type_traits>

// A kernel, where HIP wants a const void*.

template <class... Parameters>
hipError_t hipFuncSetAttribute(void (*kernel)(Parameters...), hipFuncAttribute attribute, int value) {
  return hipFuncSetAttribute(reinterpret_cast<const void*>(kernel), attribute, value);
}

template <class... Parameters>
hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, void (*kernel)(Parameters...)) {
  return hipFuncGetAttributes(attributes, reinterpret_cast<const void*>(kernel));
}

template <class... Parameters>
hipError_t hipFuncSetCacheConfig(void (*kernel)(Parameters...), hipFuncCache_t config) {
  return hipFuncSetCacheConfig(reinterpret_cast<const void*>(kernel), config);
}

template <class... Parameters>
hipError_t hipFuncSetSharedMemConfig(void (*kernel)(Parameters...), hipSharedMemConfig config) {
  return hipFuncSetSharedMemConfig(reinterpret_cast<const void*>(kernel), config);
}

template <class... Parameters>
hipError_t hipLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void** arguments,
                           size_t shared_bytes = 0, hipStream_t stream = nullptr) {
  return hipLaunchKernel(reinterpret_cast<const void*>(kernel), grid, block, arguments, shared_bytes, stream);
}

// Arguments that CUDA lets a caller leave out.

template <class Kernel>
hipError_t hipLaunchCooperativeKernel(Kernel* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes = 0) {
  return hipLaunchCooperativeKernel(reinterpret_cast<const void*>(kernel), grid, block, arguments,
                                    static_cast<unsigned>(shared_bytes), nullptr);
}

static inline hipError_t kw_copy_to_peer_async(const kw_peer_copy* copy) { return kw_copy_to_peer_async(copy, nullptr); }

template <class = void>
hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event) { return hipStreamWaitEvent(stream, event, 0); }

template <class = void>
hipError_t hipEventCreate(hipEvent_t* event, unsigned flags) { return hipEventCreateWithFlags(event, flags); }

template <class Symbol>
hipError_t hipMemcpyToSymbolAsync(const Symbol& symbol, const void* from, size_t bytes, size_t offset = 0) {
  return hipMemcpyToSymbolAsync(symbol, from, bytes, offset, hipMemcpyHostToDevice, nullptr);
}

template <class Symbol>
hipError_t hipMemcpyFromSymbolAsync(void* to, const Symbol& symbol, size_t bytes, size_t offset = 0) {
  return hipMemcpyFromSymbolAsync(to, symbol, bytes, offset, hipMemcpyDeviceToHost, nullptr);
}

template <class = void>
hipError_t hipMalloc3DArray(hipArray_t* array, const hipChannelFormatDesc* format, hipExtent extent) {
  return hipMalloc3DArray(array, format, extent, 0);
}

// Typed pointers. Where HIP has a template for T**, that one is more specialised and wins.

template <class Pointer, class = typename std::enable_if<std::is_pointer<Pointer>::value>::type>
hipError_t hipHostAlloc(Pointer* pointer, size_t bytes, unsigned flags) {
  return hipHostMalloc(static_cast<void**>(static_cast<void*>(pointer)), bytes, flags);
}

template <class Pointer, class = typename std::enable_if<std::is_pointer<Pointer>::value>::type>
hipError_t hipHostGetDevicePointer(Pointer* device, void* host, unsigned flags) {
  return hipHostGetDevicePointer(static_cast<void**>(static_cast<void*>(device)), host, flags);
}

template <class Pointer, class = typename std::enable_if<std::is_pointer<Pointer>::value>::type>
hipError_t hipMallocPitch(Pointer* pointer, size_t* pitch, size_t width, size_t height) {
  return hipMallocPitch(static_cast<void**>(static_cast<void*>(pointer)), pitch, width, height);
}

// The signatures that graph calls have had since CUDA 12.

template <class = void>
hipError_t hipGraphInstantiate(hipGraphExec_t* executable, hipGraph_t graph, unsigned long long flags = 0) {
  return flags == 0 ? hipGraphInstantiate(executable, graph, nullptr, nullptr, 0)
                    : hipGraphInstantiateWithFlags(executable, graph, flags);
}

template <class = void>
hipError_t hipGraphExecUpdate(hipGraphExec_t executable, hipGraph_t graph, kw_graph_update_info* info) {
  *info = {};
  return hipGraphExecUpdate(executable, graph, &info->errorNode, &info->result);
}

// The driver's forms: for HIP 5.2, and for a toolkit, whose CUresult is an integer.

template <class = void>
hipError_t hipDrvGetErrorName(unsigned error, const char** name) {
  *name = hipGetErrorName(static_cast<hipError_t>(error));
  return hipSuccess;
}

template <class = void>
hipError_t hipDrvGetErrorString(unsigned error, const char** description) {
  *description = hipGetErrorString(static_cast<hipError_t>(error));
  return hipSuccess;
}
#endif

#endif
