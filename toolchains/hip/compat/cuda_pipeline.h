// cuda::pipeline, of one thread or of a whole block in which every thread both produces and consumes. A copy has finished
// when it returns, so a thread never waits for itself, and a block only has to meet. A pipeline with separate producers
// does not compile: two warps of a wavefront cannot wait for each other.
#ifndef KERNELWRIGHT_COMPAT_CUDA_PIPELINE_H
#define KERNELWRIGHT_COMPAT_CUDA_PIPELINE_H

#include "cuda_atomic.h"
#include "group_copy.h"
#include "pipeline.h"

#ifdef KERNELWRIGHT_WARP_FUNCTION
namespace cuda {

// A size, with the promise that it and both addresses are so aligned.
template <size_t Alignment>
struct aligned_size_t {
  static constexpr size_t align = Alignment;
  size_t value;
  KERNELWRIGHT_ANYWHERE explicit constexpr aligned_size_t(size_t size) : value(size) {}
  KERNELWRIGHT_ANYWHERE constexpr operator size_t() const { return value; }
};

template <thread_scope Scope, unsigned char Stages>
struct pipeline_shared_state {};

template <thread_scope Scope>
struct pipeline {
  KERNELWRIGHT_DEVICE void producer_acquire() {}
  KERNELWRIGHT_DEVICE void producer_commit() {}
  KERNELWRIGHT_DEVICE void consumer_wait(KERNELWRIGHT_SITE) { meet(site); }
  // Once all have released a stage, any of them may fill it again.
  KERNELWRIGHT_DEVICE void consumer_release(KERNELWRIGHT_SITE) { meet(site); }

 private:
  static KERNELWRIGHT_DEVICE void meet(kernelwright_compat::Site site) {
    if (Scope != thread_scope_thread) kernelwright_compat::sync_block(site);
  }
};

KERNELWRIGHT_DEVICE pipeline<thread_scope_thread> make_pipeline() { return {}; }

template <unsigned char Stages>
KERNELWRIGHT_DEVICE pipeline<thread_scope_block> make_pipeline(const cooperative_groups::thread_block& block,
                                                               pipeline_shared_state<thread_scope_block, Stages>*, KERNELWRIGHT_SITE) {
  block.sync(site);
  return {};
}

template <unsigned char Prior>
KERNELWRIGHT_DEVICE void pipeline_consumer_wait_prior(pipeline<thread_scope_thread>&) {}

}  // namespace cuda

namespace kernelwright_compat {

template <size_t Alignment, class Element>
constexpr size_t alignment_of_copy<cuda::aligned_size_t<Alignment>, Element> = Alignment;

// Of two types, only a shared one says how both addresses are aligned.
template <class To, class From>
using Copied = std::conditional_t<std::is_same<To, From>::value, To, void>;

}  // namespace kernelwright_compat

namespace cuda {

template <class To, class From, class Size, thread_scope Scope>
KERNELWRIGHT_DEVICE void memcpy_async(To* to, const From* from, Size size, pipeline<Scope>&) {
  kernelwright_compat::copy_share<kernelwright_compat::Copied<To, From>>(to, from, size, 0, 1);
}

template <class Group, class To, class From, class Size, thread_scope Scope>
KERNELWRIGHT_DEVICE void memcpy_async(const Group& group, To* to, const From* from, Size size, pipeline<Scope>&) {
  kernelwright_compat::copy_share<kernelwright_compat::Copied<To, From>>(to, from, size, group.thread_rank(), group.size());
}

}  // namespace cuda
#endif

#endif
