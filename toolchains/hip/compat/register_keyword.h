// C++17 dropped `register`. nvcc and GCC go on taking it, and to clang it is an error.
#pragma once

#if defined(__clang__) && defined(__cplusplus)
#pragma clang diagnostic ignored "-Wregister"
#endif
