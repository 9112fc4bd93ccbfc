#pragma once

#include <cuda/barrier>
#include <cuda/ptx>
#include <curail/tile/tile_map.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_TYPES {

/// Shared memory for one tile of a tile_map, aligned as TMA needs. Declare it `__shared__`, or take it from
/// `dynamic_shared`. Its elements start out unwritten.
///
/// A tile's origin is the tensor's index of its first element, and along the last axis a multiple of 16 bytes. Elements
/// outside the tensor load as zero, and are not stored. Only a load may begin below 0. Checked mode reports a mistake
/// in these, and an unchecked kernel traps.
template <class T, std::size_t... Extents>
class shared_tile {
  using layout = detail::tile_layout<T, Extents...>;
  using origin = detail::axis_values<layout::rank, int>;
  using problem = detail::tensor_problem;

 public:
  static constexpr int rank = layout::rank;  ///< The number of axes.

  /// The length of an axis.
  [[nodiscard]] __host__ __device__ static constexpr std::size_t extent(int axis) noexcept {
    return layout::extent(axis);
  }
  /// The number of elements.
  [[nodiscard]] __host__ __device__ static constexpr std::size_t size() noexcept { return layout::count; }
  /// The address of the storage, for wgmma or ldmatrix. Accesses through it are neither checked nor swizzled.
  [[nodiscard]] __device__ T* data() noexcept { return reinterpret_cast<T*>(bytes_); }

  /// The element, by one index for each axis, through the swizzle. Checked mode tests each index.
  template <detail::integer_like... Indices>
  __device__ T& operator()(detail::subscript<1> first, Indices... others) noexcept {
    static_assert(1 + sizeof...(Indices) == rank,
                  "curail: the number of indices is not the tile's rank; give one for each axis");
    const std::size_t at[] = {first.position.x, static_cast<std::size_t>(others)...};
    detail::tensor_layout<int{1 + sizeof...(Indices)}> sides;
    unsigned index = 0;
    for (int axis = 0; axis <= int{sizeof...(Indices)}; ++axis) {
      sides.axes[axis].extent = static_cast<std::ptrdiff_t>(extent(axis));
      index = (index * static_cast<unsigned>(extent(axis))) + static_cast<unsigned>(at[axis]);
    }
    if (!detail::in_tensor(at, sides, first.site)) return *detail::spare_cell<T>();
    return *reinterpret_cast<T*>(bytes_ + offset_of(index));
  }

  /// The element, for reading.
  template <detail::integer_like... Indices>
  __device__ const T& operator()(detail::subscript<1> first, Indices... others) const noexcept {
    return const_cast<shared_tile&>(*this)(first, others...);
  }

  /// Loads the tile at `at`. Every thread of the block calls it; it waits for them all, and then for the copy.
  ///
  ///     tile.load(in, {row, column});
  template <class Map>
  __device__ void load(const Map& from, const origin& at, source_location where = source_location::current()) noexcept {
    __shared__ std::uint64_t arrival;
    __syncthreads();
    if (is_first_thread() && may_copy(from, at, false, where)) {
      cuda::ptx::mbarrier_init(&arrival, 1U);
      cuda::ptx::fence_proxy_async();
      cuda::ptx::mbarrier_arrive_expect_tx(cuda::ptx::sem_release, cuda::ptx::scope_cta, cuda::ptx::space_shared,
                                           &arrival, copied_bytes());
      begin_load(from, at, &arrival);
      while (!cuda::ptx::mbarrier_try_wait_parity(&arrival, 0)) continue;
      asm volatile("mbarrier.inval.b64 [%0];" ::"l"(&arrival) : "memory");
    }
    __syncthreads();
  }

  /// Begins to load the tile, and makes the barrier's phase wait for its bytes. One thread calls it, before it arrives
  /// at the barrier and after the tile's last readers have. The tile is ready for those who have waited for that phase.
  template <class Map>
  __device__ void load_async(const Map& from, const origin& at, cuda::barrier<cuda::thread_scope_block>& barrier,
                             source_location where = source_location::current()) noexcept {
    if (!may_copy(from, at, false, where)) return;
    cuda::ptx::fence_proxy_async();
    cuda::device::barrier_expect_tx(barrier, copied_bytes());
    begin_load(from, at, cuda::device::barrier_native_handle(barrier));
  }

  /// Stores the tile at `at`. Every thread of the block calls it; it waits for their writes, and then for the copy.
  template <class Map>
  __device__ void store(const Map& to, const origin& at,
                        source_location where = source_location::current()) const noexcept {
    static_assert(!std::is_const_v<typename Map::curail_tensor::element_type>,
                  "curail: a tile cannot be stored through a tile_map of const elements; drop the const");
    cuda::ptx::fence_proxy_async(cuda::ptx::space_shared);
    __syncthreads();
    const auto row = static_cast<std::ptrdiff_t>(to.tensor().extents()[rank - 1]);
    const bool is_ragged = row % unit != 0 && at[rank - 1] + static_cast<std::ptrdiff_t>(extent(rank - 1)) > row;
    if (is_ragged && may_copy(to, at, true, where)) {
      store_by_threads(to.tensor(), at);
    } else if (!is_ragged && is_first_thread() && may_copy(to, at, true, where)) {
      cuda::ptx::cp_async_bulk_tensor(cuda::ptx::space_global, cuda::ptx::space_shared, to.get(), reversed(at).values,
                                      bytes_);
      cuda::ptx::cp_async_bulk_commit_group();
      cuda::ptx::cp_async_bulk_wait_group(cuda::ptx::n32_t<0>());
    }
    __syncthreads();
  }

