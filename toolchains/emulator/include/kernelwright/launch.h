// Launches. `kernel<<<...>>>(...)` is rewritten to `Launch{...} ? void() : kernel(...)`, so the arguments are those of
// an ordinary call, and the kernel's rewritten body hands itself to the pending launch.
#pragma once

#include <type_traits>
#include <utility>

#include "hooks.h"
#include "runtime_types.h"

namespace kw_emulator {

struct Configuration {
  Site site;
  dim3 grid, block;
  size_t shared_bytes;
  cudaStream_t stream;
  bool is_cooperative;
};

class Launch {
 public:
  Launch(Site site, dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t stream = nullptr);
  Launch(const Launch&) = delete;
  ~Launch() noexcept(false);
  explicit operator bool() const { return false; }

  Configuration configuration;
  Launch* outer;
  int exceptions;
  bool has_run = false;
  cudaError_t status = cudaSuccess;
};

template <class... Parameters, size_t... Index>
void call_with(void (*kernel)(Parameters...), void** arguments, std::index_sequence<Index...>) {
  kernel(*static_cast<std::remove_reference_t<Parameters>*>(arguments[Index])...);
}

}  // namespace kw_emulator

// The rewriting drops a cast to `void*` from the first argument, since the parameters' types are needed.
#define KERNELWRIGHT_LAUNCHER(name, cooperates)                                                                  \
  template <class... Parameters>                                                                                 \
  cudaError_t name(void (*kernel)(Parameters...), dim3 grid, dim3 block, void** arguments, size_t shared = 0,    \
                   cudaStream_t stream = nullptr, KERNELWRIGHT_SITE) {                                           \
    kw_emulator::Launch launch(site, grid, block, shared, stream);                                               \
    launch.configuration.is_cooperative = cooperates;                                                            \
    kw_emulator::call_with(kernel, arguments, std::index_sequence_for<Parameters...>());                         \
    return launch.status;                                                                                        \
  }                                                                                                              \
  __attribute__((error("the emulator needs the kernel's type; pass the kernel itself, not a void*"))) cudaError_t \
  name(const void*, dim3, dim3, void**, size_t = 0, cudaStream_t = nullptr);
KERNELWRIGHT_LAUNCHER(cudaLaunchKernel, false)
KERNELWRIGHT_LAUNCHER(cudaLaunchCooperativeKernel, true)
#undef KERNELWRIGHT_LAUNCHER
