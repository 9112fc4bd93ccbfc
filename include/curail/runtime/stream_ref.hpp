#pragma once

#include <curail/runtime/host_callback.hpp>
#include <curail/runtime/shared_handle.hpp>
#include <curail/runtime/timed_region.hpp>
#include <curail/runtime/waits.hpp>
#include <type_traits>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI {

class stream;

namespace detail {

using stream_handle = shared_handle<cudaStream_t>;
inline cudaStream_t native(const stream_ref& stream) noexcept;
inline int device_of(const stream_ref& stream) noexcept;
inline bool is_named(const stream_ref& stream) noexcept;
inline stream_ref with_checked_waits(stream_ref stream) noexcept;
inline bool has_checked_waits(const stream_ref& stream) noexcept;
inline const handle_watcher& owner_of(const stream_ref& stream) noexcept;
[[nodiscard]] inline device_scope enter_stream(const stream_ref& stream, const char* action, source_location where,
                                               int fallback = any_device);

inline void require_alive(const stream_ref& stream, source_location where) {
  if (owner_of(stream).is_destroyed()) refuse("the stream that this stream_ref borrows has been destroyed", where);
}

/// Null unless curail owns the stream.
inline timeline* owned_timeline(const stream_ref& stream) noexcept {
  const handle_state* const owner = owner_of(stream).owner();
  return owner != nullptr ? owner->line : nullptr;
}

/// The end of the stream's queued work; its timeline is null during capture. The stream's device must be current.
[[gnu::noinline]] inline point end_of(const stream_ref& stream, source_location where) {
  borrowed_timeline line;
  line.borrow(native(stream), owned_timeline(stream), where);
  return line.end();
}

/// Call when the raw handle is exposed. Marks pending uses now, so that no late event waits for raw work.
[[gnu::noinline]] inline void give_out_stream(timeline& line) noexcept {
  this_thread.capture_has_raw_work = true;
  bool needs_sealing = false;
  {
    const state_lock held;
    line.is_exposed = line.may_be_capturing = true;
    needs_sealing = line.has_unmarked_use() || delays_other_marks(line);
  }
  if (this_thread.is_in_host_function) return;
  if (needs_sealing) seal_before_stall(line);
  if (this_thread.timing == nullptr || !runs_work_at_once(line.handle)) return;
  const deferred_failures::unthrown here;
  try {
    timed_region::note_stream(line, line.handle, {});
  } catch (const error& failure) {
    report_caught(failure);
  }
}

/// curail's own event, which remembers what it marks.
template <class T>
concept known_event = requires(const T& event) { event.curail_point(); };

/// Another library's stream class.
template <class T>
concept foreign_stream =
    std::is_class_v<std::remove_cvref_t<T>> && !std::is_base_of_v<stream_ref, std::remove_cvref_t<T>> &&
    std::is_convertible_v<T, cudaStream_t>;

/// Throws on cudaErrorInvalidValue, which means that the event was last recorded in a capture. Returns any other.
inline cudaError_t unless_captured(cudaError_t status, const char* action, source_location where) {
  if (status == cudaErrorInvalidValue && !succeeded(status)) {
    fail(status, action,
         "it was last recorded inside a capture; replay the graph first, which records an event only if "
         "curail::capture made the graph and the event was made without no_timing",
         where);
  }
  return status;
}

}  // namespace detail

/// Borrows a stream, a cudaStream_t, or anything that converts to one. Work for a curail stream goes to that stream's
/// device, and throws usage_error once the stream has been destroyed; any other must belong to the current device.
class stream_ref {
 public:
  /// The legacy default stream, which every call that names no stream uses.
  stream_ref() noexcept = default;

  /// Borrows a raw stream. A null handle means the legacy default stream, whatever `--default-stream` says.
  stream_ref(cudaStream_t handle) noexcept : handle_(handle != nullptr ? handle : cudaStreamLegacy), is_named_(true) {}

  /// Borrows any class that converts to a cudaStream_t, such as PyTorch's or RMM's stream.
  template <detail::foreign_stream Stream>
  stream_ref(Stream&& other) : stream_ref(static_cast<cudaStream_t>(std::forward<Stream>(other))) {}

