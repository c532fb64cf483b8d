// Gives a torch that was built for the CPU a "cuda" device, whose memory is the host's.
//
// Its tensors have CUDA's device and dispatch key, so a library's own code takes its CUDA path for them. For each of
// torch's operators they are relabelled as CPU tensors for the length of the call.
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <c10/core/impl/alloc_cpu.h>
#include <torch/library.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>
#include <vector>

namespace {

using c10::Device;
using c10::DeviceIndex;
using c10::IValue;
using c10::Stream;

const Device cpu(c10::kCPU), gpu(c10::kCUDA, 0);
std::atomic<int> open_blocks;

void check(Device device) {
  TORCH_CHECK(device.index() <= 0, "CUDA error: invalid device ordinal; the emulator has one device");
}

struct Guard final : c10::impl::NoOpDeviceGuardImpl<c10::kCUDA> {
  Device getDevice() const override { return gpu; }
  Device exchangeDevice(Device device) const override { return check(device), gpu; }
  void setDevice(Device device) const override { check(device); }
  Stream getStream(Device) const noexcept override { return Stream(Stream::DEFAULT, gpu); }
  Stream getDefaultStream(Device) const override { return getStream(gpu); }
  Stream getNewStream(Device, int) const override { return getStream(gpu); }
  Stream getStreamFromGlobalPool(Device, bool) const override { return getStream(gpu); }
  Stream exchangeStream(Stream) const noexcept override { return getStream(gpu); }
  // All work is finished when its call returns.
  void record(void**, const Stream&, DeviceIndex, c10::EventFlag) const override {}
  void block(void*, const Stream&) const override {}
  bool queryEvent(void*) const override { return true; }
  void synchronizeEvent(void*) const override {}
  void synchronizeDevice(DeviceIndex) const override {}
} guard;

struct Allocator final : c10::Allocator {
  c10::DataPtr allocate(size_t bytes) override {
    void* const memory = c10::alloc_cpu(bytes);
    return {memory, memory, raw_deleter(), gpu};
  }
  c10::DeleterFnPtr raw_deleter() const override { return c10::free_cpu; }
  void copy_data(void* to, const void* from, size_t bytes) const override { default_copy_data(to, from, bytes); }
};

// Tensors may outlive this library's static objects.
Allocator* const allocator = new Allocator;

// Not every release has each of these functions, so none says `override`.
struct Hooks final : at::CUDAHooksInterface {
  void init() const {}
  bool isBuilt() const { return true; }
  bool isAvailable() const { return hasCUDA(); }
  bool hasCUDA() const { return open_blocks > 0; }
  bool hasPrimaryContext(DeviceIndex) const { return true; }
  int getNumGPUs() const { return 1; }
  DeviceIndex deviceCount() const { return 1; }
  DeviceIndex current_device() const { return 0; }
  DeviceIndex getCurrentDevice() const { return 0; }
  void deviceSynchronize(DeviceIndex) const {}
  std::string showConfig() const { return "  - CUDA is emulated by kernelwright\n"; }
  c10::Allocator* getCUDADeviceAllocator() const { return allocator; }
  c10::Allocator* getPinnedMemoryAllocator() const { return c10::GetCPUAllocator(); }
  Device getDeviceFromPtr(void*) const { return gpu; }
  const at::Generator& getDefaultGenerator(DeviceIndex) const { return at::detail::getDefaultCPUGenerator(); }
  at::Generator getNewGenerator(DeviceIndex) const { return at::detail::createCPUGenerator(); }
};

void relabel(c10::StorageImpl& storage, Device device) {
  storage._mutable_data_ptr_no_checks().unsafe_set_device(device);
  if (storage.allocator()) storage.set_allocator(device.is_cpu() ? c10::GetCPUAllocator() : allocator);
}

// It only opens a protected member.
struct Labels : c10::TensorImpl {
  static constexpr auto device = &Labels::device_opt_;
};

void relabel(const at::Tensor& tensor, Device device) {
  c10::TensorImpl& own = *tensor.unsafeGetTensorImpl();
  own._change_backend_component_keys(device);
  own.*Labels::device = device;
  if (own.has_storage()) relabel(*own.unsafe_storage().unsafeGetStorageImpl(), device);
}

template <class Visit>
void each_tensor(const IValue& value, Visit visit) {
  if (value.isTensor() && value.toTensor().defined()) visit(value.toTensor());
  if (!value.isList()) return;
  for (const IValue& item : value.toListRef()) each_tensor(item, visit);
}

// As on a GPU, a single number may come from the CPU, and so may indices, lengths and the other side of a copy.
bool may_be_on_cpu(const at::Tensor& tensor, const c10::FunctionSchema& schema, const c10::Argument& argument) {
  const std::string& name = argument.name();
  return tensor.dim() == 0 || schema.name() == "aten::copy_" || (name == "indices" && argument.type()->isSubtypeOf(*c10::AnyListType::get())) ||
         name.find("lengths") != std::string::npos || name == "batch_sizes";
}

// The labels of one call. They are put back however it ends.
struct Call {
  std::vector<at::Tensor> on_gpu, on_cpu;
  std::vector<c10::Storage> storages;
  bool gives_cpu_tensors = false;

