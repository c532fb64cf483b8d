// Shared memory. Each variable has one address for good, and holds the contents of the block that is running.

namespace kw_emulator {

// Until there is an arena, no address is within it.
char* shared_arena = reinterpret_cast<char*>(-shared_arena_bytes);

namespace {

constexpr size_t default_shared_limit = (warp_size == 64 ? 64 : 48) << 10;
constexpr size_t opt_in_shared_limit = (warp_size == 64 ? 64 : 163) << 10;
// Around each variable. AddressSanitizer watches it; without that, it holds a pattern that a stray write spoils.
constexpr size_t fence_bytes = 1024;
constexpr char fence_byte = 0x5a;

struct SharedVariable {
  char* start;
  size_t bytes;
  const char* name;
  Site site;
};

// The first is the launch's dynamic memory.
List<SharedVariable> shared_variables;
size_t arena_used;

void fence_off(char* start) {
  permit(start, fence_bytes);
  memset(start, fence_byte, fence_bytes);
  forbid(start, fence_bytes);
}

char* carve(size_t bytes, const char* name, Site site) {
  const size_t room = round_up(fence_bytes + bytes + fence_bytes, fence_bytes);
  if (room > shared_arena_bytes - arena_used) fail(site, "%s does not fit in shared memory", name);
  char* start = shared_arena + arena_used + fence_bytes;
  arena_used += room;
  memset(start, fill_byte(), bytes);
  fence_off(start - fence_bytes);
  fence_off(start + bytes);
  shared_variables.push({start, bytes, name, site});
  return start;
}

void size_dynamic_shared(size_t bytes, Site launch) {
  char* start = static_cast<char*>(dynamic_shared());
  permit(start, bytes);
  memset(start, fill_byte(), bytes);
  fence_off(start + bytes);
  forbid(start + bytes, opt_in_shared_limit - bytes);
  shared_variables.items[0].bytes = bytes;
  shared_variables.items[0].site = launch;
}

void check_shared_fences() {
  if (has_sanitizer()) return;
  const auto is_intact = [](const char* fence) {
    return *fence == fence_byte && !memcmp(fence, fence + 1, fence_bytes - 1);
  };
  for (const SharedVariable& variable : shared_variables) {
    if (!is_intact(variable.start - fence_bytes) || !is_intact(variable.start + variable.bytes)) {
      fail(variable.site, "a write went outside the %zu bytes of %s; AddressSanitizer can show where", variable.bytes,
           variable.name);
    }
  }
}

[[maybe_unused]] void mend_shared_fences() {
  for (const SharedVariable& variable : shared_variables) {
    fence_off(variable.start - fence_bytes);
    fence_off(variable.start + variable.bytes);
  }
}

// A block's shared memory while others run.
struct SavedShared {
  char* bytes;
  size_t variables;

  void save() {
    size_t total = 1;
    for (const SharedVariable& variable : shared_variables) total += variable.bytes;
    char* to = bytes = static_cast<char*>(checked(malloc(total)));
    for (const SharedVariable& variable : shared_variables)
      to = static_cast<char*>(mempcpy(to, variable.start, variable.bytes));
    variables = shared_variables.size;
  }

  void restore() {
    const char* from = bytes;
    for (size_t index = 0; index < variables; from += shared_variables.items[index++].bytes) {
      memcpy(shared_variables.items[index].start, from, shared_variables.items[index].bytes);
    }
    free(bytes);
    *this = {};
  }
};

}  // namespace

void* dynamic_shared() {
  if (arena_used == 0) {
    shared_arena = reserve(shared_arena_bytes);
    carve(opt_in_shared_limit, "dynamic shared memory that this launch asks for", {});
  }
  return shared_variables.items[0].start;
}

void* static_shared(Size bytes, const char* name, Site site) {
  dynamic_shared();
  if (bytes > default_shared_limit) {
    fail(site, "%s has %zu bytes, and a block can declare only %zu", name, bytes, default_shared_limit);
  }
  return carve(bytes, name, site);
}

}  // namespace kw_emulator
