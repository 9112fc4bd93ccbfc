// Whole graphs, and their edges.
#pragma once

#include <queue>

#include "cudart/node_work.hpp"

// clang-format off
#define CURAIL_GRAPH_CALLS(row) \
  row(cudaGraphClone) row(cudaGraphCreate) row(cudaGraphDestroyNode) \
  row(cudaGraphGetEdges) row(cudaGraphGetRootNodes) row(cudaGraphNodeFindInClone) row(cudaGraphNodeGetDependencies) \
  row(cudaGraphNodeGetDependentNodes) row(cudaGraphRemoveDependencies) row(cudaGraphUpload)
// clang-format on

namespace curail::emulator::runtime_api {

using nodes = std::vector<const model::graph_node*>;

inline cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return offer(__func__, [=] {
    demand_flags(flags, 0);
    model::output_handle(graph, [] { return machine().graphs.insert(std::make_shared<model::graph_state>()); });
  });
}

inline cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t original) {
  return offer(__func__, [=] {
    demand(!model::is_unique(model::graph_for(original)), status::not_supported);
    model::output_handle(clone, [=] { return machine().graphs.insert(model::copy_of(model::graph_for(original))); });
  });
}

inline cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* node, cudaGraphNode_t original, cudaGraph_t clone) {
  return offer(__func__, [=] {
    const auto& all = model::graph_for(clone).nodes;
    const auto found = std::ranges::find(all, &model::node_for(original), &model::graph_node::original);
    demand(found != all.end());
    output(node) = model::handle_of(found->get());
  });
}

inline cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* instance, cudaGraph_t graph,
                                                 unsigned long long flags) {
  return model::api::cudaGraphInstantiateWithFlags(instance, graph,
                                                   flags & ~u64{cudaGraphInstantiateFlagUseNodePriority});
}

inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t* instance, cudaGraph_t graph, unsigned long long flags) {
  return runtime_api::cudaGraphInstantiateWithFlags(instance, graph, flags);
}

inline cudaError_t cudaGraphUpload(cudaGraphExec_t instance, cudaStream_t stream) {
  return offer(__func__, [=] {
    model::instance_for(instance);
    model::refuse_if_capturing(*stream_for(stream));
  });
}

inline model::graph_state& graph_holding(const model::graph_node& node) {
  for (const auto& [handle, graph] : machine().graphs.live) {
    if (node.index < graph->nodes.size() && graph->nodes[node.index].get() == &node) return *graph;
  }
  throw model::refusal{status::invalid_value};
}

/// Restores the model's order, in which a node follows those that it depends on. Refuses a cycle.
inline void sort_nodes(model::graph_state& graph) {
  std::vector<std::vector<std::size_t>> dependents(graph.nodes.size());
  std::vector<std::size_t> missing;
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  for (const auto& node : graph.nodes) {
    if (missing.emplace_back(node->after.size()) == 0) ready.push(node->index);
    for (const model::graph_node* const earlier : node->after) dependents[earlier->index].push_back(node->index);
  }
  decltype(graph.nodes) sorted;
  while (!ready.empty()) {
    const std::size_t next = ready.top();
    ready.pop();
    sorted.push_back(graph.nodes[next]);
    for (const std::size_t later : dependents[next]) {
      if (--missing[later] == 0) ready.push(later);
    }
  }
  demand(sorted.size() == graph.nodes.size());
  graph.nodes = std::move(sorted);
  for (std::size_t index = 0; const auto& node : graph.nodes) node->index = index++;
}

/// Changes all the edges or none.
inline void change_edges(cudaGraph_t handle, const cudaGraphNode_t* from, const cudaGraphNode_t* to, std::size_t count,
                         bool adds) {
  model::graph_state& graph = model::graph_for(handle);
  const nodes earlier = model::nodes_for(graph, from, count), later = model::nodes_for(graph, to, count);
  const auto toggle = [&](std::size_t edge) {
    nodes& after = graph.nodes[later[edge]->index]->after;
    if (std::erase(after, earlier[edge]) == 0) after.push_back(earlier[edge]);
  };
  std::size_t done = 0;
  try {
    bool is_in_order = true;
    for (; done < count; toggle(done++)) {
      demand((std::ranges::count(later[done]->after, earlier[done]) == 0) == adds);
      is_in_order = is_in_order && earlier[done]->index < later[done]->index;
    }
    if (!is_in_order) sort_nodes(graph);
  } catch (const model::refusal&) {
    while (done != 0) toggle(--done);
    throw;
  }
}

