// What the rest of the library must know about stream captures in order not to break one.
#pragma once

#include <curail/core/check.hpp>
#include <curail/core/threading.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

CURAIL_DETAIL_PROCESS_WIDE inline thread_local bool inside_capture = false;

/// For work that would run at once instead of being recorded.
[[gnu::noinline]] inline void require_no_capture(const char* action, source_location where) {
  if (inside_capture) {
    refuse(text("%s cannot be captured; inside capture, give every operation the capture's stream and wait for nothing",
                action),
           where);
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

/// cudaDeviceSynchronize breaks a capture on any thread, so the two take turns. Any number of one kind may overlap.
class turn {
 public:
  enum kind : signed char { to_wait_for_device = -1, to_capture = 1 };

  explicit turn(kind wanted) noexcept : kind_(wanted) {
    const lock held(holders_mutex);
    while (holders * kind_ < 0) held.wait();
    holders += kind_;
  }
  ~turn() {
    const lock held(holders_mutex);
    holders -= kind_;
    if (holders == 0) held.notify();
  }
  turn(const turn&) = delete;
  turn& operator=(const turn&) = delete;

 private:
  CURAIL_DETAIL_PROCESS_WIDE static inline mutex holders_mutex;
  CURAIL_DETAIL_PROCESS_WIDE static inline int holders = 0;
  kind kind_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
