// Stream-capture state, which keeps other calls from invalidating a capture or running outside it.
#pragma once

#include <curail/core/check.hpp>
#include <curail/core/threading.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {

struct handle_state;
class timed_region;
class access_list;

struct thread_rules {
  handle_state* capture = nullptr;     ///< The graph that this thread is recording with curail::capture.
  int require_streams = 0;             ///< Nesting depth of require_streams scopes.
  int python_arrays = 0;               ///< Borrowed Python arrays. While nonzero, checked launches wait.
  cudaGraph_t around_body = nullptr;   ///< The outermost graph, while a conditional node's body is captured.
  unsigned long long body_id = 0;      ///< Capture ID of the innermost such body.
  const char* unrepeatable = nullptr;  ///< Captured work that a conditional body may not contain.
  bool capture_has_raw_work = false;   ///< A stream's raw handle was exposed during this capture.
  bool capture_may_stall = false;      ///< The capture has work that may wait for the host or another stream.
  bool is_in_host_function = false;
  timed_region* timing = nullptr;
  access_list* algorithm = nullptr;      ///< Collects the addresses that with_scratch's call asks for.
  cudaStream_t python_stream = nullptr;  ///< PyTorch's current stream, while a bound function borrows a tensor.
  void* host_access_failure = nullptr;
};

CURAIL_DETAIL_PROCESS_WIDE inline constinit thread_local thread_rules this_thread;

/// Set while escape_guard blocks the default stream. Calling it unblocks that stream.
CURAIL_DETAIL_PROCESS_WIDE inline atomic<void (*)() noexcept> reopen_default_stream;

/// Throws usage_error inside capture. Call before a wait, or before work that would run instead of being recorded.
[[gnu::noinline]] inline void require_no_capture(const char* action, source_location where) {
  if (this_thread.capture != nullptr) {
    refuse(text("%s cannot be captured; inside capture, give every operation the capture's stream and wait for nothing",
                action),
           where);
  }
  if (const auto reopen = reopen_default_stream.load()) reopen();
}

[[noreturn, gnu::cold, gnu::noinline]] inline void refuse_in_body(const char* what, source_location where) {
  refuse(text("the body of a loop or a branch on the device cannot %s; do that outside it", what), where);
}

inline bool is_recording() noexcept { return this_thread.capture != nullptr || this_thread.around_body != nullptr; }

/// Call before capturing work that a conditional body may not contain. `what` completes "the body cannot ...". CUDA
/// would say only "not supported", at graph instantiation.
[[gnu::noinline]] inline void note_illegal_in_conditional(const char* what, source_location where) {
  if (this_thread.around_body != nullptr) refuse_in_body(what, where);
  this_thread.unrepeatable = what;
}

/// Call before work that names no stream: throws usage_error inside capture or require_streams.
[[gnu::noinline]] inline void require_default_stream(const char* action, source_location where) {
  require_no_capture(action, where);
  if (this_thread.require_streams != 0) {
    refuse(text("%s is refused inside require_streams; use the form of the call that takes a stream", action), where);
  }
}

/// Lets this thread allocate and free while it, or any other thread, is capturing.
class relaxed_capture_mode {
 public:
  relaxed_capture_mode() noexcept : exchanged_(succeeded(cudaThreadExchangeStreamCaptureMode(&mode_))) {}
  ~relaxed_capture_mode() {
    if (exchanged_) static_cast<void>(succeeded(cudaThreadExchangeStreamCaptureMode(&mode_)));
  }
  relaxed_capture_mode(const relaxed_capture_mode&) = delete;
  relaxed_capture_mode& operator=(const relaxed_capture_mode&) = delete;

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
  bool exchanged_;
};

/// Group lock between captures and cudaDeviceSynchronize, which invalidates a capture on any thread. Holders of one
/// kind may overlap, but once the other kind is waiting, newcomers queue behind it.
class capture_sync_lock {
 public:
  enum kind : unsigned char { to_wait_for_device, to_capture };

  explicit capture_sync_lock(kind wanted) noexcept : own_(sides[wanted]), other_(sides[1 - wanted]) {
    const lock held(sides_mutex);
    if (other_.holders + other_.waiting == 0) {
      ++own_.holders;
      return;
    }
    // A holder may be waiting for this thread, so after a timeout it joins holders of its own kind out of turn.
    constexpr long patience_ms = 2000;
    ++own_.waiting;
    for (const unsigned round = own_.round; own_.round == round;) {
      if (!held.wait_until(deadline(patience_ms)) && own_.round == round && other_.holders == 0) admit(own_, held);
    }
  }

  ~capture_sync_lock() {
    const lock held(sides_mutex);
    if (--own_.holders == 0) admit(other_.waiting != 0 ? other_ : own_, held);
  }

  capture_sync_lock(const capture_sync_lock&) = delete;
  capture_sync_lock& operator=(const capture_sync_lock&) = delete;

 private:
  struct side {
    int holders;
    int waiting;
    unsigned round;
  };

  static void admit(side& next, const lock& held) noexcept {
    next.holders += next.waiting;
    next.waiting = 0;
    ++next.round;
    held.notify();
  }

  CURAIL_DETAIL_PROCESS_WIDE static inline mutex sides_mutex;
  CURAIL_DETAIL_PROCESS_WIDE static inline side sides[2];
  side& own_;
  side& other_;
};

}  // namespace detail

/// While one lives, this thread's launches, copies, fills and allocations throw usage_error unless they name a stream.
/// Put one in code that runs on a framework's stream or inside its capture, where the default stream is a mistake.
///
///     const curail::require_streams strict;
class [[nodiscard]] require_streams {
 public:
  /// Begins the scope. Scopes may nest.
  require_streams() noexcept { ++detail::this_thread.require_streams; }
  ~require_streams() { --detail::this_thread.require_streams; }
  require_streams(const require_streams&) = delete;
  require_streams& operator=(const require_streams&) = delete;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI
