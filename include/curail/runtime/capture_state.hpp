// What the rest of the library must know about stream captures in order not to break one, or to escape from one.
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
  int require_streams = 0;             ///< How many of that name's scopes it is in.
  int python_arrays = 0;               ///< How many it has borrowed. While there are any, its checked launches wait.
  cudaGraph_t around_body = nullptr;   ///< The outermost graph, while it records the body of a loop or a branch.
  unsigned long long body_id = 0;      ///< Of the innermost such capture.
  const char* unrepeatable = nullptr;  ///< Something in its capture that no such body may hold.
  bool capture_has_raw_work = false;   ///< A stream's handle has been given out since its capture began.
  bool capture_may_stall = false;      ///< Its capture holds work that may wait for the host or for another stream.
  bool is_in_host_function = false;
  timed_region* timing = nullptr;
  access_list* algorithm = nullptr;      ///< Collects the addresses that with_scratch's call asks for.
  cudaStream_t python_stream = nullptr;  ///< PyTorch's current one, while a bound function has a tensor of PyTorch's.
  void* host_access_failure = nullptr;
};

CURAIL_DETAIL_PROCESS_WIDE inline constinit thread_local thread_rules this_thread;

/// Set while a capture has the default stream closed (escape_guard.hpp). Calling it opens that stream again.
CURAIL_DETAIL_PROCESS_WIDE inline atomic<void (*)() noexcept> reopen_default_stream;

/// For a wait, or for work that would run at once instead of being recorded.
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

/// For work that is about to be captured. `what` completes "the body cannot ...". CUDA would say only "not supported",
/// when the whole graph is instantiated.
[[gnu::noinline]] inline void note_unrepeatable(const char* what, source_location where) {
  if (this_thread.around_body != nullptr) refuse_in_body(what, where);
  this_thread.unrepeatable = what;
}

/// For work that names no stream.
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

/// cudaDeviceSynchronize breaks a capture on any thread, so the two take turns. Any number of one kind may overlap, but
/// once the other kind is waiting, newcomers queue behind it.
class turn {
 public:
  enum kind : unsigned char { to_wait_for_device, to_capture };

  explicit turn(kind wanted) noexcept : own_(sides[wanted]), other_(sides[1 - wanted]) {
    const lock held(sides_mutex);
    if (other_.holders + other_.waiting == 0) {
      ++own_.holders;
      return;
    }
    // A holder may be waiting for this very thread, so in the end it joins its own kind out of turn.
    constexpr long patience_ms = 2000;
    ++own_.waiting;
    for (const unsigned round = own_.round; own_.round == round;) {
      if (!held.wait_until(deadline(patience_ms)) && own_.round == round && other_.holders == 0) admit(own_, held);
    }
  }

  ~turn() {
    const lock held(sides_mutex);
    if (--own_.holders == 0) admit(other_.waiting != 0 ? other_ : own_, held);
  }

  turn(const turn&) = delete;
  turn& operator=(const turn&) = delete;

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
