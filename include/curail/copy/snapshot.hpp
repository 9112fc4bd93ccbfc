// An asynchronous copy whose source may be gone as soon as the call returns.
#pragma once

#include <cstddef>
#include <cstring>
#include <curail/copy/transfer.hpp>
#include <utility>
#include <vector>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// cudaMemcpyAsync may read pageable memory until the copy ends. Unless CUDA can read it during the call, the stream
/// keeps a snapshot until then. The destination is dense, and has as many elements.
inline void copy_async_from_snapshot(region to, region from, const stream_ref& stream, source_location where) {
  if (from.count() == 0 || attributes_of(from.data, where).type != cudaMemoryTypeUnregistered) {
    copy_async(to, from, stream, where);
    return;
  }
  match_sides(to, from, where);
  access_list source;
  source.add(from.kind.tag, from.touched(), false, true, where);
  wait_on_host(source, false, any_device, "a copy", where);

  const copy_accesses accesses(to.kind, to.touched(), from, {}, where);
  stream_call call(stream, accesses, "a copy", where);
  const bool is_read_at_once = from.is_dense() && call.stream() != cudaStreamLegacy &&
                               !is_capturing(call.stream(), where) &&
                               copy_reading_at_once(to.data, from.data, from.bytes(), call.stream());
  if (!is_read_at_once) {
    std::vector<char> bytes(from.bytes());
    for (std::size_t row = 0; row < from.rows(); ++row) {
      std::memcpy(&bytes[row * from.row_bytes()], from.row(row), from.row_bytes());
    }
    region snapshot = from.reshaped(from.sides);
    snapshot.data = bytes.data();
    enqueue_copy_without_blocking(to, snapshot, call.stream(), where);
    enqueue_callback(call.stream(), [kept = std::move(bytes)] {}, where);
  }
  call.finish();
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
