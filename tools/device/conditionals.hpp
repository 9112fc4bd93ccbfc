// Conditional nodes, and the conditions that kernels set for them.
#pragma once

#include "device/memory.hpp"

namespace curail::tools::device {

/// Calls visit(graph) for the graph and for all that are nested in it.
template <class Visit>
// NOLINTNEXTLINE(misc-no-recursion): as deep as the program has nested its graphs.
void for_each_graph(const graph_state& graph, const Visit& visit) {
  visit(graph);
  for (const auto& node : graph.nodes) {
    if (node->what.kind == work_kind::graph) for_each_graph(*node->what.nested, visit);
    if (node->what.kind != work_kind::conditional) continue;
    for (const auto& body : node->what.branches->bodies) for_each_graph(*body, visit);
  }
}

/// Includes child graphs and conditional bodies.
std::size_t count_nodes(const graph_state& graph, work_kind kind);

std::size_t count_kernels(const choice& branches);
std::uintptr_t add_condition(graph_state& graph, std::optional<unsigned> at_each_replay);

/// A conditional handle can belong to only one node.
work conditional_work(std::uintptr_t condition, choice::form kind, std::size_t bodies);

/// Checked at instantiation.
void demand_valid_conditionals(const graph_state& graph);

void reset_conditions(const graph_state& graph);

/// For a running kernel. Returns false if no graph has such a condition.
bool set_condition(std::uintptr_t handle, unsigned value);

}  // namespace curail::tools::device
