// The symbols of CUDA 12's runtime, with its numbers and layouts, for code that declares them itself.
// Statuses, flags, limits and the directions of copies have the same numbers in HIP.
#include <string.h>

#include "kernelwright_compat/device_query.h"

// It defines ATTRIBUTES(X), which gives X each attribute's number in CUDA and its name in HIP.
#include "attributes.h"

// Older releases of HIP have no handle for the legacy stream.
static hipStream_t in_hip(hipStream_t stream) { return stream == (hipStream_t)1 ? NULL : stream; }

#define AS(name, hip, parameters, arguments) int cuda##name parameters { return hip arguments; }
#define SAME(name, parameters, arguments) AS(name, hip##name, parameters, arguments)
#define STREAM hipStream_t stream
#define COPY void* to, const void* from, size_t bytes
#define COPY_2D void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height, int kind

SAME(GetLastError, (void), ())
SAME(PeekAtLastError, (void), ())

SAME(GetDeviceCount, (int* count), (count))
SAME(GetDevice, (int* device), (device))
SAME(SetDevice, (int device), (device))
SAME(GetDeviceFlags, (unsigned* flags), (flags))
SAME(SetDeviceFlags, (unsigned flags), (flags))
SAME(DeviceSynchronize, (void), ())
SAME(DeviceReset, (void), ())
SAME(DeviceGetLimit, (size_t* value, int limit), (value, limit))
SAME(DeviceGetCacheConfig, (hipFuncCache_t* config), (config))
SAME(DeviceSetCacheConfig, (int config), (config))
SAME(DeviceGetPCIBusId, (char* text, int length, int device), (text, length, device))
SAME(DeviceGetByPCIBusId, (int* device, const char* text), (device, text))
SAME(DeviceGetStreamPriorityRange, (int* least, int* greatest), (least, greatest))
SAME(DeviceCanAccessPeer, (int* can, int device, int peer), (can, device, peer))
SAME(DeviceEnablePeerAccess, (int peer, unsigned flags), (peer, flags))
SAME(DeviceDisablePeerAccess, (int peer), (peer))
#if HIP_VERSION_MAJOR >= 6
SAME(DeviceSetLimit, (int limit, size_t value), (limit, value))
#endif

SAME(Malloc, (void** out, size_t bytes), (out, bytes))
SAME(MallocPitch, (void** out, size_t* pitch, size_t width, size_t height), (out, pitch, width, height))
SAME(MallocManaged, (void** out, size_t bytes, unsigned flags), (out, bytes, flags))
SAME(MallocAsync, (void** out, size_t bytes, STREAM), (out, bytes, in_hip(stream)))
AS(MallocHost, hipHostMalloc, (void** out, size_t bytes), (out, bytes, 0))
AS(HostAlloc, hipHostMalloc, (void** out, size_t bytes, unsigned flags), (out, bytes, flags))
SAME(Free, (void* memory), (memory))
SAME(FreeAsync, (void* memory, STREAM), (memory, in_hip(stream)))
AS(FreeHost, hipHostFree, (void* memory), (memory))
SAME(HostRegister, (void* memory, size_t bytes, unsigned flags), (memory, bytes, flags))
SAME(HostUnregister, (void* memory), (memory))
SAME(HostGetDevicePointer, (void** out, void* memory, unsigned flags), (out, memory, flags))
SAME(HostGetFlags, (unsigned* flags, void* memory), (flags, memory))
SAME(MemGetInfo, (size_t* available, size_t* total), (available, total))
SAME(MemAdvise, (const void* memory, size_t bytes, int advice, int device), (memory, bytes, advice, device))
SAME(MemPrefetchAsync, (const void* memory, size_t bytes, int device, STREAM), (memory, bytes, device, in_hip(stream)))
SAME(GetSymbolAddress, (void** out, const void* symbol), (out, symbol))
SAME(GetSymbolSize, (size_t* bytes, const void* symbol), (bytes, symbol))

SAME(Memcpy, (COPY, int kind), (to, from, bytes, kind))
SAME(MemcpyAsync, (COPY, int kind, STREAM), (to, from, bytes, kind, in_hip(stream)))
SAME(Memcpy2D, (COPY_2D), (to, to_pitch, from, from_pitch, width, height, kind))
SAME(Memcpy2DAsync, (COPY_2D, STREAM), (to, to_pitch, from, from_pitch, width, height, kind, in_hip(stream)))
SAME(MemcpyPeer, (void* to, int device, const void* from, int peer, size_t bytes), (to, device, from, peer, bytes))
SAME(MemcpyPeerAsync, (void* to, int device, const void* from, int peer, size_t bytes, STREAM),
     (to, device, from, peer, bytes, in_hip(stream)))
