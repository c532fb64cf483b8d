// nvcc lets a value narrow inside braces, as in dim3 grid = {n, m}. To clang that is an error.
#pragma once

#ifdef __HIPCC__
#pragma clang diagnostic ignored "-Wc++11-narrowing"
#endif
