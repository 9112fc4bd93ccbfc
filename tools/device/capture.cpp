#include "device/capture.hpp"

#include <algorithm>

namespace curail::tools::device {
namespace {

/// Whether the frontier follows every node that the capture has made.
bool follows_all(const std::vector<const graph_node*>& frontier, const capture_state& capture) {
  const graph_state& graph = *capture.graph;
  std::vector<char> followed(graph.nodes.size());
  for (const graph_node* const node : frontier) followed[node->index] = 1;
  for (std::size_t index = followed.size(); index-- > capture.earlier_nodes.value_or(0);) {
    if (followed[index] == 0) return false;
    for (const graph_node* const earlier : graph.nodes[index]->after) followed[earlier->index] = 1;
  }
  return true;
}

}  // namespace

void break_capture(capture_state& capture, status why) {
  capture.invalidated = true;
  throw refusal{why};
}

bool depends_on(const stream_state& stream, const capture_state& capture) {
  return stream.legacy && std::any_of(capture.streams.begin(), capture.streams.end(), [&](const stream_pointer& other) {
           return other->blocking && other->device == stream.device;
         });
}

std::string missed_capture() {
  return std::string(caller.call) +
         " used the default stream while its thread records a capture, and is not in the graph";
}

void refuse_legacy_during_capture(const stream_state& stream) {
  for (const auto& capture : machine().captures) {
    if (!depends_on(stream, *capture) || capture->thread != std::this_thread::get_id()) continue;
    capture->invalidated = true;
    throw refusal{status::capture_implicit, nullptr, missed_capture()};
  }
  break_captures(status::capture_implicit, [&](const capture_state& capture) { return depends_on(stream, capture); });
}

void refuse_unsafe_call() {
  if (caller.mode == capture_mode::relaxed) return;
  break_captures(status::capture_unsupported, [](const capture_state& capture) {
    const bool own = capture.thread == std::this_thread::get_id() && capture.mode != capture_mode::relaxed;
    return own || (capture.mode == capture_mode::global && caller.mode == capture_mode::global);
  });
}

const graph_node* add_node(graph_state& graph, work what, std::vector<const graph_node*> after) {
  what.caller = call_that_makes(what);
  graph.nodes.push_back(
      std::make_shared<graph_node>(graph_node{std::move(what), std::move(after), graph.nodes.size()}));
  return graph.nodes.back().get();
}

void capture_work(stream_state& stream, work what) {
  demand(!stream.capture->invalidated, status::capture_invalidated);
  stream.frontier = {add_node(*stream.capture->graph, std::move(what), stream.frontier)};
}

void join_capture(const stream_pointer& stream, const std::shared_ptr<capture_state>& capture,
                  const std::vector<const graph_node*>& nodes) {
  if (stream->legacy) break_capture(*capture, status::capture_implicit);
  if (stream->capture == nullptr) {
    capture->streams.push_back(stream);
    stream->capture = capture;
  } else if (stream->capture != capture) {
    stream->capture->invalidated = true;
    break_capture(*capture, status::capture_merge);
  }
  std::vector<const graph_node*>& frontier = stream->frontier;
  for (const graph_node* const node : nodes) {
    if (std::find(frontier.begin(), frontier.end(), node) == frontier.end()) frontier.push_back(node);
  }
}

void begin_capture(const stream_pointer& stream, capture_mode mode, std::shared_ptr<graph_state> graph,
                   std::uintptr_t handle) {
  demand(!stream->legacy, status::capture_unsupported);
  demand(stream->capture == nullptr, status::illegal_state);
  const auto capture = machine().captures.emplace_back(std::make_shared<capture_state>());
  capture->id = ++machine().last_serial;
  capture->mode = mode;
  if (graph != nullptr) {
    capture->earlier_nodes = graph->nodes.size();
    capture->graph = std::move(graph);
  }
  capture->graph_handle = capture->earlier_nodes ? handle : machine().graphs.insert(capture->graph);
  join_capture(stream, capture, {});
}

std::uintptr_t end_capture(const stream_pointer& origin) {
  const std::shared_ptr<capture_state> capture = origin->capture;
  demand(capture != nullptr, status::illegal_state);
  if (capture->streams.front() != origin) break_capture(*capture, status::capture_unmatched);
  status result = follows_all(origin->frontier, *capture) ? status::success : status::capture_unjoined;
  if (capture->invalidated) result = status::capture_invalidated;
  if (capture->mode != capture_mode::relaxed && capture->thread != std::this_thread::get_id()) {
    result = status::capture_wrong_thread;
  }
  for (const stream_pointer& member : capture->streams) {
    member->capture = nullptr;
    member->frontier.clear();
  }
  std::erase(machine().captures, capture);
  if (result != status::success && !capture->earlier_nodes) machine().graphs.live.erase(capture->graph_handle);
  demand(result == status::success, result);
  return capture->graph_handle;
}

}  // namespace curail::tools::device
