// Stream capture and graphs. A replay runs the operations one after another, in the order they were captured.
#pragma once

#include <algorithm>
#include <curail/sim/runtime/stream_api.hpp>
#include <memory>
#include <utility>

namespace curail::sim::detail {

/// Ends the capture whatever else happens.
inline cudaGraph_t end_capture(const stream_pointer& origin) {
  demand(origin->capture != nullptr && origin->capture->streams.front() == origin, cudaErrorIllegalState);
  const auto ended = machine().captures.extract(origin->capture->shared_from_this());
  const capture_state& capture = *ended.key();
  capture_clock joined = origin->clock;
  bool all_joined = true;
  for (const stream_pointer& member : capture.streams) {
    all_joined = all_joined && joined[member.get()] == member->clock[member.get()];
    member->capture = nullptr;
    member->clock.clear();
  }
  if (capture.invalidated || !all_joined) machine().graphs.live.erase(ended.mapped());
  demand(!capture.invalidated, cudaErrorStreamCaptureInvalidated);
  demand(all_joined, cudaErrorStreamCaptureUnjoined);
  return ended.mapped();
}

namespace api {

inline cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  std::swap(*mode, caller.capture_mode);
  return cudaSuccess;
}

inline cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return call([=] {
    const stream_pointer stream = stream_for(handle);
    demand(!stream->legacy, cudaErrorStreamCaptureUnsupported);
    demand(stream->capture == nullptr, cudaErrorIllegalState);
    const auto capture = std::make_shared<capture_state>();
    capture->mode = mode;
    join_capture(stream, *capture, {});
    machine().captures.emplace(capture, machine().graphs.insert(capture->graph));
  });
}

inline cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  cudaGraph_t made = nullptr;
  const std::lock_guard lock(machine().mutex);
  const cudaError_t status = release_call([&] { made = end_capture(stream_for(stream)); });
  if (status != cudaSuccess) machine().graphs.live.erase(std::exchange(made, nullptr));
  *graph = made;
  return status;
}

inline cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status,
                                            std::nullptr_t /*id*/ = nullptr, cudaGraph_t* graph = nullptr) {
  return call([=] {
    capture_state* const capture = stream_for(handle)->capture;
    output(status) = cudaStreamCaptureStatusNone;
    if (capture == nullptr) return;
    *status = capture->invalidated ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
    if (graph != nullptr) *graph = machine().captures.at(capture->shared_from_this());
  });
}

inline cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return cudaStreamGetCaptureInfo(stream, status);
}

inline cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return release_call([=] { remove(machine().graphs, graph); });
}

inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                        unsigned long long /*flags*/ = 0) {
  return call([=] {
    demand(executable != nullptr);
    *executable = machine().executables.insert(lookup(machine().graphs, graph, cudaErrorInvalidValue));
  });
}

inline cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                                 unsigned long long flags = 0) {
  return cudaGraphInstantiate(executable, graph, flags);
}

inline cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return release_call([=] { remove(machine().executables, executable); });
}

inline cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                       cudaGraphExecUpdateResultInfo* info) {
  return call([=] {
    const auto& before = lookup(machine().executables, executable, cudaErrorInvalidValue)->operations;
    const auto after = lookup(machine().graphs, graph, cudaErrorInvalidValue);
    const bool alike =
        std::equal(before.begin(), before.end(), after->operations.begin(), after->operations.end(),
                   [](const operation& left, const operation& right) { return left.kind == right.kind; });
    output(info).result = alike ? cudaGraphExecUpdateSuccess : cudaGraphExecUpdateErrorTopologyChanged;
    demand(alike, cudaErrorGraphExecUpdateFailure);
    machine().executables.live[executable] = after;
  });
}

inline cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t handle) {
  return call([=] {
    const stream_pointer stream = stream_for(handle);
    if (stream->capture != nullptr) break_capture(*stream->capture, cudaErrorStreamCaptureUnsupported);
    submit(stream, {operation_kind::other, [graph = lookup(machine().executables, executable, cudaErrorInvalidValue)] {
                      for (const operation& next : graph->operations) {
                        if (next.run && machine().sticky == cudaSuccess) next.run();
                      }
                    }});
  });
}

// User objects, with one reference at a time.

inline cudaError_t cudaUserObjectCreate(cudaUserObject_t* object, void* data, cudaHostFn_t destroy, unsigned references,
                                        unsigned /*flags*/) {
  return call([=] {
    demand(object != nullptr && references == 1, cudaErrorNotSupported);
    *object = machine().user_objects.insert({data, [destroy](void* owned) { call_back(destroy, owned); }});
  });
}

inline cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned /*count*/ = 1) {
  return release_call([=] { remove(machine().user_objects, object); });
}

inline cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned /*count*/ = 1,
                                             unsigned flags = 0) {
  return call([=] {
    lookup(machine().graphs, graph, cudaErrorInvalidValue)->kept.push_back(lookup(machine().user_objects, object));
    if (flags == cudaGraphUserObjectMove) remove(machine().user_objects, object);
  });
}

}  // namespace api
}  // namespace curail::sim::detail
