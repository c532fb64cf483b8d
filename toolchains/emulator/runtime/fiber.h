// Stacks, and switching between them and the scheduler's.

#if defined(__x86_64__) && !defined(KERNELWRIGHT_PORTABLE_FIBERS)
// swapcontext makes a system call each time, which would be most of a kernel's cost.
extern "C" __attribute__((visibility("hidden"))) void kw_emulator_switch(void** from, void* to);
asm(R"(
  .pushsection .text
  .globl kw_emulator_switch
  .hidden kw_emulator_switch
  .type kw_emulator_switch, @function
kw_emulator_switch:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
  .size kw_emulator_switch, . - kw_emulator_switch
  .popsection
)");

namespace kw_emulator {
namespace {
struct Context {
  void* top;

  void prepare(char* stack, size_t bytes, void (*entry)()) {
    // Six registers, the entry, and a null return address that ends backtraces. Fresh memory is zero.
    void** frame = reinterpret_cast<void**>(stack + bytes) - 8;
    frame[6] = reinterpret_cast<void*>(entry);
    top = frame;
  }
  void switch_to(Context& other) { kw_emulator_switch(&top, other.top); }
};
}  // namespace
}  // namespace kw_emulator
#else
#include <ucontext.h>

namespace kw_emulator {
namespace {
struct Context {
  ucontext_t state;

  void prepare(char* stack, size_t bytes, void (*entry)()) {
    getcontext(&state);
    state.uc_stack.ss_sp = stack;
    state.uc_stack.ss_size = bytes;
    makecontext(&state, entry, 0);
  }
  void switch_to(Context& other) { swapcontext(&state, &other.state); }
};
}  // namespace
}  // namespace kw_emulator
#endif

namespace kw_emulator {
namespace {

// Twice what a GPU thread can have. Only the pages that are touched cost memory.
constexpr size_t stack_bytes = 1 << 20;
constexpr size_t stack_guard_bytes = 1 << 16;

// It runs one GPU thread after another, so a kernel without barriers needs only one.
struct Fiber {
  Context context;
  char* stack;
  void* fake_stack;
  Fiber* next_idle;
};

Fiber* idle_fibers;
List<Fiber*> all_fibers;
Context scheduler_context;
const void* scheduler_stack;
size_t scheduler_stack_bytes;
bool is_in_fiber, has_fiber_failed;
// The text of the last report.
char reported[4096];

Fiber* take_fiber(void (*entry)()) {
  if (Fiber* idle = idle_fibers) {
    idle_fibers = idle->next_idle;
    return idle;
  }
  Fiber* fiber = static_cast<Fiber*>(checked(calloc(1, sizeof(Fiber))));
  char* guard = reserve(stack_guard_bytes + stack_bytes);
  mprotect(guard, stack_guard_bytes, PROT_NONE);
  fiber->stack = guard + stack_guard_bytes;
  // Tops at one offset in their pages would all compete for the same few cache lines.
  fiber->context.prepare(fiber->stack, stack_bytes - all_fibers.size % 61 * 448, entry);
  all_fibers.push(fiber);
  return fiber;
}

void rest_fiber(Fiber* fiber) {
  fiber->next_idle = idle_fibers;
  idle_fibers = fiber;
}

// After a failed kernel, fibers are left in the middle of its code.
void discard_fibers() {
  for (Fiber* fiber : all_fibers) {
    permit(fiber->stack, stack_bytes);
    munmap(fiber->stack - stack_guard_bytes, stack_guard_bytes + stack_bytes);
    free(fiber);
  }
  all_fibers.size = 0;
  idle_fibers = nullptr;
}

void enter_fiber(Fiber& fiber) {
  void* fake_stack = nullptr;
  if (has_sanitizer()) __sanitizer_start_switch_fiber(&fake_stack, fiber.stack, stack_bytes);
  is_in_fiber = true;
  scheduler_context.switch_to(fiber.context);
  is_in_fiber = false;
  if (has_sanitizer()) __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
#ifdef KERNELWRIGHT_THROWS
  if (std::exchange(has_fiber_failed, false)) throw std::runtime_error(reported);
#endif
}

void arrive_in_fiber(Fiber& fiber) {
  if (has_sanitizer()) __sanitizer_finish_switch_fiber(fiber.fake_stack, &scheduler_stack, &scheduler_stack_bytes);
}

void leave_fiber(Fiber& fiber) {
  if (has_sanitizer()) __sanitizer_start_switch_fiber(&fiber.fake_stack, scheduler_stack, scheduler_stack_bytes);
  fiber.context.switch_to(scheduler_context);
  arrive_in_fiber(fiber);
}

}  // namespace
}  // namespace kw_emulator