  /// CUDA's handle, which is never null. From now on, blocking calls and frees of memory whose address has been given
  /// out wait for this stream too, since raw work on it may use that memory.
  [[nodiscard]] cudaStream_t get() const noexcept {
    if (detail::timeline* const line = detail::owned_timeline(*this)) detail::give_out_stream(*line);
    return handle_;
  }
  /// Converts to `get()`, for a raw call or `<<<>>>`.
  operator cudaStream_t() const noexcept { return get(); }

  /// Waits for the work queued so far, and throws what went wrong in it.
  void synchronize(source_location where = source_location::current()) const {
    const char* const action = "waiting for a stream";
    const detail::device_scope scope = enter_to_wait(action, where);
    const detail::point end = detail::end_of(*this, where);
    detail::finish_wait(detail::reaching(end, cudaStreamSynchronize(handle_)),
                        {detail::awaited::one_stream, handle_, detail::any_device, end.on}, action, where);
  }

  /// Whether all queued work has finished. It does not wait. Once the work is done, it throws what `synchronize` would.
  [[nodiscard]] bool is_done(source_location where = source_location::current()) const {
    const char* const action = "polling a stream";
    const detail::device_scope scope = enter_to_wait(action, where);
    const detail::point end = detail::end_of(*this, where);
    return detail::finish_query(detail::reaching(end, cudaStreamQuery(handle_)),
                                {detail::awaited::one_stream, handle_, detail::any_device, end.on}, action, where);
  }

  /// Later work on this stream waits for the event's latest record. The host does not wait.
  void wait(cudaEvent_t event, source_location where = source_location::current()) const { follow(event, {}, where); }

  /// The same for an event of curail's, which spares the waits that the ordering rule would add.
  template <detail::known_event Event>
  void wait(const Event& event, source_location where = source_location::current()) const {
    follow(event.curail_handle(where), event.curail_point(), where);
    event.curail_order(*this, where);
  }

  /// Later work on this stream waits for the work queued on `other` so far. The host does not wait.
  void wait(stream_ref other, source_location where = source_location::current()) const {
    const char* const action = "ordering a stream after another";
    detail::shared_handle<cudaEvent_t> marker;
    detail::point marked;
    {
      const detail::device_scope scope = detail::enter_stream(other, action, where);
      marker = detail::shared_handle<cudaEvent_t>::create(
          action, where, [](cudaEvent_t* made) { return cudaEventCreateWithFlags(made, cudaEventDisableTiming); });
      marked = detail::end_of(other, where);
      detail::expect(cudaEventRecord(marker.get(), other.handle_), action, where);
    }
    follow(marker.get(), marked, where);
  }

  /// Calls function() on a thread of the driver after the work queued so far, and holds later work until it returns.
  /// Neither it nor its destructor may call CUDA, so it cannot own a buffer. Its stream alone orders it, and its
  /// access to managed and pinned buffers never waits. The next wait throws what it throws, unless a failure handler is
  /// set. If that work ends the context, the function is destroyed without being called.
  template <class Function>
  void enqueue(Function function, source_location where = source_location::current()) const {
    const detail::device_scope scope = detail::enter_stream(*this, "a host callback", where);
    detail::borrowed_timeline line;
    prepare_to_stall(line, where);
    detail::this_thread.capture_may_stall = true;
    if (line.get() != nullptr) detail::timed_region::note_stream(*line.get(), handle_, where);
    detail::enqueue_callback(handle_, std::move(function), where);
  }

 private:
  friend class stream;
  friend cudaStream_t detail::native(const stream_ref& stream) noexcept;
  friend int detail::device_of(const stream_ref& stream) noexcept;
  friend bool detail::is_named(const stream_ref& stream) noexcept;
  friend stream_ref detail::with_checked_waits(stream_ref stream) noexcept;
  friend bool detail::has_checked_waits(const stream_ref& stream) noexcept;
  friend const detail::handle_watcher& detail::owner_of(const stream_ref& stream) noexcept;
  friend detail::device_scope detail::enter_stream(const stream_ref& stream, const char* action, source_location where,
                                                   int fallback);

  [[nodiscard]] bool is_default() const noexcept {
    return handle_ == cudaStreamLegacy || handle_ == cudaStreamPerThread;
  }

  [[nodiscard]] detail::device_scope enter_to_wait(const char* action, source_location where) const {
    detail::require_no_capture(action, where);
    detail::require_alive(*this, where);
    return {device_, where};
  }

  [[gnu::noinline]] void prepare_to_stall(detail::borrowed_timeline& line, source_location where) const {
    line.borrow(handle_, detail::owned_timeline(*this), where);
    if (line.get() != nullptr) detail::seal_before_stall(*line.get());
  }

