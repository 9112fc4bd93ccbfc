#pragma once

#include <cstddef>
#include <curail/curail.hpp>

namespace cr = curail;

__global__ void add(cr::device_span<const float> a, cr::device_span<const float> b, cr::device_span<float> sum) {
  const auto i = cr::global_index();
  if (i < sum.size()) sum[i] = a[i] + b[i];
}

/// The tuned form: launch a thread for each of wide_count<float>(n) packs.
__global__ void add_wide(cr::device_span<const float> a, cr::device_span<const float> b, cr::device_span<float> sum) {
  const auto pack = cr::global_index();
  if (pack >= cr::wide_count<float>(sum.size())) return;
  cr::wide<float> values = cr::load_wide(a, pack);
  const cr::wide<float> others = cr::load_wide(b, pack);
  for (std::size_t lane = 0; lane < cr::wide<float>::size; ++lane) values[lane] += others[lane];
  cr::store_wide(sum, pack, values);
}

/// The kernel that existing code has.
template <class T>
__global__ void add_pointers(const T* a, const T* b, T* sum, int n) {
  const int i = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  if (i < n) sum[i] = a[i] + b[i];
}

/// For exactly one thread an element, in one block.
__global__ void add_unguarded(const float* a, const float* b, float* sum) {
  sum[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}
