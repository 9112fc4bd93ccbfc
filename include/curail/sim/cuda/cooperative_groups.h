// Cooperative groups on the simulator: the block, its tiles of up to 32 threads, the cluster and the grid.
#pragma once

#include <cuda_runtime.h>

#include <bit>

namespace cooperative_groups {

class thread_block {
 public:
  static void sync(CURAIL_DETAIL_SITE) noexcept { __syncthreads(where); }
  static unsigned thread_rank() noexcept { return curail::sim::detail::thread_rank(); }
  static unsigned num_threads() noexcept { return blockDim.x * blockDim.y * blockDim.z; }
  static unsigned size() noexcept { return num_threads(); }
  static dim3 group_index() noexcept { return blockIdx; }
  static dim3 thread_index() noexcept { return threadIdx; }
  static dim3 dim_threads() noexcept { return blockDim; }
  static dim3 group_dim() noexcept { return blockDim; }
};

template <unsigned Size, class Parent = void>
class thread_block_tile {
  static_assert(Size <= 32 && std::has_single_bit(Size), "curail: a simulated tile has 1, 2, 4, 8, 16 or 32 threads");

 public:
  explicit thread_block_tile(unsigned parent_size) noexcept : parent_size_(parent_size) {}

  static constexpr unsigned num_threads() noexcept { return Size; }
  static constexpr unsigned size() noexcept { return Size; }
  static unsigned thread_rank() noexcept { return thread_block::thread_rank() % Size; }
  [[nodiscard]] unsigned meta_group_rank() const noexcept { return thread_block::thread_rank() % parent_size_ / Size; }
  [[nodiscard]] unsigned meta_group_size() const noexcept { return (parent_size_ + Size - 1) / Size; }

  void sync(CURAIL_DETAIL_SITE) const noexcept { __syncwarp(mask(), where); }
  int any(int vote, CURAIL_DETAIL_SITE) const noexcept { return __any_sync(mask(), vote, where); }
  int all(int vote, CURAIL_DETAIL_SITE) const noexcept { return __all_sync(mask(), vote, where); }
  unsigned ballot(int vote, CURAIL_DETAIL_SITE) const noexcept { return __ballot_sync(mask(), vote, where) >> first(); }

  template <class T>
  T shfl(T value, int source, CURAIL_DETAIL_SITE) const noexcept {
    return static_cast<T>(__shfl_sync(mask(), value, source, Size, where));
  }
  template <class T>
  T shfl_up(T value, unsigned delta, CURAIL_DETAIL_SITE) const noexcept {
    return static_cast<T>(__shfl_up_sync(mask(), value, delta, Size, where));
  }
  template <class T>
  T shfl_down(T value, unsigned delta, CURAIL_DETAIL_SITE) const noexcept {
    return static_cast<T>(__shfl_down_sync(mask(), value, delta, Size, where));
  }
  template <class T>
  T shfl_xor(T value, unsigned flip, CURAIL_DETAIL_SITE) const noexcept {
    return static_cast<T>(__shfl_xor_sync(mask(), value, static_cast<int>(flip), Size, where));
  }

 private:
  static unsigned first() noexcept { return curail::sim::detail::group_start(Size); }
  static unsigned mask() noexcept { return (~0U >> (32 - Size)) << first(); }

  unsigned parent_size_;
};

class cluster_group {
 public:
  static void sync(CURAIL_DETAIL_SITE) noexcept {
    using curail::sim::detail::wait_kind;
    const bool alone = num_blocks() == 1;
    barrier(alone ? wait_kind::barrier : wait_kind::cluster, "a cluster's sync", false, where);
  }
  static dim3 dim_blocks() noexcept { return curail::sim::detail::cluster_sides(); }
  static dim3 block_index() noexcept {
    const dim3 sides = dim_blocks();
    return {blockIdx.x % sides.x, blockIdx.y % sides.y, blockIdx.z % sides.z};
  }
  static unsigned num_blocks() noexcept { return static_cast<unsigned>(curail::sim::detail::volume(dim_blocks())); }
  static unsigned block_rank() noexcept {
    return static_cast<unsigned>(curail::sim::detail::flatten(block_index(), dim_blocks()));
  }
  static unsigned num_threads() noexcept { return num_blocks() * thread_block::num_threads(); }
  static unsigned thread_rank() noexcept {
    return (block_rank() * thread_block::num_threads()) + thread_block::thread_rank();
  }

  /// The same shared variable in another block of the cluster.
  template <class T>
  static T* map_shared_rank(T* own, int rank, CURAIL_DETAIL_SITE) noexcept {
    return static_cast<T*>(shared_in_block(own, rank, where));
  }
};

class grid_group {
 public:
  static bool is_valid() noexcept { return curail::sim::detail::is_cooperative_launch(); }
  static void sync(CURAIL_DETAIL_SITE) noexcept {
    if (!is_valid()) trap("a grid's sync needs a cooperative launch", where);
    barrier(curail::sim::detail::wait_kind::grid, "a grid's sync", false, where);
  }
  static unsigned long long num_blocks() noexcept { return curail::sim::detail::volume(gridDim); }
  static unsigned long long block_rank() noexcept { return curail::sim::detail::flatten(blockIdx, gridDim); }
  static unsigned long long num_threads() noexcept { return num_blocks() * thread_block::num_threads(); }
  static unsigned long long size() noexcept { return num_threads(); }
  static unsigned long long thread_rank() noexcept {
    return (block_rank() * thread_block::num_threads()) + thread_block::thread_rank();
  }
  static dim3 dim_blocks() noexcept { return gridDim; }
  static dim3 block_index() noexcept { return blockIdx; }
};

inline thread_block this_thread_block() noexcept { return {}; }
inline cluster_group this_cluster() noexcept { return {}; }
inline grid_group this_grid() noexcept { return {}; }

template <unsigned Size, class Parent>
thread_block_tile<Size> tiled_partition(const Parent& /*parent*/) noexcept {
  return thread_block_tile<Size>(Parent::num_threads());
}

template <class Group>
void sync(const Group& group, CURAIL_DETAIL_SITE) noexcept {
  group.sync(where);
}

}  // namespace cooperative_groups
