// Each operator's check of its arguments, which also gives its output tensors their shapes. It runs on every device.
#include <initializer_list>

#include "kernels.h"

namespace {

// Whether a tensor of this shape can be at `data`. An empty one may be null.
bool is_tensor(const void* data, std::initializer_list<int64_t> shape) {
  constexpr int64_t kMostElements = INT64_MAX / 8;
  int64_t bound = 1;
  bool is_empty = false;
  for (const int64_t size : shape) {
    if (size < 0 || (size > 0 && bound > kMostElements / size)) return false;
    bound *= size > 0 ? size : 1;
    is_empty |= size == 0;
  }
  return is_empty || data != nullptr;
}

void set_shape(kw_tensor* tensor, std::initializer_list<int64_t> shape) {
  int64_t* next = tensor->shape;
  for (const int64_t size : shape) *next++ = size;
}

#define REQUIRE(condition, reason) \
  if (!(condition)) return kw_fail(KW_INVALID_ARGUMENT, "%s", reason)
#define REQUIRE_TENSOR(data, ...) \
  REQUIRE(is_tensor(data, {__VA_ARGS__}), "`" #data "` is null, or has a negative or too large size")

kw_status check_focal_loss(kw_focal_loss_params params, const float* logits, const int64_t* labels,
                           const float* result) {
  REQUIRE_TENSOR(logits, params.samples, params.classes);
  REQUIRE_TENSOR(labels, params.samples);
  REQUIRE_TENSOR(result, params.samples, params.classes);
  REQUIRE(params.gamma >= 0.0f, "gamma must not be negative");
  return KW_OK;
}

kw_status check_roi_align(kw_roi_align_params params, const float* maps, const float* rois, const float* pooled) {
  REQUIRE_TENSOR(maps, params.images, params.channels, params.height, params.width);
  REQUIRE_TENSOR(rois, params.rois, 5);
  REQUIRE_TENSOR(pooled, params.rois, params.channels, params.pooled_height, params.pooled_width);
  REQUIRE(params.sampling_ratio >= 0, "sampling_ratio must not be negative");
  return KW_OK;
}

kw_status check_rotated(kw_roi_align_rotated_params params, const kw_tensor* maps, const float* rois) {
  REQUIRE_TENSOR(rois, params.rois, 6);
  REQUIRE(params.sampling_ratio >= 0, "sampling_ratio must not be negative");
  REQUIRE(maps->shape[2] <= INT32_MAX / 2 && maps->shape[3] <= INT32_MAX / 2, "the images are too large");
  return KW_OK;
}

bool window_fits(int64_t window, int64_t dilation, int64_t length) {
  return window > 0 && window % 2 == 1 && dilation > 0 && (length == 0 || window * dilation <= length);
}

kw_status check_neighborhood(kw_neighborhood_params params, const float* features, const float* other_features,
                             const float* attention) {
  REQUIRE(window_fits(params.window_height, params.dilation_height, params.height) &&
              window_fits(params.window_width, params.dilation_width, params.width),
          "a window's sides must be odd, and side * dilation must be positive and fit in the map");
  REQUIRE_TENSOR(features, params.batch, params.heads, params.height, params.width, params.channels);
  REQUIRE_TENSOR(other_features, params.batch, params.heads, params.height, params.width, params.channels);
  REQUIRE_TENSOR(attention, params.batch, params.heads, params.height, params.width, params.window_height,
                 params.window_width);
  return KW_OK;
}

// The places that a dilated filter takes along one axis; 0 if it has none.
int64_t convolved(int64_t length, int64_t filter, int64_t stride, int64_t padding, int64_t dilation) {
  if (filter < 1 || filter > INT32_MAX) return 0;
  const int64_t room = length + 2 * padding - dilation * (filter - 1) - 1;
  return room < 0 ? 0 : room / stride + 1;
}

}  // namespace

kw_status kw_sigmoid_focal_loss_forward_check(kw_context, kw_focal_loss_params params, const float* logits,
                                              const int64_t* labels, const float*, float* loss) {
  return check_focal_loss(params, logits, labels, loss);
}

kw_status kw_sigmoid_focal_loss_backward_check(kw_context, kw_focal_loss_params params, const float* logits,
                                               const int64_t* labels, const float*, float* gradient) {
  return check_focal_loss(params, logits, labels, gradient);
}

kw_status kw_roi_align_forward_check(kw_context, kw_roi_align_params params, const float* input, const float* rois,
                                     float* output) {
  return check_roi_align(params, input, rois, output);
}

kw_status kw_roi_align_backward_check(kw_context, kw_roi_align_params params, const float* output_gradient,
                                      const float* rois, float* input_gradient) {
  return check_roi_align(params, input_gradient, rois, output_gradient);
}

kw_status kw_ball_query_check(kw_context, kw_ball_query_params params, const float* points, const float* centres,
                              int32_t* indices) {
  REQUIRE_TENSOR(points, params.clouds, params.points, 3);
  REQUIRE_TENSOR(centres, params.clouds, params.centres, 3);
  REQUIRE_TENSOR(indices, params.clouds, params.centres, params.neighbours);
  REQUIRE(params.min_radius >= 0.0f && params.max_radius >= params.min_radius,
          "0 <= min_radius <= max_radius must hold");
  return KW_OK;
}

kw_status kw_roi_align_rotated_check(kw_context, kw_roi_align_rotated_params params, const kw_tensor* input,
                                     const float* rois, kw_tensor* output) {
  set_shape(output, {params.rois, input->shape[1], params.pooled_height, params.pooled_width});
  return check_rotated(params, input, rois);
}

kw_status kw_roi_align_rotated_backward_check(kw_context, kw_roi_align_rotated_params params, int32_t images,
                                              int32_t height, int32_t width, const kw_tensor* output_gradient,
                                              const float* rois, kw_tensor* input_gradient) {
  const int64_t* pooled = output_gradient->shape;
  REQUIRE(pooled[0] == params.rois && pooled[2] == params.pooled_height && pooled[3] == params.pooled_width,
          "`output_gradient` must be [rois, channels, pooled_height, pooled_width]");
  set_shape(input_gradient, {images, pooled[1], height, width});
  return check_rotated(params, input_gradient, rois);
}

kw_status kw_nms_check(kw_context, kw_nms_params params, const float* boxes, const float* scores, int64_t* keep,
                       int64_t* kept) {
  REQUIRE_TENSOR(boxes, params.boxes, 4);
  REQUIRE_TENSOR(scores, params.boxes);
  REQUIRE_TENSOR(keep, params.boxes);
  REQUIRE_TENSOR(kept, 1);
  REQUIRE(params.iou_threshold == params.iou_threshold, "iou_threshold is not a number");
  return KW_OK;
}

kw_status kw_neighborhood_attention_qk_check(kw_context, kw_neighborhood_params params, const float* query,
                                             const float* key, const float*, float* attention) {
  return check_neighborhood(params, query, key, attention);
}

kw_status kw_neighborhood_attention_av_check(kw_context, kw_neighborhood_params params, const float* attention,
                                             const float* value, float* output) {
  return check_neighborhood(params, value, output, attention);
}

kw_status kw_conv2d_check(kw_context, kw_conv2d_params params, const kw_tensor* input, const kw_tensor* weight,
                          const float*, kw_tensor* output) {
  const int64_t *in = input->shape, *filters = weight->shape;
  REQUIRE(params.stride_height > 0 && params.stride_width > 0, "strides must be positive");
  REQUIRE(params.dilation_height > 0 && params.dilation_width > 0, "dilations must be positive");
  REQUIRE(params.padding_height >= 0 && params.padding_width >= 0, "paddings must not be negative");
  REQUIRE(params.groups > 0 && in[1] % params.groups == 0 && filters[0] % params.groups == 0,
          "groups must divide the channels and the filters");
  REQUIRE(filters[1] == in[1] / params.groups, "`weight` must have channels / groups channels");
  const int64_t height =
      convolved(in[2], filters[2], params.stride_height, params.padding_height, params.dilation_height);
  const int64_t width = convolved(in[3], filters[3], params.stride_width, params.padding_width, params.dilation_width);
  REQUIRE(height > 0 && width > 0, "the filter is empty, or larger than the padded input");
  set_shape(output, {in[0], filters[0], height, width});
  return KW_OK;
}

kw_status kw_abs_check(kw_context, int64_t count, const float* input, float* output) {
  REQUIRE_TENSOR(input, count);
  REQUIRE_TENSOR(output, count);
  return KW_OK;
}

kw_status kw_add_check(kw_context, int64_t count, const float* left, const float* right, float* output) {
  REQUIRE_TENSOR(left, count);
  REQUIRE_TENSOR(right, count);
  REQUIRE_TENSOR(output, count);
  return KW_OK;
}

kw_status kw_fused_relu_grad_check(kw_context, int64_t count, const float* gradient, const float* other_gradient,
                                   const float* activation, float* output) {
  REQUIRE_TENSOR(gradient, count);
  REQUIRE_TENSOR(other_gradient, count);
  REQUIRE_TENSOR(activation, count);
  REQUIRE_TENSOR(output, count);
  return KW_OK;
}
