// Streams, events and host callbacks.
#pragma once

#include <algorithm>
#include <curail/sim/model/waits.hpp>
#include <curail/sim/runtime/calls.hpp>
#include <memory>

namespace curail::sim::detail {

inline void create_stream(cudaStream_t* stream, unsigned flags, int priority) {
  demand_flags(flags, cudaStreamNonBlocking);
  output_handle(stream, [=] {
    return machine().streams.insert(std::make_shared<stream_state>(
        stream_state{caller.device, flags == cudaStreamDefault, false, std::clamp(priority, highest_priority, 0)}));
  });
}

inline void create_event(cudaEvent_t* event, unsigned flags) {
  demand_flags(flags, cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess);
  const bool timed = (flags & cudaEventDisableTiming) == 0;
  demand(!timed || (flags & cudaEventInterprocess) == 0);
  output_handle(
      event, [=] { return machine().events.insert(std::make_shared<event_state>(event_state{caller.device, timed})); });
}

/// Work that calls function(the status of the context).
template <class Function>
work callback_work(Function function, bool runs_after_failure) {
  return {.kind = work_kind::callback,
          .function = [](void* data, status context) { (*static_cast<Function*>(data))(context); },
          .data = std::make_shared<Function>(function),
          .runs_after_failure = runs_after_failure};
}

namespace api {

inline cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return call("cudaStreamCreateWithPriority", [=] { create_stream(stream, flags, priority); });
}

inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return call("cudaStreamCreateWithFlags", [=] { create_stream(stream, flags, 0); });
}

inline cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return call("cudaStreamCreate", [=] { create_stream(stream, cudaStreamDefault, 0); });
}

inline cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call<call_kind::release>("cudaStreamDestroy", [=] { remove(machine().streams, stream); });
}

inline cudaError_t cudaStreamGetFlags(cudaStream_t handle, unsigned* flags) {
  return call("cudaStreamGetFlags", [=] {
    const stream_pointer stream = stream_for(handle);
    refuse_if_capturing(*stream);
    output(flags) = stream->blocking ? cudaStreamDefault : cudaStreamNonBlocking;
  });
}

inline cudaError_t cudaStreamGetId(cudaStream_t handle, unsigned long long* id) {
  return call("cudaStreamGetId", [=] {
    const stream_pointer stream = stream_for(handle);
    refuse_if_capturing(*stream);
    if (stream->id == 0) stream->id = ++machine().last_serial;
    output(id) = stream->id;
  });
}

inline cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return call("cudaStreamGetPriority", [=] { output(priority) = stream_for(stream)->priority; });
}

inline cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return call("cudaDeviceGetStreamPriorityRange", [=] {
    if (least != nullptr) *least = 0;
    if (greatest != nullptr) *greatest = highest_priority;
  });
}

inline cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call("cudaStreamSynchronize", [=] {
    refuse_unsafe_call();
    wait_until(end_of(stream_for(stream)));
  });
}

inline cudaError_t cudaStreamQuery(cudaStream_t handle) {
  return call("cudaStreamQuery", [=] {
    refuse_unsafe_call();
    const stream_pointer stream = stream_for(handle);
    poll(end_of(stream), stream);
  });
}

inline cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags = 0) {
  return call("cudaStreamWaitEvent", [=] {
    demand_flags(flags, cudaEventWaitExternal);
    order_after(stream_for(stream), machine().events.at(event), flags != 0);
  });
}

inline cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return call("cudaLaunchHostFunc", [=] {
    demand(function != nullptr);
    submit(stream_for(stream), callback_work([=](status /*success*/) { function(data); }, false));
  });
}

inline cudaError_t cudaStreamAddCallback(cudaStream_t handle, cudaStreamCallback_t function, void* data,
                                         unsigned flags) {
  return call("cudaStreamAddCallback", [=] {
    demand(function != nullptr && flags == 0);
    const stream_pointer stream = stream_for(handle);
    refuse_if_capturing(*stream);
    enqueue(stream,
            callback_work([=](status context) { function(handle, static_cast<cudaError_t>(context), data); }, true));
  });
}

inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call("cudaEventCreateWithFlags", [=] { create_event(event, flags); });
}

inline cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return call("cudaEventCreate", [=] { create_event(event, cudaEventDefault); });
}

inline cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call<call_kind::release>("cudaEventDestroy", [=] { remove(machine().events, event); });
}

inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream = nullptr) {
  return call("cudaEventRecord", [=] { record(machine().events.at(event), stream_for(stream), false); });
}

inline cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream = nullptr, unsigned flags = 0) {
  return call("cudaEventRecordWithFlags", [=] {
    demand_flags(flags, cudaEventRecordExternal);
    record(machine().events.at(event), stream_for(stream), flags != 0);
  });
}

inline cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call("cudaEventSynchronize", [=] { wait_until(recorded_point(*machine().events.at(event))); });
}

inline cudaError_t cudaEventQuery(cudaEvent_t handle) {
  return call("cudaEventQuery", [=] {
    const event_state& event = *machine().events.at(handle);
    poll(recorded_point(event), event.stream);
  });
}

inline cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  return call("cudaEventElapsedTime", [=] {
    float& result = output(milliseconds);
    result = elapsed_milliseconds(*machine().events.at(start), *machine().events.at(stop));
  });
}

}  // namespace api
}  // namespace curail::sim::detail
