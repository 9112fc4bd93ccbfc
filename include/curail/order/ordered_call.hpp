// The ordering rule for queued work: it waits, on the device, for earlier work that writes what it reads or touches
// what it writes.
#pragma once

#include <curail/order/waits.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Make one before queueing the work, with the stream's device current, and call finish after.
class [[nodiscard]] ordered_call {
 public:
  enum kind : unsigned char {
    launch,
    copy,     ///< Always gets an event of its own, since copies are what pipelines wait for.
    stall,    ///< May wait for the host or for another stream.
    release,  ///< Also waits for raw work, if the memory is exposed.
  };

  [[gnu::noinline]] ordered_call(const stream_ref& stream, const access_list& accesses, kind what, const char* action,
                                 source_location where)
      : accesses_(accesses), stream_(native(stream)), line_(owned_timeline(stream)), where_(where) {
    if (what == launch && accesses.has_unordered) what = stall;
    const bool may_be_simple =
        what == launch || (what == stall && accesses.empty()) || (what == release && !accesses.has_exposed);
    if (!may_be_simple || !has_nothing_to_do(what)) order(what, action);
  }

  /// Work that failed half way may have queued a part.
  ~ordered_call() {
    if (line_ != nullptr) note_uses();
  }

  ordered_call(const ordered_call&) = delete;
  ordered_call& operator=(const ordered_call&) = delete;

  void finish() {
    if (is_captured_) note_captured(stream_, accesses_, where_);
    if (line_ != nullptr) note_uses();
    if (accesses_.has_pinned_tensor && !is_captured_) wait_for_pinned_tensor();
  }

  /// Records no uses; for a release.
  void dismiss() noexcept { line_ = nullptr; }

  [[nodiscard]] bool is_captured() const noexcept { return is_captured_; }

 private:
  [[gnu::noinline]] void wait_for_pinned_tensor() const {
    const relaxed_capture_mode relaxed;
    finish_wait(cudaStreamSynchronize(stream_), {awaited::one_stream, stream_}, "work on a pinned tensor", where_);
  }

  /// The fast path, with no CUDA call: no conflict with another stream, no capture and no event to record.
  bool has_nothing_to_do(kind what) {
    if (line_ == nullptr && stream_ != cudaStreamLegacy) return false;
    const int device = line_ == nullptr ? current_device(where_) : 0;
    const state_lock held;
    if (line_ == nullptr) line_ = &default_timeline(device);
    const timeline& line = *line_;
    if (line.may_be_capturing || this_thread.timing != nullptr || delays_other_marks(line)) return false;
    if (what == stall) return !line.has_unmarked_use();
    for (const access& each : accesses_) {
      const allocation_record& record = *each.record;
      if (record.eager_marks != 0 || !record.captured.empty()) return false;
      if (!record.uses.is_all_on(&line) && has_conflicts(line, each)) return false;
    }
    return true;
  }

  [[gnu::noinline]] static bool has_conflicts(const timeline& line, const access& later) {
    wait_list waits;
    return add_conflicts(waits, line, later, false);
  }

  [[gnu::noinline]] static bool add_conflicts(wait_list& waits, const timeline& line, const access& later,
                                              bool is_exact) {
    return waits.add_conflicts(later, [&](point earlier) {
      return (!is_exact && line.is_implicitly_after(*earlier.on)) || line.follows(earlier);
    });
  }

