// Locks, lists, AddressSanitizer's hooks and the error state.

// They are null unless the program is linked with AddressSanitizer.
extern "C" {
__attribute__((weak)) void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom, size_t bytes);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void* fake_stack, const void** bottom, size_t* bytes);
__attribute__((weak)) void __asan_poison_memory_region(const volatile void* start, size_t bytes);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void* start, size_t bytes);
}

namespace kw_emulator {
namespace {

bool has_sanitizer() { return __asan_poison_memory_region != nullptr; }

void forbid(const void* start, size_t bytes) {
  if (has_sanitizer()) __asan_poison_memory_region(start, bytes);
}

void permit(const void* start, size_t bytes) {
  if (has_sanitizer()) __asan_unpoison_memory_region(start, bytes);
}

class Hold {
 public:
  explicit Hold(pthread_mutex_t& mutex) : mutex(mutex) { pthread_mutex_lock(&mutex); }
  Hold(const Hold&) = delete;
  ~Hold() { pthread_mutex_unlock(&mutex); }

 private:
  pthread_mutex_t& mutex;
};

[[noreturn]] void lack_memory() {
  fputs("emulator: error: out of memory\n", stderr);
  abort();
}

void* checked(void* memory) {
  if (!memory) lack_memory();
  return memory;
}

char* reserve(size_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) lack_memory();
  return static_cast<char*>(start);
}

constexpr size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

// Of plain data. It has no constructor or destructor to run, so users' static objects can call the runtime.
template <class T>
struct List {
  T* items = nullptr;
  size_t size = 0, capacity = 0;

  T* begin() const { return items; }
  T* end() const { return items + size; }
  void insert(size_t index, const T& item) {
    if (size == capacity) items = static_cast<T*>(checked(realloc(items, (capacity = 2 * size + 8) * sizeof(T))));
    memmove(items + index + 1, items + index, (size++ - index) * sizeof(T));
    items[index] = item;
  }
  void push(const T& item) { insert(size, item); }
  T take(size_t index) {
    const T item = items[index];
    memmove(items + index, items + index + 1, (--size - index) * sizeof(T));
    return item;
  }
  size_t find(const T& item) const {
    size_t index = 0;
    while (index < size && !(items[index] == item)) ++index;
    return index;
  }
};

// What new device and shared memory holds.
int fill_byte() {
  const char* text = getenv("KERNELWRIGHT_EMULATOR_FILL");
  return text ? strtol(text, nullptr, 0) : 0;
}

__thread cudaError_t last_error;
// A kernel's failure, which every later call returns too.
cudaError_t lasting_error;

}  // namespace

cudaError_t record(cudaError_t error) {
  if (lasting_error) error = lasting_error;
  if (error) last_error = error;
  return error;
}

namespace {
cudaError_t require(bool holds, cudaError_t otherwise = cudaErrorInvalidValue) {
  return record(holds ? cudaSuccess : otherwise);
}

template <class T, class Value>
cudaError_t answer(T* out, Value value) {
  if (out) *out = value;
  return require(out);
}
}  // namespace

long long clock_ticks() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000ll + now.tv_nsec;
}

}  // namespace kw_emulator

cudaError_t cudaPeekAtLastError() {
  return kw_emulator::lasting_error ? kw_emulator::lasting_error : kw_emulator::last_error;
}

cudaError_t cudaGetLastError() {
  const cudaError_t error = cudaPeekAtLastError();
  kw_emulator::last_error = cudaSuccess;
  return error;
}

const char* cudaGetErrorName(cudaError_t error) {
#define KERNELWRIGHT_NAME(name, value, meaning) \
  if (error == name) return #name;
  KERNELWRIGHT_ERRORS(KERNELWRIGHT_NAME)
  return "unrecognized error code";
}

const char* cudaGetErrorString(cudaError_t error) {
#define KERNELWRIGHT_MEANING(name, value, meaning) \
  if (error == name) return meaning;
  KERNELWRIGHT_ERRORS(KERNELWRIGHT_MEANING)
  return "unrecognized error code";
}
