// Casts and shifts whose result C++ leaves open, and that a GPU gives otherwise than the host. The compiler's
// -fsanitize calls these two functions, each with a record that starts with the place.
#ifdef KERNELWRIGHT_CHECKED_FOLDER

namespace kw_emulator {
namespace {

// Host code gets the host's result, as it should, and the emulator's own headers know what they do.
void warn_of_value(Site site, const char* text) {
  constexpr size_t length = sizeof KERNELWRIGHT_CHECKED_FOLDER - 1;
  if (!is_device_thread || strncmp(site.file, KERNELWRIGHT_CHECKED_FOLDER, length)) return;
  site.file += length;
  if (is_first_warning(site)) warn(site, "%s", text);
}

}  // namespace
}  // namespace kw_emulator

#pragma GCC visibility push(hidden)

extern "C" void __ubsan_handle_float_cast_overflow(void* record, void*) {
  kw_emulator::warn_of_value(*static_cast<kw_emulator::Site*>(record),
                             "a float does not fit the integer that it is cast to, so this result is not a GPU's; "
                             "clamp it, or use __float2int_rz or its kin");
}

// AMD's GPUs wrap the count, as the host does.
extern "C" void __ubsan_handle_shift_out_of_bounds(void* record, void*, void*) {
  if (kw_emulator::warp_size == 64) return;
  kw_emulator::warn_of_value(*static_cast<kw_emulator::Site*>(record),
                             "a shift's count is negative or not below its type's width, so this result is not an "
                             "NVIDIA GPU's; use a wider type");
}

#pragma GCC visibility pop
#endif
