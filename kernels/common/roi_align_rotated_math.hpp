// Which input pixels make up one output of rotated RoIAlign, and with what weights.
#pragma once

#include "roi_align_math.hpp"
#include "tensor_view.hpp"

namespace kw {

// One bin's samples along a side of the box, measured from the box's centre.
KW_HOST_DEVICE BinAxis centred_axis(const kw_roi_align_rotated_params& params, float side, int bins, int64_t bin) {
  const float scaled = side * params.spatial_scale;
  const float length = params.aligned ? scaled : fmaxf(scaled, 1.0f);
  const float size = length / static_cast<float>(bins);
  const int samples = bin_samples(params.sampling_ratio, size);
  return {static_cast<float>(bin) * size - 0.5f * length, samples > 0 ? size / static_cast<float>(samples) : 0.0f,
          samples};
}

// Calls visit(index in `maps`, weight) for each pixel that adds to the element of `pooled` at `index`.
template <class Visit>
KW_HOST_DEVICE void for_each_rotated_tap(const kw_roi_align_rotated_params& params, const View& maps, const float* rois,
                                         const View& pooled, int64_t index, Visit visit) {
  const float* roi = rois + pooled.along(kImage, index) * 6;
  if (!(roi[0] >= 0.0f && roi[0] < static_cast<float>(maps.shape[kImage]))) return;

  const int64_t plane = maps.offset(static_cast<int64_t>(roi[0]), pooled.along(kChannel, index), 0, 0);
  const float shift = params.aligned ? 0.5f : 0.0f;
  const float centre_x = roi[1] * params.spatial_scale - shift, centre_y = roi[2] * params.spatial_scale - shift;
  const BinAxis across = centred_axis(params, roi[3], params.pooled_width, pooled.along(kColumn, index));
  const BinAxis down = centred_axis(params, roi[4], params.pooled_height, pooled.along(kRow, index));
  const float cosine = cosf(roi[5]), sine = params.clockwise ? sinf(roi[5]) : -sinf(roi[5]);
  for (int i = 0; i < down.samples; ++i) {
    for (int j = 0; j < across.samples; ++j) {
      const float u = across.at(j), v = down.at(i);
      const Neighbours x = neighbours(centre_x + u * cosine - v * sine, static_cast<int>(maps.shape[kColumn]));
      const Neighbours y = neighbours(centre_y + u * sine + v * cosine, static_cast<int>(maps.shape[kRow]));
      if (!x.inside || !y.inside) continue;
      const float share = 1.0f / (static_cast<float>(down.samples) * static_cast<float>(across.samples));
      for_each_corner(y, x, plane, maps.stride[kRow], maps.stride[kColumn], share, visit);
    }
  }
}

KW_HOST_DEVICE float roi_align_rotated_output(const kw_roi_align_rotated_params& params, const View& input,
                                              const float* rois, const View& output, int64_t index) {
  float sum = 0.0f;
  for_each_rotated_tap(params, input, rois, output, index,
                       [&](int64_t pixel, float weight) { sum += weight * input.data[pixel]; });
  return sum;
}

}  // namespace kw
