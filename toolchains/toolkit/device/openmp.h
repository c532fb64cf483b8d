// The calls that clang makes for OpenMP's directives, on gcc's runtime. The rest of the program uses that one, and g++
// links no other. A directive that needs a call which is not here, such as `task`, fails to link.
#ifndef __HIP_DEVICE_COMPILE__
#pragma clang system_header

extern "C" {
void GOMP_parallel(void (*)(void*), void*, unsigned, unsigned);
void GOMP_barrier();
void GOMP_critical_start();
void GOMP_critical_end();
void GOMP_critical_name_start(void**);
void GOMP_critical_name_end(void**);
bool GOMP_single_start();
void GOMP_atomic_start();
void GOMP_atomic_end();
bool GOMP_loop_ull_dynamic_start(bool, unsigned long long, unsigned long long, unsigned long long, unsigned long long,
                                 unsigned long long*, unsigned long long*);
bool GOMP_loop_ull_dynamic_next(unsigned long long*, unsigned long long*);
void GOMP_loop_end_nowait();
int kw_thread_number() __asm__("omp_get_thread_num");
int kw_team_size() __asm__("omp_get_num_threads");
}

#define KERNELWRIGHT_SHARED inline __attribute__((visibility("hidden")))
#define KERNELWRIGHT_CALL extern "C" __attribute__((weak, visibility("hidden")))

namespace kernelwright_openmp {

constexpr int MOST_VARIABLES = 64;
constexpr int STATIC_CHUNKS = 33;
// The bits above these only modify a schedule.
constexpr int SCHEDULE = 0xff;

KERNELWRIGHT_SHARED thread_local unsigned next_team_size = 0;

struct Region {
  void (*body)(int*, int*, ...);
  void* variables[MOST_VARIABLES];
};

// A caller removes the arguments that it pushed, so the body may be given more than it takes.
KERNELWRIGHT_SHARED void run(void* shared) {
  const Region& region = *static_cast<Region*>(shared);
  int thread = kw_thread_number();
  void* const* v = region.variables;
#define KERNELWRIGHT_4(n) v[n], v[n + 1], v[n + 2], v[n + 3]
#define KERNELWRIGHT_16(n) KERNELWRIGHT_4(n), KERNELWRIGHT_4(n + 4), KERNELWRIGHT_4(n + 8), KERNELWRIGHT_4(n + 12)
  region.body(&thread, &thread, KERNELWRIGHT_16(0), KERNELWRIGHT_16(16), KERNELWRIGHT_16(32), KERNELWRIGHT_16(48));
#undef KERNELWRIGHT_16
#undef KERNELWRIGHT_4
}

// clang counts a loop's iterations from 0 in steps of 1, and includes the upper bound.
template <class T, class Step>
void share_out(int schedule, int* is_last, T* lower, T* upper, Step* stride, Step chunk) {
  using Count = unsigned long long;
  const Count thread = kw_thread_number(), team = kw_team_size(), count = Count(*upper - *lower) + 1;
  Count first, size;
  if ((schedule & SCHEDULE) == STATIC_CHUNKS) {
    size = chunk < 1 ? 1 : chunk;
    first = thread * size;
    *stride = Step(size * team);
    *is_last = (count - 1) / size % team == thread;
  } else {
    size = count / team + (thread < count % team);
    first = thread * (count / team) + (thread < count % team ? thread : count % team);
    *stride = Step(count);
    *is_last = size != 0 && first + size == count;
  }
  *lower += T(first);
  *upper = *lower + T(size) - 1;
}

// A loop whose chunks are handed out as threads ask. One that is nested in its body has a team of its own.
struct Loop {
  unsigned long long end, from, to;
  bool is_fresh, has_chunk;
  Loop* enclosing;
};

KERNELWRIGHT_SHARED thread_local Loop* loop = nullptr;

KERNELWRIGHT_SHARED void begin_loop(unsigned long long lower, unsigned long long upper, long long chunk) {
  loop = new Loop{upper + 1, 0, 0, true, false, loop};
  loop->has_chunk = GOMP_loop_ull_dynamic_start(true, lower, loop->end, 1, chunk < 1 ? 1 : chunk, &loop->from, &loop->to);
}

template <class T, class Step>
int next_chunk(int* is_last, T* lower, T* upper, Step* stride) {
  Loop* const own = loop;
  if (!own->is_fresh) own->has_chunk = GOMP_loop_ull_dynamic_next(&own->from, &own->to);
  own->is_fresh = false;
  if (!own->has_chunk) {
    GOMP_loop_end_nowait();
    loop = own->enclosing;
    delete own;
    return 0;
  }
  *lower = T(own->from);
  *upper = T(own->to - 1);
  *stride = 1;
  *is_last = own->to == own->end;
  return 1;
}

}  // namespace kernelwright_openmp

KERNELWRIGHT_CALL int __kmpc_global_thread_num(void*) { return kw_thread_number(); }
KERNELWRIGHT_CALL void __kmpc_push_num_threads(void*, int, int size) { kernelwright_openmp::next_team_size = size; }

