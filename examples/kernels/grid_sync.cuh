#pragma once

#include <cooperative_groups.h>

#include <curail/curail.hpp>

namespace cr = curail;

/// Squares into `scratch`, then reads it back to front, so each block needs what others wrote.
__global__ void square_and_mirror(cr::device_span<int> values, cr::device_span<int> scratch) {
  for (const auto i : cr::grid_stride(values.size())) scratch[i] = values[i] * values[i];
  cooperative_groups::this_grid().sync();
  for (const auto i : cr::grid_stride(values.size())) values[i] = scratch[values.size() - 1 - i];
}
