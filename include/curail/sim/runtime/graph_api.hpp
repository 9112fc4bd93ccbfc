// Stream capture and graphs.
#pragma once

#include <algorithm>
#include <cstddef>
#include <curail/sim/model/graphs.hpp>
#include <curail/sim/runtime/calls.hpp>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace curail::sim::detail {

inline std::shared_ptr<graph_state> shared_graph_for(cudaGraph_t handle) {
  const std::shared_ptr<graph_state> body = machine().bodies.find(address_of(handle));
  return body != nullptr ? body : machine().graphs.at(handle, status::invalid_value);
}

inline graph_state& graph_for(cudaGraph_t handle) { return *shared_graph_for(handle); }

inline executable_graph& instance_for(cudaGraphExec_t handle) {
  return *machine().executables.at(handle, status::invalid_value);
}

/// A node's handle is its address.
inline const graph_node& node_for(cudaGraphNode_t handle) {
  return output(reinterpret_cast<const graph_node*>(handle));
}

inline cudaGraphNode_t handle_of(const graph_node* node) noexcept {
  return reinterpret_cast<cudaGraphNode_t>(const_cast<graph_node*>(node));
}

inline std::vector<const graph_node*> nodes_for(const graph_state& graph, const cudaGraphNode_t* handles,
                                                std::size_t count) {
  demand(handles != nullptr || count == 0);
  std::vector<const graph_node*> nodes;
  for (cudaGraphNode_t handle : std::span(handles, count)) {
    const graph_node& node = node_for(handle);
    demand(node.index < graph.nodes.size() && graph.nodes[node.index].get() == &node);
    nodes.push_back(&node);
  }
  return nodes;
}

inline cudaGraphNodeType node_type(work_kind kind) noexcept {
  switch (kind) {
    case work_kind::kernel: return cudaGraphNodeTypeKernel;
    case work_kind::copy: return cudaGraphNodeTypeMemcpy;
    case work_kind::set: return cudaGraphNodeTypeMemset;
    case work_kind::callback: return cudaGraphNodeTypeHost;
    case work_kind::allocate: return cudaGraphNodeTypeMemAlloc;
    case work_kind::free: return cudaGraphNodeTypeMemFree;
    case work_kind::record: return cudaGraphNodeTypeEventRecord;
    case work_kind::wait: return cudaGraphNodeTypeWaitEvent;
    case work_kind::graph: return cudaGraphNodeTypeGraph;
    case work_kind::conditional: return cudaGraphNodeTypeConditional;
    default: return cudaGraphNodeTypeEmpty;
  }
}

/// Asking about the legacy stream beside a blocking stream's capture is refused, and breaks nothing.
inline cudaStreamCaptureStatus capture_status(const stream_state& stream) {
  for (const auto& capture : machine().captures) demand(!depends_on(stream, *capture), status::capture_implicit);
  if (stream.capture == nullptr) return cudaStreamCaptureStatusNone;
  return stream.capture->invalidated ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
}

inline void instantiate_into(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  constexpr unsigned long long use_node_priority = 8;  // Priorities change no result.
  demand_flags(flags, 1 | 4 | use_node_priority);
  demand_modelled((flags & ~use_node_priority) == 0, "flags");
  output_handle(executable, [=] { return machine().executables.insert(instantiate(graph_for(graph))); });
}

inline work conditional_node(cudaConditionalNodeParams& given) {
  demand(static_cast<unsigned>(given.type) <= choice::one_of);
  work made = conditional_work(given.handle, static_cast<choice::form>(given.type), given.size);
  given.phGraph_out = reinterpret_cast<cudaGraph_t*>(const_cast<std::uintptr_t*>(made.branches->body_handles.data()));
  return made;
}

namespace api {

inline cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  *mode = static_cast<cudaStreamCaptureMode>(std::exchange(caller.mode, static_cast<capture_mode>(*mode)));
  return cudaSuccess;
}

inline cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return call("cudaStreamBeginCapture", [=] {
    demand(static_cast<unsigned>(mode) <= cudaStreamCaptureModeRelaxed);
    begin_capture(stream_for(stream), static_cast<capture_mode>(mode));
  });
}

