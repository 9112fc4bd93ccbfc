// Stream capture: how work becomes a graph's nodes, and which calls break a capture.
#pragma once

#include <algorithm>
#include <curail/sim/model/machine.hpp>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace curail::sim::detail {

[[noreturn]] inline void break_capture(capture_state& capture, status why) {
  capture.invalidated = true;
  throw refusal{why};
}

/// Breaks every capture that is_affected(capture), and refuses the call if there is one.
template <class Test>
void break_captures(status why, Test is_affected) {
  bool any = false;
  for (const auto& capture : machine().captures) {
    if (is_affected(*capture)) any = capture->invalidated = true;
  }
  demand(!any, why);
}

/// Whether work on this stream would have to wait for captured work.
inline bool depends_on(const stream_state& stream, const capture_state& capture) {
  return stream.legacy && std::any_of(capture.streams.begin(), capture.streams.end(), [&](const stream_pointer& other) {
           return other->blocking && other->device == stream.device;
         });
}

inline std::string missed_capture() {
  return std::string(caller.call) +
         " used the default stream while its thread records a capture, and is not in the graph";
}

inline void refuse_legacy_during_capture(const stream_state& stream) {
  for (const auto& capture : machine().captures) {
    if (!depends_on(stream, *capture) || capture->thread != std::this_thread::get_id()) continue;
    capture->invalidated = true;
    throw refusal{status::capture_implicit, nullptr, missed_capture()};
  }
  break_captures(status::capture_implicit, [&](const capture_state& capture) { return depends_on(stream, capture); });
}

/// For the calls that CUDA forbids during a capture unless the thread's mode is relaxed.
inline void refuse_unsafe_call() {
  if (caller.mode == capture_mode::relaxed) return;
  break_captures(status::capture_unsupported, [](const capture_state& capture) {
    const bool own = capture.thread == std::this_thread::get_id() && capture.mode != capture_mode::relaxed;
    return own || (capture.mode == capture_mode::global && caller.mode == capture_mode::global);
  });
}

/// For the calls that cannot be captured.
inline void refuse_if_capturing(const stream_state& stream) {
  if (stream.capture != nullptr) break_capture(*stream.capture, status::capture_unsupported);
}

inline const graph_node* add_node(graph_state& graph, work what, std::vector<const graph_node*> after) {
  what.caller = call_that_makes(what);
  graph.nodes.push_back(
      std::make_shared<graph_node>(graph_node{std::move(what), std::move(after), graph.nodes.size()}));
  return graph.nodes.back().get();
}

inline void capture_work(stream_state& stream, work what) {
  demand(!stream.capture->invalidated, status::capture_invalidated);
  stream.frontier = {add_node(*stream.capture->graph, std::move(what), stream.frontier)};
}

/// Draws a stream into a capture, if it is not there yet, and makes its next node depend on these too.
inline void join_capture(const stream_pointer& stream, const std::shared_ptr<capture_state>& capture,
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

/// Into a new graph, unless one is given with its handle.
inline void begin_capture(const stream_pointer& stream, capture_mode mode, std::shared_ptr<graph_state> graph = nullptr,
                          std::uintptr_t handle = 0) {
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

/// Whether the frontier follows every node that the capture has made.
inline bool follows_all(const std::vector<const graph_node*>& frontier, const capture_state& capture) {
  const graph_state& graph = *capture.graph;
  std::vector<char> followed(graph.nodes.size());
  for (const graph_node* const node : frontier) followed[node->index] = 1;
  for (std::size_t index = followed.size(); index-- > capture.earlier_nodes.value_or(0);) {
    if (followed[index] == 0) return false;
    for (const graph_node* const earlier : graph.nodes[index]->after) followed[earlier->index] = 1;
  }
  return true;
}

/// Returns the graph's handle. Called on the stream that began the capture, it ends it whatever else happens.
inline std::uintptr_t end_capture(const stream_pointer& origin) {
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

}  // namespace curail::sim::detail
