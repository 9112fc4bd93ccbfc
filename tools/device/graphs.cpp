#include "device/graphs.hpp"

namespace curail::tools::device {
namespace {

/// Whether the box is in graph memory that is not allocated at present.
bool is_in_graph_memory(const box& side) {
  const std::shared_ptr<allocation> memory = allocation_holding(side.data);
  return memory != nullptr && memory->from == origin::graph && !memory->held;
}

struct replay_state {
  const stream_pointer& stream;
  std::uint64_t next_grid_id;
};

// NOLINTBEGIN(misc-no-recursion): as deep as the program has nested its graphs.
/// Adds a task for each node, behind `start`, and returns one that follows them all.
task_pointer add_tasks(const std::shared_ptr<const graph_state>& graph, const task_pointer& start,
                       replay_state& replay) {
  const int device = replay.stream->device;
  std::vector<task_pointer> tasks;
  for (const auto& node : graph->nodes) {
    const work& what = node->what;
    std::vector<task_pointer> after;
    for (const graph_node* const earlier : node->after) after.push_back(tasks[earlier->index]);
    if (after.empty()) after.push_back(start);
    if (what.kind == work_kind::wait) after.push_back(what.event->recorded);
    task_pointer added = add_task(node->is_enabled ? what : work(), device, std::move(after));
    if (node->after.size() == 1) note_producer(*added, tasks[node->after.front()->index]);
    added->grid_id = replay.next_grid_id;
    if (what.kind == work_kind::kernel) ++replay.next_grid_id;
    if (what.kind == work_kind::conditional) replay.next_grid_id += count_kernels(*what.branches);
    if (what.kind == work_kind::record) mark(*what.event, added, replay.stream);
    tasks.push_back(what.kind == work_kind::graph ? add_tasks(what.nested, added, replay) : added);
  }
  tasks.push_back(start);
  return add_task({.nested = graph}, device, std::move(tasks));  // Keeps the graph's callbacks and memory alive.
}

/// Accounts for a replay's allocation and free nodes. Refuses to allocate a block that is still held, or a double free.
void settle_memory(const graph_state& graph, int device) {
  std::set<const allocation*> own;
  std::size_t bytes = 0;
  for (const auto& node : graph.nodes) {
    const allocation* const block = node->what.memory.get();
    if (node->what.kind == work_kind::free) demand(own.erase(block) == 1 || block->held);
    if (node->what.kind != work_kind::allocate) continue;
    demand(!block->held, status::invalid_value,
           [] { return "a launch that CUDA refuses: the graph allocates memory that its last replay left unfreed"; });
    own.insert(block);
    bytes += block->bytes;
  }
  memory_use& use = machine().use[device];
  if (const std::size_t needed = use.graph_held + bytes; needed > use.graph_reserved) {
    demand(make_room(needed - use.graph_reserved, device), status::out_of_memory);
    use.graph_reserved = needed;
  }
  for (const auto& node : graph.nodes) {
    const std::shared_ptr<allocation>& block = node->what.memory;
    if (node->what.kind == work_kind::free) give_back(block, nullptr);
    if (node->what.kind != work_kind::allocate) continue;
    block->held = true;
    block->id = ++machine().last_serial;
    machine().use[block->device].graph_held += block->bytes;
  }
}

}  // namespace

std::shared_ptr<graph_state> copy_of(const graph_state& graph) {
  auto copy = std::make_shared<graph_state>(graph);
  for (std::shared_ptr<graph_node>& node : copy->nodes) {
    const graph_node* const original = node.get();
    node = std::make_shared<graph_node>(*original);
    node->original = original;
    for (const graph_node*& earlier : node->after) earlier = copy->nodes[earlier->index].get();
    if (node->what.kind != work_kind::conditional) continue;
    choice branches = *node->what.branches;
    for (std::shared_ptr<graph_state>& body : branches.bodies) body = copy_of(*body);
    node->what.branches = std::make_shared<const choice>(std::move(branches));
  }
  return copy;
}

update_result compare(const choice& before, const choice& after) {
  if (before.kind != after.kind || before.bodies.size() != after.bodies.size()) return update_result::parameters;
  update_result result = update_result::done;
  for (std::size_t index = 0; index < before.bodies.size() && result == update_result::done; ++index) {
    result = compare(*before.bodies[index], *after.bodies[index]);
  }
  return result;
}

update_result compare(const work& before, const work& after) {
  if (before.kind != after.kind) return update_result::node_type;
  const bool has_rows = before.bytes.y * before.bytes.z * after.bytes.y * after.bytes.z != 1;
  switch (before.kind) {
    case work_kind::graph: return compare(*before.nested, *after.nested);
    case work_kind::conditional: return compare(*before.branches, *after.branches);
    case work_kind::copy: return has_rows ? update_result::parameters : update_result::done;
    case work_kind::set:
      if (is_in_graph_memory(after.written)) return update_result::failed;
      return has_rows && before.bytes != after.bytes ? update_result::parameters : update_result::done;
    case work_kind::kernel:
      return before.launch->cooperative != after.launch->cooperative ? update_result::attributes : update_result::done;
    default: return update_result::done;
  }
}

update_result compare(const graph_state& before, const graph_state& after) {
  const auto same_edges = [](const auto& left, const auto& right) {
    return std::equal(left->after.begin(), left->after.end(), right->after.begin(), right->after.end(),
                      [](const graph_node* one, const graph_node* other) { return one->index == other->index; });
  };
  if (!std::equal(before.nodes.begin(), before.nodes.end(), after.nodes.begin(), after.nodes.end(), same_edges)) {
    return update_result::topology;
  }
  for (std::size_t index = 0; index < before.nodes.size(); ++index) {
    const update_result result = compare(before.nodes[index]->what, after.nodes[index]->what);
    if (result != update_result::done) return result;
  }
  return update_result::done;
}

std::shared_ptr<executable_graph> instantiate(graph_state& graph) {
  refuse_unsafe_call();
  demand(!has_fixed_resources(graph) || graph.instance.expired(), status::not_supported);
  demand_valid_conditionals(graph);
  auto made = std::make_shared<executable_graph>(executable_graph{copy_of(graph), machine().last_grid_id + 1});
  machine().last_grid_id += count_nodes(graph, work_kind::kernel);
  graph.instance = made;
  return made;
}

void update(executable_graph& instance, const graph_state& graph) {
  const std::shared_ptr<graph_state> copy = copy_of(graph);
  for (const auto& node : copy->nodes) {
    node->original = instance.graph->nodes[node->index]->original;
    node->is_enabled = instance.graph->nodes[node->index]->is_enabled;
  }
  instance.graph = copy;
}

void replay(executable_graph& instance, const stream_pointer& stream) {
  refuse_if_capturing(*stream);
  refuse_legacy_during_capture(*stream);
  settle_memory(*instance.graph, stream->device);
  const task_pointer start =
      enqueue(stream, {.kind = work_kind::begin_replay, .nested = instance.graph}, {instance.last_replay});
  replay_state state{stream, instance.first_grid_id};
  instance.last_replay = enqueue(stream, {}, {add_tasks(instance.graph, start, state)});
}

// NOLINTEND(misc-no-recursion)
}  // namespace curail::tools::device