inline cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t handle, cudaGraph_t graph,
                                                 const cudaGraphNode_t* dependencies, const cudaGraphEdgeData* edges,
                                                 std::size_t count, cudaStreamCaptureMode mode) {
  return call("cudaStreamBeginCaptureToGraph", [=] {
    demand(static_cast<unsigned>(mode) <= cudaStreamCaptureModeRelaxed);
    demand_modelled(edges == nullptr, "data for edges");
    const stream_pointer stream = stream_for(handle);
    std::vector<const graph_node*> earlier = nodes_for(graph_for(graph), dependencies, count);
    begin_capture(stream, static_cast<capture_mode>(mode), shared_graph_for(graph), address_of(graph));
    stream->frontier = std::move(earlier);
  });
}

inline cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  std::uintptr_t made = 0;
  bool is_new = true;
  const cudaError_t result = call<call_kind::release>("cudaStreamEndCapture", [&] {
    const stream_pointer stream = stream_for(handle);
    is_new = stream->capture == nullptr || !stream->capture->earlier_nodes;
    made = end_capture(stream);
  });
  const machine_lock lock;
  if (is_new && (result != cudaSuccess || graph == nullptr)) machine().graphs.live.erase(std::exchange(made, 0));
  if (graph != nullptr) output_handle(graph, [=] { return made; });
  return result;
}

inline cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* capturing,
                                            unsigned long long* id = nullptr, cudaGraph_t* graph = nullptr,
                                            const cudaGraphNode_t** dependencies = nullptr,
                                            const cudaGraphEdgeData** edges = nullptr, std::size_t* count = nullptr) {
  return call("cudaStreamGetCaptureInfo", [=] {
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

inline cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* capturing) {
  return call("cudaStreamIsCapturing", [=] { output(capturing) = capture_status(*stream_for(stream)); });
}

inline cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t handle, cudaGraphNode_t* dependencies,
                                                       const cudaGraphEdgeData* edges, std::size_t count,
                                                       unsigned flags = 0) {
  return call("cudaStreamUpdateCaptureDependencies", [=] {
    const stream_pointer stream = stream_for(handle);
    demand_flags(flags, cudaStreamSetCaptureDependencies);
    demand_modelled(edges == nullptr, "data for edges");
    demand(stream->capture != nullptr, status::illegal_state);
    const std::vector<const graph_node*> nodes = nodes_for(*stream->capture->graph, dependencies, count);
    if (flags == cudaStreamSetCaptureDependencies) stream->frontier.clear();
    join_capture(stream, stream->capture, nodes);
  });
}

inline cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t handle,
                                              const cudaGraphNode_t* dependencies, std::size_t count,
                                              cudaGraph_t child) {
  return call("cudaGraphAddChildGraphNode", [=] {
    cudaGraphNode_t& added = output(node);
    graph_state& graph = graph_for(handle);
    added = handle_of(add_nested_graph(graph, graph_for(child), nodes_for(graph, dependencies, count)));
  });
}

inline cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph,
                                                    unsigned value = 0, unsigned flags = 0) {
  return call("cudaGraphConditionalHandleCreate", [=] {
    demand_flags(flags, cudaGraphCondAssignDefault);
    cudaGraphConditionalHandle& made = output(handle);
    made = add_condition(graph_for(graph), flags != 0 ? std::optional(value) : std::nullopt);
  });
}

/// The emulator has one of its own, for every type of node.
inline cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t handle, const cudaGraphNode_t* dependencies,
                                    const cudaGraphEdgeData* edges, std::size_t count, cudaGraphNodeParams* given) {
  return call("cudaGraphAddNode", [=] {
    demand_modelled(edges == nullptr && output(given).type == cudaGraphNodeTypeConditional,
                    "any node but a conditional one");
    cudaGraphNode_t& added = output(node);
    graph_state& graph = graph_for(handle);
    std::vector<const graph_node*> earlier = nodes_for(graph, dependencies, count);
    added = handle_of(add_node(graph, conditional_node(given->conditional), std::move(earlier)));
  });
}

