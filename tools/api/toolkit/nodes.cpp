// Adding a graph's nodes, and changing them in the graph or in an instance.
#include "api/toolkit/node_work.hpp"

namespace curail::tools::api {
namespace {

const attribute_list& attributes_of(const kernel_work& launch) noexcept {
  return *static_cast<const attribute_list*>(launch.attributes.get());
}

graph_node& node_in(cudaGraphExec_t instance, cudaGraphNode_t handle) {
  const auto& all = instance_for(instance).graph->nodes;
  const graph_node& wanted = node_for(handle);
  if (wanted.index < all.size() && all[wanted.index]->original == &wanted) return *all[wanted.index];
  const auto found = std::ranges::find(all, &wanted, &graph_node::original);
  demand(found != all.end());
  return **found;
}

/// Changes the node in its graph, or in the instance if there is one. Replays that are queued have their own copies.
template <class Make>
cudaError_t change(const char* name, std::optional<cudaGraphExec_t> instance, cudaGraphNode_t handle, Make make) {
  return call(name, [=] {
    work& what = instance ? node_in(*instance, handle).what : const_cast<work&>(node_for(handle).what);
    work made = make();
    demand(made.kind == what.kind && made.kind != work_kind::free);
    if (made.kind == work_kind::kernel) {  // New parameters keep the node's launch attributes.
      made = kernel_node(kernel_parameters(made), attributes_of(*what.launch));
    }
    demand(!instance || compare(what, made) == update_result::done);
    const auto is_on_device = [](const box& side) {
      const auto memory = allocation_holding(side.data);
      return memory != nullptr && memory->kind == memory_kind::device;
    };
    demand(!instance || made.kind != work_kind::copy ||
           (is_on_device(made.read) == is_on_device(what.read) &&
            is_on_device(made.written) == is_on_device(what.written)));
    made.caller = call_that_makes(made);
    what = std::move(made);
  });
}

const work& work_of(cudaGraphNode_t node, work_kind kind) {
  demand(node_for(node).what.kind == kind);
  return node_for(node).what;
}

bool& enabled_flag(cudaGraphExec_t instance, cudaGraphNode_t handle) {
  graph_node& node = node_in(instance, handle);
  demand(node.what.kind == work_kind::kernel || node.what.kind == work_kind::copy || node.what.kind == work_kind::set);
  return node.is_enabled;
}

}  // namespace
}  // namespace curail::tools::api

using namespace curail::tools::api;

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after, std::size_t count) {
  return add_to_graph(__func__, node, graph, after, count, [] { return work(); });
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after, std::size_t count,
                                   const cudaKernelNodeParams* given) {
  return add_to_graph(__func__, node, graph, after, count, [=] { return kernel_node(output(given)); });
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after, std::size_t count,
                                   const cudaMemsetParams* given) {
  return add_to_graph(__func__, node, graph, after, count, [=] { return set_node(output(given)); });
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after, std::size_t count,
                                 const cudaHostNodeParams* given) {
  return add_to_graph(__func__, node, graph, after, count, [=] { return host_node(output(given)); });
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after, std::size_t count,
                                   const cudaMemcpy3DParms* given) {
  return add_to_graph(__func__, node, graph, after, count, [=] { return copy_node(output(given)); });
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph, node_list after, std::size_t count,
                                     void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return add_to_graph(__func__, node, graph, after, count, [=] { return copy_node(one_row(to, from, bytes, kind)); });
}

cudaError_t cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t* node, cudaGraph_t graph, node_list after, std::size_t count,
                                           const void* symbol, const void* from, std::size_t bytes, std::size_t offset,
                                           cudaMemcpyKind kind) {
  return add_to_graph(__func__, node, graph, after, count, [=] {
    return copy_node(one_row(part_of_variable(symbol, offset, bytes, kind, cudaMemcpyHostToDevice), from, bytes, kind));
  });
}

cudaError_t cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t* node, cudaGraph_t graph, node_list after,
                                             std::size_t count, void* to, const void* symbol, std::size_t bytes,
                                             std::size_t offset, cudaMemcpyKind kind) {
  return add_to_graph(__func__, node, graph, after, count, [=] {
    return copy_node(one_row(to, part_of_variable(symbol, offset, bytes, kind, cudaMemcpyDeviceToHost), bytes, kind));
  });
}

cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after, std::size_t count,
                                        cudaEvent_t event) {
  return add_to_graph(__func__, node, graph, after, count, [=] { return event_node(work_kind::record, event); });
}

cudaError_t cudaGraphAddEventWaitNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after, std::size_t count,
                                      cudaEvent_t event) {
  return add_to_graph(__func__, node, graph, after, count, [=] { return event_node(work_kind::wait, event); });
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after, std::size_t count,
                                     cudaMemAllocNodeParams* given) {
  return add_to_graph(__func__, node, graph, after, count,
                      [=] { return allocation_node(graph_for(graph), output(given)); });
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after, std::size_t count,
                                    void* memory) {
  return add_to_graph(__func__, node, graph, after, count, [=] { return free_node(memory); });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* given) {
  return change(__func__, {}, node, [=] { return kernel_node(output(given)); });
}

cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms* given) {
  return change(__func__, {}, node, [=] { return copy_node(output(given)); });
}

cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void* to, const void* from, std::size_t bytes,
                                           cudaMemcpyKind kind) {
  return change(__func__, {}, node, [=] { return copy_node(one_row(to, from, bytes, kind)); });
}

cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const cudaMemsetParams* given) {
  return change(__func__, {}, node, [=] { return set_node(output(given)); });
}

cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const cudaHostNodeParams* given) {
  return change(__func__, {}, node, [=] { return host_node(output(given)); });
}

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* given) {
  return change(__func__, {}, node, [=] { return any_node(output(given)); });
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* given) {
  return change(__func__, instance, node, [=] { return kernel_node(output(given)); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node,
                                             const cudaMemcpy3DParms* given) {
  return change(__func__, instance, node, [=] { return copy_node(output(given)); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t instance, cudaGraphNode_t node, void* to,
                                               const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return change(__func__, instance, node, [=] { return copy_node(one_row(to, from, bytes, kind)); });
}

cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node,
                                             const cudaMemsetParams* given) {
  return change(__func__, instance, node, [=] { return set_node(output(given)); });
}

cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node,
                                           const cudaHostNodeParams* given) {
  return change(__func__, instance, node, [=] { return host_node(output(given)); });
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node, cudaGraph_t child) {
  return change(__func__, instance, node, [=] { return child_node(child); });
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node, cudaGraphNodeParams* given) {
  return change(__func__, instance, node, [=] { return any_node(output(given)); });
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* parameters) {
  return call(__func__, [=] { output(parameters) = kernel_parameters(work_of(node, work_kind::kernel)); });
}

cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaLaunchAttributeID which,
                                            cudaLaunchAttributeValue* value) {
  return call(__func__, [=] {
    const attribute_list& given = attributes_of(*work_of(node, work_kind::kernel).launch);
    const auto found = std::ranges::find(given, which, &cudaLaunchAttribute::id);
    output(value) = found != given.end() ? found->val : cudaLaunchAttributeValue{};
  });
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaLaunchAttributeID which,
                                            const cudaLaunchAttributeValue* value) {
  return call(__func__, [=] {
    auto& what = const_cast<work&>(work_of(node, work_kind::kernel));
    std::vector<cudaLaunchAttribute> attributes = attributes_of(*what.launch);
    std::erase_if(attributes, [=](const cudaLaunchAttribute& each) { return each.id == which; });
    attributes.push_back({which, {}, output(value)});
    what.launch = kernel_node(kernel_parameters(what), std::move(attributes)).launch;
  });
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* parameters) {
  return call(__func__, [=] { output(parameters) = copy_parameters(work_of(node, work_kind::copy)); });
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* parameters) {
  return call(__func__, [=] { output(parameters) = set_parameters(work_of(node, work_kind::set)); });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t instance, cudaGraphNode_t node, unsigned is_enabled) {
  return call(__func__, [=] { enabled_flag(instance, node) = is_enabled != 0; });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t instance, cudaGraphNode_t node, unsigned* is_enabled) {
  return call(__func__, [=] { output(is_enabled) = enabled_flag(instance, node) ? 1 : 0; });
}
