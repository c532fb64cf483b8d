// Streams and events. Work is done when it is issued, which is one of the orders that a GPU may choose.

struct CUstream_st {
  unsigned flags;
};

struct CUevent_st {
  unsigned flags;
  long long recorded_at;
};

namespace kw_emulator {
namespace {

// The handles that exist, so that a stale one is an error and no crash.
template <class T>
class Handles {
 public:
  cudaError_t create(T** handle, unsigned flags) {
    if (const cudaError_t error = require(handle)) return error;
    const Hold hold(mutex);
    *handle = static_cast<T*>(checked(calloc(1, sizeof(T))));
    (*handle)->flags = flags;
    live.push(*handle);
    return cudaSuccess;
  }

  cudaError_t check(T* handle) {
    const Hold hold(mutex);
    return require(live.find(handle) < live.size, cudaErrorInvalidResourceHandle);
  }

  cudaError_t destroy(T* handle) {
    if (const cudaError_t error = check(handle)) return error;
    const Hold hold(mutex);
    free(live.take(live.find(handle)));
    return cudaSuccess;
  }

 private:
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  List<T*> live;
};

Handles<CUstream_st> streams;
Handles<CUevent_st> events;

bool is_built_in(cudaStream_t stream) { return !stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread; }

// Does `work` if the stream exists.
template <class Work>
cudaError_t in_stream(cudaStream_t stream, Work work) {
  const cudaError_t error = cudaStreamQuery(stream);
  return error ? error : work();
}

}  // namespace
}  // namespace kw_emulator

using kw_emulator::in_stream;

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return kw_emulator::streams.create(stream, flags);
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int) {
  return cudaStreamCreateWithFlags(stream, flags);
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return kw_emulator::streams.destroy(stream); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return cudaStreamQuery(stream); }

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return kw_emulator::is_built_in(stream) ? record(cudaSuccess) : kw_emulator::streams.check(stream);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least) *least = 0;
  if (greatest) *greatest = 0;
  return record(cudaSuccess);
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return in_stream(stream, [=] { return answer(flags, kw_emulator::is_built_in(stream) ? 0 : stream->flags); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  return in_stream(stream, [=] { return cudaEventQuery(event); });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned) {
  return in_stream(stream, [=] { return callback(stream, cudaSuccess, data), cudaSuccess; });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return in_stream(stream, [=] { return function(data), cudaSuccess; });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return kw_emulator::events.create(event, flags);
}
cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return kw_emulator::events.destroy(event); }
cudaError_t cudaEventQuery(cudaEvent_t event) { return kw_emulator::events.check(event); }
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return cudaEventQuery(event); }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  if (const cudaError_t error = cudaStreamWaitEvent(stream, event)) return error;
  return answer(&event->recorded_at, kw_emulator::clock_ticks());
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  const auto is_timed = [](cudaEvent_t event) {
    return !cudaEventQuery(event) && event->recorded_at && !(event->flags & cudaEventDisableTiming);
  };
  if (!is_timed(start) || !is_timed(end)) return record(cudaErrorInvalidResourceHandle);
  return answer(milliseconds, (end->recorded_at - start->recorded_at) / 1e6);
}
