// Making, cloning and listing whole graphs.
#include "api/edges.hpp"

namespace curail::tools::api {
namespace {

graph_state& graph_holding(const graph_node& node) {
  const graph_state* holder = nullptr;
  for (const auto& [handle, whole] : machine().graphs.live) {
    for_each_graph(*whole, [&](const graph_state& graph) {
      if (node.index < graph.nodes.size() && graph.nodes[node.index].get() == &node) holder = &graph;
    });
  }
  return const_cast<graph_state&>(output(holder));
}

/// The edge into a programmatic dependent launch is reported as a programmatic one.
void list_edges(const node_vector& earlier, const node_vector& later, cudaGraphEdgeData* edges, std::size_t count) {
  for (std::size_t index = 0; edges != nullptr && index < count; ++index) {
    const work& second = later[index]->what;
    edges[index] = {};
    if (earlier[index]->what.launch == nullptr || second.launch == nullptr || !second.launch->is_dependent) continue;
    edges[index].from_port = cudaGraphKernelNodePortProgrammatic;
    edges[index].type = cudaGraphDependencyTypeProgrammatic;
  }
}

}  // namespace
}  // namespace curail::tools::api

using namespace curail::tools::api;

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return call(__func__, [=] {
    demand_flags(flags, 0);
    output_handle(graph, [] { return machine().graphs.insert(std::make_shared<graph_state>()); });
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t original) {
  return call(__func__, [=] {
    demand(!has_fixed_resources(graph_for(original)), status::not_supported);
    output_handle(clone, [=] { return machine().graphs.insert(copy_of(graph_for(original))); });
  });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* node, cudaGraphNode_t original, cudaGraph_t clone) {
  return call(__func__, [=] {
    const auto& all = graph_for(clone).nodes;
    const auto found = std::ranges::find(all, &node_for(original), &graph_node::original);
    demand(found != all.end());
    output(node) = handle_of(found->get());
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t instance, cudaStream_t stream) {
  return call(__func__, [=] {
    instance_for(instance);
    refuse_if_capturing(*stream_for(stream));
  });
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                        const cudaGraphEdgeData* /*edges*/, std::size_t count) {
  return call(__func__, [=] { change_edges(graph, from, to, count, false); });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t handle) {
  return call(__func__, [=] {
    const graph_node& gone = node_for(handle);
    graph_state& graph = graph_holding(gone);
    demand(!has_memory_nodes(graph), status::not_supported);
    demand_modelled(
        std::ranges::none_of(machine().captures, [&](const auto& each) { return each->graph.get() == &graph; }),
        "a graph that is being captured");
    for (const auto& node : graph.nodes) std::erase(node->after, &gone);
    graph.nodes.erase(graph.nodes.begin() + static_cast<std::ptrdiff_t>(gone.index));
    for (std::size_t index = 0; const auto& node : graph.nodes) node->index = index++;
  });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* roots, std::size_t* count) {
  return call(__func__, [=] {
    node_vector found;
    for (const auto& node : graph_for(graph).nodes) {
      if (node->after.empty()) found.push_back(node.get());
    }
    output(count) = list_nodes(found, roots, output(count));
  });
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, cudaGraphEdgeData* edges,
                              std::size_t* count) {
  return call(__func__, [=] {
    demand((from == nullptr) == (to == nullptr));
    node_vector earlier, later;
    for (const auto& node : graph_for(graph).nodes) {
      earlier.insert(earlier.end(), node->after.begin(), node->after.end());
      later.resize(earlier.size(), node.get());
    }
    list_nodes(earlier, from, output(count));
    *count = list_nodes(later, to, *count);
    list_edges(earlier, later, from != nullptr ? edges : nullptr, *count);
  });
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* found, cudaGraphEdgeData* edges,
                                         std::size_t* count) {
  return call(__func__, [=] {
    const node_vector& earlier = node_for(node).after;
    output(count) = list_nodes(earlier, found, output(count));
    list_edges(earlier, node_vector(earlier.size(), &node_for(node)), found != nullptr ? edges : nullptr, *count);
  });
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t handle, cudaGraphNode_t* found, cudaGraphEdgeData* edges,
                                           std::size_t* count) {
  return call(__func__, [=] {
    node_vector later;
    for (const auto& node : graph_holding(node_for(handle)).nodes) {
      if (std::ranges::count(node->after, &node_for(handle)) != 0) later.push_back(node.get());
    }
    output(count) = list_nodes(later, found, output(count));
    list_edges(node_vector(later.size(), &node_for(handle)), later, found != nullptr ? edges : nullptr, *count);
  });
}
