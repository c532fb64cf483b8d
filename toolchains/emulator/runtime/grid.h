// Runs a launch. Blocks run one after another, except that one that waits for others is set aside while they run.

namespace kw_emulator {
namespace {

// Each stack takes two of the 65,530 mappings that Linux allows by default.
constexpr size_t most_resident_threads = 24 << 10;
constexpr unsigned long long polls_of_a_deadlock = 200000000;

// A launch by a kernel. It runs when its parent has ended.
struct Child {
  Kernel kernel;
  Configuration configuration;
};

__thread Launch* pending_launch;
pthread_mutex_t device_mutex = PTHREAD_MUTEX_INITIALIZER;
List<Block*> spare_blocks, polling_blocks, blocks_at_grid_barrier;
List<Child> children;

unsigned long long volume(dim3 size) { return 1ull * size.x * size.y * size.z; }

bool fits(dim3 size, const int (&most)[3]) {
  return size.x - 1 < unsigned(most[0]) && size.y - 1 < unsigned(most[1]) && size.z - 1 < unsigned(most[2]);
}

cudaError_t validate(const Kernel& kernel, const Configuration& launch) {
  const cudaDeviceProp device = properties();
  const unsigned long long threads = volume(launch.block);
  if (!fits(launch.grid, device.maxGridSize) || !fits(launch.block, device.maxThreadsDim) ||
      threads > most_threads_in_block) {
    return record(cudaErrorInvalidConfiguration);
  }
  if (launch.shared_bytes > dynamic_shared_limit || (kernel.most_threads && threads > kernel.most_threads)) {
    return record(cudaErrorInvalidValue);
  }
  if (launch.is_cooperative &&
      volume(launch.grid) > 1ull * processors * resident_blocks(threads, launch.shared_bytes)) {
    return record(cudaErrorCooperativeLaunchTooLarge);
  }
  return cudaStreamQuery(launch.stream);
}

void give_turn(Block* block) {
  block->saved.restore();
  const Pause pause = run_block(*block);
  if (pause != Pause::ended) block->saved.save();
  (pause == Pause::ended     ? spare_blocks
   : pause == Pause::polling ? polling_blocks
                             : blocks_at_grid_barrier)
      .push(block);
}

void open_grid_barrier(unsigned long long blocks) {
  running_block = blocks_at_grid_barrier.items[0];
  if (blocks_at_grid_barrier.size < blocks) {
    fail(check_barrier(*running_block).site, "divergent barrier: only %zu of the grid's %llu blocks reach it",
         blocks_at_grid_barrier.size, blocks);
  }
  for (Block* block : blocks_at_grid_barrier) open_barrier(*block);
  std::swap(polling_blocks, blocks_at_grid_barrier);
}

void run_blocks(dim3 grid, dim3 shape) {
  for (unsigned long long started = 0; !kernel_error;) {
    const size_t resident = polling_blocks.size + blocks_at_grid_barrier.size;
    if (started < volume(grid) && (resident + 1) * volume(shape) <= most_resident_threads && resident < 1024) {
      Block* block = spare_blocks.size ? spare_blocks.take(spare_blocks.size - 1)
                                       : static_cast<Block*>(checked(malloc(sizeof(Block))));
      start_block(*block, make_uint3(started % grid.x, started / grid.x % grid.y, started / grid.x / grid.y), shape);
      ++started;
      give_turn(block);
    } else if (polling_blocks.size) {
      give_turn(polling_blocks.take(0));
    } else if (resident) {
      open_grid_barrier(volume(grid));
    } else {
      return;
    }
    if (idle_polls > polls_of_a_deadlock) {
      fail(last_poll, "deadlock: threads wait here for a write that no thread of the kernel can make");
    }
  }
}

void clear_after_failure() {
  lasting_error = std::exchange(kernel_error, cudaSuccess);
#ifdef KERNELWRIGHT_THROWS
  lasting_error = cudaSuccess;
  children.size = 0;
  mend_shared_fences();
#endif
  for (List<Block*>* blocks : {&polling_blocks, &blocks_at_grid_barrier}) {
    while (blocks->size) {
      spare_blocks.push(blocks->take(0));
      spare_blocks.end()[-1]->saved.restore();
    }
  }
  discard_fibers();
}

// Leaves the runtime ready for the next launch, however this one ends.
struct Ending {
  Place* const host_place = innermost_place;
  bool is_whole = false;

