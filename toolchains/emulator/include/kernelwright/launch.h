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

// Calls a kernel whose type is lost.
using Caller = void (*)(const void* kernel, void** arguments);
void remember_kernel(const void* kernel, Caller caller);
Caller caller_of(const void* kernel, Site site);

// A kernel passes through this when it is cast to `void*`, so that a launch can find its parameters' types again.
struct KernelAddress {
  template <class... Parameters>
  KernelAddress(void (*kernel)(Parameters...)) : address((void*)kernel) {
    remember_kernel(address, [](const void* untyped, void** arguments) {
      call_with((void (*)(Parameters...))untyped, arguments, std::index_sequence_for<Parameters...>());
    });
  }
  // A variable may have a kernel's name.
  template <class Other>
  KernelAddress(Other value) : address((void*)value) {}
  operator void*() const { return address; }

  void* address;
};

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
  inline cudaError_t name(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared = 0,        \
                          cudaStream_t stream = nullptr, KERNELWRIGHT_SITE) {                                    \
    const kw_emulator::Caller caller = kw_emulator::caller_of(kernel, site);                                     \
    kw_emulator::Launch launch(site, grid, block, shared, stream);                                               \
    launch.configuration.is_cooperative = cooperates;                                                            \
    caller(kernel, arguments);                                                                                   \
    return launch.status;                                                                                        \
  }
KERNELWRIGHT_LAUNCHER(cudaLaunchKernel, false)
KERNELWRIGHT_LAUNCHER(cudaLaunchCooperativeKernel, true)
#undef KERNELWRIGHT_LAUNCHER
