#include "sigmoid_focal_loss_cuda_kernel.cuh"
#include "launch_cuda_helper.hpp"

using namespace kw::gpu;

kw_status kw_sigmoid_focal_loss_forward_gpu(kw_context context, kw_focal_loss_params params, const float* logits,
                                            const int64_t* labels, const float* weights, float* loss) {
  const int64_t count = params.samples * params.classes;
  return launch(focal_loss_forward_kernel, context, count, params, logits, labels, weights, loss);
}

kw_status kw_sigmoid_focal_loss_backward_gpu(kw_context context, kw_focal_loss_params params, const float* logits,
                                             const int64_t* labels, const float* weights, float* gradient) {
  const int64_t count = params.samples * params.classes;
  return launch(focal_loss_backward_kernel, context, count, params, logits, labels, weights, gradient);
}
