// Stream order, events, and the host's waits.
#pragma once

#include "device/capture.hpp"
#include "device/tasks.hpp"

namespace curail::tools::device {

inline constexpr int highest_priority = -5;

/// A device's legacy stream, or else one thread's own default stream.
stream_pointer default_stream(int device, std::thread::id thread = {});

/// Queues work behind the stream's last task and `after`, with the legacy stream's implicit synchronization.
task_pointer enqueue(const stream_pointer& stream, work what, std::vector<task_pointer> after = {});

/// Queues the work, or records it and returns null if the stream is capturing.
task_pointer submit(const stream_pointer& stream, work what);

/// The task that a wait for this stream has to finish.
task_pointer end_of(const stream_pointer& stream);

void wait_until(const task_pointer& point);

/// Invalidates the device's captures on any thread and in any mode, as on a GPU.
void wait_for_device(int device);

/// The first query about a stream's unfinished work says "not ready", and the next one runs it, so a polling loop ends.
void poll(const task_pointer& point, const stream_pointer& stream);

void mark(event_state& event, task_pointer point, const stream_pointer& stream);

/// In a capture, a record only orders the graph's nodes. An external one is a node itself, and happens at each replay.
void record(const std::shared_ptr<event_state>& event, const stream_pointer& stream, bool external);

/// The event's latest record, for the host to wait for.
task_pointer recorded_point(const event_state& event);

void order_after(const stream_pointer& stream, const std::shared_ptr<event_state>& event, bool external);

/// The host's time between running the two records, which says nothing about a GPU's.
float elapsed_milliseconds(const event_state& start, const event_state& stop);

}  // namespace curail::tools::device
