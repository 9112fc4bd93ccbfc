// Graphs, their nodes and their instances.
#pragma once

#include "api/calls.hpp"
#include "device/graphs.hpp"

namespace curail::tools::api {

using node_vector = std::vector<const graph_node*>;

using node_list = const cudaGraphNode_t*;

std::shared_ptr<graph_state> shared_graph_for(cudaGraph_t handle);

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

std::vector<const graph_node*> nodes_for(const graph_state& graph, const cudaGraphNode_t* handles, std::size_t count);

/// Fills `handles` with as many nodes as fit, and returns how many. With no array, returns the total.
std::size_t list_nodes(const node_vector& found, cudaGraphNode_t* handles, std::size_t room);

work child_node(cudaGraph_t child);
void demand_plain_edges(const cudaGraphEdgeData* edges, std::size_t count);

template <class Make>
cudaError_t add_to_graph(const char* name, cudaGraphNode_t* node, cudaGraph_t handle, node_list after,
                         std::size_t count, Make make) {
  return call(name, [=] {
    cudaGraphNode_t& added = output(node);
    graph_state& graph = graph_for(handle);
    std::vector<const graph_node*> earlier = nodes_for(graph, after, count);
    added = handle_of(add_node(graph, make(), std::move(earlier)));
  });
}

}  // namespace curail::tools::api
