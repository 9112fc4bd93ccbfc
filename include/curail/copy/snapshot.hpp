// An asynchronous copy whose source may be gone as soon as the call returns.
#pragma once

#include <cstddef>
#include <cstring>
#include <curail/copy/transfer.hpp>
#include <utility>
#include <vector>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// An ordinary copy may read pageable memory at any time until it ends. Where CUDA has no other, the stream is given a
/// snapshot to keep until then. The destination is dense, and has as many elements.
inline void copy_async_from_snapshot(const region& to, const region& from, stream_ref stream, source_location where) {
  if (from.count() == 0 || attributes_of(from.data, where).type != cudaMemoryTypeUnregistered) {
    copy_async(to, from, stream, where);
    return;
  }
  if (from.is_dense() && stream.get() != cudaStreamLegacy && !is_capturing(stream.get(), where)) {
    const device_scope scope = enter_stream(stream, "a copy", where);
    if (copy_reading_at_once(to.data, from.data, from.bytes(), stream.get())) return;
  }
  std::vector<char> bytes(from.bytes());
  for (std::size_t row = 0; row < from.rows(); ++row) {
    std::memcpy(&bytes[row * from.row_bytes()], from.row(row), from.row_bytes());
  }
  region snapshot = from.reshaped(from.sides);
  snapshot.data = bytes.data();
  copy_async(to, snapshot, stream, where);
  stream.enqueue([kept = std::move(bytes)] {}, where);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
