// What extensions take from libc10_cuda and libtorch_cuda, for the one emulated device and its one stream.
#pragma once

#include <c10/core/Allocator.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/Stream.h>
#include <c10/util/Exception.h>
#include <cuda.h>
#include <cuda_runtime.h>

#include <cfloat>
#include <optional>

#define C10_CUDA_API
#define C10_COMPILE_TIME_MAX_GPUS 16
#define C10_CUDA_CHECK(call)                                                                    \
  do {                                                                                          \
    const cudaError_t kw_status = (call);                                                       \
    if (kw_status != cudaSuccess) cudaGetLastError();                                           \
    TORCH_CHECK(kw_status == cudaSuccess, "CUDA error: ", cudaGetErrorString(kw_status));       \
  } while (false)
#define C10_CUDA_CHECK_WARN(call)                                                               \
  do {                                                                                          \
    if (const cudaError_t kw_status = (call)) TORCH_WARN("CUDA warning: ", cudaGetErrorString(kw_status)); \
  } while (false)
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())
#define C10_CUDA_ERROR_HANDLED(call) call
#define C10_CUDA_IGNORE_ERROR(call) static_cast<void>(((call), cudaGetLastError()))
#define C10_CUDA_CLEAR_ERROR() static_cast<void>(cudaGetLastError())
#define AT_CUDA_CHECK(call) C10_CUDA_CHECK(call)

namespace c10::cuda {

inline DeviceIndex device_count() noexcept { return 1; }
inline DeviceIndex current_device() { return 0; }
inline void set_device(DeviceIndex device) { C10_CUDA_CHECK(cudaSetDevice(device)); }
inline void device_synchronize() {}
inline void stream_synchronize(cudaStream_t) {}
inline cudaError_t GetDevice(DeviceIndex* device) { return *device = 0, cudaSuccess; }
inline cudaError_t SetDevice(DeviceIndex device) { return cudaSetDevice(device); }

class CUDAStream {
 public:
  CUDAStream() = default;
  explicit CUDAStream(Stream stream) { TORCH_CHECK(stream.device_type() == kCUDA); }
  operator cudaStream_t() const { return stream(); }
  operator Stream() const { return unwrap(); }
  bool operator==(const CUDAStream&) const { return true; }
  bool operator!=(const CUDAStream&) const { return false; }
  cudaStream_t stream() const { return nullptr; }
  Stream unwrap() const { return Stream(Stream::DEFAULT, device()); }
  Device device() const { return Device(kCUDA, 0); }
  DeviceType device_type() const { return kCUDA; }
  DeviceIndex device_index() const { return 0; }
  StreamId id() const { return 0; }
  int priority() const { return 0; }
  bool query() const { return true; }
  void synchronize() const {}
};

inline CUDAStream getCurrentCUDAStream(DeviceIndex = -1) { return {}; }
inline CUDAStream getDefaultCUDAStream(DeviceIndex = -1) { return {}; }
inline CUDAStream getStreamFromPool(int /* priority */ = 0, DeviceIndex = -1) { return {}; }
inline CUDAStream getStreamFromExternal(cudaStream_t, DeviceIndex) { return {}; }
inline void setCurrentCUDAStream(CUDAStream) {}

// As torch's does, it refuses a device of another type, which is how many extensions find a tensor on the CPU.
class CUDAGuard {
 public:
  explicit CUDAGuard(DeviceIndex index) { set_index(index); }
  explicit CUDAGuard(Device device) { set_device(device); }
  CUDAGuard(const CUDAGuard&) = delete;
  ~CUDAGuard() {}
  void set_index(DeviceIndex index) { C10_CUDA_CHECK(cudaSetDevice(index < 0 ? 0 : index)); }
  void set_device(Device device) {
    TORCH_CHECK(device.is_cuda(), "CUDAGuard was given the device ", device);
    set_index(device.index());
  }
  void reset_device(Device device) { set_device(device); }
  Device original_device() const { return Device(kCUDA, 0); }
  Device current_device() const { return original_device(); }
};

class OptionalCUDAGuard : public CUDAGuard {
 public:
  OptionalCUDAGuard() : CUDAGuard(0) {}
  explicit OptionalCUDAGuard(std::optional<Device> device) : CUDAGuard(device.value_or(Device(kCUDA))) {}
  explicit OptionalCUDAGuard(std::optional<DeviceIndex> index) : CUDAGuard(index.value_or(0)) {}
  void reset() {}
};

struct CUDAStreamGuard : CUDAGuard {
  explicit CUDAStreamGuard(Stream stream) : CUDAGuard(stream.device()) {}
  void reset_stream(Stream stream) { set_device(stream.device()); }
  CUDAStream original_stream() const { return {}; }
  CUDAStream current_stream() const { return {}; }
};

struct OptionalCUDAStreamGuard : CUDAStreamGuard {
  explicit OptionalCUDAStreamGuard(std::optional<Stream> stream = {}) : CUDAStreamGuard(stream.value_or(CUDAStream())) {}
};

struct CUDAEvent {
  explicit CUDAEvent(unsigned /* flags */ = 0) {}
  void record(const CUDAStream& = {}) {}
  void block(const CUDAStream&) {}
  bool query() const { return true; }
  void synchronize() const {}
};

namespace CUDACachingAllocator {
inline Allocator* get() { return GetAllocator(kCUDA); }
inline void* raw_alloc(size_t bytes) { return get()->raw_allocate(bytes); }
inline void* raw_alloc_with_stream(size_t bytes, cudaStream_t) { return raw_alloc(bytes); }
inline void raw_delete(void* memory) { get()->raw_deallocate(memory); }
inline void recordStream(const DataPtr&, CUDAStream) {}
inline void emptyCache() {}
}  // namespace CUDACachingAllocator

}  // namespace c10::cuda

namespace at::cuda {

using namespace c10::cuda;

inline bool is_available() { return true; }
inline int64_t getNumGPUs() { return 1; }
inline c10::Allocator* getCUDADeviceAllocator() { return CUDACachingAllocator::get(); }

// Each extension has a runtime of its own, and so its own answer.
static inline cudaDeviceProp* getCurrentDeviceProperties() {
  static cudaDeviceProp properties;
  C10_CUDA_CHECK(cudaGetDeviceProperties(&properties, 0));
  return &properties;
}

static inline cudaDeviceProp* getDeviceProperties(c10::DeviceIndex) { return getCurrentDeviceProperties(); }
static inline int warp_size() { return KERNELWRIGHT_WARP_SIZE; }

}  // namespace at::cuda
