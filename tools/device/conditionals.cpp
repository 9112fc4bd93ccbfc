#include "device/conditionals.hpp"

namespace curail::tools::device {
namespace {

/// A body runs without the host: no callbacks, memory nodes, events, or copies of pageable memory or arrays.
void demand_valid_body(const graph_state& body) {
  for (const auto& node : body.nodes) {
    const work& what = node->what;
    demand(what.kind != work_kind::callback && what.memory == nullptr && what.event == nullptr);
    if (what.kind != work_kind::copy) continue;
    for (const box& side : {what.read, what.written}) {
      const std::shared_ptr<allocation> memory = allocation_holding(side.data);
      demand(!side.is_pageable && (memory == nullptr || !memory->array));
    }
  }
}

}  // namespace

std::size_t count_nodes(const graph_state& graph, work_kind kind) {
  std::size_t count = 0;
  for_each_graph(graph, [&](const graph_state& each) {
    for (const auto& node : each.nodes) count += node->what.kind == kind ? 1U : 0U;
  });
  return count;
}

std::size_t count_kernels(const choice& branches) {
  std::size_t count = 0;
  for (const auto& body : branches.bodies) count += count_nodes(*body, work_kind::kernel);
  return count;
}

std::uintptr_t add_condition(graph_state& graph, std::optional<unsigned> at_each_replay) {
  return machine().conditions.insert(
      graph.conditions.emplace_back(std::make_shared<condition_state>(condition_state{0, at_each_replay})));
}

work conditional_work(std::uintptr_t condition, choice::form kind, std::size_t bodies) {
  const auto made = std::make_shared<choice>(choice{kind, machine().conditions.find(condition)});
  demand(made->condition != nullptr && !made->condition->has_node && bodies != 0);
  demand(kind == choice::one_of || bodies <= (kind == choice::loop ? 1U : 2U));
  made->condition->has_node = true;
  while (made->bodies.size() < bodies) {
    made->body_handles.push_back(machine().bodies.insert(made->bodies.emplace_back(std::make_shared<graph_state>())));
  }
  return {.kind = work_kind::conditional, .branches = made};
}

void demand_valid_conditionals(const graph_state& graph) {
  for_each_graph(graph, [](const graph_state& each) {
    for (const auto& condition : each.conditions) demand(condition->has_node);
    for (const auto& node : each.nodes) {
      if (node->what.kind != work_kind::conditional) continue;
      for (const auto& body : node->what.branches->bodies) for_each_graph(*body, demand_valid_body);
    }
  });
}

void reset_conditions(const graph_state& graph) {
  for_each_graph(graph, [](const graph_state& each) {
    for (const auto& condition : each.conditions)
      condition->value = condition->at_each_replay.value_or(condition->value);
  });
}

bool set_condition(std::uintptr_t handle, unsigned value) {
  const std::lock_guard lock(machine().mutex);
  const std::shared_ptr<condition_state> found = machine().conditions.find(handle);
  if (found != nullptr) found->value = value;
  return found != nullptr;
}

}  // namespace curail::tools::device
