// Allocations, copies and fills. Device memory is the host's heap, so AddressSanitizer knows its bounds.

namespace kw_emulator {
namespace {

constexpr size_t allocation_alignment = 256, pitch_alignment = 512;

struct Allocation {
  const char* start;
  size_t bytes;
  cudaMemoryType type;
  bool is_registered;
};

pthread_mutex_t memory_mutex = PTHREAD_MUTEX_INITIALIZER;
// In the order of their addresses.
List<Allocation> allocations;
size_t allocated_bytes;

size_t count_starting_up_to(const void* address) {
  size_t low = 0, high = allocations.size;
  while (low < high) {
    const size_t middle = (low + high) / 2;
    allocations.items[middle].start <= address ? low = middle + 1 : high = middle;
  }
  return low;
}

// Memory that the runtime does not know, such as a __device__ variable, is "unregistered".
Allocation allocation_at(const void* address) {
  const Hold hold(memory_mutex);
  const size_t count = count_starting_up_to(address);
  const Allocation found = count ? allocations.items[count - 1] : Allocation{};
  return address < found.start + found.bytes ? found : Allocation{};
}

void remember(const Allocation& allocation) {
  const Hold hold(memory_mutex);
  allocations.insert(count_starting_up_to(allocation.start), allocation);
  if (allocation.type != cudaMemoryTypeHost) allocated_bytes += allocation.bytes;
}

void forget(const void* start) {
  const Hold hold(memory_mutex);
  const Allocation gone = allocations.take(count_starting_up_to(start) - 1);
  if (gone.type != cudaMemoryTypeHost) allocated_bytes -= gone.bytes;
  if (!gone.is_registered) free(const_cast<void*>(start));
}

cudaError_t allocate(void** pointer, size_t bytes, cudaMemoryType type) {
  if (const cudaError_t error = answer(pointer, nullptr); error || bytes == 0) return error;
  if (bytes > device_bytes - allocated_bytes || posix_memalign(pointer, allocation_alignment, bytes)) {
    return record(cudaErrorMemoryAllocation);
  }
  memset(*pointer, fill_byte(), bytes);
  remember({static_cast<char*>(*pointer), bytes, type, false});
  return cudaSuccess;
}

cudaError_t deallocate(void* pointer, bool is_hosts) {
  const Allocation found = allocation_at(pointer);
  const bool is_right =
      found.start == pointer && !found.is_registered && (found.type == cudaMemoryTypeHost) == is_hosts;
  if (pointer && is_right) forget(pointer);
  return require(!pointer || is_right);
}

// Whether rows can be read or written there. `is_hosts` if the call says that they are in host memory.
bool is_usable(const void* start, size_t pitch, size_t width, size_t height, bool is_hosts) {
  const Allocation found = allocation_at(start);
  if (!found.start || found.is_registered) return start;
  const size_t room = found.start + found.bytes - static_cast<const char*>(start);
  return width <= room && height - 1 <= (room - width) / pitch && !(is_hosts && found.type == cudaMemoryTypeDevice);
}

char* slice_of(const cudaPitchedPtr& memory, cudaPos at, size_t slice) {
  return static_cast<char*>(memory.ptr) + ((at.z + slice) * memory.ysize + at.y) * memory.pitch + at.x;
}

}  // namespace
}  // namespace kw_emulator

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return kw_emulator::allocate(pointer, bytes, cudaMemoryTypeDevice);
}
cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned) {
  return kw_emulator::allocate(pointer, bytes, cudaMemoryTypeManaged);
}
cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return kw_emulator::allocate(pointer, bytes, cudaMemoryTypeHost);
}
cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned) { return cudaMallocHost(pointer, bytes); }
cudaError_t cudaFree(void* pointer) { return kw_emulator::deallocate(pointer, false); }
cudaError_t cudaFreeHost(void* pointer) { return kw_emulator::deallocate(pointer, true); }

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  return in_stream(stream, [=] { return cudaMalloc(pointer, bytes); });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return in_stream(stream, [=] { return cudaFree(pointer); });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  if (const cudaError_t error = answer(pitch, kw_emulator::round_up(width, kw_emulator::pitch_alignment))) return error;
  size_t bytes;
  return __builtin_mul_overflow(*pitch, height, &bytes) ? record(cudaErrorMemoryAllocation)
                                                        : cudaMalloc(pointer, bytes);
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* memory, cudaExtent extent) {
  if (const cudaError_t error = answer(memory, cudaPitchedPtr{nullptr, 0, extent.width, extent.height})) return error;
  return cudaMallocPitch(&memory->ptr, &memory->pitch, extent.width, extent.height * extent.depth);
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned) {
  if (const cudaError_t error = require(pointer && bytes)) return error;
  if (kw_emulator::allocation_at(pointer).start) return record(cudaErrorHostMemoryAlreadyRegistered);
  kw_emulator::remember({static_cast<char*>(pointer), bytes, cudaMemoryTypeHost, true});
  return cudaSuccess;
}

