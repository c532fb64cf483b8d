// The runtime's C++ overloads.
#pragma once

#include <type_traits>

#include "../cuda_runtime_api.h"

namespace kw_emulator {

cudaError_t record(cudaError_t error);

template <class T>
void** untyped(T** pointer) {
  return (void**)pointer;
}

// Points `at` to `bytes` bytes within a __device__ or __constant__ variable.
template <class T>
cudaError_t locate(T&& symbol, size_t offset, size_t bytes, char*& at) {
  if constexpr (std::is_same<std::decay_t<T>, const void*>::value) {
    // This type selects the C function, which takes the variable's address.
    at = (char*)symbol + offset;
    return record(symbol ? cudaSuccess : cudaErrorInvalidSymbol);
  } else if constexpr (std::is_lvalue_reference<T>::value) {
    at = (char*)__builtin_addressof(symbol) + offset;
    if constexpr (std::is_array<std::remove_reference_t<T>>::value && !std::extent<std::remove_reference_t<T>>::value) {
      return cudaSuccess;
    } else {
      return record(offset <= sizeof symbol && bytes <= sizeof symbol - offset ? cudaSuccess : cudaErrorInvalidValue);
    }
  } else {
    return record(cudaErrorInvalidSymbol);
  }
}

}  // namespace kw_emulator

template <class T>
cudaError_t cudaMalloc(T** pointer, size_t bytes) {
  return cudaMalloc(kw_emulator::untyped(pointer), bytes);
}

template <class T>
cudaError_t cudaMallocAsync(T** pointer, size_t bytes, cudaStream_t stream) {
  return cudaMallocAsync(kw_emulator::untyped(pointer), bytes, stream);
}

template <class T>
cudaError_t cudaMallocManaged(T** pointer, size_t bytes, unsigned flags = cudaMemAttachGlobal) {
  return cudaMallocManaged(kw_emulator::untyped(pointer), bytes, flags);
}

template <class T>
cudaError_t cudaMallocPitch(T** pointer, size_t* pitch, size_t width, size_t height) {
  return cudaMallocPitch(kw_emulator::untyped(pointer), pitch, width, height);
}

template <class T>
cudaError_t cudaHostAlloc(T** pointer, size_t bytes, unsigned flags) {
  return cudaHostAlloc(kw_emulator::untyped(pointer), bytes, flags);
}

template <class T>
cudaError_t cudaMallocHost(T** pointer, size_t bytes, unsigned flags = 0) {
  return cudaHostAlloc(pointer, bytes, flags);
}

template <class T>
cudaError_t cudaHostGetDevicePointer(T** on_device, void* on_host, unsigned flags) {
  return cudaHostGetDevicePointer(kw_emulator::untyped(on_device), on_host, flags);
}

inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags) {
  return cudaEventCreateWithFlags(event, flags);
}

template <class T>
cudaError_t cudaMemcpyToSymbolAsync(T&& symbol, const void* from, size_t bytes, size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = nullptr) {
  char* at = nullptr;
  const cudaError_t error = kw_emulator::locate(static_cast<T&&>(symbol), offset, bytes, at);
  return error ? error : cudaMemcpyAsync(at, from, bytes, kind, stream);
}

template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void* to, T&& symbol, size_t bytes, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = nullptr) {
  char* at = nullptr;
  const cudaError_t error = kw_emulator::locate(static_cast<T&&>(symbol), offset, bytes, at);
  return error ? error : cudaMemcpyAsync(to, at, bytes, kind, stream);
}

template <class T>
cudaError_t cudaMemcpyToSymbol(T&& symbol, const void* from, size_t bytes, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return cudaMemcpyToSymbolAsync(static_cast<T&&>(symbol), from, bytes, offset, kind);
}

template <class T>
cudaError_t cudaMemcpyFromSymbol(void* to, T&& symbol, size_t bytes, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return cudaMemcpyFromSymbolAsync(to, static_cast<T&&>(symbol), bytes, offset, kind);
}

template <class T>
cudaError_t cudaGetSymbolAddress(void** address, T&& symbol) {
  return kw_emulator::locate(static_cast<T&&>(symbol), 0, 0, *reinterpret_cast<char**>(address));
}

template <class T>
cudaError_t cudaGetSymbolSize(size_t* bytes, const T& symbol) {
  *bytes = sizeof symbol;
  return cudaSuccess;
}

template <class T>
cudaError_t cudaFuncSetAttribute(T* kernel, cudaFuncAttribute attribute, int value) {
  return cudaFuncSetAttribute((const void*)kernel, attribute, value);
}

template <class T>
cudaError_t cudaFuncSetCacheConfig(T* kernel, cudaFuncCache preference) {
  return cudaFuncSetCacheConfig((const void*)kernel, preference);
}

template <class T>
cudaError_t cudaFuncSetSharedMemConfig(T* kernel, cudaSharedMemConfig banks) {
  return cudaFuncSetSharedMemConfig((const void*)kernel, banks);
}

template <class T>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, T kernel, int threads, size_t shared) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void*)kernel, threads, shared);
}

template <class T>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* blocks, int* threads, T kernel, size_t shared = 0, int limit = 0) {
  int processors = 0;
  cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0);
  // The kernel's launch bounds are not known here, so the size is one that nearly any kernel takes.
  *threads = limit > 0 && limit < 256 ? limit : 256;
  const cudaError_t error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, *threads, shared);
  *blocks *= processors;
  return error;
}

inline cudaExtent make_cudaExtent(size_t width, size_t height, size_t depth) { return {width, height, depth}; }
inline cudaPos make_cudaPos(size_t x, size_t y, size_t z) { return {x, y, z}; }
inline cudaPitchedPtr make_cudaPitchedPtr(void* pointer, size_t pitch, size_t width, size_t height) {
  return {pointer, pitch, width, height};
}
