// Lets time_ms cover the work that its function gives to other streams.
#pragma once

#include <curail/runtime/waits.hpp>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Lists each stream that this thread uses in the scope, and first makes it wait for the start event.
class timed_region {
 public:
  timed_region(cudaEvent_t start, timeline* own) noexcept
      : start_(start), own_(own), outer_(std::exchange(this_thread.timing, this)) {}
  ~timed_region() { this_thread.timing = outer_; }
  timed_region(const timed_region&) = delete;
  timed_region& operator=(const timed_region&) = delete;

  /// For a stream that is not capturing, and whose device is current.
  [[gnu::noinline]] static void note_stream(timeline& line, cudaStream_t handle, source_location where) {
    for (timed_region* region = this_thread.timing; region != nullptr; region = region->outer_) {
      bool is_listed = &line == region->own_;
      for (const timeline* const other : region->others_) is_listed |= other == &line;
      if (is_listed) continue;
      expect(cudaStreamWaitEvent(handle, region->start_, 0), "timing", where);
      region->others_.push_back(&line);
    }
  }

  /// Makes the timed stream wait for the others.
  [[gnu::noinline]] void join(cudaStream_t stream, int device, source_location where) const {
    const device_scope scope(device, where);
    for (timeline* const other : others_) {
      const borrowed_mark end([other] {
        const state_lock held;
        return point{other, other->what > timeline::kind::owned ? other->last_mark : next_tick()};
      }());
      if (end.event == nullptr) continue;
      expect(cudaStreamWaitEvent(stream, end.event, 0), "timing", where);
      note_follower(stream, where);
    }
  }

 private:
  small_vector<timeline*> others_;
  cudaEvent_t start_;
  timeline* own_;
  timed_region* outer_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