/// The emulator has one of its own, for edges in any direction.
inline cudaError_t cudaGraphAddDependencies(cudaGraph_t handle, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                            const cudaGraphEdgeData* edges, std::size_t count) {
  return call("cudaGraphAddDependencies", [=] {
    graph_state& graph = graph_for(handle);
    demand_modelled(edges == nullptr && count == 1, "data for edges, or several edges");
    const graph_node* const earlier = nodes_for(graph, from, 1).front();
    graph_node& later = *graph.nodes[nodes_for(graph, to, 1).front()->index];
    demand_modelled(earlier->index < later.index, "an edge to an older node");
    demand(std::find(later.after.begin(), later.after.end(), earlier) == later.after.end());
    later.after.push_back(earlier);
  });
}

inline cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, std::size_t* count) {
  return call("cudaGraphGetNodes", [=] {
    const auto& all = graph_for(graph).nodes;
    demand(nodes == nullptr || output(count) != 0 || all.empty());
    const std::size_t room = nodes != nullptr ? output(count) : 0;
    for (std::size_t index = 0; index < room; ++index) {
      nodes[index] = index < all.size() ? handle_of(all[index].get()) : nullptr;
    }
    output(count) = nodes != nullptr && room < all.size() ? room : all.size();
  });
}

inline cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return call("cudaGraphNodeGetType", [=] { output(type) = node_type(node_for(node).what.kind); });
}

inline cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, cudaMemAllocNodeParams* parameters) {
  return call("cudaGraphMemAllocNodeGetParams", [=] {
    const work& what = node_for(node).what;
    demand(what.kind == work_kind::allocate);
    output(parameters) = {};
    parameters->bytesize = what.memory->bytes;
    parameters->dptr = what.memory->data;
  });
}

inline cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return call<call_kind::release>("cudaGraphDestroy", [=] { remove(machine().graphs, graph, status::invalid_value); });
}

inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags = 0) {
  return call("cudaGraphInstantiate", [=] { instantiate_into(executable, graph, flags); });
}

inline cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                                 unsigned long long flags = 0) {
  return call("cudaGraphInstantiateWithFlags", [=] { instantiate_into(executable, graph, flags); });
}

inline cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return call<call_kind::release>("cudaGraphExecDestroy", [=] {
    refuse_unsafe_call();
    remove(machine().executables, executable, status::invalid_value);
  });
}

inline cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                       cudaGraphExecUpdateResultInfo* info) {
  return call("cudaGraphExecUpdate", [=] {
    executable_graph& instance = instance_for(executable);
    const update_result result = compare(*instance.graph, graph_for(graph));
    if (info != nullptr) info->result = static_cast<cudaGraphExecUpdateResult>(result);
    demand(result == update_result::done, status::update_failure);
    update(instance, graph_for(graph));
  });
}

inline cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return call("cudaGraphLaunch", [=] {
    demand(machine().executables.live.contains(address_of(executable)), status::invalid_value,
           [] { return "a launch that CUDA refuses: the graph's instance does not exist, or no longer does"; });
    replay(instance_for(executable), stream_for(stream));
  });
}

// User objects, with one reference at a time.

inline cudaError_t cudaUserObjectCreate(cudaUserObject_t* object, void* data, cudaHostFn_t destroy, unsigned references,
                                        unsigned flags) {
  return call("cudaUserObjectCreate", [=] {
    demand(flags == cudaUserObjectNoDestructorSync && destroy != nullptr && references != 0);
    demand_modelled(references == 1, "several references");
    const auto retire = [destroy](void* owned) { machine().after_unlocking.push_back({destroy, owned}); };
    output_handle(object, [=] { return machine().user_objects.insert({data, retire}); });
  });
}

inline cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned count = 1) {
  return call<call_kind::release>("cudaUserObjectRelease", [=] {
    demand(count != 0);
    demand_modelled(count == 1, "several references");
    remove(machine().user_objects, object, status::invalid_value);
  });
}

inline cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count = 1,
                                             unsigned flags = 0) {
  return call("cudaGraphRetainUserObject", [=] {
    demand_flags(flags, cudaGraphUserObjectMove);
    demand(count != 0);
    demand_modelled(count == 1, "several references");
    graph_for(graph).kept.push_back(machine().user_objects.at(object));
    if (flags == cudaGraphUserObjectMove) remove(machine().user_objects, object, status::invalid_value);
  });
}

}  // namespace api
}  // namespace curail::sim::detail
