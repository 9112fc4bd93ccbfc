#pragma once

#include <cstddef>
#include <curail/curail.hpp>

namespace cr = curail;

using tile = cr::block<16, 16>;

/// c = a b, with x along a row. Launch it with cover<dim3{16, 16}>(c.shape()). The benchmarks time both ways of
/// finding the thread's place in its tile.
template <bool PlainThreadIdx = false>
__global__ void multiply(tile block, cr::device_view<const float, 2> a, cr::device_view<const float, 2> b,
                         cr::device_view<float, 2> c) {
  __shared__ cr::shared_array<float, tile::x, tile::y> from_a;
  __shared__ cr::shared_array<float, tile::x, tile::y> from_b;
  const cr::coord<2> at = cr::global_coord<2>();
  const auto [x, y, z] = PlainThreadIdx ? uint3(threadIdx) : uint3(cr::thread_index(block));
  float sum = 0;
  for (std::size_t start = 0; start < a.shape().x; start += tile::x) {
    const cr::coord<2> in_a{start + x, at.y};
    const cr::coord<2> in_b{at.x, start + y};
    from_a[{x, y}] = a.shape().contains(in_a) ? a[in_a] : 0;
    from_b[{x, y}] = b.shape().contains(in_b) ? b[in_b] : 0;
    __syncthreads();
    for (unsigned k = 0; k < tile::x; ++k) sum += from_a[{k, y}] * from_b[{x, k}];
    __syncthreads();
  }
  if (c.shape().contains(at)) c[at] = sum;
}