  ~Ending() {
    is_device_thread = false;
    if (running_block && !is_whole && spare_blocks.find(running_block) == spare_blocks.size &&
        blocks_at_grid_barrier.find(running_block) == blocks_at_grid_barrier.size &&
        polling_blocks.find(running_block) == polling_blocks.size) {
      spare_blocks.push(running_block);
    }
    running_block = nullptr;
    if (kernel_error || !is_whole) clear_after_failure();
    running_launch = nullptr;
    innermost_place = host_place;
  }
};

void execute(const Kernel& kernel, const Configuration& launch) {
  if (lasting_error) return;
  Ending ending;
  running_kernel = &kernel;
  running_launch = &launch;
  coordinates::gridDim = launch.grid;
  coordinates::blockDim = launch.block;
  size_dynamic_shared(launch.shared_bytes, launch.site);
  idle_polls = 0;
  is_device_thread = true;
  run_blocks(launch.grid, launch.block);
  is_device_thread = false;
  running_block = nullptr;
  check_shared_fences();
#ifdef KERNELWRIGHT_THROWS
  // A GPU would refuse all later work, and so fail the tests that follow too.
  if (std::exchange(kernel_error, cudaSuccess)) throw std::runtime_error(std::string("device-side assert triggered: ") + reported);
#endif
  ending.is_whole = true;
}

// As in a stream, a launch and all that it launches end before the next begins.
void execute_with_children(const Kernel& kernel, const Configuration& launch) {
  execute(kernel, launch);
  const List<Child> own = std::exchange(children, {});
  for (const Child& child : own) {
    execute_with_children(child.kernel, child.configuration);
    free(const_cast<void*>(child.kernel.parameters));
  }
  free(own.items);
}

}  // namespace

Launch::Launch(Site site, dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream)
    : configuration{site, grid, block, shared_bytes, stream, false},
      outer(std::exchange(pending_launch, this)),
      exceptions(std::uncaught_exceptions()) {}

Launch::~Launch() noexcept(false) {
  if (has_run) return;
  pending_launch = outer;
  if (std::uncaught_exceptions() > exceptions) return;
  fail(configuration.site, "this launches a function that the emulator did not find to be __global__");
}

namespace {

struct KnownKernel {
  const void* address;
  Caller caller;
  KnownKernel* next;
};

// It only grows, so it is read with no lock.
KnownKernel* known_kernels;

Caller find_caller(const void* kernel) {
  for (KnownKernel* known = __atomic_load_n(&known_kernels, __ATOMIC_ACQUIRE); known; known = known->next) {
    if (known->address == kernel) return known->caller;
  }
  return nullptr;
}

}  // namespace

void remember_kernel(const void* kernel, Caller caller) {
  if (find_caller(kernel)) return;
  KnownKernel* const known = new KnownKernel{kernel, caller, nullptr};
  while (!__atomic_compare_exchange_n(&known_kernels, &known->next, known, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
  }
}

Caller caller_of(const void* kernel, Site site) {
  if (const Caller caller = find_caller(kernel)) return caller;
  fail(site, "the emulator does not know this kernel's parameters; write `(void*)name` where it becomes a void*");
}

void run_grid(const Kernel& kernel) {
  Launch* const launch = pending_launch;
  if (!launch) fail(kernel.site, "the kernel `%s` is called without <<<...>>>", kernel.name);
  pending_launch = launch->outer;
  launch->has_run = true;
  if ((launch->status = validate(kernel, launch->configuration))) return;
  if (is_device_thread) {
    children.push({kernel, launch->configuration});
    children.end()[-1].kernel.parameters =
        memcpy(checked(malloc(kernel.parameter_bytes)), kernel.parameters, kernel.parameter_bytes);
    return;
  }
  const Hold hold(device_mutex);
  execute_with_children(kernel, launch->configuration);
}

}  // namespace kw_emulator
