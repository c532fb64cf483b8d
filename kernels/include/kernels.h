/* The operators' C interface. Tensors are dense, row-major float32 unless said otherwise. */
#ifndef KW_KERNELS_H
#define KW_KERNELS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kw_status {
  KW_OK = 0,
  KW_INVALID_ARGUMENT = 1,
  /* The library was built for the cpu backend. */
  KW_NO_GPU_CODE = 2,
  KW_LAUNCH_FAILED = 3
} kw_status;

typedef enum kw_device { KW_CPU = 0, KW_GPU = 1 } kw_device;

/* Where the tensors are. GPU work is queued on `stream`, a CUDA or HIP stream or null, and is not waited for. */
typedef struct kw_context {
  kw_device device;
  void* stream;
} kw_context;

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

#ifdef __cplusplus
}
#endif

#endif
