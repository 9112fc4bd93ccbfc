// The host's waits, and events.
#pragma once

#include <cstdio>
#include <curail/sim/model/pools.hpp>
#include <memory>
#include <string>
#include <utility>

namespace curail::sim::detail {

/// How every wait ends: pools shrink, and what the finished work found is reported, once. The waiting thread's own
/// finding comes before one that was left for anybody.
inline void report(std::string finding) {
  machine_state& state = machine();
  shrink_pools();
  if (finding.empty()) finding = std::exchange(state.finding, {});
  if (finding.empty()) {
    demand(state.sticky == status::success, state.sticky);
    return;
  }
  static_cast<void>(std::snprintf(caller.finding, sizeof caller.finding, "%s", finding.c_str()));
  state.unread_finding = std::move(finding);
  throw refusal{state.sticky != status::success ? state.sticky : status::finding};
}

inline void wait_until(const task_pointer& point) {
  std::string finding;
  run_until(point, finding);
  report(std::move(finding));
}

/// Breaks a capture on any thread and in any mode, as on a GPU.
inline void wait_for_device(int device) {
  break_captures(status::capture_unsupported,
                 [=](const capture_state& capture) { return capture.streams.front()->device == device; });
  std::string finding;
  run_device(device, finding);
  report(std::move(finding));
}

/// The first query about a stream's unfinished work says "not ready", and the next one runs it, so a polling loop ends.
inline void poll(const task_pointer& point, const stream_pointer& stream) {
  if (!is_done(point) && (is_done(stream->polled) || point->started)) {
    stream->polled = point;
    throw refusal{status::not_ready};
  }
  wait_until(point);
}

inline void mark(event_state& event, task_pointer point, const stream_pointer& stream) {
  event = {event.device, event.timed, std::move(point), stream};
}

/// In a capture, a record only orders the graph's nodes. An external one is a node itself, and happens at each replay.
inline void record(const std::shared_ptr<event_state>& event, const stream_pointer& stream, bool external) {
  demand(event->device == stream->device, status::invalid_handle);
  if (stream->capture == nullptr) {
    demand(!external, status::illegal_state);
    mark(*event, enqueue(stream, {}), stream);
    return;
  }
  demand(!stream->capture->invalidated, status::capture_invalidated);
  if (external) capture_work(*stream, {.kind = work_kind::record, .event = event});
  if (!external) event->captured = true;
  event->capture = stream->capture;
  event->frontier = stream->frontier;
}

/// The event's latest record, for the host to wait for.
inline task_pointer recorded_point(const event_state& event) {
  if (const auto capture = event.capture.lock()) break_capture(*capture, status::captured_event);
  refuse_unsafe_call();
  demand(!event.captured);
  return event.recorded;
}

inline void order_after(const stream_pointer& stream, const std::shared_ptr<event_state>& event, bool external) {
  if (external) {
    demand(stream->capture != nullptr, status::illegal_state);
    capture_work(*stream, {.kind = work_kind::wait, .event = event});
  } else if (const auto capture = event->capture.lock()) {
    join_capture(stream, capture, event->frontier);
  } else if (stream->capture == nullptr) {
    demand(!event->captured);
    enqueue(stream, {}, {event->recorded});
  } else if (event->captured || event->recorded != nullptr) {
    break_capture(*stream->capture, event->captured ? status::invalid_value : status::capture_isolation);
  }
}

/// The host's time between running the two records, which says nothing about a GPU's.
inline float elapsed_milliseconds(const event_state& start, const event_state& stop) {
  demand(start.capture.expired() && stop.capture.expired(), status::captured_event);
  demand(!start.captured && !stop.captured);
  demand(start.timed && stop.timed && start.recorded && stop.recorded && start.device == stop.device,
         status::invalid_handle);
  demand(is_done(start.recorded) && is_done(stop.recorded), status::not_ready);
  return std::chrono::duration<float, std::milli>(stop.recorded->time - start.recorded->time).count();
}

}  // namespace curail::sim::detail
