// Compiled with curail forced in first, and as it stands.
#include <thrust/device_vector.h>
#include <thrust/fill.h>

#include <cub/block/block_reduce.cuh>
#include <cuda/std/span>
#include <cuda/stream_ref>
#include <curail/curail.hpp>

using namespace curail;

__global__ void block_sum(device_span<const int> values, int* sum) {
  const int total = cub::BlockReduce<int, 32>().Sum(values[global_index()]);
  if (threadIdx.x == 0) *sum = total;
}

int sum_of_twos() {
  thrust::device_vector<int> values(32);
  thrust::fill(values.begin(), values.end(), 2);
  device_value<int> sum;
  launch<1, 32>(block_sum, device_span<const int>(values.data().get(), values.size()), sum);
  return sum.get();
}