  [[gnu::noinline]] void follow(cudaEvent_t event, detail::point marked, source_location where) const {
    const char* const action = "ordering a stream after an event";
    // Not enter_stream: inside capture, this is how another stream joins.
    if (is_default()) detail::require_no_capture(action, where);
    detail::require_alive(*this, where);
    const detail::device_scope scope(device_, where);
    detail::borrowed_timeline borrowed;
    prepare_to_stall(borrowed, where);
    detail::expect(detail::unless_captured(cudaStreamWaitEvent(handle_, event, 0), action, where), action, where);
    if (marked.on == nullptr) detail::note_follower(handle_, where);
    detail::timeline* const line = borrowed.get();
    if (line == nullptr) return;
    const detail::state_lock held;
    if (marked.on != nullptr) {
      detail::note_wait(*line, marked);
    } else if (!is_default()) {
      line->may_be_capturing = true;
      detail::this_thread.capture_has_raw_work |= line->what == detail::timeline::kind::raw || line->is_exposed;
    }
  }

  cudaStream_t handle_ = cudaStreamLegacy;
  int device_ = detail::any_device;
  bool is_named_ = false;
  bool has_checked_waits_ = false;
  detail::handle_watcher owner_;
};

namespace detail {

/// What may stand first in a call, as its stream. A literal 0 may not, since it could be a count.
template <class T>
concept stream_like = std::is_convertible_v<T&, stream_ref>;

/// The raw handle, for curail's own calls: get() would mark the stream as exposed.
inline cudaStream_t native(const stream_ref& stream) noexcept { return stream.handle_; }
inline int device_of(const stream_ref& stream) noexcept { return stream.device_; }
inline bool is_named(const stream_ref& stream) noexcept { return stream.is_named_; }
inline const handle_watcher& owner_of(const stream_ref& stream) noexcept { return stream.owner_; }

/// Makes checked launches on the stream synchronise, since a framework's own waits would miss a kernel's fault.
inline stream_ref with_checked_waits(stream_ref stream) noexcept {
  stream.has_checked_waits_ = true;
  return stream;
}
inline bool has_checked_waits(const stream_ref& stream) noexcept { return stream.has_checked_waits_; }

/// Shares ownership of a curail stream. Empty for a raw handle.
inline stream_handle keep_alive(const stream_ref& stream) noexcept { return stream_handle(owner_of(stream).owner()); }

inline bool is_capturing(cudaStream_t stream, source_location where) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  if (stream != cudaStreamLegacy) expect(cudaStreamIsCapturing(stream, &status), "looking up a stream", where);
  return status != cudaStreamCaptureStatusNone;
}

/// Whether work for this stream would run at once, and be missing from the graph that this thread is capturing.
inline bool escapes_capture(const stream_ref& stream, source_location where) {
  return this_thread.capture != nullptr && !owner_of(stream).is_destroyed() &&
         (native(stream) == cudaStreamPerThread || !is_capturing(native(stream), where));
}

[[noreturn, gnu::cold, gnu::noinline]] inline void refuse_work_outside_body(source_location where) {
  refuse(
      "the body of a loop or a branch on the device gave work to an outer stream, where it would run outside the "
      "condition; use the stream that the body is given",
      where);
}

[[gnu::cold, gnu::noinline]] inline void require_inside_body(cudaStream_t stream, source_location where) {
  unsigned long long id = this_thread.body_id;
  if (stream != cudaStreamLegacy)
    expect(get_capture_point(stream, nullptr, nullptr, nullptr, &id), "looking up a capture", where);
  if (id != this_thread.body_id) refuse_work_outside_body(where);
}

/// Validates the stream and enters its device, before any work is queued. `fallback` is a raw stream's device.
inline device_scope enter_stream(const stream_ref& stream, const char* action, source_location where, int fallback) {
  require_alive(stream, where);
  if (!stream.is_named_) {
    require_default_stream(action, where);
  } else if (stream.is_default() || escapes_capture(stream, where)) {
    require_no_capture(action, where);
  }
  if (this_thread.body_id != 0) require_inside_body(stream.handle_, where);
  return {stream.device_ != any_device ? stream.device_ : fallback, where};
}

}  // namespace detail
}  // namespace curail::inline CURAIL_DETAIL_ABI