SAME(MemcpyToSymbol, (COPY, size_t offset, int kind), (to, from, bytes, offset, kind))
SAME(MemcpyFromSymbol, (COPY, size_t offset, int kind), (to, from, bytes, offset, kind))
SAME(MemcpyToSymbolAsync, (COPY, size_t offset, int kind, STREAM), (to, from, bytes, offset, kind, in_hip(stream)))
SAME(MemcpyFromSymbolAsync, (COPY, size_t offset, int kind, STREAM), (to, from, bytes, offset, kind, in_hip(stream)))
SAME(Memset, (void* to, int value, size_t bytes), (to, value, bytes))
SAME(MemsetAsync, (void* to, int value, size_t bytes, STREAM), (to, value, bytes, in_hip(stream)))
SAME(Memset2D, (void* to, size_t pitch, int value, size_t width, size_t height), (to, pitch, value, width, height))
SAME(Memset2DAsync, (void* to, size_t pitch, int value, size_t width, size_t height, STREAM),
     (to, pitch, value, width, height, in_hip(stream)))

SAME(StreamCreate, (hipStream_t* out), (out))
SAME(StreamCreateWithFlags, (hipStream_t* out, unsigned flags), (out, flags))
SAME(StreamCreateWithPriority, (hipStream_t* out, unsigned flags, int priority), (out, flags, priority))
SAME(StreamDestroy, (STREAM), (stream))
SAME(StreamQuery, (STREAM), (in_hip(stream)))
SAME(StreamSynchronize, (STREAM), (in_hip(stream)))
SAME(StreamGetFlags, (STREAM, unsigned* flags), (in_hip(stream), flags))
SAME(StreamGetPriority, (STREAM, int* priority), (in_hip(stream), priority))
SAME(StreamWaitEvent, (STREAM, hipEvent_t event, unsigned flags), (in_hip(stream), event, flags))
SAME(StreamAddCallback, (STREAM, hipStreamCallback_t callback, void* data, unsigned flags),
     (in_hip(stream), callback, data, flags))
#if HIP_VERSION_MAJOR >= 6
SAME(LaunchHostFunc, (STREAM, hipHostFn_t function, void* data), (in_hip(stream), function, data))
#endif

SAME(EventCreate, (hipEvent_t* out), (out))
SAME(EventCreateWithFlags, (hipEvent_t* out, unsigned flags), (out, flags))
SAME(EventDestroy, (hipEvent_t event), (event))
SAME(EventRecord, (hipEvent_t event, STREAM), (event, in_hip(stream)))
SAME(EventQuery, (hipEvent_t event), (event))
SAME(EventSynchronize, (hipEvent_t event), (event))
SAME(EventElapsedTime, (float* milliseconds, hipEvent_t start, hipEvent_t end), (milliseconds, start, end))

SAME(LaunchKernel, (const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes, STREAM),
     (kernel, grid, block, arguments, shared_bytes, in_hip(stream)))
SAME(LaunchCooperativeKernel, (const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes, STREAM),
     (kernel, grid, block, arguments, shared_bytes, in_hip(stream)))
SAME(FuncSetAttribute, (const void* kernel, int attribute, int value), (kernel, attribute, value))
SAME(FuncSetCacheConfig, (const void* kernel, int config), (kernel, config))
SAME(OccupancyMaxActiveBlocksPerMultiprocessor, (int* blocks, const void* kernel, int threads, size_t shared_bytes),
     (blocks, kernel, threads, shared_bytes))

const char* cudaGetErrorString(int status) { return hipGetErrorString(status); }

// It defines STATUSES(X), which gives X each status's name in HIP and in CUDA.
#include "statuses.h"

const char* cudaGetErrorName(int status) {
#define IF_IT_IS(hip, cuda) if (status == hip) return #cuda;
  STATUSES(IF_IT_IS)
  return "unrecognized error code";
}

int cudaRuntimeGetVersion(int* version) {
  if (!version) return hipErrorInvalidValue;
  *version = KERNELWRIGHT_CUDA_RELEASE;
  return hipSuccess;
}

AS(DriverGetVersion, cudaRuntimeGetVersion, (int* version), (version))

int cudaDeviceGetAttribute(int* value, int attribute, int device) {
#define CASE(number, hip) case number: return kw_hipDeviceGetAttribute(value, hip, device);
  switch (attribute) { ATTRIBUTES(CASE) }
  return hipErrorInvalidValue;
}

enum { PROPERTIES_OF_11 = 728, PROPERTIES_OF_12 = 1032 };

