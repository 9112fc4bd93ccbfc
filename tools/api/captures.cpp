// Stream capture.
#include "api/graphs.hpp"

namespace curail::tools::api {
namespace {

/// Querying the legacy stream during a blocking stream's capture fails, but does not invalidate the capture.
cudaStreamCaptureStatus capture_status(const stream_state& stream) {
  for (const auto& capture : machine().captures) demand(!depends_on(stream, *capture), status::capture_implicit);
  if (stream.capture == nullptr) return cudaStreamCaptureStatusNone;
  return stream.capture->invalidated ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
}

}  // namespace
}  // namespace curail::tools::api

using namespace curail::tools::api;

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  if (mode == nullptr) return static_cast<cudaError_t>(caller.last_error = status::invalid_value);
  *mode = static_cast<cudaStreamCaptureMode>(std::exchange(caller.mode, static_cast<capture_mode>(*mode)));
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return call(__func__, [=] {
    demand(static_cast<unsigned>(mode) <= cudaStreamCaptureModeRelaxed);
    begin_capture(stream_for(stream), static_cast<capture_mode>(mode));
  });
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t handle, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                                          const cudaGraphEdgeData* edges, std::size_t count,
                                          cudaStreamCaptureMode mode) {
  return call(__func__, [=] {
    demand(static_cast<unsigned>(mode) <= cudaStreamCaptureModeRelaxed);
    demand_modelled(edges == nullptr, "data for edges");
    const stream_pointer stream = stream_for(handle);
    std::vector<const graph_node*> earlier = nodes_for(graph_for(graph), dependencies, count);
    begin_capture(stream, static_cast<capture_mode>(mode), shared_graph_for(graph), address_of(graph));
    stream->frontier = std::move(earlier);
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  std::uintptr_t made = 0;
  bool is_new = true;
  const cudaError_t result = call<call_kind::release>(__func__, [&] {
    const stream_pointer stream = stream_for(handle);
    is_new = stream->capture == nullptr || !stream->capture->earlier_nodes;
    made = end_capture(stream);
  });
  const machine_lock lock;
  if (is_new && (result != cudaSuccess || graph == nullptr)) machine().graphs.live.erase(std::exchange(made, 0));
  if (graph != nullptr) output_handle(graph, [=] { return made; });
  return result;
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* capturing, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t** dependencies,
                                     const cudaGraphEdgeData** edges, std::size_t* count) {
  return call(__func__, [=] {
    const stream_state& stream = *stream_for(handle);
    output(capturing) = capture_status(stream);
    if (stream.capture == nullptr) return;
    if (id != nullptr) *id = stream.capture->id;
    if (graph != nullptr) output_handle(graph, [&] { return stream.capture->graph_handle; });
    if (dependencies != nullptr) {
      *dependencies = reinterpret_cast<const cudaGraphNode_t*>(const_cast<graph_node* const*>(stream.frontier.data()));
    }
    if (edges != nullptr) *edges = nullptr;
    if (count != nullptr) *count = stream.frontier.size();
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* capturing) {
  return call(__func__, [=] { output(capturing) = capture_status(*stream_for(stream)); });
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t handle, cudaGraphNode_t* dependencies,
                                                const cudaGraphEdgeData* edges, std::size_t count, unsigned flags) {
  return call(__func__, [=] {
    const stream_pointer stream = stream_for(handle);
    demand_flags(flags, cudaStreamSetCaptureDependencies);
    demand_modelled(edges == nullptr, "data for edges");
    demand(stream->capture != nullptr, status::illegal_state);
    const std::vector<const graph_node*> nodes = nodes_for(*stream->capture->graph, dependencies, count);
    if (flags == cudaStreamSetCaptureDependencies) stream->frontier.clear();
    join_capture(stream, stream->capture, nodes);
  });
}