 private:
  static constexpr int unit = sizeof(T) < 16 ? 16 / int{sizeof(T)} : 1;

  __device__ static unsigned offset_of(unsigned index) noexcept {
    const unsigned offset = index * unsigned{sizeof(T)};
    return layout::is_swizzled ? offset ^ ((offset >> 3) & unsigned{layout::row_bytes - 16}) : offset;
  }

  /// TMA stores 16 bytes at a time, and would overwrite what follows a row that ends among them.
  template <class Tensor>
  __device__ void store_by_threads(const Tensor& to, const origin& at) const noexcept {
    const unsigned threads = blockDim.x * blockDim.y * blockDim.z;
    CURAIL_DETAIL_ROLLED
    for (unsigned index = (((threadIdx.z * blockDim.y) + threadIdx.y) * blockDim.x) + threadIdx.x; index < size();
         index += threads) {
      std::ptrdiff_t offset = 0;
      bool is_inside = true;
      for (unsigned rest = index, axis = rank; axis-- > 0;
           rest /= static_cast<unsigned>(extent(static_cast<int>(axis)))) {
        const std::ptrdiff_t position = at[axis] + static_cast<std::ptrdiff_t>(rest % extent(static_cast<int>(axis)));
        is_inside &= position < to.curail_layout()[axis].extent;
        offset += position * to.curail_layout()[axis].stride;
      }
      if (is_inside) const_cast<T*>(to.curail_data())[offset] = *reinterpret_cast<const T*>(bytes_ + offset_of(index));
    }
  }

  __device__ static constexpr unsigned copied_bytes() noexcept { return unsigned{layout::count * sizeof(T)}; }
  __device__ static bool is_first_thread() noexcept { return (threadIdx.x | threadIdx.y | threadIdx.z) == 0; }

  __device__ static origin reversed(const origin& at) noexcept {
    origin fastest_first;
    for (int axis = 0; axis < rank; ++axis) fastest_first[axis] = at[rank - 1 - axis];
    return fastest_first;
  }

  __device__ static void require_hopper() noexcept {
    static_assert(!detail::is_before_hopper<T>,
                  "curail: tile copies need compute capability 9.0; compile with -arch=sm_90");
  }

  /// __isLocal of a __grid_constant__ parameter crashes nvcc 13.0.
  __device__ static bool is_copy(const void* map) noexcept {
    unsigned result;
    asm("{ .reg .pred l, s; isspacep.local l, %1; isspacep.shared s, %1; or.pred l, l, s; selp.u32 %0, 1, 0, l; }"
        : "=r"(result)
        : "l"(map));
    return result != 0;
  }

  /// TMA caches maps by address, and one that is not a parameter may have been rewritten since.
  __device__ static void acquire(const void* map) noexcept {
    asm volatile(
        "{ .reg .pred p; isspacep.param p, %0; @!p fence.proxy.tensormap::generic.acquire.sys [%0], 128; }" ::"l"(map)
        : "memory");
  }

  /// The hardware answers each of these with "illegal instruction".
  template <class Map>
  __device__ bool may_copy(const Map& map, const origin& at, bool stores, source_location where) const noexcept {
    static_assert(
        std::is_same_v<typename Map::tile, shared_tile>,
        "curail: the tile's elements, extents or swizzle are not the tile_map's; declare it as the map's ::tile");
    require_hopper();
    problem found;
    for (int axis = 0; axis < rank; ++axis) {
      if (stores && at[axis] < 0) found = {problem::tile_before_start, axis, at[axis]};
      if (map.tensor().extents()[axis] == 0) found = {problem::bad_index, axis, at[axis], 0};
    }
    if (at[rank - 1] % unit != 0) found = {problem::misaligned_tile, rank - 1, at[rank - 1], unit};
    if (__isShared(bytes_) == 0) found = {problem::not_shared};
    if (is_copy(map.get())) found = {problem::copied_map};
    if (!detail::is_allowed_in_kernel<detail::if_unchecked::trap>(found, where)) return false;
    acquire(map.get());
    return true;
  }

  template <class Map>
  __device__ void begin_load(const Map& from, const origin& at, std::uint64_t* arrival) noexcept {
    cuda::ptx::cp_async_bulk_tensor(cuda::ptx::space_cluster, cuda::ptx::space_global, bytes_, from.get(),
                                    reversed(at).values, arrival);
  }

  // Bytes, because a __shared__ variable may not run T's constructor.
  alignas(layout::alignment) unsigned char bytes_[layout::count * sizeof(T)];
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_TYPES
