// Which input pixels make up one output of RoIAlign, and with what weights.
#pragma once

#include <math.h>

#include "host_device.hpp"
#include "kernels.h"

namespace kw {

KW_HOST_DEVICE int64_t roi_align_inputs(const kw_roi_align_params& params) {
  return int64_t{params.images} * params.channels * params.height * params.width;
}

KW_HOST_DEVICE int64_t roi_align_outputs(const kw_roi_align_params& params) {
  return int64_t{params.rois} * params.channels * params.pooled_height * params.pooled_width;
}

// One bin's samples along one axis.
struct BinAxis {
  float start;
  float step;
  int samples;

  KW_HOST_DEVICE float at(int sample) const { return start + (static_cast<float>(sample) + 0.5f) * step; }
};

// How many samples a bin takes along a side of `size` pixels.
KW_HOST_DEVICE int bin_samples(int sampling_ratio, float size) {
  // Bounds the work for a box that is absurdly large or not a number.
  constexpr float kMostSamples = 4096.0f;
  return sampling_ratio > 0 ? sampling_ratio : static_cast<int>(fminf(fmaxf(ceilf(size), 0.0f), kMostSamples));
}

KW_HOST_DEVICE BinAxis bin_axis(const kw_roi_align_params& params, float from, float to, int bins, int bin) {
  const float length = (to - from) * params.spatial_scale;
  const float size = (params.aligned ? length : fmaxf(length, 1.0f)) / static_cast<float>(bins);
  const int samples = bin_samples(params.sampling_ratio, size);
  const float start = from * params.spatial_scale - (params.aligned ? 0.5f : 0.0f) + static_cast<float>(bin) * size;
  return {start, samples > 0 ? size / static_cast<float>(samples) : 0.0f, samples};
}

// The two pixels around a sample along one axis.
struct Neighbours {
  bool inside;
  int low;
  int high;
  float high_weight;
};

KW_HOST_DEVICE Neighbours neighbours(float position, int pixels) {
  if (!(position >= -1.0f && position <= static_cast<float>(pixels)) || pixels == 0) return {false, 0, 0, 0.0f};
  const float clamped = fmaxf(position, 0.0f);
  const int low = static_cast<int>(clamped);
  if (low >= pixels - 1) return {true, pixels - 1, pixels - 1, 0.0f};
  return {true, low, low + 1, clamped - static_cast<float>(low)};
}

// Splits a sample's `share` among the four pixels around it, in the plane that starts at `plane`.
template <class Visit>
KW_HOST_DEVICE void for_each_corner(Neighbours y, Neighbours x, int64_t plane, int64_t row_stride,
                                    int64_t column_stride, float share, Visit visit) {
  const int64_t upper = plane + y.low * row_stride, lower = plane + y.high * row_stride;
  visit(upper + x.low * column_stride, share * (1.0f - y.high_weight) * (1.0f - x.high_weight));
  visit(upper + x.high * column_stride, share * (1.0f - y.high_weight) * x.high_weight);
  visit(lower + x.low * column_stride, share * y.high_weight * (1.0f - x.high_weight));
  visit(lower + x.high * column_stride, share * y.high_weight * x.high_weight);
}

// Calls visit(input index, weight) for each pixel that adds to the output at `index`.
template <class Visit>
KW_HOST_DEVICE void for_each_tap(const kw_roi_align_params& params, const float* rois, int64_t index, Visit visit) {
  const int column = static_cast<int>(index % params.pooled_width);
  const int row = static_cast<int>(index / params.pooled_width % params.pooled_height);
  const int64_t plane = index / params.pooled_width / params.pooled_height;
  const float* roi = rois + plane / params.channels * 5;
  if (!(roi[0] >= 0.0f && roi[0] < static_cast<float>(params.images))) return;

  const int64_t top = (static_cast<int64_t>(roi[0]) * params.channels + plane % params.channels) * params.height;
  const BinAxis across = bin_axis(params, roi[1], roi[3], params.pooled_width, column);
  const BinAxis down = bin_axis(params, roi[2], roi[4], params.pooled_height, row);
  for (int i = 0; i < down.samples; ++i) {
    const Neighbours y = neighbours(down.at(i), params.height);
    for (int j = 0; y.inside && j < across.samples; ++j) {
      const Neighbours x = neighbours(across.at(j), params.width);
      if (!x.inside) continue;
      const float share = 1.0f / (static_cast<float>(down.samples) * static_cast<float>(across.samples));
      for_each_corner(y, x, top * params.width, params.width, 1, share, visit);
    }
  }
}

KW_HOST_DEVICE float roi_align_output(const kw_roi_align_params& params, const float* input, const float* rois,
                                      int64_t index) {
  float sum = 0.0f;
  for_each_tap(params, rois, index, [&](int64_t pixel, float weight) { sum += weight * input[pixel]; });
  return sum;
}

}  // namespace kw
