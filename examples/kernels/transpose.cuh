#pragma once

#include <curail/tile_map.hpp>

namespace cr = curail;

template <class T>
using square_tiles = cr::tile_map<T, 32, 32, cr::swizzled>;

/// Each block turns one tile.
__global__ void transpose(const __grid_constant__ square_tiles<const float> in,
                          const __grid_constant__ square_tiles<float> out) {
  __shared__ square_tiles<float>::tile tile, turned;
  const unsigned row = blockIdx.y * 32, column = blockIdx.x * 32;
  tile.load(in, {row, column});
  for (unsigned i = threadIdx.x; i < tile.size(); i += blockDim.x) turned(i % 32, i / 32) = tile(i / 32, i % 32);
  turned.store(out, {column, row});
}
