#pragma once

#include <curail/runtime/stream_ref.hpp>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI {

/// The type of `no_timing`.
struct no_timing_t {
  explicit no_timing_t() = default;
};
/// Asks for an event that only orders work, which is cheaper to record.
inline constexpr no_timing_t no_timing;

/// Owns an event, which marks a point in a stream's work. It belongs to the device that was current when it was made,
/// and counts as done until it is recorded. The destructor does not wait.
class event {
 public:
  /// Makes an event that can be timed.
  event(source_location where = source_location::current()) : event(cudaEventDefault, where) {}
  /// Makes an event that only orders work.
  explicit event(no_timing_t /*tag*/, source_location where = source_location::current())
      : event(cudaEventDisableTiming, where) {}

  /// Takes the other's event. Using the other then throws `usage_error`.
  event(event&&) noexcept = default;
  /// Destroys this event, and takes the other's.
  event& operator=(event&&) noexcept = default;

  /// Takes over an event of the current device. If this throws, the handle is still the caller's.
  [[nodiscard]] static event adopt(cudaEvent_t handle, source_location where = source_location::current()) {
    event adopted(event_handle::adopt(handle, where));
    adopted.give_out();
    return adopted;
  }

  /// Gives up the handle, which the caller must then destroy.
  [[nodiscard]] cudaEvent_t release() noexcept { return handle_.release(); }

  /// CUDA's handle, which this still owns. It is null after a move.
  [[nodiscard]] cudaEvent_t get() const noexcept { return give_out(), handle_.get(); }
  /// The device that the event belongs to, or -1 after a move.
  [[nodiscard]] int device_index() const noexcept { return handle_.device(); }
  /// Converts to CUDA's handle. Throws `usage_error` after a move.
  operator cudaEvent_t() const { return give_out(), curail_handle({}); }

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
    curail_order(stream, where);
    detail::handle_state* const graph = detail::this_thread.capture;
    if (graph != nullptr && is_timed_) {
      detail::note_illegal_in_conditional("record an event with timing", where);
      graph->add(new kept_by_graph(handle_));
      detail::expect(cudaEventRecordWithFlags(handle, detail::native(stream), cudaEventRecordExternal), action, where);
    }
    const detail::point end = detail::end_of(stream, where);
    if (end.on == nullptr) give_out();  // A graph may record it.
    detail::expect(cudaEventRecord(handle, detail::native(stream)), action, where);
    marks_ = {graph == nullptr ? detail::awaited::one_stream : detail::awaited::unknown_stream, detail::native(stream),
              handle_.device(), end.on};
    marked_ = end;
  }

  /// Waits for the marked work, and throws what went wrong in it.
  void synchronize(source_location where = source_location::current()) const {
    const char* const action = "waiting for an event";
    detail::require_no_capture(action, where);
    const cudaError_t status = detail::reaching(curail_point(), cudaEventSynchronize(curail_handle(where)));
    detail::finish_wait(detail::unless_captured(status, action, where), marks_, action, where);
  }

  /// Whether the marked work has finished. It does not wait. Once the work is done, it throws what `synchronize` would.
  [[nodiscard]] bool is_done(source_location where = source_location::current()) const {
    const char* const action = "polling an event";
    detail::require_no_capture(action, where);
    const cudaError_t status = detail::reaching(curail_point(), cudaEventQuery(curail_handle(where)));
    return detail::finish_query(detail::unless_captured(status, action, where), marks_, action, where);
  }

  [[nodiscard]] cudaEvent_t curail_handle(source_location where) const { return handle_.require("event", where); }
  [[nodiscard]] detail::point curail_point() const noexcept {
    const detail::handle_state* const state = handle_.shared_state();
    return state != nullptr && !state->is_given_out.load() ? marked_ : detail::point();
  }

  void curail_order(const stream_ref& stream, source_location where) const {
    if (order_memory_ != nullptr) order_memory_(stream, where);
  }

 protected:
  /// Set if processes share the event. It runs before each record, and after each stream's wait.
  void (*order_memory_)(const stream_ref&, source_location) = nullptr;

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

  void give_out() const noexcept {
    if (detail::handle_state* const state = handle_.shared_state()) state->is_given_out.store(true);
  }

  event_handle handle_;
  detail::point marked_;
  bool is_timed_ = true;
  detail::awaited marks_{detail::awaited::unknown_stream};
};

/// Waits for both events, and returns the device's time between them in milliseconds. Throws `error` unless both were
/// recorded, on one device, and were made without `no_timing`.
[[nodiscard]] inline float elapsed_ms(const event& start, const event& stop,
                                      source_location where = source_location::current()) {
  start.synchronize(where);
  stop.synchronize(where);
  float milliseconds = 0;
  const cudaError_t status = cudaEventElapsedTime(&milliseconds, start.curail_handle(where), stop.curail_handle(where));
  if (!detail::succeeded(status)) {
    detail::fail(status, "measuring elapsed time",
                 status == cudaErrorInvalidResourceHandle
                     ? "both events must have been recorded, on one device, and made without no_timing"
                     : detail::explain(status),
                 where);
  }
  return milliseconds;
}

/// Calls `work()` or `work(stream)`, waits for what it queued on this stream or any other, and returns the device's
/// time for that in milliseconds.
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
  detail::timed_region region(start.curail_handle(where), start.curail_point().on);
  if constexpr (requires { work(stream); }) {
    std::forward<Work>(work)(stream);
  } else {
    std::forward<Work>(work)();
  }
  region.join(detail::native(stream), detail::device_of(stream), where);
  stop.record(stream, where);
  return elapsed_ms(start, stop, where);
}

/// Calls `work()`, waits for what it queued on any stream, and returns the device's time for that in milliseconds.
///
///     const float milliseconds = curail::time_ms([&] { curail::launch<1, 32>(twice, buffer); });
template <class Work>
[[nodiscard]] float time_ms(Work&& work, source_location where = source_location::current()) {
  return curail::time_ms(stream_ref(), std::forward<Work>(work), where);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI
