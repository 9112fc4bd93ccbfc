// Picks the kernel for a strided copy or fill, and launches it.
#pragma once

#include <cstddef>
#include <curail/copy/transpose_kernel.hpp>
#include <curail/copy/transpose_planner.hpp>
#include <curail/core/view_tag.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

template <class... Parameters>
CURAIL_DETAIL_LOCAL cudaError_t launch_blocks(std::size_t blocks, unsigned threads, cudaStream_t stream,
                                              void (*kernel)(Parameters...), Parameters... arguments) {
  const cudaLaunchConfig_t config{static_cast<unsigned>(blocks), threads, 0, stream, nullptr, 0};
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

/// Copies in the widest words that the walk allows, down to `Least` bytes.
template <std::size_t Least, unsigned Bytes = pack_bytes>
CURAIL_DETAIL_LOCAL cudaError_t launch_copy(const strided_walk& runs, cudaStream_t stream) {
  if constexpr (Bytes > Least) {
    if (runs.alignment(runs.run_bytes) < Bytes) return launch_copy<Least, Bytes / 2>(runs, stream);
  }
  strided_walk walk = runs;
  if (walk.run_bytes > Bytes) walk.insert(0, {divisor(walk.run_bytes / Bytes), Bytes, Bytes});
  if (walk.count() >= transpose_plan::buffer_bytes / Bytes) {
    if (transpose_planner planner(walk, Bytes); planner.pays()) {
      const transpose_plan& plan = planner.finish();
      return launch_blocks(plan.tiles, transpose_block(Bytes), stream, transpose_tiles<word<Bytes>>, plan);
    }
  }
  return launch_blocks(divide_rounding_up(walk.count(), strided_block * words_per_thread<word<Bytes>>), strided_block,
                       stream, move_words<word<Bytes>>, walk, walk.count());
}

// A file that compiles no kernels never includes this header, so these two are found by ADL on type_tag.

/// Elements of one alignment share their kernels.
template <class T>
CURAIL_DETAIL_LOCAL auto copy_kernels_for(type_tag<T> /*type*/) noexcept {
  return launch_copy<smaller(alignof(T), pack_bytes)>;
}

template <class T>
CURAIL_DETAIL_LOCAL cudaError_t launch_fill(type_tag<T> /*type*/, strided_walk walk, const T& value,
                                            cudaStream_t stream) {
  using element = element_bytes<sizeof(T), alignof(T)>;
  if (walk.run_bytes > sizeof(T)) walk.insert(0, {divisor(walk.run_bytes / sizeof(T)), sizeof(T), sizeof(T)});
  return launch_blocks(divide_rounding_up(walk.count(), strided_block), strided_block, stream, fill_elements<element>,
                       walk, walk.count(), reinterpret_cast<const element&>(value));
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
