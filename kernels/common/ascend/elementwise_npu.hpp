// The pipeline that the elementwise operators share: copy a tile in, compute, copy it out.
//
// An Operator has kInputs, `on_tile(output, inputs, mask, count)` for vectors and `on_value(inputs)` for scalars.
#pragma once

#include <stdint.h>

#include "kernel_operator.h"
#include "kernels.h"

// `__aicore__` suits every CANN release. Where cube and vector cores are apart, this keeps a kernel on the latter.
// A 310P has one kind of core, but its compiler must still be told.
#if defined(KERNEL_TASK_TYPE_DEFAULT) && (__NPU_ARCH__ == 2002 || __CCE_AICORE__ == 200)
#define KW_ON_VECTOR_CORES KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AICORE)
#elif defined(KERNEL_TASK_TYPE_DEFAULT) && (!defined(__CCE_AICORE__) || __CCE_AICORE__ >= 220)
#define KW_ON_VECTOR_CORES KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY)
#else
#define KW_ON_VECTOR_CORES
#endif

namespace kw::npu {

using Tile = AscendC::LocalTensor<float>;
using Mask = AscendC::LocalTensor<uint8_t>;

// DataCopy moves whole blocks of 32 bytes.
constexpr int64_t kBlock = 8;
constexpr int64_t kTile = 2048;
constexpr int64_t kMostCores = 8;
// One tile is copied while another is computed.
constexpr int32_t kBuffers = 2;

// One launch: whole blocks, or less than one.
struct Part {
  int64_t first;
  int64_t count;
  uint32_t cores;
};

struct Parts {
  Part parts[2];
  int used;

  const Part* begin() const { return parts; }
  const Part* end() const { return parts + used; }
};

// The tail has a launch of its own, so that a scalar write never shares a cache line with another core's copy.
inline Parts split(int64_t count) {
  const int64_t aligned = count / kBlock * kBlock, tiles = (aligned + kTile - 1) / kTile;
  Parts result = {};
  const uint32_t cores = static_cast<uint32_t>(tiles < kMostCores ? tiles : kMostCores);
  if (aligned > 0) result.parts[result.used++] = {0, aligned, cores};
  if (aligned < count) result.parts[result.used++] = {aligned, count - aligned, 1};
  return result;
}

inline uint8_t* address(const float* data) { return reinterpret_cast<uint8_t*>(const_cast<float*>(data)); }

template <class Operator>
class Pipeline {
 public:
  __aicore__ inline Pipeline() {}

  __aicore__ inline void run(GM_ADDR* inputs, GM_ADDR output, int64_t count) {
    for (int i = 0; i < kInputs; ++i) inputs_[i].SetGlobalBuffer((__gm__ float*)inputs[i], count);
    output_.SetGlobalBuffer((__gm__ float*)output, count);
#if !defined(__CCE_AICORE__) || __CCE_AICORE__ < 220
    // The 310P and the first 910 have no DataCopyPad.
    if (count < kBlock) return run_scalars(count);
#endif
    pipe_.InitBuffer(in_, kBuffers, kInputs * kTile * sizeof(float));
    pipe_.InitBuffer(out_, kBuffers, kTile * sizeof(float));
    pipe_.InitBuffer(mask_, kTile / 8);
    for (int64_t first = AscendC::GetBlockIdx() * kTile; first < count; first += AscendC::GetBlockNum() * kTile) {
      const uint32_t length = static_cast<uint32_t>(count - first < kTile ? count - first : kTile);
      copy_in(first, length);
      compute(length);
      copy_out(first, length);
    }
  }

 private:
  static constexpr int kInputs = Operator::kInputs;

  __aicore__ inline void run_scalars(int64_t count) {
    for (int64_t index = 0; index < count; ++index) {
      float values[kInputs];
      for (int i = 0; i < kInputs; ++i) values[i] = inputs_[i].GetValue(index);
      output_.SetValue(index, Operator::on_value(values));
    }
    AscendC::DataCacheCleanAndInvalid<float, AscendC::CacheLine::ENTIRE_DATA_CACHE>(output_);
  }

  __aicore__ inline void copy_in(int64_t first, uint32_t length) {
    Tile tiles = in_.template AllocTensor<float>();
    for (int i = 0; i < kInputs; ++i) {
#if defined(__CCE_AICORE__) && __CCE_AICORE__ >= 220
      if (length < kBlock) {
        const AscendC::DataCopyExtParams copy{1, static_cast<uint32_t>(length * sizeof(float)), 0, 0, 0};
        AscendC::DataCopyPad(tiles[i * kTile], inputs_[i][first], copy,
                             AscendC::DataCopyPadExtParams<float>{false, 0, 0, 0.0f});
        continue;
      }
#endif
      AscendC::DataCopy(tiles[i * kTile], inputs_[i][first], length);
    }
    in_.EnQue(tiles);
  }

  __aicore__ inline void compute(uint32_t length) {
    Tile tiles = in_.template DeQue<float>();
    Tile result = out_.template AllocTensor<float>();
    Tile inputs[kInputs];
    for (int i = 0; i < kInputs; ++i) inputs[i] = tiles[i * kTile];
    Operator::on_tile(result, inputs, mask_.template Get<uint8_t>(), length);
    out_.EnQue(result);
    in_.FreeTensor(tiles);
  }

  __aicore__ inline void copy_out(int64_t first, uint32_t length) {
    Tile result = out_.template DeQue<float>();
    if (length >= kBlock) AscendC::DataCopy(output_[first], result, length);
#if defined(__CCE_AICORE__) && __CCE_AICORE__ >= 220
    if (length < kBlock) {
      const AscendC::DataCopyExtParams copy{1, static_cast<uint32_t>(length * sizeof(float)), 0, 0, 0};
      AscendC::DataCopyPad(output_[first], result, copy);
    }
#endif
    out_.FreeTensor(result);
  }

  AscendC::TPipe pipe_;
  AscendC::TQue<AscendC::TPosition::VECIN, kBuffers> in_;
  AscendC::TQue<AscendC::TPosition::VECOUT, kBuffers> out_;
  AscendC::TBuf<AscendC::TPosition::VECCALC> mask_;
  AscendC::GlobalTensor<float> inputs_[kInputs];
  AscendC::GlobalTensor<float> output_;
};

}  // namespace kw::npu
