// What the C entry points share: checking tensors, and choosing the device.
#pragma once

#include <initializer_list>

#include "operators.hpp"

namespace kw {

// Whether a tensor of this shape can be at `data`. An empty one may be null.
inline bool is_tensor(const void* data, std::initializer_list<int64_t> shape) {
  constexpr int64_t kMostElements = INT64_MAX / 8;
  int64_t bound = 1;
  bool is_empty = false;
  for (const int64_t size : shape) {
    if (size < 0 || (size > 0 && bound > kMostElements / size)) return false;
    bound *= size > 0 ? size : 1;
    is_empty |= size == 0;
  }
  return is_empty || data != nullptr;
}

template <class OnCpu, class OnGpu>
kw_status dispatch(kw_context context, bool is_valid, OnCpu on_cpu, OnGpu on_gpu) {
  if (!is_valid || (context.device != KW_CPU && context.device != KW_GPU)) return KW_INVALID_ARGUMENT;
  if (context.device == KW_GPU) return on_gpu();
  on_cpu();
  return KW_OK;
}

}  // namespace kw

#ifdef KW_WITH_GPU
#define KW_ON_GPU(call) kw::gpu::call
#else
#define KW_ON_GPU(call) KW_NO_GPU_CODE
#endif

#define KW_DISPATCH(context, is_valid, name, ...)                      \
  kw::dispatch(context, is_valid, [&] { kw::cpu::name(__VA_ARGS__); }, \
               [&] { return KW_ON_GPU(name(context.stream, __VA_ARGS__)); })
