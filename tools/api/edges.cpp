#include "api/edges.hpp"

#include <queue>

namespace curail::tools::api {
namespace {

/// Sorts the nodes topologically, as graph_state requires. Refuses a cycle.
void sort_nodes(graph_state& graph) {
  std::vector<std::vector<std::size_t>> dependents(graph.nodes.size());
  std::vector<std::size_t> missing;
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  for (const auto& node : graph.nodes) {
    if (missing.emplace_back(node->after.size()) == 0) ready.push(node->index);
    for (const graph_node* const earlier : node->after) dependents[earlier->index].push_back(node->index);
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

}  // namespace

void change_edges(cudaGraph_t handle, const cudaGraphNode_t* from, const cudaGraphNode_t* to, std::size_t count,
                  bool adds) {
  graph_state& graph = graph_for(handle);
  const node_vector earlier = nodes_for(graph, from, count), later = nodes_for(graph, to, count);
  const auto toggle = [&](std::size_t edge) {
    node_vector& after = graph.nodes[later[edge]->index]->after;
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
  } catch (const refusal&) {
    while (done != 0) toggle(--done);
    throw;
  }
}

}  // namespace curail::tools::api

using namespace curail::tools::api;

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     const cudaGraphEdgeData* edges, std::size_t count) {
  return call(__func__, [=] {
    demand_plain_edges(edges, count);
    change_edges(graph, from, to, count, true);
  });
}
