#include "api/graphs.hpp"

#include <span>

namespace curail::tools::api {
namespace {

cudaGraphNodeType node_type(work_kind kind) noexcept {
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

void instantiate_into(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  constexpr unsigned long long use_node_priority = 8;  // Priorities change no result.
  demand_flags(flags, 1 | 4 | use_node_priority);
  demand_modelled((flags & ~use_node_priority) == 0, "flags");
  output_handle(executable, [=] { return machine().executables.insert(instantiate(graph_for(graph))); });
}

work conditional_node(cudaConditionalNodeParams& given) {
  demand(static_cast<unsigned>(given.type) <= choice::one_of);
  work made = conditional_work(given.handle, static_cast<choice::form>(given.type), given.size);
  given.phGraph_out = reinterpret_cast<cudaGraph_t*>(const_cast<std::uintptr_t*>(made.branches->body_handles.data()));
  return made;
}

}  // namespace

std::shared_ptr<graph_state> shared_graph_for(cudaGraph_t handle) {
  const std::shared_ptr<graph_state> body = machine().bodies.find(address_of(handle));
  return body != nullptr ? body : machine().graphs.at(handle, status::invalid_value);
}

std::vector<const graph_node*> nodes_for(const graph_state& graph, const cudaGraphNode_t* handles, std::size_t count) {
  demand(handles != nullptr || count == 0);
  std::vector<const graph_node*> nodes;
  for (cudaGraphNode_t handle : std::span(handles, count)) {
    const graph_node& node = node_for(handle);
    demand(node.index < graph.nodes.size() && graph.nodes[node.index].get() == &node);
    nodes.push_back(&node);
  }
  return nodes;
}

std::size_t list_nodes(const node_vector& found, cudaGraphNode_t* handles, std::size_t room) {
  if (handles == nullptr) return found.size();
  for (std::size_t index = 0; index < room; ++index)
    handles[index] = index < found.size() ? handle_of(found[index]) : nullptr;
  return std::min(room, found.size());
}

work child_node(cudaGraph_t child) {
  demand(!has_fixed_resources(graph_for(child)), status::not_supported);
  return {.kind = work_kind::graph, .nested = copy_of(graph_for(child))};
}

void demand_plain_edges(const cudaGraphEdgeData* edges, std::size_t count) {
  for (const cudaGraphEdgeData& each : std::span(edges, edges != nullptr ? count : 0)) {
    demand_modelled(each.from_port == 0 && each.to_port == 0 && each.type == 0, "data for edges");
  }
}

}  // namespace curail::tools::api

using namespace curail::tools::api;

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t handle, const cudaGraphNode_t* dependencies,
                                       std::size_t count, cudaGraph_t child) {
  return add_to_graph(__func__, node, handle, dependencies, count, [=] { return child_node(child); });
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph, unsigned value,
                                             unsigned flags) {
  return call(__func__, [=] {
    demand_flags(flags, cudaGraphCondAssignDefault);
    cudaGraphConditionalHandle& made = output(handle);
    made = add_condition(graph_for(graph), flags != 0 ? std::optional(value) : std::nullopt);
  });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, std::size_t* count) {
  return call(__func__, [=] {
    const auto& all = graph_for(graph).nodes;
    demand(nodes == nullptr || output(count) != 0 || all.empty());
    std::vector<const graph_node*> found(all.size());
    for (const auto& node : all) found[node->index] = node.get();
    output(count) = list_nodes(found, nodes, output(count));
  });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return call(__func__, [=] { output(type) = node_type(node_for(node).what.kind); });
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, cudaMemAllocNodeParams* parameters) {
  return call(__func__, [=] {
    const work& what = node_for(node).what;
    demand(what.kind == work_kind::allocate);
    output(parameters) = {};
    parameters->bytesize = what.memory->bytes;
    parameters->dptr = what.memory->data;
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return call<call_kind::release>(__func__, [=] { remove(machine().graphs, graph, status::invalid_value); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return call(__func__, [=] { instantiate_into(executable, graph, flags); });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return call(__func__, [=] { instantiate_into(executable, graph, flags); });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return call<call_kind::release>(__func__, [=] {
    refuse_unsafe_call();
    remove(machine().executables, executable, status::invalid_value);
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* info) {
  return call(__func__, [=] {
    executable_graph& instance = instance_for(executable);
    const update_result result = compare(*instance.graph, graph_for(graph));
    if (info != nullptr) info->result = static_cast<cudaGraphExecUpdateResult>(result);
    demand(result == update_result::done, status::update_failure);
    update(instance, graph_for(graph));
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return call(__func__, [=] {
    demand(machine().executables.live.contains(address_of(executable)), status::invalid_value,
           [] { return "a launch that CUDA refuses: the graph's instance does not exist, or no longer does"; });
    replay(instance_for(executable), stream_for(stream));
  });
}

cudaError_t cudaUserObjectCreate(cudaUserObject_t* object, void* data, cudaHostFn_t destroy, unsigned references,
                                 unsigned flags) {
  return call(__func__, [=] {
    demand(flags == cudaUserObjectNoDestructorSync && destroy != nullptr && references != 0);
    demand_modelled(references == 1, "several references");
    const auto retire = [destroy](void* owned) { machine().after_unlocking.push_back({destroy, owned}); };
    output_handle(object, [=] { return machine().user_objects.insert({data, retire}); });
  });
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned count) {
  return call<call_kind::release>(__func__, [=] {
    demand(count != 0);
    demand_modelled(count == 1, "several references");
    remove(machine().user_objects, object, status::invalid_value);
  });
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count, unsigned flags) {
  return call(__func__, [=] {
    demand_flags(flags, cudaGraphUserObjectMove);
    demand(count != 0);
    demand_modelled(count == 1, "several references");
    graph_for(graph).kept.push_back(machine().user_objects.at(object));
    if (flags == cudaGraphUserObjectMove) remove(machine().user_objects, object, status::invalid_value);
  });
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after, const cudaGraphEdgeData* edges,
                             std::size_t count, cudaGraphNodeParams* given) {
  return add_to_graph(__func__, node, graph, after, count, [=] {
    demand_plain_edges(edges, count);
    if (output(given).type == cudaGraphNodeTypeConditional) return conditional_node(given->conditional);
    return node_from(graph_for(graph), *given);
  });
}
