#pragma once

#include <curail/runtime/stream_ref.hpp>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI {

/// Asks for a stream that is not ordered against the default stream, so calls that name no stream do not wait for it.
inline constexpr struct non_blocking_t {
  explicit non_blocking_t() = default;
} non_blocking;

/// CUDA's number: 0 is the default and lower runs sooner. The device clamps it to its range.
enum class stream_priority : int { normal = 0, highest = -100 };

/// Owns a stream on the device that was current when it was made. The destructor does not wait; queued work still runs.
/// The operations are those of stream_ref, and throw usage_error on a stream that was moved from.
class stream {
 public:
  explicit stream(stream_priority priority, source_location where = source_location::current())
      : stream(cudaStreamDefault, priority, where) {}
  stream(source_location where = source_location::current()) : stream(stream_priority::normal, where) {}
  explicit stream(non_blocking_t /*tag*/, stream_priority priority = stream_priority::normal,
                  source_location where = source_location::current())
      : stream(cudaStreamNonBlocking, priority, where) {}

  stream(stream&&) noexcept = default;
  stream& operator=(stream&&) noexcept = default;

  /// Takes over a stream of the current device. If this throws, the handle is still the caller's.
  [[nodiscard]] static stream adopt(cudaStream_t handle, source_location where = source_location::current()) {
    if (handle == cudaStreamLegacy || handle == cudaStreamPerThread) {
      detail::refuse("a default stream cannot be owned; borrow it with stream_ref", where);
    }
    return stream(detail::stream_handle::adopt(handle, where));
  }

  /// The caller now destroys the stream, after any stream_buffer on it. Earlier stream_refs go on working until then.
  [[nodiscard]] cudaStream_t release() noexcept { return handle_.release(); }

  [[nodiscard]] cudaStream_t get() const noexcept { return handle_.get(); }
  [[nodiscard]] int device_index() const noexcept { return handle_.device(); }

  operator stream_ref() const& { return ref({}); }
  operator stream_ref() const&& = delete;  // The reference would outlive the stream.

  void synchronize(source_location where = source_location::current()) const { ref(where).synchronize(where); }
  [[nodiscard]] bool is_done(source_location where = source_location::current()) const {
    return ref(where).is_done(where);
  }
  void wait(cudaEvent_t event, source_location where = source_location::current()) const {
    ref(where).wait(event, where);
  }
  void wait(stream_ref other, source_location where = source_location::current()) const {
    ref(where).wait(other, where);
  }
  template <class Function>
  void enqueue(Function function, source_location where = source_location::current()) const {
    ref(where).enqueue(std::move(function), where);
  }

 private:
  explicit stream(detail::stream_handle handle) noexcept : handle_(std::move(handle)) {}

  stream(unsigned flags, stream_priority priority, source_location where)
      : handle_(detail::stream_handle::create("creating a stream", where, [=](cudaStream_t* made) {
          return cudaStreamCreateWithPriority(made, flags, static_cast<int>(priority));
        })) {}

  [[nodiscard]] stream_ref ref(source_location where) const {
    stream_ref borrowed(handle_.require("stream", where));
    borrowed.device_ = handle_.device();
    borrowed.owner_ = detail::handle_watcher(*handle_.shared_state());
    return borrowed;
  }

  detail::stream_handle handle_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI
