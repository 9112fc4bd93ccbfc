#pragma once

#include <curail/runtime/stream_ref.hpp>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI {

/// Asks for an event that only orders work, which is cheaper to record.
inline constexpr struct no_timing_t {
  explicit no_timing_t() = default;
} no_timing;

/// Marks a point in a stream of the device that was current when it was made. Until it is recorded, it counts as done.
class event {
 public:
  event(source_location where = source_location::current()) : event(cudaEventDefault, where) {}
  explicit event(no_timing_t /*tag*/, source_location where = source_location::current())
      : event(cudaEventDisableTiming, where) {}

  event(event&&) noexcept = default;
  event& operator=(event&&) noexcept = default;

  /// Takes over an event of the current device. If this throws, the handle is still the caller's.
  [[nodiscard]] static event adopt(cudaEvent_t handle, source_location where = source_location::current()) {
    return event(event_handle::adopt(handle, where));
  }

  /// The caller now destroys the event.
  [[nodiscard]] cudaEvent_t release() noexcept { return handle_.release(); }

  [[nodiscard]] cudaEvent_t get() const noexcept { return handle_.get(); }
  [[nodiscard]] int device_index() const noexcept { return handle_.device(); }
  operator cudaEvent_t() const { return handle_.require("event", {}); }

  /// Marks the end of the work queued so far. Throws usage_error for a stream of another device.
  /// Inside capture it orders the graph's branches, and unless the event has no_timing, each replay records it too.
  void record(stream_ref stream = {}, source_location where = source_location::current()) {
    const char* const action = "recording an event";
    const int device = detail::device_of(stream);
    cudaEvent_t handle = handle_.require("event", where);
    if (device != detail::any_device && device != handle_.device()) {
      detail::refuse(
          detail::text("an event of device %d cannot be recorded on a stream of device %d", handle_.device(), device),
          where);
    }
    const detail::device_scope scope = detail::enter_stream(stream, action, where, handle_.device());
    detail::handle_state* const graph = detail::this_thread.capture;
    if (graph != nullptr && is_timed_) {
      graph->add(new kept_by_graph(handle_));
      detail::expect(cudaEventRecordWithFlags(handle, stream.get(), cudaEventRecordExternal), action, where);
    }
    detail::expect(cudaEventRecord(handle, stream.get()), action, where);
    marks_ = {graph == nullptr ? detail::awaited::one_stream : detail::awaited::unknown_stream, stream.get(),
              handle_.device()};
  }

  /// Waits for the marked work, and throws what went wrong in it.
  void synchronize(source_location where = source_location::current()) const {
    const char* const action = "waiting for an event";
    detail::require_no_capture(action, where);
    const cudaError_t status = cudaEventSynchronize(handle_.require("event", where));
    detail::finish_wait(detail::unless_captured(status, action, where), marks_, action, where);
  }

  /// Does not wait. Once the work is done, it throws what synchronize would.
  [[nodiscard]] bool is_done(source_location where = source_location::current()) const {
    const char* const action = "polling an event";
    detail::require_no_capture(action, where);
    const cudaError_t status = cudaEventQuery(handle_.require("event", where));
    return detail::finish_query(detail::unless_captured(status, action, where), marks_, action, where);
  }

 private:
  using event_handle = detail::shared_handle<cudaEvent_t>;

  struct kept_by_graph : detail::graph_note {
    explicit kept_by_graph(event_handle event) noexcept : kept(std::move(event)) {}
    event_handle kept;
  };

  explicit event(event_handle handle) noexcept : handle_(std::move(handle)) {}

  event(unsigned flags, source_location where)
      : handle_(event_handle::create("creating an event", where,
                                     [flags](cudaEvent_t* made) { return cudaEventCreateWithFlags(made, flags); })),
        is_timed_(flags != cudaEventDisableTiming) {}

  event_handle handle_;
  bool is_timed_ = true;
  detail::awaited marks_{detail::awaited::unknown_stream};
};

/// Waits for both events, and returns the device's time between them.
[[nodiscard]] inline float elapsed_ms(const event& start, const event& stop,
                                      source_location where = source_location::current()) {
  start.synchronize(where);
  stop.synchronize(where);
  float milliseconds = 0;
  const cudaError_t status = cudaEventElapsedTime(&milliseconds, start.get(), stop.get());
  if (!detail::succeeded(status)) {
    detail::fail(status, "measuring elapsed time",
                 status == cudaErrorInvalidResourceHandle
                     ? "both events must have been recorded, on one device, and made without no_timing"
                     : detail::explain(status),
                 where);
  }
  return milliseconds;
}

/// Calls work() or work(stream), waits for what it queued on the stream, and returns the device's time for that.
template <class Work>
[[nodiscard]] float time_ms(stream_ref stream, Work&& work, source_location where = source_location::current()) {
  detail::require_no_capture("timing", where);
  const auto make_event = [&] {
    const detail::device_scope scope(detail::device_of(stream), where);
    return event(where);
  };
  event start = make_event();
  event stop = make_event();
  start.record(stream, where);
  if constexpr (requires { work(stream); }) {
    std::forward<Work>(work)(stream);
  } else {
    std::forward<Work>(work)();
  }
  stop.record(stream, where);
  return elapsed_ms(start, stop, where);
}

/// The same on the default stream, which covers every blocking stream as well.
template <class Work>
[[nodiscard]] float time_ms(Work&& work, source_location where = source_location::current()) {
  return curail::time_ms(stream_ref(), std::forward<Work>(work), where);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI
