// A transpose through tile_map, beside the same kernel by hand.
#include "comparison.hpp"
#include "kernels/transpose.cuh"

namespace {

namespace ptx = cuda::ptx;

__global__ void transpose_by_hand(const __grid_constant__ CUtensorMap in, const __grid_constant__ CUtensorMap out) {
  __shared__ __align__(1024) float tile[32][32], turned[32][32];
  __shared__ std::uint64_t arrival;
  const int row = static_cast<int>(blockIdx.y) * 32, column = static_cast<int>(blockIdx.x) * 32;
  if (threadIdx.x == 0) {
    ptx::mbarrier_init(&arrival, 1U);
    ptx::fence_proxy_async(ptx::space_shared);
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &arrival,
                                   unsigned{sizeof tile});
    ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, tile, &in, {column, row}, &arrival);
  }
  __syncthreads();
  while (!ptx::mbarrier_try_wait_parity(&arrival, 0)) continue;
  for (unsigned i = threadIdx.x; i < 1024; i += blockDim.x) {
    const unsigned y = i / 32, x = i % 32;
    turned[x][y ^ (x % 8 * 4)] = tile[y][x ^ (y % 8 * 4)];
  }
  ptx::fence_proxy_async(ptx::space_shared);
  __syncthreads();
  if (threadIdx.x == 0) {
    ptx::cp_async_bulk_tensor(ptx::space_global, ptx::space_shared, &out, {row, column}, turned);
    ptx::cp_async_bulk_commit_group();
    ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
  }
}

void tiled_transpose(benchmark::State& state) {
  constexpr unsigned side = 16384;
  const auto threads = static_cast<unsigned>(state.range(0));
  cr::device_tensor<float, 2> in({side, side}), ours({side, side}), theirs({side, side});
  cr::memcpy(in, bench::random_values<float>(in.size(), 1));
  const square_tiles<float> from(in), to(theirs);
  const dim3 grid{side / 32, side / 32};
  const auto on_device = [](auto work) {
    return [work] { return cr::time_ms([&] { work(), work(), work(), work(); }) / 4e3; };
  };
  const auto times =
      bench::medians(state, {on_device([&] { cr::launch(cr::config(grid, threads), transpose, from, ours); }),
                             on_device([&] { transpose_by_hand<<<grid, threads>>>(*from.get(), *to.get()); })});
  bench::verify(ours.to_vector() == theirs.to_vector());
  bench::report_speed("A tiled transpose of 1 GiB, " + std::to_string(threads) + " threads a block", "the same by hand",
                      times[0], times[1], 0.98);
}
COMPARISON(tiled_transpose, 15)->Arg(64)->Arg(128)->Arg(256);

}  // namespace
