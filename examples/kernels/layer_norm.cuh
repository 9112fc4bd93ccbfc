// A fused layer norm for float and the half types: one block normalises one row, and adds up in float.
#pragma once

#include <cmath>
#include <cstddef>
#include <curail/curail.hpp>

namespace cr = curail;

using row_block = cr::block<256>;

template <class T>
using rows = cr::tensor_view<T, 2, cr::contiguous_rows>;

/// Every thread of the block gets the sum of what they all give.
__device__ inline float block_sum(float own) {
  __shared__ cr::shared_array<float, row_block::size / 32> of_warps;
  for (int distance = 16; distance > 0; distance /= 2) own += __shfl_xor_sync(~0U, own, distance);
  __syncthreads();  // Nobody is still reading the last sum.
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = own;
  __syncthreads();
  float total = 0;
  for (const float part : of_warps.span()) total += part;
  return total;
}

/// The mean of term(x) over a row. The lanes of a last, partial pack are left out.
template <class T, class Term>
__device__ float row_mean(cr::device_span<const T> row, Term term) {
  float sum = 0;
  for (std::size_t pack = threadIdx.x; pack < cr::wide_count<T>(row.size()); pack += row_block::size) {
    const cr::wide<T> values = cr::load_wide(row, pack);
    for (std::size_t lane = 0; lane < values.size; ++lane) {
      if ((pack * values.size) + lane < row.size()) sum += term(static_cast<float>(values[lane]));
    }
  }
  return block_sum(sum) / static_cast<float>(row.size());
}

template <class T>
__global__ void layer_norm(row_block /*block*/, rows<const T> in,
                           cr::tensor_view<const T, 1, cr::contiguous_rows> weight,
                           cr::tensor_view<const T, 1, cr::contiguous_rows> bias, float epsilon, rows<T> out) {
  const cr::device_span<const T> row = in.row(blockIdx.x);
  const float mean = row_mean(row, [](float x) { return x; });
  const float scale = rsqrtf(row_mean(row, [mean](float x) { return (x - mean) * (x - mean); }) + epsilon);
  for (std::size_t pack = threadIdx.x; pack < cr::wide_count<T>(row.size()); pack += row_block::size) {
    cr::wide<T> values = cr::load_wide(row, pack);
    const cr::wide<T> weights = cr::load_wide(weight.row(), pack), biases = cr::load_wide(bias.row(), pack);
    for (std::size_t lane = 0; lane < values.size; ++lane) {
      const float normal = (static_cast<float>(values[lane]) - mean) * scale;
      values[lane] = static_cast<T>((normal * static_cast<float>(weights[lane])) + static_cast<float>(biases[lane]));
    }
    cr::store_wide(out.row(blockIdx.x), pack, values);
  }
}
