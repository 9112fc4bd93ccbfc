// Kernels of the kind that real programs have, each against a host loop.
#include <cooperative_groups.h>

#include <numeric>
#include <vector>

#include "kernels/matrix_product.cuh"
#include "support/support.cuh"

namespace algorithms_test {

namespace cg = cooperative_groups;

TEST_CASE("tiled matrix product") {
  const std::size_t rows = 37, inner = 50, columns = 21;
  support::generator random(14);
  const auto left = random.values<float>(rows * inner);
  const auto right = random.values<float>(inner * columns);
  cr::pitched_buffer<float, 2> a({inner, rows}, left), b({columns, inner}, right), c({columns, rows});
  cr::launch(cr::cover<dim3{16, 16}>(c.shape()), multiply<>, a, b, c);
  std::vector<float> wanted(rows * columns);
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    for (std::size_t k = 0; k < inner; ++k)
      wanted[i] += left[(i / columns * inner) + k] * right[(k * columns) + (i % columns)];
  }
  CHECK(c.to_vector() == wanted);
}

__global__ void transpose(cr::block<32, 32> /*block*/, cr::device_view<const int, 2> in, cr::device_view<int, 2> out) {
  __shared__ cr::shared_array<int, 33, 32> staged;
  const auto from = cr::global_coord<2>();
  if (in.shape().contains(from)) staged[{threadIdx.x, threadIdx.y}] = in[from];
  __syncthreads();
  const cr::coord<2> to{(blockIdx.y * 32) + threadIdx.x, (blockIdx.x * 32) + threadIdx.y};
  if (out.shape().contains(to)) out[to] = staged[{threadIdx.y, threadIdx.x}];
}

TEST_CASE("transpose") {
  const std::size_t width = 70, height = 45;
  const auto values = support::generator(15).values<int>(width * height);
  cr::pitched_buffer<int, 2> in({width, height}, values), out({height, width});
  cr::launch(cr::cover<dim3{32, 32}>(in.shape()), transpose, in, out);
  std::vector<int> wanted(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) wanted[(i % width * height) + (i / width)] = values[i];
  CHECK(out.to_vector() == wanted);
}

__global__ void shuffle_sum(cr::device_span<const int> values, int* total) {
  int sum = 0;
  for (const auto i : cr::grid_stride(values.size())) sum += values[i];
  for (unsigned step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

__global__ void inclusive_scan(cr::block<256> block, cr::device_span<int> values) {
  __shared__ cr::shared_array<int, block.size / 32> warp_totals;
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  int sum = values[threadIdx.x];
  for (unsigned step = 1; step < 32; step *= 2) {
    const int lower = warp.shfl_up(sum, step);
    if (warp.thread_rank() >= step) sum += lower;
  }
  if (warp.thread_rank() == 31) warp_totals[warp.meta_group_rank()] = sum;
  cg::this_thread_block().sync();
  for (unsigned before = 0; before < warp.meta_group_rank(); ++before) sum += warp_totals[before];
  values[threadIdx.x] = sum;
}

__global__ void histogram(cr::device_span<const int> values, cr::device_span<unsigned> bins) {
  const auto local = cr::dynamic_shared<unsigned>();
  for (std::size_t bin = threadIdx.x; bin < local.size(); bin += blockDim.x) local[bin] = 0;
  __syncthreads();
  for (const auto i : cr::grid_stride(values.size())) atomicAdd(&local[values[i]], 1U);
  __syncthreads();
  for (std::size_t bin = threadIdx.x; bin < local.size(); bin += blockDim.x) atomicAdd(&bins[bin], local[bin]);
}

TEST_CASE("shuffle reduction, block scan and histogram") {
  const auto values = support::generator(16).values<int>(10'007);
  cr::device_buffer<int> on_device(values);

  cr::device_value<int> total;
  cr::launch<5, 128>(shuffle_sum, on_device, total);
  CHECK(total.get() == std::accumulate(values.begin(), values.end(), 0));

  cr::device_buffer<unsigned> bins(100);
  cr::launch(cr::config<7, 64>().shared<unsigned>(bins.size()), histogram, on_device, bins);
  std::vector<unsigned> counts(100);
  for (const int value : values) ++counts[static_cast<std::size_t>(value)];
  CHECK(bins.to_vector() == counts);

  cr::launch<1, 256>(inclusive_scan, on_device);
  std::vector<int> sums(256);
  std::partial_sum(values.begin(), values.begin() + 256, sums.begin());
  CHECK(cr::to_vector(on_device.subspan(0, 256)) == sums);
}

}  // namespace algorithms_test
