// OpenGL interoperation, which ROCm 6 moved from the runtime's header to one of its own.
#ifndef KERNELWRIGHT_COMPAT_GL_INTEROP_H
#define KERNELWRIGHT_COMPAT_GL_INTEROP_H

#include <hip/hip_runtime.h>

// CUDA's header includes OpenGL's, and programs rely on that.
#if __has_include(<GL/gl.h>)
#include <GL/gl.h>
#endif
#if __has_include(<hip/hip_gl_interop.h>)
#include <hip/hip_gl_interop.h>
#endif

#endif
