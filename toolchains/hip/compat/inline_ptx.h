// Stands in for `asm` where the text is PTX. Clang would refuse PTX's constraints even in a function that nothing
// calls. This fails only if code is generated for it.
#pragma once

#define KERNELWRIGHT_UNTRANSLATED_PTX(...) __asm__ volatile(".error \"inline PTX cannot run on an AMD GPU\"")
