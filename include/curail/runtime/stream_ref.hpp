#pragma once

#include <curail/runtime/faults.hpp>
#include <curail/runtime/host_callback.hpp>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI {

class stream;
class stream_ref;

namespace detail {
using stream_handle = shared_handle<cudaStream_t>;
inline int device_of(stream_ref stream) noexcept;
inline bool is_default(stream_ref stream) noexcept;
inline stream_handle keep_alive(stream_ref stream) noexcept;
}  // namespace detail

/// Borrows a stream or any cudaStream_t. Work for a curail stream goes to that stream's device; a raw handle must
/// belong to the current one.
class stream_ref {
 public:
  /// The legacy default stream, which every call that names no stream uses.
  stream_ref() noexcept = default;

  /// A null handle means the legacy default stream, in every default-stream mode.
  stream_ref(cudaStream_t handle) noexcept : handle_(handle != nullptr ? handle : cudaStreamLegacy) {}

  [[nodiscard]] cudaStream_t get() const noexcept { return handle_; }
  operator cudaStream_t() const noexcept { return handle_; }

  /// Waits for the work queued so far, and throws what went wrong in it.
  void synchronize(source_location where = source_location::current()) const {
    const char* const action = "waiting for a stream";
    detail::require_no_capture(action, where);
    const detail::device_scope scope(detail::device_of(*this), where);
    detail::finish_wait(cudaStreamSynchronize(handle_), action, where);
  }

  /// Does not wait. Once the work is done, it throws what synchronize would.
  [[nodiscard]] bool is_done(source_location where = source_location::current()) const {
    const char* const action = "polling a stream";
    detail::require_no_capture(action, where);
    const detail::device_scope scope(detail::device_of(*this), where);
    return detail::finish_query(cudaStreamQuery(handle_), action, where);
  }

  /// Later work on this stream waits for the event's latest record. The host does not wait.
  void wait(cudaEvent_t event, source_location where = source_location::current()) const {
    const char* const action = "ordering a stream after an event";
    // Not enter(): inside capture, this is how another stream joins.
    if (detail::is_default(*this)) detail::require_no_capture(action, where);
    const detail::device_scope scope(device_, where);
    detail::expect(cudaStreamWaitEvent(handle_, event, 0), action, where);
  }

  /// Later work on this stream waits for the work queued on `other` so far. The host does not wait.
  void wait(stream_ref other, source_location where = source_location::current()) const {
    const char* const action = "ordering a stream after another";
    detail::shared_handle<cudaEvent_t> marker;
    {
      const detail::device_scope scope = other.enter(action, where);
      marker = detail::shared_handle<cudaEvent_t>::create(
          action, where, [](cudaEvent_t* made) { return cudaEventCreateWithFlags(made, cudaEventDisableTiming); });
      detail::expect(cudaEventRecord(marker.get(), other.handle_), action, where);
    }
    wait(marker.get(), where);
  }

  /// Calls function() on a thread of the driver after the work queued so far, and holds later work until it returns.
  /// Neither it nor its destructor may call CUDA, so it cannot own a buffer. What it throws goes to the failure
  /// handler.
  template <class Function>
  void enqueue(Function function, source_location where = source_location::current()) const {
    const detail::device_scope scope = enter("a host callback", where);
    detail::enqueue_callback(handle_, std::move(function), where);
  }

 private:
  friend class stream;
  friend int detail::device_of(stream_ref stream) noexcept;
  friend detail::stream_handle detail::keep_alive(stream_ref stream) noexcept;

  [[nodiscard]] detail::device_scope enter(const char* action, source_location where) const;

  cudaStream_t handle_ = cudaStreamLegacy;
  int device_ = detail::any_device;
  detail::stream_handle::state* owner_ = nullptr;
};

namespace detail {

inline int device_of(stream_ref stream) noexcept { return stream.device_; }

/// Empty for a raw handle, which only its owner can keep alive.
inline stream_handle keep_alive(stream_ref stream) noexcept { return stream_handle(stream.owner_); }

inline bool is_default(stream_ref stream) noexcept {
  return stream.get() == cudaStreamLegacy || stream.get() == cudaStreamPerThread;
}

inline bool is_capturing(stream_ref stream, source_location where) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  if (!is_default(stream)) expect(cudaStreamIsCapturing(stream.get(), &status), "looking up a stream", where);
  return status != cudaStreamCaptureStatusNone;
}

/// Whether work for this stream would run at once, and be missing from the graph that this thread is capturing.
inline bool escapes_capture(stream_ref stream, source_location where) {
  return inside_capture && !is_capturing(stream, where);
}

/// Comes before queueing any work. `fallback` is the device for a stream that does not know its own.
[[nodiscard]] inline device_scope enter_stream(stream_ref stream, const char* action, source_location where,
                                               int fallback = any_device) {
  if (escapes_capture(stream, where)) require_no_capture(action, where);
  const int device = device_of(stream);
  return {device != any_device ? device : fallback, where};
}

}  // namespace detail

inline detail::device_scope stream_ref::enter(const char* action, source_location where) const {
  return detail::enter_stream(*this, action, where);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI
