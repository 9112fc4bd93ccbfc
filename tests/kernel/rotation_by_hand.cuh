#pragma once

#include <cstddef>

static __global__ void rotate_by_hand(cudaTextureObject_t picture, float2 turn, float centre, char* turned,
                                      std::size_t pitch, std::size_t width, std::size_t height) {
  const unsigned column = (blockIdx.x * blockDim.x) + threadIdx.x, row = (blockIdx.y * blockDim.y) + threadIdx.y;
  if (column >= width || row >= height) return;
  const float x = static_cast<float>(column) + 0.5F - centre, y = static_cast<float>(row) + 0.5F - centre;
  reinterpret_cast<float*>(turned + (row * pitch))[column] =
      tex2D<float>(picture, (x * turn.x) - (y * turn.y) + centre, (x * turn.y) + (y * turn.x) + centre);
}
