// The state of a block and its threads, and how one thread starts, waits and ends.

extern "C" [[noreturn]] void __assert_fail(const char*, const char*, unsigned, const char*) noexcept;

namespace kw_emulator {

__thread Place* innermost_place;
__thread bool is_device_thread;
uint3 coordinates::threadIdx, coordinates::blockIdx;
dim3 coordinates::blockDim, coordinates::gridDim;
unsigned rank_in_block;

namespace {

constexpr unsigned most_threads_in_block = 1024;
constexpr unsigned polls_per_turn = 16;

struct Thread {
  Fiber* fiber;
  uint3 index;
  unsigned polls;
  bool has_reached_end;
  // What it waits for, and where.
  Operation operation;
  const Place* place;
  Site site;
  Lanes named;
  Word offer;
};

// Each lane that has not ended is running or in one of these sets.
struct Warp {
  Lanes ready, polling, meeting, at_barrier;
  Thread* threads;
  // Turns for which lanes have waited for others that only poll.
  unsigned waited;
  Lanes present[warp_size];
  Word offers[warp_size];
};

struct Block {
  uint3 index;
  unsigned size, live;
  Tally tally;
  SavedShared saved;
  Warp warps[most_threads_in_block / warp_size];
  Thread threads[most_threads_in_block];

  Warp* begin() { return warps; }
  Warp* end() { return warps + round_up(size, warp_size) / warp_size; }
};

const Kernel* running_kernel;
const Configuration* running_launch;
Block* running_block;
cudaError_t kernel_error;
// Since any thread ended, or wrote something that another may be waiting for.
unsigned long long idle_polls;
Site last_poll;

Thread& this_thread() { return running_block->threads[rank_in_block]; }
Warp& this_warp() { return running_block->warps[rank_in_block / warp_size]; }
int lowest(Lanes lanes) { return __builtin_ctzll(lanes); }

void require_device(Site site) {
  if (!is_device_thread) fail(site, "host code calls a function that only device code can");
}

void run_threads();

// Makes the first ready lane the running thread.
Fiber& take_ready(Warp& warp) {
  Thread& thread = warp.threads[lowest(warp.ready)];
  warp.ready &= warp.ready - 1;
  rank_in_block = &thread - running_block->threads;
  coordinates::threadIdx = thread.index;
  innermost_place = const_cast<Place*>(thread.place);
  if (!thread.fiber) thread.fiber = take_fiber(run_threads);
  return *thread.fiber;
}

// Going straight to the next lane is much the faster way, since the processor then predicts the returns that follow.
void pass_turn(Fiber& own) {
  Warp& warp = this_warp();
  if (!warp.ready || has_sanitizer()) return leave_fiber(own);
  Fiber& next = take_ready(warp);
  if (&next != &own) own.context.switch_to(next.context);
}

void wait_in(Lanes& set, Site site) {
  Thread& thread = this_thread();
  set |= 1ull << lane_id();
  thread.site = site;
  thread.place = innermost_place;
  thread.polls = 0;
  pass_turn(*thread.fiber);
}

void run_threads() {
  Fiber& own = *this_thread().fiber;
  arrive_in_fiber(own);
  for (;;) {
    running_kernel->run(running_kernel->parameters);
    --running_block->live;
    idle_polls = 0;
    rest_fiber(&own);
    pass_turn(own);
  }
}

void start_block(Block& block, uint3 index, dim3 shape) {
  block.index = index;
  block.live = block.size = shape.x * shape.y * shape.z;
  block.saved = {};
  Thread* next = block.threads;
  for (unsigned z = 0; z < shape.z; ++z) {
    for (unsigned y = 0; y < shape.y; ++y) {
      for (unsigned x = 0; x < shape.x; ++x) *next++ = {nullptr, {x, y, z}};
    }
  }
  for (Warp& warp : block) {
    warp.threads = block.threads + (&warp - block.warps) * warp_size;
    warp.ready = next - warp.threads < warp_size ? (1ull << (next - warp.threads)) - 1 : ~0ull >> (64 - warp_size);
    warp.polling = warp.meeting = warp.at_barrier = warp.waited = 0;
  }
}

// The thread stops where it is. The others of its block go on for as long as they can.
[[noreturn]] void abandon_thread(cudaError_t error) {
  kernel_error = error;
  --running_block->live;
  leave_fiber(*this_thread().fiber);
  abort();
}

FILE* start_report() { return static_cast<FILE*>(checked(fmemopen(reported, sizeof reported - 1, "w"))); }

void print_report(FILE* text) {
  fclose(text);
  fflush(stdout);
  fputs(reported, stderr);
}

void report(const char* level, Site site, const char* format, va_list arguments) {
  FILE* const text = start_report();
  fprintf(text, "%s:%d: %s: ", site.file, site.line, level);
  vfprintf(text, format, arguments);
  fputc('\n', text);
  if (running_launch) {
    fprintf(text, "  in kernel `%s`", running_kernel->name);
    if (const Block* block = running_block) fprintf(text, ", block (%u,%u,%u)", block->index.x, block->index.y, block->index.z);
    fprintf(text, ", launched at %s:%d, emulated with %d lanes\n", running_launch->site.file, running_launch->site.line, warp_size);
  }
  print_report(text);
}

__attribute__((format(printf, 2, 3))) void warn(Site site, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  report("warning", site, format, arguments);
  va_end(arguments);
}

}  // namespace

// An error code could be ignored, and the wrong numbers used. So this ends the program, or in a torch extension the call.
void fail(Site site, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  report("error", site, format, arguments);
  va_end(arguments);
#ifdef KERNELWRIGHT_THROWS
  // An exception cannot leave a fiber, so the scheduler throws it.
  if (is_device_thread && is_in_fiber) {
    has_fiber_failed = true;
    leave_fiber(*this_thread().fiber);
  }
  throw std::runtime_error(reported);
#endif
  fflush(nullptr);
  _exit(1);
}

void trap(Site site) {
  require_device(site);
  if (!kernel_error) warn(site, "a thread executed a trap");
  abandon_thread(cudaErrorLaunchFailure);
}

void poll(Site site) {
  if (!is_device_thread) return;
  ++idle_polls;
  last_poll = site;
  if (++this_thread().polls < polls_per_turn) return;
  this_thread().operation = Operation::poll;
  wait_in(this_warp().polling, site);
}

void note_progress() {
  if (is_device_thread) idle_polls = 0;
}

void reach_end() { this_thread().has_reached_end = true; }
const char* kernel_name() { return running_kernel->name; }
bool is_cooperative_launch() { return running_launch->is_cooperative; }

bool is_on_own_stack(const void* address) {
  return reinterpret_cast<size_t>(address) - reinterpret_cast<size_t>(this_thread().fiber->stack) < stack_bytes;
}

}  // namespace kw_emulator

extern "C" [[noreturn]] void kw_emulator_assert_fail(const char* condition, const char* file, unsigned line,
                                                     const char* function) noexcept {
  using namespace kw_emulator::coordinates;
  if (!kw_emulator::is_device_thread) __assert_fail(condition, file, line, function);
  FILE* const text = kw_emulator::start_report();
  fprintf(text, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n", file, line,
          kw_emulator::kernel_name(), blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z,
          condition);
  kw_emulator::print_report(text);
  kw_emulator::abandon_thread(cudaErrorAssert);
}
