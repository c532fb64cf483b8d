// GCC's <stdbool.h> gives C++ the name _Bool. clang's does not under a strict standard, such as -std=c++17.
#pragma once

#if defined(__cplusplus) && !defined(_Bool)
#define _Bool bool
#endif
