// The one emulated device, and its properties.

namespace kw_emulator {
namespace {

constexpr int processors = 8, threads_per_processor = 2048, blocks_per_processor = 32;
constexpr size_t device_bytes = size_t(16) << 30;

// The most that any kernel has opted in to.
size_t dynamic_shared_limit = default_shared_limit;
size_t limits[] = {1024, 1 << 20, 8 << 20};

cudaDeviceProp properties() {
  cudaDeviceProp p = {};
  snprintf(p.name, sizeof p.name, "kernelwright emulator (wave%d)", warp_size);
  p.warpSize = warp_size;
  p.major = KERNELWRIGHT_CUDA_LEVEL / 100;
  p.minor = KERNELWRIGHT_CUDA_LEVEL / 10 % 10;
  p.totalGlobalMem = device_bytes;
  p.totalConstMem = p.regsPerBlock = p.regsPerMultiprocessor = 1 << 16;
  p.textureAlignment = 512;
  p.sharedMemPerBlock = default_shared_limit;
  p.sharedMemPerBlockOptin = p.sharedMemPerMultiprocessor = opt_in_shared_limit;
  p.maxThreadsPerBlock = p.maxThreadsDim[0] = p.maxThreadsDim[1] = most_threads_in_block;
  p.maxThreadsDim[2] = warp_size == 64 ? most_threads_in_block : 64;
  p.memPitch = p.maxGridSize[0] = INT_MAX;
  p.maxGridSize[1] = p.maxGridSize[2] = 65535;
  p.multiProcessorCount = processors;
  p.maxThreadsPerMultiProcessor = threads_per_processor;
  p.maxBlocksPerMultiProcessor = blocks_per_processor;
  // In kHz: clock64 counts nanoseconds.
  p.clockRate = p.memoryClockRate = 1000000;
  p.memoryBusWidth = 64;
  p.l2CacheSize = 1 << 20;
  p.canMapHostMemory = p.unifiedAddressing = p.managedMemory = p.concurrentManagedAccess = p.cooperativeLaunch = 1;
  return p;
}

int resident_blocks(size_t threads, size_t shared_bytes) {
  const size_t by_threads = threads_per_processor / round_up(threads, warp_size);
  const size_t by_memory = shared_bytes ? opt_in_shared_limit / shared_bytes : by_threads;
  const size_t fitting = by_threads < by_memory ? by_threads : by_memory;
  return fitting < blocks_per_processor ? fitting : blocks_per_processor;
}

}  // namespace
}  // namespace kw_emulator

using kw_emulator::answer;
using kw_emulator::record;
using kw_emulator::require;

cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
cudaError_t cudaSetDevice(int device) { return require(device == 0, cudaErrorInvalidDevice); }
cudaError_t cudaDeviceSynchronize() { return record(cudaSuccess); }
cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }

// These only tune speed, or talk to a profiler.
cudaError_t cudaSetDeviceFlags(unsigned) { return record(cudaSuccess); }
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache) { return record(cudaSuccess); }
cudaError_t cudaFuncSetCacheConfig(const void*, cudaFuncCache) { return record(cudaSuccess); }
cudaError_t cudaFuncSetSharedMemConfig(const void*, cudaSharedMemConfig) { return record(cudaSuccess); }
cudaError_t cudaProfilerStart() { return record(cudaSuccess); }
cudaError_t cudaProfilerStop() { return record(cudaSuccess); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return device == 0 ? answer(properties, kw_emulator::properties()) : record(cudaErrorInvalidDevice);
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  if (device != 0) return record(cudaErrorInvalidDevice);
  const cudaDeviceProp properties = kw_emulator::properties();
#define KERNELWRIGHT_READ(name, number, property) \
  if (attribute == name) return answer(value, properties.property);
  KERNELWRIGHT_ATTRIBUTES(KERNELWRIGHT_READ)
  return record(cudaErrorInvalidValue);
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return device == 0 && peer == 0 ? answer(can, 0) : record(cudaErrorInvalidDevice);
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return limit <= cudaLimitMallocHeapSize ? answer(&kw_emulator::limits[limit], value)
                                          : record(cudaErrorUnsupportedLimit);
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return limit <= cudaLimitMallocHeapSize ? answer(value, kw_emulator::limits[limit])
                                          : record(cudaErrorUnsupportedLimit);
}

cudaError_t cudaFuncSetAttribute(const void*, cudaFuncAttribute attribute, int value) {
  using namespace kw_emulator;
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return record(cudaSuccess);
  if (size_t(value) > opt_in_shared_limit) return record(cudaErrorInvalidValue);
  if (size_t(value) > dynamic_shared_limit) dynamic_shared_limit = value;
  return record(cudaSuccess);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void*, int threads, size_t shared) {
  return threads > 0 ? answer(blocks, kw_emulator::resident_blocks(threads, shared)) : record(cudaErrorInvalidValue);
}
