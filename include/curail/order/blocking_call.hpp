// The ordering rule for blocking calls.
#pragma once

#include <curail/order/ordered_call.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Waits for conflicting work, and picks the stream to work on: the legacy default stream, which CUDA orders after raw
/// work on every blocking stream. There are two exceptions. PyTorch's tensors stay on PyTorch's stream. An unordered
/// view gets a new stream, since the kernel that waits for it may be blocking the default one.
class [[nodiscard]] blocking_call {
 public:
  /// `device` holds the memory, and is current for this object's lifetime.
  [[gnu::noinline]] blocking_call(const access_list& accesses, int device, const char* action, source_location where)
      : accesses_(accesses), action_(action), where_(where), stream_(choose_stream()), scope_(enter(device)) {
    if (stream_ != cudaStreamLegacy && is_capturing(stream_, where)) {
      if (accesses.has_host_range) {
        refuse(text("%s with the host cannot be part of PyTorch's capture; do it after the replay", action), where);
      }
      is_captured_ = true;
      add_edges(stream_, accesses, where);
      return;
    }
    const bool is_implied = stream_ == cudaStreamLegacy && !accesses.has_unordered;
    wait_on_host(accesses, accesses.has_exposed, is_implied ? current_device(where) : any_device, action, where);
    if (accesses.has_unordered) {
      own_ = stream_handle::create(
          action, where, [](cudaStream_t* made) { return cudaStreamCreateWithFlags(made, cudaStreamNonBlocking); });
      stream_ = own_.get();
    }
  }

  blocking_call(const blocking_call&) = delete;
  blocking_call& operator=(const blocking_call&) = delete;

  [[nodiscard]] cudaStream_t stream() const noexcept { return stream_; }
  /// Whether it may wait for other work than that on its own memory.
  [[nodiscard]] bool may_wait_for_more() const noexcept { return !is_captured_ && !accesses_.has_unordered; }

  /// Waits for the stream, as the host must before it touches the memory itself.
  [[gnu::noinline]] void wait() const {
    if (stream_ == cudaStreamLegacy) {
      wait_for_default_stream(action_, where_);
    } else if (!is_captured_) {
      finish_wait(cudaStreamSynchronize(stream_), {awaited::one_stream, stream_}, action_, where_);
    }
  }

  void finish() const { is_captured_ ? note_captured(stream_, accesses_, where_) : wait(); }

 private:
  [[nodiscard]] cudaStream_t choose_stream() const {
    if (this_thread.capture != nullptr || this_thread.require_streams != 0) {
      require_default_stream(text("%s without a stream", action_).c_str(), where_);
    }
    require_no_capture(action_, where_);
    return native(stream_for({}, accesses_));
  }

  /// Enters `device`, first waiting for the caller's device, which may also have raw work on the memory.
  [[nodiscard]] device_scope enter(int device) const {
    if (stream_ != cudaStreamLegacy) return {any_device, where_};
    const bool is_other = device != any_device && device != current_device(where_);
    if (is_other && !accesses_.has_unordered) wait_for_default_stream(action_, where_);
    return {device, where_};
  }

  const access_list& accesses_;
  const char* action_;
  source_location where_;
  cudaStream_t stream_;
  device_scope scope_;
  stream_handle own_;
  bool is_captured_ = false;
};

/// Calls work(cudaStream_t, const blocking_call*): queued on `stream` with a null pointer or, if `stream` is null, as a
/// blocking call on `device`.
template <class Work>
void queue_or_block(const access_list& accesses, const stream_ref* stream, int device, const char* action,
                    source_location where, const Work& work) {
  if (stream == nullptr) {
    const blocking_call call(accesses, device, action, where);
    work(call.stream(), &call);
    call.finish();
  } else {
    stream_call call(*stream, accesses, action, where);
    work(call.stream(), nullptr);
    call.finish();
  }
}

inline bool may_have_raw_work(const stream_ref& stream) noexcept {
  const timeline* const line = owned_timeline(stream);
  const state_lock held;
  return line == nullptr || line->is_exposed;
}

/// Before a blocking call on a stream_buffer, waits for the buffer's own stream if that may have raw work.
template <class Operand>
void wait_for_own_stream([[maybe_unused]] const Operand& operand, [[maybe_unused]] source_location where) {
  if constexpr (owner<Operand> && requires { operand.stream(); }) {
    if (!operand.empty() && may_have_raw_work(operand.stream())) operand.stream().synchronize(where);
  }
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
