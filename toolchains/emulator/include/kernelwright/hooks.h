// What the rewritten sources call. Every unit gets it, since a header has one rewriting whoever includes it.
#pragma once

#include "parts/inline_ptx.h"

#ifdef __cplusplus
// What the rewriting adds would draw these.
#pragma GCC diagnostic ignored "-Wdangling-else"
#pragma GCC diagnostic ignored "-Wmisleading-indentation"
#pragma GCC diagnostic ignored "-Wshadow"

#define KERNELWRIGHT_HOOK inline __attribute__((always_inline))
// A last parameter that tells where the call is.
#define KERNELWRIGHT_SITE ::kw_emulator::Site site = {__builtin_FILE(), __builtin_LINE()}

namespace kw_emulator {

using Size = decltype(sizeof 0);

struct Site {
  const char* file;
  int line;
};

// The caller may be waiting for another thread to write something.
void poll(KERNELWRIGHT_SITE);

// How far a thread has come in one call or one loop. The chain of these tells which lanes of a warp are together,
// and which are behind.
struct Place;
extern __thread Place* innermost_place;
extern __thread bool is_device_thread;

struct Place {
  Place* outer;
  int depth;
  unsigned construct;
  unsigned statement = 0;
  unsigned long long iteration = 0;

  KERNELWRIGHT_HOOK explicit Place(unsigned construct)
      : outer(innermost_place), depth(outer ? outer->depth + 1 : 1), construct(construct) {
    innermost_place = this;
  }
  Place(const Place&) = delete;
  KERNELWRIGHT_HOOK ~Place() { innermost_place = outer; }
  KERNELWRIGHT_HOOK void at(unsigned next) { statement = next; }
  KERNELWRIGHT_HOOK void repeat() { ++iteration, statement = 0; }
  // For a loop with no counter, which may be a wait that the rewriting did not recognise.
  KERNELWRIGHT_HOOK void retry(KERNELWRIGHT_SITE) {
    repeat();
    if (iteration % 4096 == 0) poll(site);
  }
};

struct Loop : Place {
  KERNELWRIGHT_HOOK explicit Loop(unsigned statement) : Place(statement) { outer->at(statement); }
};

constexpr bool on_device() { return !__builtin_is_constant_evaluated() && is_device_thread; }

// Lets the lanes that are behind the caller catch up.
void keep_step(int phase = 0);
// The caller has written something that another thread may be waiting for.
void note_progress();

constexpr Size shared_arena_bytes = Size(256) << 20;
extern char* shared_arena;
void* static_shared(Size bytes, const char* name, Site site);
void* dynamic_shared();

KERNELWRIGHT_HOOK bool is_shared(const volatile void* address) {
  return reinterpret_cast<Size>(address) - reinterpret_cast<Size>(shared_arena) < shared_arena_bytes;
}

template <class T>
T& shared(const char* name, KERNELWRIGHT_SITE) { return *static_cast<T*>(static_shared(sizeof(T), name, site)); }

template <class T>
T& extern_shared() { return *static_cast<T*>(dynamic_shared()); }

template <class T> constexpr bool is_volatile = false;
template <class T> constexpr bool is_volatile<volatile T&> = true;

// Wraps the target of an assignment. In shared or volatile memory the lanes of a warp all read, then all write, and
// only then go on, as they do in hardware.
class Store {
 public:
  template <class T>
  KERNELWRIGHT_HOOK T&& operator()(T&& target) {
    if (is_volatile<T>) note_progress();
    is_in_step = is_volatile<T> || is_shared(__builtin_addressof(target));
    if (is_in_step) keep_step(1);
    return static_cast<T&&>(target);
  }
  KERNELWRIGHT_HOOK ~Store() {
    if (is_in_step) keep_step(2);
  }

 private:
  bool is_in_step = false;
};

// Only code that is really generated draws the error.
__attribute__((error("the emulator cannot run this inline PTX"))) void inline_ptx();

// A kernel's parameters, and the code that takes them.
struct Kernel {
  const char* name;
  Site site;
  unsigned long long most_threads;
  void (*run)(const void* parameters);
  const void* parameters;
  Size parameter_bytes;
};

void run_grid(const Kernel& kernel);
const char* kernel_name();
// The thread has come to the end of the kernel, rather than to a `return`.
void reach_end();

// As on a GPU, each thread gets the parameters' bytes, and no constructor or destructor runs for them.
template <class Body>
void run_kernel(const char* name, Site site, unsigned long long most_threads, const Body& body) {
  const auto run = [](const void* parameters) {
    alignas(Body) char copy[sizeof(Body)];
    __builtin_memcpy(copy, parameters, sizeof(Body));
    (*reinterpret_cast<Body*>(copy))();
  };
  run_grid({name, site, most_threads, run, &body, sizeof(Body)});
}

template <class... Rest>
constexpr unsigned long long launch_bound(unsigned long long most_threads = 0, Rest...) { return most_threads; }

}  // namespace kw_emulator
#endif
