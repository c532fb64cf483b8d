// Each operator's implementations. Their arguments have been checked.
#pragma once

#include "kernels.h"

namespace kw::cpu {

void focal_loss_forward(kw_focal_loss_params params, const float* logits, const int64_t* labels, const float* weights,
                        float* loss);
void focal_loss_backward(kw_focal_loss_params params, const float* logits, const int64_t* labels, const float* weights,
                         float* gradient);
void roi_align_forward(kw_roi_align_params params, const float* input, const float* rois, float* output);
void roi_align_backward(kw_roi_align_params params, const float* output_gradient, const float* rois,
                        float* input_gradient);
void ball_query(kw_ball_query_params params, const float* points, const float* centres, int32_t* indices);

}  // namespace kw::cpu

namespace kw::gpu {

kw_status focal_loss_forward(void* stream, kw_focal_loss_params params, const float* logits, const int64_t* labels,
                             const float* weights, float* loss);
kw_status focal_loss_backward(void* stream, kw_focal_loss_params params, const float* logits, const int64_t* labels,
                              const float* weights, float* gradient);
kw_status roi_align_forward(void* stream, kw_roi_align_params params, const float* input, const float* rois,
                            float* output);
kw_status roi_align_backward(void* stream, kw_roi_align_params params, const float* output_gradient, const float* rois,
                             float* input_gradient);
kw_status ball_query(void* stream, kw_ball_query_params params, const float* points, const float* centres,
                     int32_t* indices);

}  // namespace kw::gpu
