// What stands in for `asm` where the text is PTX.
#pragma once

// Clang would refuse PTX's constraints even in a function that nothing calls. This fails only if code is generated for it.
#ifdef KERNELWRIGHT_EMULATOR
#define KERNELWRIGHT_UNTRANSLATED_PTX(...) kw_emulator::inline_ptx()
#else
#define KERNELWRIGHT_UNTRANSLATED_PTX(...) __asm__ volatile(".error \"this inline PTX cannot run on an AMD GPU\"")
#endif

#define KERNELWRIGHT_PTX_REGISTERS(...) __attribute__((unused)) unsigned long long __VA_ARGS__

#if defined(__HIPCC__) || (defined(KERNELWRIGHT_EMULATOR) && defined(__CUDACC__))
// `steps` is the translation of `text`, in parentheses. It finds the operands that follow in `kw_op`; see ptx.h.
#define KERNELWRIGHT_PTX(text, steps, ...)                                                                           \
  do {                                                                                                               \
    [[maybe_unused]] constexpr const char* kw_text = text;                                                           \
    kw_ptx_run([&]([[maybe_unused]] kw_bits* kw_op) __attribute__((always_inline)) { KERNELWRIGHT_PTX_STEPS steps }, \
               ##__VA_ARGS__);                                                                                       \
  } while (false)
#define KERNELWRIGHT_PTX_STEPS(...) __VA_ARGS__
// Where macros or conditionals make the text, each text that they can make has its own steps.
#define KERNELWRIGHT_PTX_IS(text) (__builtin_strcmp(kw_text, text) == 0)
#else
#define KERNELWRIGHT_PTX(...) __builtin_trap()
#endif
