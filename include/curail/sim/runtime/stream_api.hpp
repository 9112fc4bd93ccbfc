// Streams, events and host callbacks.
#pragma once

#include <algorithm>
#include <chrono>
#include <curail/sim/runtime/queues.hpp>
#include <memory>

namespace curail::sim::detail {

inline constexpr int highest_priority = -5;

inline void call_back(cudaHostFn_t function, void* data) {
  const bool nested = std::exchange(caller.in_callback, true);
  function(data);
  caller.in_callback = nested;
}

inline marker recorded_point(cudaEvent_t event) {
  const auto state = lookup(machine().events, event);
  if (const auto capture = state->capture.lock()) break_capture(*capture, cudaErrorCapturedEvent);
  return state->recorded;
}

/// Waiting for a captured event draws a stream into that capture.
inline void join_capture(const stream_pointer& stream, capture_state& capture, const capture_clock& clock) {
  if (stream->legacy) break_capture(capture, cudaErrorStreamCaptureImplicit);
  if (stream->capture == nullptr) capture.streams.push_back(stream);
  stream->capture = &capture;
  for (const auto& [member, count] : clock) stream->clock[member] = (std::max)(stream->clock[member], count);
}

namespace api {

inline cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return call([=] {
    demand(stream != nullptr && flags <= cudaStreamNonBlocking);
    *stream = machine().streams.insert(std::make_shared<stream_state>(
        stream_state{caller.device, flags == cudaStreamDefault, false, std::clamp(priority, highest_priority, 0)}));
  });
}

inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

inline cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

inline cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return release_call([=] { remove(machine().streams, stream); });
}

inline cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return call([=] { output(flags) = stream_for(stream)->blocking ? cudaStreamDefault : cudaStreamNonBlocking; });
}

inline cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return call([=] { output(priority) = stream_for(stream)->priority; });
}

inline cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return call([=] {
    if (least != nullptr) *least = 0;
    if (greatest != nullptr) *greatest = highest_priority;
  });
}

inline cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call([=] {
    refuse_unsafe_call();
    wait_until(end_of(stream_for(stream)));
  });
}

inline cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return call([=] { poll(end_of(stream_for(stream))); });
}

inline cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned /*flags*/ = 0) {
  return call([=] {
    const stream_pointer stream = stream_for(handle);
    const auto state = lookup(machine().events, event);
    if (const auto capture = state->capture.lock()) {
      join_capture(stream, *capture, state->clock);
    } else if (stream->capture == nullptr) {
      submit(stream, {operation_kind::other, {}, {state->recorded}});
    } else if (state->recorded.stream != nullptr) {
      break_capture(*stream->capture, cudaErrorStreamCaptureIsolation);
    }
  });
}

inline cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return call([=] {
    demand(function != nullptr);
    submit(stream_for(stream), {operation_kind::callback, [=] { call_back(function, data); }});
  });
}

inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call([=] {
    demand(event != nullptr);
    *event = machine().events.insert(
        std::make_shared<event_state>(event_state{caller.device, (flags & cudaEventDisableTiming) == 0}));
  });
}

inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags = cudaEventDefault) {
  return cudaEventCreateWithFlags(event, flags);
}

inline cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return release_call([=] { remove(machine().events, event); });
}

inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle = nullptr) {
  return call([=] {
    const stream_pointer stream = stream_for(handle);
    event_state& state = *lookup(machine().events, event);
    demand(state.device == stream->device, cudaErrorInvalidResourceHandle);
    state = {state.device, state.timed};
    if (stream->capture != nullptr) {
      state.capture = stream->capture->weak_from_this();
      state.clock = stream->clock;
    } else {
      state.time = std::make_shared<std::chrono::steady_clock::time_point>();
      state.recorded =
          submit(stream, {operation_kind::other, [time = state.time] { *time = std::chrono::steady_clock::now(); }});
    }
  });
}

inline cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call([=] { wait_until(recorded_point(event)); });
}

inline cudaError_t cudaEventQuery(cudaEvent_t event) {
  return call([=] { poll(recorded_point(event)); });
}

/// The host's time between running the two records, which says nothing about a GPU's.
inline cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  return call([=] {
    const auto first = lookup(machine().events, start);
    const auto last = lookup(machine().events, stop);
    demand(first->timed && last->timed && first->time && last->time && first->device == last->device,
           cudaErrorInvalidResourceHandle);
    demand(is_done(first->recorded) && is_done(last->recorded), cudaErrorNotReady);
    output(milliseconds) = std::chrono::duration<float, std::milli>(*last->time - *first->time).count();
  });
}

}  // namespace api
}  // namespace curail::sim::detail