static int describe_device(void* out, size_t bytes, int device) {
  hipDeviceProp_t hip;
  char cuda[PROPERTIES_OF_12] = {0};
  const int status = out ? kw_hipGetDeviceProperties(&hip, device) : hipErrorInvalidValue;
  if (status != hipSuccess) return status;
#define AT(offset, field) memcpy(cuda + offset, &hip.field, sizeof hip.field);
  AT(0, name) AT(288, totalGlobalMem) AT(296, sharedMemPerBlock) AT(304, regsPerBlock) AT(308, warpSize)
  AT(312, memPitch) AT(320, maxThreadsPerBlock) AT(324, maxThreadsDim) AT(336, maxGridSize) AT(348, clockRate)
  AT(352, totalConstMem) AT(360, major) AT(364, minor) AT(368, textureAlignment) AT(376, texturePitchAlignment)
  AT(388, multiProcessorCount) AT(392, kernelExecTimeoutEnabled) AT(396, integrated) AT(400, canMapHostMemory)
  AT(404, computeMode) AT(408, maxTexture1D) AT(416, maxTexture1DLinear) AT(420, maxTexture2D) AT(456, maxTexture3D)
  AT(576, concurrentKernels) AT(580, ECCEnabled) AT(584, pciBusID) AT(588, pciDeviceID) AT(592, pciDomainID)
  AT(596, tccDriver) AT(608, memoryClockRate) AT(612, memoryBusWidth) AT(616, l2CacheSize)
  AT(624, maxThreadsPerMultiProcessor) AT(652, managedMemory) AT(656, isMultiGpuBoard) AT(672, pageableMemoryAccess)
  AT(676, concurrentManagedAccess) AT(688, cooperativeLaunch) AT(692, cooperativeMultiDeviceLaunch)
  AT(704, pageableMemoryAccessUsesHostPageTables) AT(708, directManagedMemAccessFromHost)
#if HIP_VERSION_MAJOR >= 6
  AT(256, uuid) AT(384, deviceOverlap) AT(600, asyncEngineCount) AT(604, unifiedAddressing)
  AT(628, streamPrioritiesSupported) AT(640, sharedMemPerMultiprocessor) AT(648, regsPerMultiprocessor)
  AT(696, sharedMemPerBlockOptin) AT(712, maxBlocksPerMultiProcessor) AT(728, hostRegisterSupported)
  AT(744, memoryPoolsSupported)
#else
  AT(640, maxSharedMemoryPerMultiProcessor) AT(648, regsPerBlock) AT(696, sharedMemPerBlock)
#endif
  memcpy(out, cuda, bytes);
  return hipSuccess;
}

AS(GetDeviceProperties, describe_device, (void* out, int device), (out, PROPERTIES_OF_11, device))
AS(GetDeviceProperties_v2, describe_device, (void* out, int device), (out, PROPERTIES_OF_12, device))

struct Pointer {
  enum { UNREGISTERED, HOST, DEVICE, MANAGED } type;
  int device;
  void *on_device, *on_host;
};

int cudaPointerGetAttributes(struct Pointer* out, const void* memory) {
  hipPointerAttribute_t hip;
  if (!out) return hipErrorInvalidValue;
  const int status = hipPointerGetAttributes(&hip, memory);
  // To an older HIP, memory that it does not know is an error.
  if (status == hipErrorInvalidValue) {
    hipGetLastError();
    *out = (struct Pointer){UNREGISTERED, -2, NULL, (void*)memory};
    return hipSuccess;
  }
  if (status != hipSuccess) return status;
#if HIP_VERSION_MAJOR >= 6
  const hipMemoryType type = hip.type;
#else
  const hipMemoryType type = hip.memoryType;
#endif
  out->type = hip.isManaged ? MANAGED : type == hipMemoryTypeDevice ? DEVICE : type == hipMemoryTypeHost ? HOST : UNREGISTERED;
  out->device = hip.device;
  out->on_device = hip.devicePointer;
  out->on_host = hip.hostPointer;
  return hipSuccess;
}

struct Kernel {
  size_t shared_bytes, constant_bytes, local_bytes;
  int most_threads, registers, ptx_version, binary_version, cache_mode, most_dynamic_bytes, carveout, of_clusters[22];
};

int cudaFuncGetAttributes(struct Kernel* out, const void* kernel) {
  hipFuncAttributes hip;
  const int status = out ? hipFuncGetAttributes(&hip, kernel) : hipErrorInvalidValue;
  if (status != hipSuccess) return status;
  *out = (struct Kernel){hip.sharedSizeBytes, hip.constSizeBytes, hip.localSizeBytes, hip.maxThreadsPerBlock, hip.numRegs,
                         KERNELWRIGHT_CAPABILITY, KERNELWRIGHT_CAPABILITY, hip.cacheModeCA,
                         hip.maxDynamicSharedSizeBytes, hip.preferredShmemCarveout, {0}};
  return hipSuccess;
}
