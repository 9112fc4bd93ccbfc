// Performs the waits that the ordering rule requires, on the device or on the host.
#pragma once

#include <curail/order/captures.hpp>
#include <curail/runtime/stream_ref.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// After memory needs a wait, this many launches on it record an event at once, so that later waits are exact.
inline constexpr unsigned eager_launches = 1024;

/// Synchronises the device when no event could be recorded, usually because of an unnoticed raw capture.
[[gnu::cold, gnu::noinline]] inline void wait_without_mark(point awaited, bool may_refuse, const char* action,
                                                           source_location where) {
  int device = 0;
  {
    const state_lock held;
    device = awaited.on->device;
    if (may_refuse && awaited.on->may_be_capturing && awaited.on->last_user == pthread_self()) {
      refuse(text("%s would run at once on memory that a capturing stream has used; give it that stream, or do it "
                  "before or after the capture",
                  action),
             where);
    }
  }
  const device_scope scope(device, where);
  wait_for_device_by_freeing(action, where);
}

/// Makes the stream wait for each point. The stream's device must be current.
[[gnu::cold, gnu::noinline]] inline void wait_on_device(timeline& line, cudaStream_t stream, const wait_list& waits,
                                                        bool may_refuse, const char* action, source_location where) {
  for (const auto& [earlier, is_for_raw_work] : waits) {
    if (const state_lock held; line.follows(earlier)) continue;
    const borrowed_mark found(earlier);
    if (found.event != nullptr) {
      expect(cudaStreamWaitEvent(stream, found.event, 0), action, where);
      note_wait(line, found.covered);
    } else if (!found.is_finished && !is_for_raw_work) {
      wait_without_mark(earlier, may_refuse, action, where);
    }
  }
}

/// Waits for the work that conflicts with the accesses, and throws what went wrong in it. It leaves out the default
/// stream and the blocking streams of `implied_device`, if the caller is about to wait for those anyway.
[[gnu::noinline]] inline void wait_on_host(const access_list& accesses, bool awaits_raw_work, int implied_device,
                                           const char* action, source_location where) {
  const auto is_followed = [implied_device](point earlier) {
    return (earlier.on->is_blocking && earlier.on->device == implied_device) || earlier.on->has_finished(earlier.at);
  };
  wait_list waits;
  bool has_captured = false;
  bool may_refuse = true;
  {
    const state_lock held;
    for (const access& each : accesses) {
      waits.add_conflicts(each, is_followed);
      has_captured |= !each.record->captured.empty();
      may_refuse &= each.mode != access_mode::release;
    }
    if (awaits_raw_work) waits.add_exposed_streams(is_followed);
  }
  if (has_captured) refuse_captured_memory(accesses, action, where);
  for (const auto& [earlier, is_for_raw_work] : waits) {
    const relaxed_capture_mode relaxed;
    const borrowed_mark found(earlier);
    if (found.event == nullptr) {
      if (!found.is_finished && !is_for_raw_work) wait_without_mark(earlier, may_refuse, action, where);
      continue;
    }
    if (found.covers_later_use) {
      const state_lock held;
      for (const access& each : accesses) each.record->eager_marks = eager_launches;
    }
    const awaited work{awaited::one_stream, earlier.on->handle, earlier.on->device};
    finish_wait(reaching(found.covered, cudaEventSynchronize(found.event)), work, action, where);
  }
}

/// The stream for a call: the one that it names, or else PyTorch's if it is given a tensor of PyTorch's.
inline stream_ref stream_for(const stream_ref& given, const access_list& accesses) {
  if (!accesses.has_framework || is_named(given)) return given;
  if (this_thread.python_stream != nullptr) return with_checked_waits(this_thread.python_stream);
  const auto current = allocations().framework_stream.load();
  return current != nullptr ? with_checked_waits(current()) : given;
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
