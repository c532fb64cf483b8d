// What the generated entry points share. KW_LAYOUT_NAMES and KW_BACKEND come from the source that includes this.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KW_EXPORT extern "C" __attribute__((visibility("default")))
// Several libraries in one program then share one definition, and so one last error.
#define KW_SHARED KW_EXPORT __attribute__((weak))

namespace {
namespace kw_runtime {

thread_local char last_error[512];

// How a device's tensors are allocated and rearranged.
struct Memory {
  kw_status (*allocate)(kw_context, int64_t, float**);
  kw_status (*release)(kw_context, float*);
  kw_status (*convert)(kw_context, const kw_tensor*, const kw_tensor*);
};

// All null if the device has no operator that takes tensors.
Memory memory_of(kw_device device);

// A caller may store any number in an enum, so it is read as one.
template <class Enum>
unsigned number(const Enum& value) {
  unsigned bits;
  static_assert(sizeof bits == sizeof value, "enums are not as large as int");
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

// The axes' letters; none for KW_ND or nonsense.
inline const char* letters(const kw_tensor& tensor) {
  static const char* const names[] = {"", KW_LAYOUT_NAMES};
  return number(tensor.layout) < sizeof names / sizeof *names ? names[number(tensor.layout)] : "";
}

inline int rank_of(const kw_tensor& tensor) { return static_cast<int>(strlen(letters(tensor))); }

// The place in `shape` of the axis at `position` in memory. Spatial axes keep their order in every layout.
inline int axis_at(const char* order, int position) {
  if (order[position] == 'N' || order[position] == 'C') return order[position] == 'C';
  int axis = 2;
  for (int before = 0; before < position; ++before) axis += order[before] != 'N' && order[before] != 'C';
  return axis;
}

// Negative if a size is, or if the bytes could not be counted.
inline int64_t elements(const kw_tensor& tensor) {
  int64_t bound = 1;
  bool is_empty = false;
  for (int axis = 0; axis < rank_of(tensor); ++axis) {
    const int64_t size = tensor.shape[axis];
    if (size < 0 || (size > 0 && bound > INT64_MAX / 8 / size)) return -1;
    bound *= size > 0 ? size : 1;
    is_empty |= size == 0;
  }
  return is_empty ? 0 : bound;
}

inline kw_status allocate_on_host(kw_context, int64_t count, float** data) {
  *data = static_cast<float*>(malloc(static_cast<size_t>(count) * sizeof(float)));
  return *data ? KW_OK : kw_fail(KW_OUT_OF_MEMORY, "cannot allocate %lld floats", static_cast<long long>(count));
}

inline kw_status release_on_host(kw_context, float* data) {
  free(data);
  return KW_OK;
}

inline kw_status convert_on_host(kw_context, const kw_tensor* from, const kw_tensor* to) {
  const int rank = rank_of(*to);
  int64_t from_stride[5], to_stride[5];
  for (int axis = 0; axis < rank; ++axis) {
    from_stride[axis] = kw_stride(from, axis);
    to_stride[axis] = kw_stride(to, axis);
  }
  for (int64_t index = 0, count = elements(*to); index < count; ++index) {
    int64_t source = 0;
    for (int axis = 0; axis < rank; ++axis) source += index / to_stride[axis] % to->shape[axis] * from_stride[axis];
    to->data[index] = from->data[source];
  }
  return KW_OK;
}

// One call of an operator. Once a step has failed, the later ones do nothing.
struct Call {
  const char* name;
  // Those that have the operator, in words.
  const char* backends;
  kw_context context;
  kw_status status;

  Call(const char* name, const char* backends, kw_context context)
      : name(name), backends(backends), context(context), status(KW_OK) {
    if (number(this->context.device) > KW_NPU) {
      status = kw_fail(KW_INVALID_ARGUMENT, "%s: %u is not a device", name, number(this->context.device));
    }
  }

  bool is_fine() const { return status == KW_OK; }
  bool is_on(kw_device device) const { return is_fine() && context.device == device; }

  // Runs the project's own code, and puts the operator's name before the reason for a failure.
  template <class Step>
  void run(Step step) {
    if (!is_fine()) return;
    char reason[sizeof last_error], earlier[sizeof last_error];
    strcpy(earlier, kw_last_error());
    const_cast<char*>(kw_last_error())[0] = '\0';
    status = step();
    strcpy(reason, kw_last_error());
    if (is_fine()) {
      strcpy(const_cast<char*>(kw_last_error()), earlier);
    } else {
      kw_fail(status, "%s: %s", name,
              *reason                         ? reason
              : status == KW_INVALID_ARGUMENT ? "invalid arguments"
                                              : "it failed");
    }
  }

  void reject(const char* tensor, const char* problem) {
    if (is_fine()) status = kw_fail(KW_INVALID_ARGUMENT, "%s: `%s` %s", name, tensor, problem);
  }

  kw_status lack(const char* why) const {
    static const char* const devices[] = {"cpu", "gpu", "npu"};
    if (!is_fine()) return status;
    return kw_fail(context.device == KW_GPU && !KW_HAS_GPU ? KW_NO_GPU_CODE : KW_NOT_IMPLEMENTED,
                   "%s is not implemented for the %s device in this library, which was built for " KW_BACKEND
                   "%s; the backends that have it: %s", name, devices[context.device], why, backends);
  }

  void allocate(kw_tensor& tensor) {
    const int64_t count = elements(tensor);
    tensor.data = nullptr;
    if (count > 0) run([&] { return memory_of(context.device).allocate(context, count, &tensor.data); });
  }

  void convert(const kw_tensor& from, const kw_tensor& to) {
    if (elements(to) > 0) run([&] { return memory_of(context.device).convert(context, &from, &to); });
  }
};

// A tensor argument, as the implementation sees it: in the backend's layout.
class Staged {
 public:
  kw_tensor tensor;

  Staged(const Staged&) = delete;
  ~Staged() {
    if (owned_) memory_of(call_.context.device).release(call_.context, owned_);
  }

 protected:
  Staged(Call& call, const char* name) : tensor(), call_(call), name_(name), owned_(nullptr) {}

  void check(const kw_tensor& given, int rank) {
    if (rank_of(given) != rank) call_.reject(name_, "has no layout of the operator's rank");
    if (elements(given) < 0) call_.reject(name_, "has a negative or too large size");
  }

  void allocate(kw_layout layout) {
    tensor.layout = layout;
    call_.allocate(tensor);
    owned_ = tensor.data;
  }

  Call& call_;
  const char* name_;
  float* owned_;
};

class Input : public Staged {
 public:
  Input(Call& call, const char* name, const kw_tensor* given, int rank) : Staged(call, name) {
    if (given) tensor = *given; else call.reject(name, "is null");
    check(tensor, rank);
    if (elements(tensor) > 0 && !tensor.data) call.reject(name, "has no data");
  }

  void stage(kw_layout layout) {
    if (!call_.is_fine() || tensor.layout == layout) return;
    const kw_tensor given = tensor;
    allocate(layout);
    call_.convert(given, tensor);
  }
};

// The operator's check gives `tensor` its shape. The caller's tensor is described only once all has succeeded.
class Output : public Staged {
 public:
  Output(Call& call, const char* name, kw_tensor* given, int rank) : Staged(call, name), given_(given), rank_(rank) {
    if (!given) call.reject(name, "is null");
  }

  void stage(kw_layout layout) {
    tensor.layout = layout;
    check(tensor, rank_);
    if (!call_.is_fine()) return;
    if (given_->data || number(given_->layout) != KW_ND) {
      kw_tensor wanted = tensor;
      memcpy(&wanted.layout, &given_->layout, sizeof wanted.layout);
      check(wanted, rank_);
    }
    if (given_->data && memcmp(given_->shape, tensor.shape, rank_ * sizeof *tensor.shape) != 0) {
      call_.reject(name_, "has another shape than the result");
    }
    if (!call_.is_fine()) return;
    if (given_->data && given_->layout == layout) tensor.data = given_->data; else allocate(layout);
  }

  // Brings the result into the caller's layout, if the caller chose one.
  void convert() {
    if (!call_.is_fine() || given_->layout == KW_ND || given_->layout == tensor.layout) return;
    const kw_tensor computed = tensor;
    float* const scratch = owned_;
    if (given_->data) tensor = *given_, owned_ = nullptr; else allocate(given_->layout);
    call_.convert(computed, tensor);
    if (scratch) memory_of(call_.context.device).release(call_.context, scratch);
  }

  void hand_over() {
    if (call_.is_fine()) *given_ = tensor, owned_ = nullptr;
  }

 private:
  kw_tensor* given_;
  int rank_;
};

}  // namespace kw_runtime
}  // namespace

KW_SHARED const char* kw_last_error(void) { return kw_runtime::last_error; }

KW_SHARED kw_status kw_fail(kw_status status, const char* format, ...) {
  // An argument may be the last error itself.
  char reason[sizeof kw_runtime::last_error];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  strcpy(const_cast<char*>(kw_last_error()), reason);
  return status;
}

KW_SHARED int64_t kw_stride(const kw_tensor* tensor, int axis) {
  uint64_t stride = 1;
  for (int position = tensor ? kw_runtime::rank_of(*tensor) : 0; position-- > 0;) {
    const int here = kw_runtime::axis_at(kw_runtime::letters(*tensor), position);
    if (here == axis) return static_cast<int64_t>(stride);
    stride *= static_cast<uint64_t>(tensor->shape[here]);
  }
  return 0;
}

KW_SHARED kw_status kw_free(kw_context context, kw_tensor* tensor) {
  kw_runtime::Call call("kw_free", "", context);
  if (!call.is_fine() || !tensor || !tensor->data) return call.status;
  const kw_runtime::Memory memory = kw_runtime::memory_of(context.device);
  if (!memory.release) call.reject("tensor", "cannot be this library's, which allocates nothing on that device");
  call.run([&] { return memory.release(context, tensor->data); });
  if (call.is_fine()) tensor->data = nullptr;
  return call.status;
}