KERNELWRIGHT_CALL void __kmpc_fork_call(void*, int count, void (*body)(int*, int*, ...), ...) {
  using namespace kernelwright_openmp;
  if (count > MOST_VARIABLES) {
    __builtin_printf("kernelwright: a parallel region of a CUDA source shares more than %d variables\n", MOST_VARIABLES);
    __builtin_abort();
  }
  Region region{body, {}};
  __builtin_va_list variables;
  __builtin_va_start(variables, body);
  for (int index = 0; index < count; ++index) region.variables[index] = __builtin_va_arg(variables, void*);
  __builtin_va_end(variables);
  const unsigned size = next_team_size;
  next_team_size = 0;
  GOMP_parallel(run, &region, size, 0);
}

// A region whose `if` is false runs between these two. gcc's older interface makes a team of one in the same way.
extern "C" void GOMP_parallel_start(void (*)(void*), void*, unsigned);
extern "C" void GOMP_parallel_end();

KERNELWRIGHT_CALL void __kmpc_serialized_parallel(void*, int) {
  kernelwright_openmp::next_team_size = 0;
  GOMP_parallel_start(nullptr, nullptr, 1);
}

KERNELWRIGHT_CALL void __kmpc_end_serialized_parallel(void*, int) { GOMP_parallel_end(); }

#define KERNELWRIGHT_LOOPS(suffix, T, Step)                                                                          \
  KERNELWRIGHT_CALL void __kmpc_for_static_init_##suffix(void*, int, int schedule, int* is_last, T* lower, T* upper, \
                                                         Step* stride, Step, Step chunk) {                          \
    kernelwright_openmp::share_out(schedule, is_last, lower, upper, stride, chunk);                                  \
  }                                                                                                                  \
  KERNELWRIGHT_CALL void __kmpc_dispatch_init_##suffix(void*, int, int, T lower, T upper, Step, Step chunk) {        \
    kernelwright_openmp::begin_loop(lower, upper, chunk);                                                            \
  }                                                                                                                  \
  KERNELWRIGHT_CALL int __kmpc_dispatch_next_##suffix(void*, int, int* is_last, T* lower, T* upper, Step* stride) {  \
    return kernelwright_openmp::next_chunk(is_last, lower, upper, stride);                                           \
  }
KERNELWRIGHT_LOOPS(4, int, int)
KERNELWRIGHT_LOOPS(4u, unsigned, int)
KERNELWRIGHT_LOOPS(8, long, long)
KERNELWRIGHT_LOOPS(8u, unsigned long, long)
#undef KERNELWRIGHT_LOOPS

KERNELWRIGHT_CALL void __kmpc_for_static_fini(void*, int) {}
KERNELWRIGHT_CALL void __kmpc_dispatch_deinit(void*, int) {}
KERNELWRIGHT_CALL void __kmpc_barrier(void*, int) { GOMP_barrier(); }
KERNELWRIGHT_CALL void __kmpc_flush(void*) { __sync_synchronize(); }
KERNELWRIGHT_CALL int __kmpc_master(void*, int) { return kw_thread_number() == 0; }
KERNELWRIGHT_CALL void __kmpc_end_master(void*, int) {}
KERNELWRIGHT_CALL int __kmpc_single(void*, int) { return GOMP_single_start(); }
KERNELWRIGHT_CALL void __kmpc_end_single(void*, int) {}

// clang's lock for a critical section with no name. gcc's code must wait for the same one, which its runtime holds.
extern "C" {
__attribute__((weak)) int kw_unnamed_lock[8] __asm__(".gomp_critical_user_.var");
}

KERNELWRIGHT_CALL void __kmpc_critical(void*, int, void** lock) {
  static_cast<void*>(lock) == kw_unnamed_lock ? GOMP_critical_start() : GOMP_critical_name_start(lock);
}

KERNELWRIGHT_CALL void __kmpc_end_critical(void*, int, void** lock) {
  static_cast<void*>(lock) == kw_unnamed_lock ? GOMP_critical_end() : GOMP_critical_name_end(lock);
}

// 1 tells each thread to add its own part to the total.
KERNELWRIGHT_CALL int __kmpc_reduce_nowait(void*, int, int, unsigned long, void*, void*, void*) { return GOMP_atomic_start(), 1; }
KERNELWRIGHT_CALL int __kmpc_reduce(void*, int, int, unsigned long, void*, void*, void*) { return GOMP_atomic_start(), 1; }
KERNELWRIGHT_CALL void __kmpc_end_reduce_nowait(void*, int, void*) { GOMP_atomic_end(); }

KERNELWRIGHT_CALL void __kmpc_end_reduce(void*, int, void*) {
  GOMP_atomic_end();
  GOMP_barrier();
}

#undef KERNELWRIGHT_CALL
#undef KERNELWRIGHT_SHARED
#endif
