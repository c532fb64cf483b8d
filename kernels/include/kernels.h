/* The operators' C interface. Tensors are dense, row-major float32 unless said otherwise.
 * kernelwright generates each function's definition from its prototype here. */
#ifndef KW_KERNELS_H
#define KW_KERNELS_H

/* A copy of kernelwright.h, so that this header needs no other. A test keeps it current. */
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

#ifdef __cplusplus
extern "C" {
#endif

/* Focal loss (Lin et al., 2017) of each logit, not reduced. */
typedef struct kw_focal_loss_params {
  int64_t samples;
  int64_t classes;
  float gamma;
  float alpha;
} kw_focal_loss_params;

/* logits and loss: [samples, classes]. labels: [samples]; one outside 0..classes is background.
 * weights: [classes], scaling each sample by its label's weight, or null. */
kw_status kw_sigmoid_focal_loss_forward(kw_context context, kw_focal_loss_params params, const float* logits,
                                        const int64_t* labels, const float* weights, float* loss);

/* gradient: [samples, classes], the derivative of each loss by its logit. */
kw_status kw_sigmoid_focal_loss_backward(kw_context context, kw_focal_loss_params params, const float* logits,
                                         const int64_t* labels, const float* weights, float* gradient);

/* RoIAlign (He et al., 2017), averaging bilinear samples. */
typedef struct kw_roi_align_params {
  int32_t images, channels, height, width;
  int32_t rois;
  int32_t pooled_height, pooled_width;
  float spatial_scale;
  /* Samples along each side of a bin; 0 takes about one for each pixel. */
  int32_t sampling_ratio;
  /* Nonzero puts pixel centres at half-integer coordinates. */
  int32_t aligned;
} kw_roi_align_params;

/* input: [images, channels, height, width]. rois: [rois, 5] as image, x1, y1, x2, y2; one that names no image
 * gives zeros. output: [rois, channels, pooled_height, pooled_width]. */
kw_status kw_roi_align_forward(kw_context context, kw_roi_align_params params, const float* input, const float* rois,
                               float* output);

/* Overwrites input_gradient, which has the input's shape. */
kw_status kw_roi_align_backward(kw_context context, kw_roi_align_params params, const float* output_gradient,
                                const float* rois, float* input_gradient);

/* Ball query (Qi et al., 2017). */
typedef struct kw_ball_query_params {
  int32_t clouds, points, centres;
  int32_t neighbours;
  float min_radius, max_radius;
} kw_ball_query_params;

/* points: [clouds, points, 3]. centres: [clouds, centres, 3]. indices: [clouds, centres, neighbours], the first
 * points at min_radius <= distance < max_radius or on the centre itself. Spare slots repeat the first, or hold 0. */
kw_status kw_ball_query(kw_context context, kw_ball_query_params params, const float* points, const float* centres,
                        int32_t* indices);

/* RoIAlign of rotated boxes (Ding et al., 2019). The fields mean what they do for RoIAlign. */
typedef struct kw_roi_align_rotated_params {
  int32_t rois;
  int32_t pooled_height, pooled_width;
  float spatial_scale;
  int32_t sampling_ratio;
  int32_t aligned;
  /* Nonzero makes a positive angle turn a box clockwise, in an image whose y axis points down. */
  int32_t clockwise;
} kw_roi_align_rotated_params;

/* input: [images, channels, height, width]. rois: [rois, 6] as image, centre x, centre y, width, height, radians.
 * output: [rois, channels, pooled_height, pooled_width]. */
kw_status kw_roi_align_rotated(kw_context context, kw_roi_align_rotated_params params, const kw_tensor* input,
                               const float* rois, kw_tensor* output);

/* Overwrites input_gradient: [images, channels, height, width]. */
kw_status kw_roi_align_rotated_backward(kw_context context, kw_roi_align_rotated_params params, int32_t images,
                                        int32_t height, int32_t width, const kw_tensor* output_gradient,
                                        const float* rois, kw_tensor* input_gradient);

/* Greedy non-maximum suppression. A box is dropped if its IoU with a better, kept one is above the threshold. */
typedef struct kw_nms_params {
  int64_t boxes;
  float iou_threshold;
} kw_nms_params;

/* boxes: [boxes, 4] as x1, y1, x2, y2. scores: [boxes]; NaN is the highest, and of equal ones the first.
 * keep: [boxes], the kept indices by falling score, and then -1. kept: their number, on the device too. */
kw_status kw_nms(kw_context context, kw_nms_params params, const float* boxes, const float* scores, int64_t* keep,
                 int64_t* kept);

/* Dilated neighborhood attention (Hassani et al., 2022 and 2023). A window shifts inward at an edge, so that it is
 * always whole. Its sides are odd, and side * dilation fits in the map. A height of 1 gives the 1D form. */
typedef struct kw_neighborhood_params {
  int32_t batch, heads, height, width, channels;
  int32_t window_height, window_width;
  int32_t dilation_height, dilation_width;
} kw_neighborhood_params;

/* query and key: [batch, heads, height, width, channels]. bias: [heads, 2 * window_height - 1, 2 * window_width - 1] by
 * relative position, or null. attention: [batch, heads, height, width, window_height * window_width], not scaled. */
kw_status kw_neighborhood_attention_qk(kw_context context, kw_neighborhood_params params, const float* query,
                                       const float* key, const float* bias, float* attention);

/* value and output have the query's shape. */
kw_status kw_neighborhood_attention_av(kw_context context, kw_neighborhood_params params, const float* attention,
                                       const float* value, float* output);

/* Two-dimensional cross-correlation, padded with zeros. */
typedef struct kw_conv2d_params {
  int32_t stride_height, stride_width;
  int32_t padding_height, padding_width;
  int32_t dilation_height, dilation_width;
  int32_t groups;
} kw_conv2d_params;

/* input: [images, channels, height, width]. weight: [filters, channels / groups, rows, columns]. bias: [filters], or
 * null. output: [images, filters, output height, output width]. */
kw_status kw_conv2d(kw_context context, kw_conv2d_params params, const kw_tensor* input, const kw_tensor* weight,
                    const float* bias, kw_tensor* output);

/* Elementwise operators, on `count` values each. The output may be one of the inputs. */
kw_status kw_abs(kw_context context, int64_t count, const float* input, float* output);
kw_status kw_add(kw_context context, int64_t count, const float* left, const float* right, float* output);

/* The gradient of a ReLU whose result is used twice: gradient + other_gradient where activation > 0, and else 0. */
kw_status kw_fused_relu_grad(kw_context context, int64_t count, const float* gradient, const float* other_gradient,
                             const float* activation, float* output);

#ifdef __cplusplus
}
#endif

#endif
