/* What every operator library that kernelwright builds has in common. */
#ifndef KW_KERNELWRIGHT_H
#define KW_KERNELWRIGHT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kw_status {
  KW_OK = 0,
  KW_INVALID_ARGUMENT = 1,
  /* KW_GPU was asked of a library that was built for a backend with no GPU. */
  KW_NO_GPU_CODE = 2,
  KW_LAUNCH_FAILED = 3,
  /* The library lacks the operator for that device. */
  KW_NOT_IMPLEMENTED = 4,
  KW_OUT_OF_MEMORY = 5
} kw_status;

typedef enum kw_device { KW_CPU = 0, KW_GPU = 1, KW_NPU = 2 } kw_device;

/* Where the tensors are. Work is queued on `stream`, a CUDA, HIP or ACL stream or null, and is not waited for. */
typedef struct kw_context {
  kw_device device;
  void* stream;
} kw_context;

/* The order of a tensor's axes in memory, outermost first. KW_ND is no preference, for an unallocated output. */
typedef enum kw_layout {
  KW_ND = 0, KW_NC, KW_NCL, KW_NLC, KW_NCHW, KW_NHWC, KW_CHWN, KW_HWCN, KW_NCDHW, KW_NDHWC
} kw_layout;

/* A dense float32 tensor. Whatever its layout, `shape` is N, C and then the spatial axes.
 * An output whose `data` is null is allocated, and given its shape and layout; kw_free releases it. */
typedef struct kw_tensor {
  float* data;
  kw_layout layout;
  int64_t shape[5];
} kw_tensor;

/* The elements between neighbours along an axis of `shape`; 0 if the layout has no such axis. */
int64_t kw_stride(const kw_tensor* tensor, int axis);

/* Releases an output that an operator allocated on this device, and sets its `data` to null. */
kw_status kw_free(kw_context context, kw_tensor* tensor);

/* Why this thread's last failed call failed. The next failure overwrites it. */
const char* kw_last_error(void);

/* For implementations: records a reason, formatted as by printf, and returns `status`. */
kw_status kw_fail(kw_status status, const char* format, ...);

#ifdef __cplusplus
}
#endif

#endif /* KW_KERNELWRIGHT_H */
