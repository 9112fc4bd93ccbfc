// Copies between regions: the untyped work behind memcpy and memcpy_async.
#pragma once

#include <cstddef>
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

/// False if the copy is left to the caller. Its time goes elsewhere, and a cold function is quicker to compile.
[[gnu::cold, gnu::noinline]] CURAIL_DETAIL_LOCAL inline bool try_staged_copy(const region& to, const region& from,
                                                                             source_location where) {
  const cudaMemoryType to_type = attributes_of(to.data, where).type;
  const cudaMemoryType from_type = attributes_of(from.data, where).type;
  const bool upload = to_type == cudaMemoryTypeDevice && from_type == cudaMemoryTypeUnregistered;
  const bool download = to_type == cudaMemoryTypeUnregistered && from_type == cudaMemoryTypeDevice;
  if (!upload && !download) return false;

  // The plain copy would follow this work, which may still be writing the host's side.
  wait_for_default_stream("a copy", where);
  const staging_lease lease;
  const unsigned threads = lease.hire_for(to.bytes());
  if (lease.is_held()) staging.bytes_seen += to.bytes();
  if (threads == 0 || !staging_lease::pin_ring(threads * staged_copy::slots_per_thread(to.bytes(), upload)))
    return false;
  staged_copy(upload ? from : to, upload ? to : from, upload, where).run();
  return true;
}

/// `from_host_range` spares small uploads a lookup.
CURAIL_DETAIL_LOCAL inline void copy_and_wait(region to, region from, bool from_host_range, source_location where) {
  if (!match_sides(to, from, where)) return;
  require_default_stream("a copy without a stream", where);
  const relaxed_capture_mode relaxed;  // cudaMemcpy does not break another thread's capture either.
  const int to_device = device_holding(to.data, where);
  const int from_device = device_holding(from.data, where);
  if (to_device != any_device && from_device != any_device && to_device != from_device) {
    const device_scope scope(from_device, where);
    wait_for_default_stream("a copy", where);
  }
  const device_scope scope =
      enter_after_callers_work(to_device != any_device ? to_device : from_device, "a copy", where);
  if (to.bytes() >= staging.smallest_copy.load() && try_staged_copy(to, from, where)) return;
  // The driver reads a small host source during the call, pinned or not, even if blocking streams are still writing it.
  const bool from_host =
      from_host_range || (!from.is_on_device && attributes_of(from.data, where).type != cudaMemoryTypeDevice);
  if (from_host) wait_for_default_stream("a copy", where);
  enqueue_copy(to, from, cudaStreamLegacy, where);
  wait_for_default_stream("a copy", where);
}

inline void copy_async(region to, region from, stream_ref stream, source_location where) {
  if (!match_sides(to, from, where)) return;
  const device_scope scope = enter_stream(stream, "a copy", where);
  enqueue_copy_without_blocking(to, from, stream.get(), where);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
