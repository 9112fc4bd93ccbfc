// Copies between regions: the untyped work behind memcpy and memcpy_async.
#pragma once

#include <curail/copy/accesses.hpp>
#include <curail/copy/enqueue.hpp>
#include <curail/copy/staged_copy.hpp>
#include <curail/runtime/stream_ref.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Gives both sides one shape, or throws usage_error. Returns whether there is anything to copy.
inline bool match_sides(region& to, region& from, source_location where) {
  const bool both_shaped = to.rank > 1 && from.rank > 1;
  if (both_shaped ? !same(to.sides, from.sides) : to.count() != from.count()) {
    refuse(text("cannot copy %s elements into %s: the sizes must be equal; take a subspan or subview of the larger",
                shape_text(from.sides, from.rank).c_str(), shape_text(to.sides, to.rank).c_str()),
           where);
  }
  if (byte_count(to.count(), to.element_bytes, where) == 0) return false;
  if (to.rank == 1) {
    to = to.reshaped(from.sides);
  } else if (from.rank == 1) {
    from = from.reshaped(to.sides);
  }
  if (overlap(to, from)) {
    refuse(text("cannot copy %zu elements into %zu that overlap them; go through a second buffer", from.count(),
                to.count()),
           where);
  }
  return true;
}

/// Returns false if the copy is not staged. Marked cold to compile faster; the time is spent in its callees.
[[gnu::cold, gnu::noinline]] CURAIL_DETAIL_LOCAL inline bool try_staged_copy(const region& to, const region& from,
                                                                             const blocking_call& call,
                                                                             source_location where) {
  const cudaMemoryType to_type = attributes_of(to.data, where).type;
  const cudaMemoryType from_type = attributes_of(from.data, where).type;
  const bool upload = to_type == cudaMemoryTypeDevice && from_type == cudaMemoryTypeUnregistered;
  const bool download = to_type == cudaMemoryTypeUnregistered && from_type == cudaMemoryTypeDevice;
  if (!upload && !download) return false;

  // Waits as a plain copy would: earlier work may still be writing the host side.
  call.wait();
  const staging_lease lease;
  if (!lease.prepare(to.bytes(), upload, staged_copy::slots_per_thread(to.bytes(), upload))) return false;
  staged_copy(upload ? from : to, upload ? to : from, upload, where).run();
  return true;
}

/// Requires match_sides. The copy has finished once the call has.
CURAIL_DETAIL_LOCAL inline void copy_in(const blocking_call& call, const region& to, const region& from,
                                        source_location where) {
  const bool may_stage = to.bytes() >= staging.smallest_copy.load() && call.may_wait_for_more();
  if (may_stage && try_staged_copy(to, from, call, where)) return;
  // The driver reads a small host source during the call, pinned or not, even if blocking streams are still writing it.
  const bool from_host = from.kind.is_host_range ||
                         (!from.kind.is_on_device && attributes_of(from.data, where).type != cudaMemoryTypeDevice);
  if (from_host) call.wait();
  enqueue_copy(to, from, call.stream(), where);
}

/// A blocking copy follows raw work on the device of either side.
inline void wait_for_device_holding(const void* memory, const blocking_call* call, source_location where) {
  if (call == nullptr || !call->may_wait_for_more()) return;
  const int device = device_holding(memory, where);
  if (device == any_device || device == current_device(where)) return;
  const device_scope scope(device, where);
  wait_for_default_stream("a copy", where);
}

[[gnu::noinline]] CURAIL_DETAIL_LOCAL inline void copy_and_wait(region to, region from, source_location where) {
  if (!match_sides(to, from, where)) {
    finish_without_wait();
    return;
  }
  const relaxed_capture_mode relaxed;  // cudaMemcpy does not break another thread's capture either.
  const copy_accesses accesses(to, from, where);
  const int to_device = device_holding(to.data, where);
  const blocking_call call(accesses, to_device != any_device ? to_device : device_holding(from.data, where), "a copy",
                           where);
  if (to_device != any_device) wait_for_device_holding(from.data, &call, where);
  copy_in(call, to, from, where);
  call.finish();
}

[[gnu::noinline]] inline void copy_async(region to, region from, const stream_ref& stream, source_location where) {
  if (!match_sides(to, from, where)) return;
  const copy_accesses accesses(to, from, where);
  stream_call call(stream, accesses, "a copy", where);
  enqueue_copy_without_blocking(to, from, call.stream(), where);
  call.finish();
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
