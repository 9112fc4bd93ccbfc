// Each block counts its part of the data, and the cluster's first block adds the counts up.
#include <curail/cluster.hpp>

#include "show.hpp"

namespace cr = curail;

__global__ void histogram(cr::device_span<const int> digits, cr::device_span<int> totals) {
  __shared__ cr::shared_array<int, 10> counts;
  if (threadIdx.x < 10) counts[threadIdx.x] = 0;
  __syncthreads();
  for (const auto i : cr::grid_stride(digits.size())) atomicAdd(&counts[digits[i]], 1);

  const curail::cluster_view<const int> blocks(counts.span());
  if (blocks.rank() != 0 || threadIdx.x >= 10) return;
  for (unsigned rank = 0; rank < blocks.size(); ++rank) totals[threadIdx.x] += blocks[rank][threadIdx.x];
}

int main() {
  const cr::device_buffer<int> digits(1000, 3);
  cr::device_buffer<int> totals(10);
  const int blocks = 4;
  cr::launch(cr::config(blocks, 64).cluster(blocks), histogram, digits, totals);
  expect("counts", totals.to_vector(), {0, 0, 0, 1000, 0, 0, 0, 0, 0, 0});
}
