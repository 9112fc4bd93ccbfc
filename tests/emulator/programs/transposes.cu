// Three ways to transpose 256 by 256 floats, for --profile and for Nsight Compute.
#include <initializer_list>

namespace {

constexpr unsigned side = 256, tile_side = 32;

__global__ void naive(const float* from, float* to) {
  const unsigned x = (blockIdx.x * tile_side) + threadIdx.x, y = (blockIdx.y * tile_side) + threadIdx.y;
  to[(x * side) + y] = from[(y * side) + x];
}

template <unsigned Padding>
__global__ void tiled(const float* from, float* to) {
  __shared__ float tile[tile_side][tile_side + Padding];
  const unsigned x = blockIdx.x * tile_side, y = blockIdx.y * tile_side;
  tile[threadIdx.y][threadIdx.x] = from[((y + threadIdx.y) * side) + x + threadIdx.x];
  __syncthreads();
  to[((x + threadIdx.y) * side) + y + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

__global__ void odd_lanes(float* to) {
  for (unsigned turn = 0; turn < threadIdx.x % 2 * 64; ++turn) atomicAdd(to, 1);
}

}  // namespace

int main() {
  float *from = nullptr, *to = nullptr;
  for (float** each : {&from, &to}) cudaMalloc(each, sizeof(float) * side * side);
  cudaMemset(from, 0, sizeof(float) * side * side);
  for (auto* kernel : {naive, tiled<0>, tiled<1>}) {
    kernel<<<dim3(side / tile_side, side / tile_side), dim3(tile_side, tile_side)>>>(from, to);
  }
  odd_lanes<<<1, 32>>>(to);
  return cudaDeviceSynchronize();
}
