#pragma once

#include <curail/curail.hpp>

namespace cr = curail;

__host__ __device__ constexpr int square(int x) { return x * x; }

__device__ inline int square_plus_one(int x) { return square(x) + 1; }

__global__ void apply_helpers(cr::device_span<int> values) {
  for (const auto i : cr::grid_stride(values.size())) values[i] = square_plus_one(values[i]);
}
