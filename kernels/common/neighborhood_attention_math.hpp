// One attention logit, and one output, of neighborhood attention.
#pragma once

#include "host_device.hpp"
#include "kernels.h"

namespace kw {

KW_HOST_DEVICE int64_t neighborhood_tokens(const kw_neighborhood_params& params) {
  return int64_t{params.batch} * params.heads * params.height * params.width;
}

KW_HOST_DEVICE int64_t window_size(const kw_neighborhood_params& params) {
  return int64_t{params.window_height} * params.window_width;
}

// How many dilated steps from `position` its window starts, along one axis: -window / 2, unless an edge is near.
KW_HOST_DEVICE int64_t window_start(int64_t position, int64_t length, int64_t window, int64_t dilation) {
  const int64_t before = position / dilation, after = (length - 1 - position) / dilation;
  if (before < window / 2) return -before;
  return after < window / 2 ? after - (window - 1) : -(window / 2);
}

struct Neighbour {
  int64_t token;
  // Its place in the table of biases.
  int64_t bias;
};

// The neighbour of `token` at `slot` of its window. Tokens are counted across the batch and the heads.
KW_HOST_DEVICE Neighbour neighbour(const kw_neighborhood_params& params, int64_t token, int64_t slot) {
  const int64_t rows = params.window_height, columns = params.window_width;
  const int64_t row = token / params.width % params.height, head = token / params.width / params.height % params.heads;
  const int64_t down = window_start(row, params.height, rows, params.dilation_height) + slot / columns;
  const int64_t across =
      window_start(token % params.width, params.width, columns, params.dilation_width) + slot % columns;
  return {token + down * params.dilation_height * params.width + across * params.dilation_width,
          (head * (2 * rows - 1) + down + rows - 1) * (2 * columns - 1) + across + columns - 1};
}

KW_HOST_DEVICE float attention_logit(const kw_neighborhood_params& params, const float* query, const float* key,
                                     const float* bias, int64_t index) {
  const int64_t token = index / window_size(params);
  const Neighbour other = neighbour(params, token, index % window_size(params));
  float sum = 0.0f;
  for (int64_t channel = 0; channel < params.channels; ++channel) {
    sum += query[token * params.channels + channel] * key[other.token * params.channels + channel];
  }
  return bias != nullptr ? sum + bias[other.bias] : sum;
}

KW_HOST_DEVICE float attention_output(const kw_neighborhood_params& params, const float* attention, const float* value,
                                      int64_t index) {
  const int64_t token = index / params.channels, channel = index % params.channels;
  float sum = 0.0f;
  for (int64_t slot = 0; slot < window_size(params); ++slot) {
    const int64_t other = neighbour(params, token, slot).token;
    sum += attention[token * window_size(params) + slot] * value[other * params.channels + channel];
  }
  return sum;
}

}  // namespace kw
