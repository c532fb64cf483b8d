#include "launch_cuda_helper.hpp"
#include "operators.hpp"
#include "sigmoid_focal_loss_cuda_kernel.cuh"

namespace kw::gpu {

kw_status focal_loss_forward(void* stream, kw_focal_loss_params params, const float* logits, const int64_t* labels,
                             const float* weights, float* loss) {
  const int64_t count = params.samples * params.classes;
  return launch(focal_loss_forward_kernel, stream, count, params, logits, labels, weights, loss);
}

kw_status focal_loss_backward(void* stream, kw_focal_loss_params params, const float* logits, const int64_t* labels,
                              const float* weights, float* gradient) {
  const int64_t count = params.samples * params.classes;
  return launch(focal_loss_backward_kernel, stream, count, params, logits, labels, weights, gradient);
}

}  // namespace kw::gpu