  void read(IValue& value, const c10::FunctionSchema& schema, const c10::Argument& argument) {
    if (value.isDevice()) {
      gives_cpu_tensors = value.toDevice().is_cpu();
      TORCH_CHECK(gives_cpu_tensors || open_blocks > 0, "the device \"cuda\" is emulated only inside kernelwright.torch.emulate()");
      check(value.toDevice());
      value = cpu;
    }
    if (value.isStorage() && value.toStorage().device().is_cuda()) storages.push_back(value.toStorage());
    each_tensor(value, [&](const at::Tensor& tensor) {
      TORCH_CHECK(tensor.is_cuda() || may_be_on_cpu(tensor, schema, argument),
                  "Expected all tensors to be on the same device, but found at least two devices, cuda:0 and ",
                  tensor.device(), "! (argument ", argument.name(), " of ", schema.name(), ")");
      (tensor.is_cuda() ? on_gpu : on_cpu).push_back(tensor);
    });
  }

  void label(Device device) {
    for (const at::Tensor& tensor : on_gpu) relabel(tensor, device);
    for (const c10::Storage& storage : storages) relabel(*storage.unsafeGetStorageImpl(), device);
  }

  ~Call() { label(gpu); }
};

void on_the_cpu(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  // Another thread must not meet a tensor while it has the wrong label.
  static std::recursive_mutex turn;
  const std::lock_guard<std::recursive_mutex> hold(turn);
  const c10::FunctionSchema& schema = op.schema();
  const size_t first = stack->size() - schema.arguments().size();
  Call call;
  for (size_t index = first; index < stack->size(); ++index) call.read((*stack)[index], schema, schema.arguments()[index - first]);
  call.label(cpu);
  op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
  for (size_t index = first; index < stack->size() && !call.gives_cpu_tensors; ++index) {
    each_tensor((*stack)[index], [&](const at::Tensor& result) {
      const auto is_it = [&](const at::Tensor& given) { return given.is_same(result); };
      if (std::none_of(call.on_cpu.begin(), call.on_cpu.end(), is_it)) call.on_gpu.push_back(result);
    });
  }
}

void nothing(const c10::OperatorHandle& op, torch::jit::Stack* stack) { torch::jit::drop(*stack, op.schema().arguments().size()); }

// These have one kernel for all devices, which would look for CUDA's own code.
const std::set<std::string> CHOOSE_BY_DEVICE = {"aten::copy_", "aten::convolution", "aten::convolution_backward"};

// Only torch's own operators get this kernel, so a library's operator that lacks one for CUDA fails as it should.
void register_operators() {
  auto* const library = new torch::Library(torch::Library::IMPL, "aten", c10::DispatchKey::CUDA, __FILE__, __LINE__);
  auto& dispatcher = c10::Dispatcher::singleton();
  for (const c10::OperatorName& name : dispatcher.getAllOpNames()) {
    const auto op = dispatcher.findSchema(name);
    if (!op || name.getNamespace() != "aten" || op->hasKernelForDispatchKey(c10::DispatchKey::CUDA)) continue;
    const std::string whole = name.overload_name.empty() ? name.name : name.name + "." + name.overload_name;
    if (whole == "aten::record_stream") {
      library->impl(whole.c_str(), torch::CppFunction::makeFromBoxedFunction<nothing>());
    } else if (op->hasKernelForDispatchKey(c10::DispatchKey::CPU) || CHOOSE_BY_DEVICE.count(whole)) {
      library->impl(whole.c_str(), torch::CppFunction::makeFromBoxedFunction<on_the_cpu>());
    }
  }
}

void add_device() {
  c10::impl::DeviceGuardImplRegistrar(c10::kCUDA, &guard);
  c10::SetAllocator(c10::kCUDA, allocator);
  // torch makes its hooks once, which it may already have done. So ours take the place of that very object.
  static_assert(sizeof(Hooks) == sizeof(at::CUDAHooksInterface));
  new (const_cast<at::CUDAHooksInterface*>(&at::detail::getCUDAHooks())) Hooks;
  register_operators();
}

}  // namespace

// Counts the `with` blocks that are open.
extern "C" void kernelwright_count_block(int change) {
  static std::once_flag once;
  std::call_once(once, add_device);
  open_blocks += change;
}
