// Instantiating, updating and replaying graphs. A replay turns each node into a task with the node's dependencies.
#pragma once

#include <algorithm>

#include "device/conditionals.hpp"
#include "device/pools.hpp"

namespace curail::tools::device {

inline bool has_memory_nodes(const graph_state& graph) {
  return std::any_of(graph.nodes.begin(), graph.nodes.end(), [](const auto& node) { return node->what.memory; });
}

/// A graph with memory or conditional nodes has fixed addresses and handles: no clone, no nesting, one live instance.
inline bool has_fixed_resources(const graph_state& graph) {
  return has_memory_nodes(graph) || count_nodes(graph, work_kind::conditional) != 0;
}

std::shared_ptr<graph_state> copy_of(const graph_state& graph);

/// The numbers are those of cudaGraphExecUpdateResult.
enum class update_result { done = 0, failed = 1, topology = 2, node_type = 3, parameters = 5, attributes = 8 };

update_result compare(const choice& before, const choice& after);
update_result compare(const work& before, const work& after);

/// Whether cudaGraphExecUpdate can turn one graph into the other, or why not.
update_result compare(const graph_state& before, const graph_state& after);

std::shared_ptr<executable_graph> instantiate(graph_state& graph);

/// The instance's nodes keep their handles and their enabled flags.
void update(executable_graph& instance, const graph_state& graph);

/// The replays of one instance are serialized, even across streams.
void replay(executable_graph& instance, const stream_pointer& stream);

}  // namespace curail::tools::device
