// Stream capture: how work becomes a graph's nodes, and which calls break a capture.
#pragma once

#include "device/machine.hpp"

namespace curail::tools::device {

[[noreturn]] void break_capture(capture_state& capture, status why);

/// Invalidates each capture for which is_affected(capture) holds, and refuses the call if there is any.
template <class Test>
void break_captures(status why, Test is_affected) {
  bool any = false;
  for (const auto& capture : machine().captures) {
    if (is_affected(*capture)) any = capture->invalidated = true;
  }
  demand(!any, why);
}

/// Whether work on this stream would have to wait for captured work.
bool depends_on(const stream_state& stream, const capture_state& capture);

std::string missed_capture();
void refuse_legacy_during_capture(const stream_state& stream);

/// For the calls that CUDA forbids during a capture unless the thread's mode is relaxed.
void refuse_unsafe_call();

/// For the calls that cannot be captured.
inline void refuse_if_capturing(const stream_state& stream) {
  if (stream.capture != nullptr) break_capture(*stream.capture, status::capture_unsupported);
}

const graph_node* add_node(graph_state& graph, work what, std::vector<const graph_node*> after);
void capture_work(stream_state& stream, work what);

/// Adds a stream to a capture, if it is not in it yet, and makes its next node depend on `nodes` too.
void join_capture(const stream_pointer& stream, const std::shared_ptr<capture_state>& capture,
                  const std::vector<const graph_node*>& nodes);

/// Captures into a new graph, unless `graph` and its handle are given.
void begin_capture(const stream_pointer& stream, capture_mode mode, std::shared_ptr<graph_state> graph = nullptr,
                   std::uintptr_t handle = 0);

/// Returns the graph's handle. On the origin stream, it ends the capture even when it fails.
std::uintptr_t end_capture(const stream_pointer& origin);

}  // namespace curail::tools::device
