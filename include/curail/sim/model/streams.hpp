// Stream order.
#pragma once

#include <curail/sim/model/capture.hpp>
#include <curail/sim/model/idle.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace curail::sim::detail {

inline constexpr int highest_priority = -5;

/// A device's legacy stream, or else one thread's own default stream.
inline stream_pointer default_stream(int device, std::thread::id thread = {}) {
  stream_pointer& stream = machine().default_streams[{device, thread}];
  if (stream == nullptr)
    stream = std::make_shared<stream_state>(
        stream_state{.device = device, .legacy = thread == std::thread::id(), .is_default = true});
  return stream;
}

/// Queues work behind the stream's own, behind `after`, and behind what the legacy stream and blocking streams wait for
/// in each other.
inline task_pointer enqueue(const stream_pointer& stream, work what, std::vector<task_pointer> after = {}) {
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
  idle_runner::watch();
  return stream->last;
}

/// Such work runs at once, and is not in the graph. A thread in relaxed mode is taken to mean that.
inline void note_missed_capture(const stream_state& stream, const work& what) {
  machine_state& state = machine();
  const auto is_own = [](const auto& capture) { return capture->thread == std::this_thread::get_id(); };
  if (state.inspector == nullptr || !stream.is_default || caller.mode == capture_mode::relaxed ||
      std::none_of(state.captures.begin(), state.captures.end(), is_own))
    return;
  state.inspector->mistaken_call(missed_capture(),
                                 what.launch != nullptr ? state.kernels->describe(what.launch->kernel).name : nullptr);
}

/// Queues the work, or records it and returns null if the stream is capturing.
inline task_pointer submit(const stream_pointer& stream, work what) {
  if (stream->capture != nullptr) {
    capture_work(*stream, std::move(what));
    return nullptr;
  }
  task_pointer queued = enqueue(stream, std::move(what));
  note_missed_capture(*stream, queued->what);
  return queued;
}

/// Everything that a wait for this stream covers.
inline task_pointer end_of(const stream_pointer& stream) {
  refuse_if_capturing(*stream);
  refuse_legacy_during_capture(*stream);
  std::erase_if(stream->blocking_work, is_settled);
  return stream->blocking_work.empty() ? stream->last : enqueue(stream, {});
}

}  // namespace curail::sim::detail