inline cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                            const cudaGraphEdgeData* edges, std::size_t count) {
  return offer(__func__, [=] {
    demand_plain_edges(edges, count);
    change_edges(graph, from, to, count, true);
  });
}

inline cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                               const cudaGraphNode_t* to, const cudaGraphEdgeData* /*edges*/,
                                               std::size_t count) {
  return offer(__func__, [=] { change_edges(graph, from, to, count, false); });
}

inline cudaError_t cudaGraphDestroyNode(cudaGraphNode_t handle) {
  return offer(__func__, [=] {
    const model::graph_node& gone = model::node_for(handle);
    model::graph_state& graph = graph_holding(gone);
    demand(!model::has_memory_nodes(graph), status::not_supported);
    demand_modelled(
        std::ranges::none_of(machine().captures, [&](const auto& each) { return each->graph.get() == &graph; }),
        "a graph that is being captured");
    for (const auto& node : graph.nodes) std::erase(node->after, &gone);
    graph.nodes.erase(graph.nodes.begin() + static_cast<std::ptrdiff_t>(gone.index));
    for (std::size_t index = 0; const auto& node : graph.nodes) node->index = index++;
  });
}

/// Gives the count alone if there is no array, and else as many as fit.
inline std::size_t list_nodes(const nodes& found, cudaGraphNode_t* handles, std::size_t room) {
  if (handles == nullptr) return found.size();
  for (std::size_t index = 0; index < room; ++index)
    handles[index] = index < found.size() ? model::handle_of(found[index]) : nullptr;
  return std::min(room, found.size());
}

/// A captured kernel that may start before the last one ends has an edge that says so.
inline void list_edges(const nodes& earlier, const nodes& later, cudaGraphEdgeData* edges, std::size_t count) {
  for (std::size_t index = 0; edges != nullptr && index < count; ++index) {
    const model::work& second = later[index]->what;
    edges[index] = {};
    if (earlier[index]->what.launch == nullptr || second.launch == nullptr || !second.launch->is_dependent) continue;
    edges[index].from_port = cudaGraphKernelNodePortProgrammatic;
    edges[index].type = cudaGraphDependencyTypeProgrammatic;
  }
}

inline cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* roots, std::size_t* count) {
  return offer(__func__, [=] {
    nodes found;
    for (const auto& node : model::graph_for(graph).nodes) {
      if (node->after.empty()) found.push_back(node.get());
    }
    output(count) = list_nodes(found, roots, output(count));
  });
}

inline cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                                     cudaGraphEdgeData* edges, std::size_t* count) {
  return offer(__func__, [=] {
    demand((from == nullptr) == (to == nullptr));
    nodes earlier, later;
    for (const auto& node : model::graph_for(graph).nodes) {
      earlier.insert(earlier.end(), node->after.begin(), node->after.end());
      later.resize(earlier.size(), node.get());
    }
    list_nodes(earlier, from, output(count));
    *count = list_nodes(later, to, *count);
    list_edges(earlier, later, from != nullptr ? edges : nullptr, *count);
  });
}

inline cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* found, cudaGraphEdgeData* edges,
                                                std::size_t* count) {
  return offer(__func__, [=] {
    const nodes& earlier = model::node_for(node).after;
    output(count) = list_nodes(earlier, found, output(count));
    list_edges(earlier, nodes(earlier.size(), &model::node_for(node)), found != nullptr ? edges : nullptr, *count);
  });
}

inline cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t handle, cudaGraphNode_t* found,
                                                  cudaGraphEdgeData* edges, std::size_t* count) {
  return offer(__func__, [=] {
    nodes later;
    for (const auto& node : graph_holding(model::node_for(handle)).nodes) {
      if (std::ranges::count(node->after, &model::node_for(handle)) != 0) later.push_back(node.get());
    }
    output(count) = list_nodes(later, found, output(count));
    list_edges(nodes(later.size(), &model::node_for(handle)), later, found != nullptr ? edges : nullptr, *count);
  });
}

}  // namespace curail::emulator::runtime_api
