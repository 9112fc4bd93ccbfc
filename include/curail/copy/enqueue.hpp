// Queues a copy between two regions of one shape, in as many calls as CUDA needs.
#pragma once

#include <cstddef>
#include <cstring>
#include <curail/copy/region.hpp>
#include <curail/core/driver.hpp>
#include <curail/runtime/stream_ref.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Whether a 2D or 3D copy must be split: CUDA truncates some sizes to 32 bits, and writes to the wrong place.
[[gnu::noinline]] inline bool is_too_large(const region& side, std::size_t limit) noexcept {
  return side.pitch > limit || side.sides.y > limit ||
         (side.sides.z > 1 && (side.sides.z > limit || side.slice_pitch / side.pitch > limit));
}

/// CUDA refuses a range that begins in pinned memory and runs past it. Returns how many of its bytes are pinned, or
/// else all of them.
[[gnu::cold, gnu::noinline]] inline std::size_t bytes_of_first_kind(const region& side, source_location where) {
  if (attributes_of(side.data, where).type != cudaMemoryTypeHost) return side.span_bytes();
  return smaller(side.span_bytes(), facts_of(side.data).bytes_from(side.data));
}

[[gnu::noinline]] inline cudaError_t copy_in_one_call(const region& to, const region& from,
                                                      cudaStream_t stream) noexcept {
  if (to.is_dense() && from.is_dense())
    return cudaMemcpyAsync(to.data, from.data, to.bytes(), cudaMemcpyDefault, stream);
  if (to.sides.z == 1) {
    return cudaMemcpy2DAsync(to.data, to.pitch, from.data, from.pitch, to.row_bytes(), to.sides.y, cudaMemcpyDefault,
                             stream);
  }
  cudaMemcpy3DParms box{};
  box.dstPtr = {to.data, to.pitch, to.row_bytes(), to.slice_pitch / to.pitch};
  box.srcPtr = {from.data, from.pitch, from.row_bytes(), from.slice_pitch / from.pitch};
  box.extent = {to.row_bytes(), to.sides.y, to.sides.z};
  box.kind = cudaMemcpyDefault;
  return cudaMemcpy3DAsync(&box, stream);
}

/// What CUDA cannot copy at once is cut in two: between slices, else between rows, else where the pinned part ends.
// NOLINTNEXTLINE(misc-no-recursion): each level halves the rows.
[[gnu::noinline]] inline void enqueue_copy(region to, region from, cudaStream_t stream, source_location where) {
  while (true) {
    const bool is_dense = to.is_dense() && from.is_dense();
    const std::size_t limit =
        is_dense ? 0 : static_cast<std::size_t>(device_attribute(cudaDevAttrMaxPitch, current_device(where), where));
    std::size_t first_bytes = 0;
    if (is_dense || (!is_too_large(to, limit) && !is_too_large(from, limit))) {
      const cudaError_t status = copy_in_one_call(to, from, stream);
      if (succeeded(status)) return;
      if (status != cudaErrorInvalidValue) fail(status, "a copy", where);
      const std::size_t to_bytes = bytes_of_first_kind(to, where);
      const std::size_t from_bytes = bytes_of_first_kind(from, where);
      if (to_bytes == to.span_bytes() && from_bytes == from.span_bytes()) fail(status, "a copy", where);
      first_bytes = smaller(to_bytes, from_bytes);
    }
    if (is_dense) to = to.as_bytes(), from = from.as_bytes();
    auto axis = to.sides.z > 1 ? &triple::z : &triple::y;
    if (is_dense) axis = &triple::x;
    const std::size_t first = is_dense ? first_bytes : to.sides.*axis / 2;
    enqueue_copy(to.take_front(axis, first), from.take_front(axis, first), stream, where);
  }
}

/// Non-blocking enqueue_copy. CUDA does a host-to-host copy synchronously, after waiting for the stream, so between
/// pinned ranges a host callback copies instead, except during capture.
inline void enqueue_copy_without_blocking(region to, region from, cudaStream_t stream, source_location where) {
  const auto is_pageable = [where](const region& side) {
    return side.kind.is_host_range && attributes_of(side.data, where).type == cudaMemoryTypeUnregistered;
  };
  if (is_recording() && (is_pageable(to) || is_pageable(from)))
    note_illegal_in_conditional("copy pageable host memory", where);
  const auto is_pinned = [where](const region& side) {
    return !side.kind.is_on_device && attributes_of(side.data, where).type == cudaMemoryTypeHost;
  };
  if (to.kind.is_on_device || is_recording() || !is_pinned(from) || !is_pinned(to)) {
    enqueue_copy(to, from, stream, where);
    return;
  }
  enqueue_callback(
      stream,
      [to, from] {
        for (std::size_t row = 0; row < to.rows(); ++row) std::memcpy(to.row(row), from.row(row), to.row_bytes());
      },
      where);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
