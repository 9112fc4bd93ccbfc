// Each reverses its values with one block, of one thread an element.
#pragma once

#include <curail/curail.hpp>

namespace cr = curail;

__global__ void reverse(cr::device_span<int> d) {
  __shared__ cr::shared_array<int, 64> s;
  const unsigned t = threadIdx.x;
  s[t] = d[t];
  __syncthreads();
  d[t] = s[d.size() - 1 - t];
}

__global__ void reverse_dynamic(cr::device_span<int> d) {
  const auto s = cr::dynamic_shared<int>();
  const unsigned t = threadIdx.x;
  s[t] = d[t];
  __syncthreads();
  d[t] = s[d.size() - 1 - t];
}
