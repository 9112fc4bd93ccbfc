#include "device/streams.hpp"

#include <algorithm>
#include <cstdio>

#include "device/idle.hpp"
#include "device/pools.hpp"
#include "device/sharing.hpp"

namespace curail::tools::device {
namespace {

/// Reports default-stream work that misses its thread's capture. In relaxed mode that counts as intended.
void note_missed_capture(const stream_state& stream, const work& what) {
  machine_state& state = machine();
  const auto is_own = [](const auto& capture) { return capture->thread == std::this_thread::get_id(); };
  if (state.inspector == nullptr || !stream.is_default || caller.mode == capture_mode::relaxed ||
      std::none_of(state.captures.begin(), state.captures.end(), is_own))
    return;
  state.inspector->mistaken_call(missed_capture(),
                                 what.launch != nullptr ? state.kernels->describe(what.launch->kernel).name : nullptr);
}

/// Ends every wait: trims pools, and throws once for a finding. The waiter's own comes before a pending one.
void report(std::string finding) {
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

}  // namespace

stream_pointer default_stream(int device, std::thread::id thread) {
  stream_pointer& stream = machine().default_streams[{device, thread}];
  if (stream == nullptr)
    stream = std::make_shared<stream_state>(
        stream_state{.device = device, .legacy = thread == std::thread::id(), .is_default = true});
  return stream;
}

task_pointer enqueue(const stream_pointer& stream, work what, std::vector<task_pointer> after) {
  refuse_legacy_during_capture(*stream);
  constexpr std::size_t longest_queue = 1 << 16;  // A GPU's queue fills up too.
  if (machine().unfinished.size() >= longest_queue) run_until(task_pointer(machine().unfinished.begin()->second));

  stream_state& legacy = *default_stream(stream->device);
  std::vector<task_pointer>& blocking_work = legacy.blocking_work;
  after.push_back(stream->last);
  if (stream->legacy) {
    after.insert(after.end(), blocking_work.begin(), blocking_work.end());
    blocking_work.clear();
  } else if (stream->blocking) {
    after.push_back(legacy.last);
    if (!blocking_work.empty() && blocking_work.back() == stream->last) blocking_work.pop_back();
  }
  what.caller = call_that_makes(what);
  const task_pointer ahead = std::exchange(stream->last, add_task(std::move(what), stream->device, std::move(after)));
  note_producer(*stream->last, ahead);
  if (stream->last->what.kind == work_kind::kernel) stream->last->grid_id = ++machine().last_grid_id;
  if (stream->blocking && !stream->legacy) {
    if (blocking_work.size() == blocking_work.capacity()) std::erase_if(blocking_work, is_settled);
    blocking_work.push_back(stream->last);
  }
  watch_for_idle_work();
  return stream->last;
}

task_pointer submit(const stream_pointer& stream, work what) {
  if (stream->capture != nullptr) {
    capture_work(*stream, std::move(what));
    return nullptr;
  }
  task_pointer queued = enqueue(stream, std::move(what));
  note_missed_capture(*stream, queued->what);
  return queued;
}

task_pointer end_of(const stream_pointer& stream) {
  refuse_if_capturing(*stream);
  refuse_legacy_during_capture(*stream);
  std::erase_if(stream->blocking_work, is_settled);
  return stream->blocking_work.empty() ? stream->last : enqueue(stream, {});
}

void wait_until(const task_pointer& point) {
  std::string finding;
  run_until(point, finding);
  report(std::move(finding));
}

void wait_for_device(int device) {
  break_captures(status::capture_unsupported,
                 [=](const capture_state& capture) { return capture.streams.front()->device == device; });
  std::string finding;
  run_device(device, finding);
  report(std::move(finding));
}

void poll(const task_pointer& point, const stream_pointer& stream) {
  if (!is_done(point) && (is_done(stream->polled) || point->started)) {
    stream->polled = point;
    throw refusal{status::not_ready};
  }
  wait_until(point);
}

void mark(event_state& event, task_pointer point, const stream_pointer& stream) {
  event = {.device = event.device,
           .timed = event.timed,
           .recorded = std::move(point),
           .stream = stream,
           .shared = event.shared};
}

void record(const std::shared_ptr<event_state>& event, const stream_pointer& stream, bool external) {
  demand(event->device == stream->device, status::invalid_handle);
  if (stream->capture == nullptr) {
    demand(!external, status::illegal_state);
    mark(*event, enqueue(stream, event->shared != nullptr ? announce_record(event->shared) : work()), stream);
    return;
  }
  demand_modelled(!external || event->shared == nullptr, "an event that processes share, in a graph");
  demand(!stream->capture->invalidated, status::capture_invalidated);
  if (external) capture_work(*stream, {.kind = work_kind::record, .event = event});
  if (!external) event->captured = true;
  event->capture = stream->capture;
  event->frontier = stream->frontier;
}

task_pointer recorded_point(const event_state& event) {
  if (const auto capture = event.capture.lock()) break_capture(*capture, status::captured_event);
  refuse_unsafe_call();
  demand(!event.captured);
  std::optional<work> waiting = wait_for_other_process(event);
  return waiting ? add_task(std::move(*waiting), event.device, {}) : event.recorded;
}

void order_after(const stream_pointer& stream, const std::shared_ptr<event_state>& event, bool external) {
  if (external) {
    demand(stream->capture != nullptr, status::illegal_state);
    demand_modelled(event->shared == nullptr, "an event that processes share, in a graph");
    capture_work(*stream, {.kind = work_kind::wait, .event = event});
  } else if (const auto capture = event->capture.lock()) {
    join_capture(stream, capture, event->frontier);
  } else if (stream->capture == nullptr) {
    demand(!event->captured);
    enqueue(stream, wait_for_other_process(*event).value_or(work()), {event->recorded});
  } else if (event->captured || event->recorded != nullptr) {
    break_capture(*stream->capture, event->captured ? status::invalid_value : status::capture_isolation);
  }
}

float elapsed_milliseconds(const event_state& start, const event_state& stop) {
  demand(start.capture.expired() && stop.capture.expired(), status::captured_event);
  demand(!start.captured && !stop.captured);
  demand(start.timed && stop.timed && start.recorded && stop.recorded && start.device == stop.device,
         status::invalid_handle);
  demand(is_done(start.recorded) && is_done(stop.recorded), status::not_ready);
  return std::chrono::duration<float, std::milli>(stop.recorded->time - start.recorded->time).count();
}

}  // namespace curail::tools::device