cudaError_t cudaHostUnregister(void* pointer) {
  const auto found = kw_emulator::allocation_at(pointer);
  if (!found.is_registered || found.start != pointer) return record(cudaErrorHostMemoryNotRegistered);
  kw_emulator::forget(pointer);
  return record(cudaSuccess);
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned) {
  return kw_emulator::allocation_at(on_host).start ? answer(on_device, on_host) : record(cudaErrorInvalidValue);
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
  if (available) *available = kw_emulator::device_bytes - kw_emulator::allocated_bytes;
  if (total) *total = kw_emulator::device_bytes;
  return record(cudaSuccess);
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  const cudaMemoryType type = kw_emulator::allocation_at(pointer).type;
  void* const same = const_cast<void*>(pointer);
  return answer(attributes, cudaPointerAttributes{type, type ? 0 : cudaInvalidDeviceId, type ? same : nullptr,
                                                  type == cudaMemoryTypeDevice ? nullptr : same});
}

// Managed memory has only one place to be.
cudaError_t cudaMemPrefetchAsync(const void*, size_t, int, cudaStream_t stream) { return cudaStreamQuery(stream); }
cudaError_t cudaMemAdvise(const void*, size_t, cudaMemoryAdvise, int) { return record(cudaSuccess); }
cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void*, size_t, unsigned) { return cudaStreamQuery(stream); }

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  using kw_emulator::is_usable;
  if (unsigned(kind) > cudaMemcpyDefault) return record(cudaErrorInvalidMemcpyDirection);
  if (width == 0 || height == 0) return record(cudaSuccess);
  if (width > to_pitch || width > from_pitch) return record(cudaErrorInvalidPitchValue);
  const bool is_valid = is_usable(to, to_pitch, width, height, kind == cudaMemcpyDeviceToHost) &&
                        is_usable(from, from_pitch, width, height, kind == cudaMemcpyHostToDevice);
  if (const cudaError_t error = require(is_valid)) return error;
  for (size_t row = 0; row < height; ++row) {
    memmove(static_cast<char*>(to) + row * to_pitch, static_cast<const char*>(from) + row * from_pitch, width);
  }
  return cudaSuccess;
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return cudaMemcpy2D(to, bytes, from, bytes, bytes, 1, kind);
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* copy) {
  using kw_emulator::slice_of;
  cudaError_t error = require(copy && !copy->srcArray && !copy->dstArray);
  for (size_t slice = 0; !error && slice < copy->extent.depth; ++slice) {
    error = cudaMemcpy2D(slice_of(copy->dstPtr, copy->dstPos, slice), copy->dstPtr.pitch,
                         slice_of(copy->srcPtr, copy->srcPos, slice), copy->srcPtr.pitch, copy->extent.width,
                         copy->extent.height, copy->kind);
  }
  return error;
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int byte, size_t width, size_t height) {
  if (width == 0 || height == 0) return record(cudaSuccess);
  if (const cudaError_t error = require(width <= pitch && kw_emulator::is_usable(to, pitch, width, height, false)))
    return error;
  for (size_t row = 0; row < height; ++row) memset(static_cast<char*>(to) + row * pitch, byte, width);
  return cudaSuccess;
}

cudaError_t cudaMemset(void* to, int byte, size_t bytes) { return cudaMemset2D(to, bytes, byte, bytes, 1); }

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return in_stream(stream, [=] { return cudaMemcpy2D(to, to_pitch, from, from_pitch, width, height, kind); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, cudaStream_t stream) {
  return in_stream(stream, [=] { return cudaMemcpy3D(copy); });
}

cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes, cudaStream_t stream) {
  return cudaMemset2DAsync(to, bytes, byte, bytes, 1, stream);
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int byte, size_t width, size_t height, cudaStream_t stream) {
  return in_stream(stream, [=] { return cudaMemset2D(to, pitch, byte, width, height); });
}

cudaError_t cudaDeviceReset() {
  using namespace kw_emulator;
  while (allocations.size) forget(allocations.end()[-1].start);
  return lasting_error = last_error = cudaSuccess;
}
