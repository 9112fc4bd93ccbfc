// The shared memory of a cluster's other blocks, which curail.hpp leaves out.
#pragma once

#include <curail/curail.hpp>

#ifdef CURAIL_SIMULATOR
#include <cooperative_groups.h>
#endif

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {

#ifdef CURAIL_SIMULATOR

using this_cluster = cooperative_groups::cluster_group;

inline bool is_shared(const volatile void* /*address*/) noexcept { return true; }  // map_shared_rank checks it.

#else

/// The part of cooperative_groups::cluster_group that is needed, without its large header.
struct this_cluster {
  __device__ static void sync() noexcept { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

  __device__ static unsigned num_blocks() noexcept {
    unsigned count;
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(count));
    return count;
  }

  __device__ static unsigned block_rank() noexcept {
    unsigned rank;
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
    return rank;
  }

  template <class T>
  __device__ static T* map_shared_rank(T* own, int rank) noexcept {
    T* peer;
    asm("mapa.u64 %0, %1, %2;" : "=l"(peer) : "l"(own), "r"(rank));
    return peer;
  }
};

template <class T>
__device__ bool is_shared(T* address) noexcept {
  return __isShared(const_cast<const std::remove_cv_t<T>*>(address)) != 0;
}

#endif

}  // namespace detail

inline namespace CURAIL_DETAIL_TYPES {

/// One span of shared memory in every block of the cluster. Every thread of the cluster makes the view. Its constructor
/// and its destructor wait for them all, so a block's earlier writes are seen and no block exits while it is read.
///
///     const curail::cluster_view<const int> blocks(counts.span());
template <class T>
class cluster_view {
  static_assert(!detail::is_before_hopper<T>, "curail: clusters need compute capability 9.0; compile with -arch=sm_90");

 public:
  /// Takes this block's span, and waits for the cluster. Checked mode reports a span that is not in shared memory, and
  /// an unchecked kernel traps.
  __device__ explicit cluster_view(device_span<T> own, source_location where = source_location::current()) noexcept {
    using problem = detail::tensor_problem;
    const problem found{own.empty() || detail::is_shared(own.curail_data()) ? problem::none : problem::not_shared};
    if (detail::is_allowed_in_kernel<detail::if_unchecked::trap>(found, where)) own_ = own;
    sync();
  }

  /// Waits for the cluster.
  __device__ ~cluster_view() { sync(); }

  cluster_view(const cluster_view&) = delete;
  cluster_view& operator=(const cluster_view&) = delete;

  /// The number of blocks in the cluster, which is 1 in a launch without clusters.
  [[nodiscard]] __device__ static unsigned size() noexcept { return detail::this_cluster::num_blocks(); }
  /// This block's rank in the cluster.
  [[nodiscard]] __device__ static unsigned rank() noexcept { return detail::this_cluster::block_rank(); }
  /// Waits for every thread of the cluster, and makes their writes visible.
  __device__ static void sync() noexcept { detail::this_cluster::sync(); }

  /// The span of the block with this rank. Checked mode reports a rank that is not below `size()`.
  [[nodiscard]] __device__ device_span<T> operator[](detail::subscript<1> block) const noexcept {
    if (!detail::in_bounds(block, shape<1>(size())) || own_.empty()) return {};
    return {detail::this_cluster::map_shared_rank(own_.curail_data(), static_cast<int>(block.position.x)), own_.size()};
  }

 private:
  device_span<T> own_;
};

}  // namespace CURAIL_DETAIL_TYPES
}  // namespace curail::inline CURAIL_DETAIL_ABI
