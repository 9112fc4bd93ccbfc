// An asynchronous copy whose source may be gone as soon as the call returns.
#pragma once

#include <cstddef>
#include <cstring>
#include <curail/copy/transfer.hpp>
#include <utility>
#include <vector>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// CUDA may read pageable memory at any time until the copy ends, so the stream is given a copy to keep until then.
inline void copy_async_from_snapshot(const region& to, const region& from, stream_ref stream, source_location where) {
  if (from.count() == 0 || attributes_of(from.data, where).type != cudaMemoryTypeUnregistered) {
    copy_async(to, from, stream, where);
    return;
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
