// Adding a graph's nodes, and changing them in the graph or in an instance.
#pragma once

#include "cudart/node_work.hpp"

// clang-format off
#define CURAIL_NODE_CALLS(row) \
  row(cudaGraphAddEmptyNode) row(cudaGraphAddEventRecordNode) row(cudaGraphAddEventWaitNode) row(cudaGraphAddHostNode) \
  row(cudaGraphAddKernelNode) row(cudaGraphAddMemAllocNode) row(cudaGraphAddMemFreeNode) row(cudaGraphAddMemcpyNode) \
  row(cudaGraphAddMemcpyNode1D) row(cudaGraphAddMemcpyNodeFromSymbol) row(cudaGraphAddMemcpyNodeToSymbol) \
  row(cudaGraphAddMemsetNode) row(cudaGraphExecChildGraphNodeSetParams) row(cudaGraphExecHostNodeSetParams) \
  row(cudaGraphExecKernelNodeSetParams) row(cudaGraphExecMemcpyNodeSetParams) row(cudaGraphExecMemcpyNodeSetParams1D) \
  row(cudaGraphExecMemsetNodeSetParams) row(cudaGraphExecNodeSetParams) row(cudaGraphHostNodeSetParams) \
  row(cudaGraphKernelNodeGetAttribute) row(cudaGraphKernelNodeGetParams) row(cudaGraphKernelNodeSetAttribute) \
  row(cudaGraphKernelNodeSetParams) row(cudaGraphMemcpyNodeGetParams) row(cudaGraphMemcpyNodeSetParams) \
  row(cudaGraphMemcpyNodeSetParams1D) row(cudaGraphMemsetNodeGetParams) row(cudaGraphMemsetNodeSetParams) \
  row(cudaGraphNodeGetEnabled) row(cudaGraphNodeSetEnabled) row(cudaGraphNodeSetParams)
// clang-format on

namespace curail::emulator::runtime_api {

using node_list = const cudaGraphNode_t*;

template <class Make>
cudaError_t add(const char* name, cudaGraphNode_t* node, cudaGraph_t handle, node_list after, std::size_t count,
                Make make) {
  return offer(name, [=] {
    cudaGraphNode_t& added = output(node);
    model::graph_state& graph = model::graph_for(handle);
    std::vector<const model::graph_node*> earlier = model::nodes_for(graph, after, count);
    added = model::handle_of(model::add_node(graph, make(), std::move(earlier)));
  });
}

inline cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after, std::size_t count) {
  return add(__func__, node, graph, after, count, [] { return model::work(); });
}

inline cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after, std::size_t count,
                                          const cudaKernelNodeParams* given) {
  return add(__func__, node, graph, after, count, [=] { return kernel_node(output(given)); });
}

inline cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after, std::size_t count,
                                          const cudaMemsetParams* given) {
  return add(__func__, node, graph, after, count, [=] { return set_node(output(given)); });
}

inline cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after, std::size_t count,
                                        const cudaHostNodeParams* given) {
  return add(__func__, node, graph, after, count, [=] { return host_node(output(given)); });
}

inline cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after, std::size_t count,
                                          const cudaMemcpy3DParms* given) {
  return add(__func__, node, graph, after, count, [=] { return copy_node(output(given)); });
}

inline cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph, node_list after,
                                            std::size_t count, void* to, const void* from, std::size_t bytes,
                                            cudaMemcpyKind kind) {
  return add(__func__, node, graph, after, count, [=] { return copy_node(one_row(to, from, bytes, kind)); });
}

inline cudaError_t cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t* node, cudaGraph_t graph, node_list after,
                                                  std::size_t count, const void* symbol, const void* from,
                                                  std::size_t bytes, std::size_t offset, cudaMemcpyKind kind) {
  return add(__func__, node, graph, after, count, [=] {
    return copy_node(
        one_row(model::part_of_variable(symbol, offset, bytes, kind, cudaMemcpyHostToDevice), from, bytes, kind));
  });
}

inline cudaError_t cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t* node, cudaGraph_t graph, node_list after,
                                                    std::size_t count, void* to, const void* symbol, std::size_t bytes,
                                                    std::size_t offset, cudaMemcpyKind kind) {
  return add(__func__, node, graph, after, count, [=] {
    return copy_node(
        one_row(to, model::part_of_variable(symbol, offset, bytes, kind, cudaMemcpyDeviceToHost), bytes, kind));
  });
}

inline cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after,
                                               std::size_t count, cudaEvent_t event) {
  return add(__func__, node, graph, after, count, [=] { return event_node(model::work_kind::record, event); });
}

inline cudaError_t cudaGraphAddEventWaitNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after,
                                             std::size_t count, cudaEvent_t event) {
  return add(__func__, node, graph, after, count, [=] { return event_node(model::work_kind::wait, event); });
}

inline cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after,
                                            std::size_t count, cudaMemAllocNodeParams* given) {
  return add(__func__, node, graph, after, count,
             [=] { return allocation_node(model::graph_for(graph), output(given)); });
}

inline cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after, std::size_t count,
                                           void* memory) {
  return add(__func__, node, graph, after, count, [=] { return free_node(memory); });
}

inline cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after,
                                    const cudaGraphEdgeData* edges, std::size_t count, cudaGraphNodeParams* given) {
  return add(__func__, node, graph, after, count, [=] {
    demand_plain_edges(edges, count);
    if (output(given).type == cudaGraphNodeTypeConditional) return model::conditional_node(given->conditional);
    return given->type == cudaGraphNodeTypeMemAlloc ? allocation_node(model::graph_for(graph), given->alloc)
                                                    : any_node(*given);
  });
}