  [[gnu::noinline]] void order(kind what, const char* action) {
    timeline* const owned = stream_ != cudaStreamLegacy ? line_ : nullptr;
    const bool is_raw = line_ == nullptr && stream_ != cudaStreamLegacy;
    line_ = nullptr;
    if (is_raw && accesses_.empty() && this_thread.timing == nullptr && this_thread.capture == nullptr) return;
    borrowed_.borrow(stream_, owned, where_);
    if (borrowed_.get() == nullptr) {
      is_captured_ = true;
      this_thread.capture_may_stall |= what == stall;
      add_edges(stream_, accesses_, where_);
      return;
    }
    timeline& line = *borrowed_.get();
    wait_list waits;
    bool has_captured = false;
    bool needs_sealing = false;
    {
      const state_lock held;
      is_eager_ = what == copy || line.what == timeline::kind::raw;
      for (const access& each : accesses_) {
        allocation_record& record = *each.record;
        // The driver reads a small host source during the call, unless its own stream has something to wait for.
        const bool is_exact =
            what == copy && each.mode == access_mode::read && (record.is_host_visible || accesses_.has_host_range);
        if (!record.uses.is_all_on(&line) && add_conflicts(waits, line, each, is_exact))
          record.eager_marks = eager_launches;
        if (record.eager_marks != 0) --record.eager_marks, is_eager_ = true;
        has_captured |= !record.captured.empty();
      }
      if (what == release && accesses_.has_exposed) {
        waits.add_exposed_streams([&](point end) { return line.is_implicitly_after(*end.on) || line.follows(end); });
      }
      const bool may_stall = what == stall || accesses_.has_unordered || !waits.empty();
      needs_sealing = delays_other_marks(line) || (may_stall && line.has_unmarked_use());
    }
    if (has_captured) refuse_captured_memory(accesses_, action, where_);
    if (needs_sealing) seal_before_stall(line);
    if (this_thread.timing != nullptr) timed_region::note_stream(line, stream_, where_);
    if (!waits.empty()) wait_on_device(line, stream_, waits, what != release, action, where_);
    if (is_eager_ && stream_ == cudaStreamLegacy) forget_if_reset(line);
    is_eager_ |= this_thread.timing != nullptr;
    line_ = &line;
  }

  /// Records the accesses as uses, with an event if eager. If that event fails, a later wait falls back.
  [[gnu::noinline]] void note_uses() noexcept {
    timeline& line = *std::exchange(line_, nullptr);
    if (accesses_.empty() && !is_eager_) return;
    mark made{};
    bool is_recorded = false;
    if (is_eager_) {
      {
        const state_lock held;
        made = {next_tick(), take_event(line)};
      }
      is_recorded = record_event(line, stream_, made.event);
    }
    const state_lock held;
    is_eager_ ? keep_event(line, made, is_recorded) : void(made.at = next_tick());
    for (const access& each : accesses_) {
      allocation_record& record = *each.record;
      if (!record.uses.renew(each.bytes, {&line, made.at}, each.mode))
        record.uses.add({each.bytes, {&line, made.at}, each.mode});
      stop_host_access(record, each.mode);
    }
    raise_to(line.last_use, made.at);
    line.last_user = pthread_self();
    if (!is_recorded && line.is_blocking && stream_ != cudaStreamLegacy) line.progress->has_blocking_work = true;
    if (borrowed_.get() != nullptr) borrowed_.give_back();
  }

  const access_list& accesses_;
  cudaStream_t stream_;
  timeline* line_;  ///< Null once there are no uses left to record.
  source_location where_;
  borrowed_timeline borrowed_;
  bool is_eager_ = false;
  bool is_captured_ = false;
};

/// An ordered_call for a copy or the like, which also picks the stream and enters its device.
class [[nodiscard]] stream_call {
 public:
  /// `fallback` is the device for a raw stream.
  [[gnu::noinline]] stream_call(const stream_ref& given, const access_list& accesses, const char* action,
                                source_location where, int fallback = any_device)
      : stream_(stream_for(given, accesses)),
        scope_(enter_stream(stream_, action, where, fallback)),
        call_(stream_, accesses, ordered_call::copy, action, where) {}

  [[nodiscard]] cudaStream_t stream() const noexcept { return native(stream_); }
  void finish() { call_.finish(); }

 private:
  stream_ref stream_;
  device_scope scope_;
  ordered_call call_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
