#pragma once

#include <curail/runtime/stream_ref.hpp>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI {

/// The type of `non_blocking`.
struct non_blocking_t {
  explicit non_blocking_t() = default;
};
/// Asks for a stream that is not ordered against the default stream, so a call that names no stream waits for it only
/// where they share memory.
inline constexpr non_blocking_t non_blocking;

/// The priority of a stream or a launch. It may hold any of CUDA's numbers, where lower runs sooner, and the device
/// clamps it to its range.
enum class stream_priority : int { normal = 0, highest = -100 };

/// Owns a stream on the device that was current when it was made. The destructor does not wait, and queued work still
/// runs. Using a stream that was moved from throws `usage_error`.
///
///     const curail::stream stream;
///     curail::launch<1, 32>(stream, twice, buffer);
///     stream.synchronize();
class stream {
 public:
  /// Makes a blocking stream with this priority.
  explicit stream(stream_priority priority, source_location where = source_location::current())
      : stream(cudaStreamDefault, priority, where) {}
  /// Makes a blocking stream: one that CUDA orders against the default stream.
  stream(source_location where = source_location::current()) : stream(stream_priority::normal, where) {}
  /// Makes a stream that is not ordered against the default stream.
  explicit stream(non_blocking_t /*tag*/, stream_priority priority = stream_priority::normal,
                  source_location where = source_location::current())
      : stream(cudaStreamNonBlocking, priority, where) {}

  /// Takes the other's stream. References to it stay valid.
  stream(stream&&) noexcept = default;
  /// Destroys this stream, and takes the other's.
  stream& operator=(stream&&) noexcept = default;

  /// Takes over a stream of the current device. If this throws, the handle is still the caller's.
  [[nodiscard]] static stream adopt(cudaStream_t handle, source_location where = source_location::current()) {
    if (handle == cudaStreamLegacy || handle == cudaStreamPerThread) {
      detail::refuse("a default stream cannot be owned; borrow it with stream_ref", where);
    }
    if (handle == nullptr) detail::refuse("cannot adopt a null handle", where);
    detail::stream_handle adopted = detail::stream_handle::awaiting(where);
    detail::give_out_stream(*(adopted.shared_state()->line = &detail::open_timeline(handle, false, where)));
    adopted.own(handle);
    return stream(std::move(adopted));
  }

  /// Gives up the handle, which the caller must destroy after any stream_buffer on it. Earlier stream_refs go on
  /// working, but can no longer tell when it has been destroyed.
  [[nodiscard]] cudaStream_t release() noexcept { return handle_.release(); }

  /// CUDA's handle, which this still owns. It is null after a move. From now on, blocking calls and frees of memory
  /// whose address has been given out wait for this stream too, since raw work on it may use that memory.
  [[nodiscard]] cudaStream_t get() const noexcept {
    if (const detail::handle_state* const state = handle_.shared_state()) detail::give_out_stream(*state->line);
    return handle_.get();
  }
  /// The device that the stream belongs to, or -1 after a move.
  [[nodiscard]] int device_index() const noexcept { return handle_.device(); }

  /// Lends the stream to a call.
  operator stream_ref() const& { return ref({}); }
  /// A temporary stream cannot be lent, because the reference would outlive it.
  operator stream_ref() const&& = delete;

  /// Waits for the work queued so far, and throws what went wrong in it.
  void synchronize(source_location where = source_location::current()) const { ref(where).synchronize(where); }
  /// Whether all queued work has finished. It does not wait. Once the work is done, it throws what `synchronize` would.
  [[nodiscard]] bool is_done(source_location where = source_location::current()) const {
    return ref(where).is_done(where);
  }
  /// Makes later work on this stream wait for the event's latest record. The host does not wait.
  void wait(cudaEvent_t event, source_location where = source_location::current()) const {
    ref(where).wait(event, where);
  }
  /// The same for an event of curail's, which spares the waits that the ordering rule would add.
  template <detail::known_event Event>
  void wait(const Event& event, source_location where = source_location::current()) const {
    ref(where).wait(event, where);
  }
  /// Makes later work on this stream wait for the work queued on `other` so far. The host does not wait.
  void wait(stream_ref other, source_location where = source_location::current()) const {
    ref(where).wait(other, where);
  }
  /// Calls `function()` on a thread of the driver, after the work queued so far. Neither it nor its destructor may call
  /// CUDA. `stream_ref::enqueue` has the details.
  template <class Function>
  void enqueue(Function function, source_location where = source_location::current()) const {
    ref(where).enqueue(std::move(function), where);
  }

 private:
  explicit stream(detail::stream_handle handle) noexcept : handle_(std::move(handle)) {}

  stream(unsigned flags, stream_priority priority, source_location where)
      : handle_(detail::stream_handle::create("creating a stream", where, [=](cudaStream_t* made) {
          return cudaStreamCreateWithPriority(made, flags, static_cast<int>(priority));
        })) {
    handle_.shared_state()->line = &detail::open_timeline(handle_.get(), flags == cudaStreamDefault, where);
  }

  [[nodiscard]] stream_ref ref(source_location where) const {
    stream_ref borrowed(handle_.require("stream", where));
    detail::handle_state& state = *handle_.shared_state();
    borrowed.device_ = state.device;
    borrowed.owner_ = detail::handle_watcher(state);
    return borrowed;
  }

  detail::stream_handle handle_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI
