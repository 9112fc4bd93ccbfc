// Streams, events and host callbacks.
#include <algorithm>

#include "api/calls.hpp"
#include "device/sharing.hpp"

namespace curail::tools::api {
namespace {

void create_stream(cudaStream_t* stream, unsigned flags, int priority) {
  demand_flags(flags, cudaStreamNonBlocking);
  output_handle(stream, [=] {
    return machine().streams.insert(std::make_shared<stream_state>(
        stream_state{caller.device, flags == cudaStreamDefault, false, std::clamp(priority, highest_priority, 0)}));
  });
}

void create_event(cudaEvent_t* event, unsigned flags) {
  demand_flags(flags, cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess);
  const bool timed = (flags & cudaEventDisableTiming) == 0;
  demand(!timed || (flags & cudaEventInterprocess) == 0);
  const auto made = std::make_shared<event_state>(event_state{caller.device, timed});
  if ((flags & cudaEventInterprocess) != 0) made->shared = new_shared_event();
  output_handle(event, [&] { return machine().events.insert(made); });
}

}  // namespace
}  // namespace curail::tools::api

using namespace curail::tools::api;

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return call(__func__, [=] { create_stream(stream, flags, priority); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return call(__func__, [=] { create_stream(stream, flags, 0); });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return call(__func__, [=] { create_stream(stream, cudaStreamDefault, 0); });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call<call_kind::release>(__func__, [=] { remove(machine().streams, stream); });
}

cudaError_t cudaStreamGetFlags(cudaStream_t handle, unsigned* flags) {
  return call(__func__, [=] {
    const stream_pointer stream = stream_for(handle);
    refuse_if_capturing(*stream);
    output(flags) = stream->blocking ? cudaStreamDefault : cudaStreamNonBlocking;
  });
}

cudaError_t cudaStreamGetId(cudaStream_t handle, unsigned long long* id) {
  return call(__func__, [=] {
    const stream_pointer stream = stream_for(handle);
    refuse_if_capturing(*stream);
    if (stream->id == 0) stream->id = ++machine().last_serial;
    output(id) = stream->id;
  });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return call(__func__, [=] { output(priority) = stream_for(stream)->priority; });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return call(__func__, [=] {
    if (least != nullptr) *least = 0;
    if (greatest != nullptr) *greatest = highest_priority;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call(__func__, [=] {
    refuse_unsafe_call();
    wait_until(end_of(stream_for(stream)));
  });
}

cudaError_t cudaStreamQuery(cudaStream_t handle) {
  return call(__func__, [=] {
    refuse_unsafe_call();
    const stream_pointer stream = stream_for(handle);
    poll(end_of(stream), stream);
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return call(__func__, [=] {
    demand_flags(flags, cudaEventWaitExternal);
    order_after(stream_for(stream), machine().events.at(event), flags != 0);
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return call(__func__, [=] {
    demand(function != nullptr);
    submit(stream_for(stream), callback_work([=](status /*success*/) { function(data); }, false));
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t handle, cudaStreamCallback_t function, void* data, unsigned flags) {
  return call(__func__, [=] {
    demand(function != nullptr && flags == 0);
    const stream_pointer stream = stream_for(handle);
    refuse_if_capturing(*stream);
    enqueue(stream,
            callback_work([=](status context) { function(handle, static_cast<cudaError_t>(context), data); }, true));
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call(__func__, [=] { create_event(event, flags); });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return call(__func__, [=] { create_event(event, cudaEventDefault); });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call<call_kind::release>(__func__, [=] { remove(machine().events, event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call(__func__, [=] { record(machine().events.at(event), stream_for(stream), false); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return call(__func__, [=] {
    demand_flags(flags, cudaEventRecordExternal);
    record(machine().events.at(event), stream_for(stream), flags != 0);
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call(__func__, [=] { wait_until(recorded_point(*machine().events.at(event))); });
}

cudaError_t cudaEventQuery(cudaEvent_t handle) {
  return call(__func__, [=] {
    const event_state& event = *machine().events.at(handle);
    demand(!wait_for_other_process(event), status::not_ready);
    poll(recorded_point(event), event.stream);
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  return call(__func__, [=] {
    float& result = output(milliseconds);
    result = elapsed_milliseconds(*machine().events.at(start), *machine().events.at(stop));
  });
}
