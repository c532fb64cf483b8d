// hipBLAS, set up to take the types that cuBLAS takes, and the calls that it lacks.
#ifndef KERNELWRIGHT_COMPAT_BLAS_H
#define KERNELWRIGHT_COMPAT_BLAS_H

#if __has_include(<hipblas/hipblas.h>)

// Without these, hipBLAS wants complex, half and data-type enumerations of its own.
#ifndef HIPBLAS_V2
#define HIPBLAS_V2
#endif
#ifndef HIPBLAS_USE_HIP_HALF
#define HIPBLAS_USE_HIP_HALF
#endif
#include <hip/hip_runtime.h>
#include <hipblas/hipblas.h>

// The tensor modes only permit a faster, less exact path. hipBLAS answers that they are not supported, which a
// checked call would take for a failure.
static inline hipblasStatus_t kw_blas_set_math_mode(hipblasHandle_t handle, hipblasMath_t mode) {
  const int permits_less_precision = mode == HIPBLAS_TENSOR_OP_MATH || mode == HIPBLAS_TF32_TENSOR_OP_MATH;
  return hipblasSetMathMode(handle, permits_less_precision ? HIPBLAS_DEFAULT_MATH : mode);
}

// hipBLAS 2 allocates its own workspace and cannot be given one. Results are the same.
static inline hipblasStatus_t kw_blas_set_workspace(hipblasHandle_t handle, void* workspace, size_t bytes) {
  (void)workspace;
  (void)bytes;
  return handle ? HIPBLAS_STATUS_SUCCESS : HIPBLAS_STATUS_NOT_INITIALIZED;
}

static inline hipblasStatus_t kw_blas_sgemm_ex(hipblasHandle_t handle, hipblasOperation_t a_operation,
                                               hipblasOperation_t b_operation, int m, int n, int k, const float* alpha,
                                               const void* a, hipDataType a_type, int lda, const void* b,
                                               hipDataType b_type, int ldb, const float* beta, void* c,
                                               hipDataType c_type, int ldc) {
  return hipblasGemmEx(handle, a_operation, b_operation, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c,
                       c_type, ldc, HIPBLAS_COMPUTE_32F, HIPBLAS_GEMM_DEFAULT);
}

#ifdef __cplusplus
#include <type_traits>

struct __half;

// cuBLAS still takes the computation's type as a data type, as it did before CUDA 11.
extern "C++" {
namespace kernelwright_compat {

template <class Gemm>
hipblasStatus_t with_compute_type(hipDataType type, Gemm gemm) {
  switch (type) {
    case HIP_R_16F: return gemm(HIPBLAS_COMPUTE_16F);
    case HIP_R_32F: case HIP_C_32F: return gemm(HIPBLAS_COMPUTE_32F);
    case HIP_R_64F: case HIP_C_64F: return gemm(HIPBLAS_COMPUTE_64F);
    case HIP_R_32I: return gemm(HIPBLAS_COMPUTE_32I);
    default: return HIPBLAS_STATUS_NOT_SUPPORTED;
  }
}

template <class T>
T as_hipblas_takes(T argument) { return argument; }
inline hipblasHalf* as_hipblas_takes(__half* values) { return reinterpret_cast<hipblasHalf*>(values); }
inline const hipblasHalf* as_hipblas_takes(const __half* values) { return reinterpret_cast<const hipblasHalf*>(values); }

}  // namespace kernelwright_compat

// Where another library's header has read hipBLAS first, its halves are plain shorts.
#define KERNELWRIGHT_WITH_HALVES(name)                                                                         \
  template <class Half = __half, class... Rest,                                                                \
            typename std::enable_if<!__is_same(Half, hipblasHalf), int>::type = 0>                             \
  hipblasStatus_t name(hipblasHandle_t handle, hipblasOperation_t a_operation, hipblasOperation_t b_operation, \
                       int m, int n, int k, const __half* alpha, Rest... rest) {                               \
    using kernelwright_compat::as_hipblas_takes;                                                               \
    return name(handle, a_operation, b_operation, m, n, k, as_hipblas_takes(alpha), as_hipblas_takes(rest)...); \
  }
KERNELWRIGHT_WITH_HALVES(hipblasHgemm)
KERNELWRIGHT_WITH_HALVES(hipblasHgemmStridedBatched)
#undef KERNELWRIGHT_WITH_HALVES

template <class = void>
hipblasStatus_t hipblasGemmEx(hipblasHandle_t handle, hipblasOperation_t a_operation, hipblasOperation_t b_operation,
                              int m, int n, int k, const void* alpha, const void* a, hipDataType a_type, int lda,
                              const void* b, hipDataType b_type, int ldb, const void* beta, void* c,
                              hipDataType c_type, int ldc, hipDataType type, hipblasGemmAlgo_t algorithm) {
  return kernelwright_compat::with_compute_type(type, [&](hipblasComputeType_t compute) {
    return hipblasGemmEx(handle, a_operation, b_operation, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c,
                         c_type, ldc, compute, algorithm);
  });
}

template <class = void>
hipblasStatus_t hipblasGemmStridedBatchedEx(hipblasHandle_t handle, hipblasOperation_t a_operation,
                                            hipblasOperation_t b_operation, int m, int n, int k, const void* alpha,
                                            const void* a, hipDataType a_type, int lda, hipblasStride a_stride,
                                            const void* b, hipDataType b_type, int ldb, hipblasStride b_stride,
                                            const void* beta, void* c, hipDataType c_type, int ldc,
                                            hipblasStride c_stride, int count, hipDataType type,
                                            hipblasGemmAlgo_t algorithm) {
  return kernelwright_compat::with_compute_type(type, [&](hipblasComputeType_t compute) {
    return hipblasGemmStridedBatchedEx(handle, a_operation, b_operation, m, n, k, alpha, a, a_type, lda, a_stride, b,
                                       b_type, ldb, b_stride, beta, c, c_type, ldc, c_stride, count, compute, algorithm);
  });
}

// This one also takes arrays of constant pointers, which hipBLAS does not, though it only reads them.
template <class Compute>
hipblasStatus_t hipblasGemmBatchedEx(hipblasHandle_t handle, hipblasOperation_t a_operation,
                                     hipblasOperation_t b_operation, int m, int n, int k, const void* alpha,
                                     const void* const a[], hipDataType a_type, int lda, const void* const b[],
                                     hipDataType b_type, int ldb, const void* beta, void* const c[], hipDataType c_type,
                                     int ldc, int count, Compute type, hipblasGemmAlgo_t algorithm) {
  const auto gemm = [&](hipblasComputeType_t compute) {
    return hipblasGemmBatchedEx(handle, a_operation, b_operation, m, n, k, alpha, const_cast<const void**>(a), a_type,
                                lda, const_cast<const void**>(b), b_type, ldb, beta, const_cast<void**>(c), c_type, ldc,
                                count, compute, algorithm);
  };
  if constexpr (__is_same(Compute, hipDataType)) return kernelwright_compat::with_compute_type(type, gemm);
  else return gemm(type);
}
}
#endif
#endif

#endif