inline model::graph_node& node_in(cudaGraphExec_t instance, cudaGraphNode_t handle) {
  const auto& all = model::instance_for(instance).graph->nodes;
  const model::graph_node& wanted = model::node_for(handle);
  if (wanted.index < all.size() && all[wanted.index]->original == &wanted) return *all[wanted.index];
  const auto found = std::ranges::find(all, &wanted, &model::graph_node::original);
  demand(found != all.end());
  return **found;
}

/// Changes the node in its graph, or in the instance if there is one. Replays that are queued have their own copies.
template <class Make>
cudaError_t change(const char* name, std::optional<cudaGraphExec_t> instance, cudaGraphNode_t handle, Make make) {
  return offer(name, [=] {
    model::work& what =
        instance ? node_in(*instance, handle).what : const_cast<model::work&>(model::node_for(handle).what);
    model::work made = make();
    demand(made.kind == what.kind && made.kind != model::work_kind::free);
    if (made.kind == model::work_kind::kernel) {  // These are a node's attributes, which new parameters leave alone.
      made = kernel_node(kernel_parameters(made), bound_in(*what.launch).attributes);
    }
    demand(!instance || model::compare(what, made) == model::update_result::done);
    const auto is_on_device = [](const model::box& side) {
      const auto memory = model::allocation_holding(side.data);
      return memory != nullptr && memory->kind == model::memory_kind::device;
    };
    demand(!instance || made.kind != model::work_kind::copy ||
           (is_on_device(made.read) == is_on_device(what.read) &&
            is_on_device(made.written) == is_on_device(what.written)));
    made.caller = model::call_that_makes(made);
    what = std::move(made);
  });
}

inline cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* given) {
  return change(__func__, {}, node, [=] { return kernel_node(output(given)); });
}

inline cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms* given) {
  return change(__func__, {}, node, [=] { return copy_node(output(given)); });
}

inline cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void* to, const void* from, std::size_t bytes,
                                                  cudaMemcpyKind kind) {
  return change(__func__, {}, node, [=] { return copy_node(one_row(to, from, bytes, kind)); });
}

inline cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const cudaMemsetParams* given) {
  return change(__func__, {}, node, [=] { return set_node(output(given)); });
}

inline cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const cudaHostNodeParams* given) {
  return change(__func__, {}, node, [=] { return host_node(output(given)); });
}

inline cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* given) {
  return change(__func__, {}, node, [=] { return any_node(output(given)); });
}

inline cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node,
                                                    const cudaKernelNodeParams* given) {
  return change(__func__, instance, node, [=] { return kernel_node(output(given)); });
}

inline cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node,
                                                    const cudaMemcpy3DParms* given) {
  return change(__func__, instance, node, [=] { return copy_node(output(given)); });
}

inline cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t instance, cudaGraphNode_t node, void* to,
                                                      const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return change(__func__, instance, node, [=] { return copy_node(one_row(to, from, bytes, kind)); });
}

inline cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node,
                                                    const cudaMemsetParams* given) {
  return change(__func__, instance, node, [=] { return set_node(output(given)); });
}

inline cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node,
                                                  const cudaHostNodeParams* given) {
  return change(__func__, instance, node, [=] { return host_node(output(given)); });
}

inline cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node,
                                                        cudaGraph_t child) {
  return change(__func__, instance, node, [=] { return child_node(child); });
}

inline cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node,
                                              cudaGraphNodeParams* given) {
  return change(__func__, instance, node, [=] { return any_node(output(given)); });
}

inline const model::work& work_of(cudaGraphNode_t node, model::work_kind kind) {
  demand(model::node_for(node).what.kind == kind);
  return model::node_for(node).what;
}

inline cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* parameters) {
  return offer(__func__, [=] { output(parameters) = kernel_parameters(work_of(node, model::work_kind::kernel)); });
}

inline cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaLaunchAttributeID which,
                                                   cudaLaunchAttributeValue* value) {
  return offer(__func__, [=] { output(value) = attribute_of(*work_of(node, model::work_kind::kernel).launch, which); });
}

inline cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaLaunchAttributeID which,
                                                   const cudaLaunchAttributeValue* value) {
  return offer(__func__, [=] {
    auto& what = const_cast<model::work&>(work_of(node, model::work_kind::kernel));
    std::vector<cudaLaunchAttribute> attributes = bound_in(*what.launch).attributes;
    std::erase_if(attributes, [=](const cudaLaunchAttribute& each) { return each.id == which; });
    attributes.push_back({which, {}, output(value)});
    what.launch = kernel_node(kernel_parameters(what), std::move(attributes)).launch;
  });
}

inline cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* parameters) {
  return offer(__func__, [=] { output(parameters) = copy_parameters(work_of(node, model::work_kind::copy)); });
}

inline cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* parameters) {
  return offer(__func__, [=] { output(parameters) = set_parameters(work_of(node, model::work_kind::set)); });
}

inline bool& enabled_flag(cudaGraphExec_t instance, cudaGraphNode_t handle) {
  model::graph_node& node = node_in(instance, handle);
  demand(node.what.kind == model::work_kind::kernel || node.what.kind == model::work_kind::copy ||
         node.what.kind == model::work_kind::set);
  return node.is_enabled;
}

inline cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t instance, cudaGraphNode_t node, unsigned is_enabled) {
  return offer(__func__, [=] { enabled_flag(instance, node) = is_enabled != 0; });
}

inline cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t instance, cudaGraphNode_t node, unsigned* is_enabled) {
  return offer(__func__, [=] { output(is_enabled) = enabled_flag(instance, node) ? 1 : 0; });
}

}  // namespace curail::emulator::runtime_api
