// Does the thing that its argument names, and prints the status of the wait that follows.
#include <cassert>
#include <cstdio>
#include <string_view>

namespace {

__global__ void write_to(int* cells, int index) {
  if (threadIdx.x == 33) cells[index] = 1;  // The stray write.
}

__global__ void write_shared(int* cells, int index) {
  __shared__ volatile int staged[4];
  staged[index] = 1;
  *cells = staged[0];
}

// NOLINTNEXTLINE(misc-no-recursion)
__device__ __noinline__ int descend(int depth) {
  volatile int frame[16]{depth};
  return depth == 0 ? 0 : descend(depth - 1) + frame[depth % 16];
}

__global__ void go_deep(int* cells) { *cells = descend(100); }

__global__ void insist([[maybe_unused]] int value) { assert(value == 1); }

__global__ void wait_for_ever(const volatile int* cells) {
  while (threadIdx.x == 40 && *cells != 12345) continue;  // The endless loop.
  __syncthreads();
}

__global__ void count_for_ever(int* cells) {
  while (threadIdx.x == 40 && atomicAdd(cells, 2) != 1) continue;  // The slow loop.
  __syncthreads();
}

__global__ void take_sides(int* cells) {
  if (threadIdx.x < 32) {
    __syncthreads();
    ++cells[0];
  } else {
    ++cells[1];
    __syncthreads();
  }
}

__global__ void misname_lanes() {
  if (threadIdx.x <= 16) __syncwarp(0xFFFF);
}

__global__ void wait_apart() { threadIdx.x == 0 ? __syncwarp() : __syncthreads(); }

__global__ void count_event(bool wanted) {
  if (wanted) asm volatile("pmevent 1;");
}

__global__ void tell_order() { printf("%u.%u ", blockIdx.x, threadIdx.x / 32); }

void launch(std::string_view trouble, int* cells) {
  int on_stack = 0;
  if (trouble == "overrun") write_to<<<2, 64>>>(cells, 4);
  if (trouble == "host_pointer") write_to<<<1, 64>>>(&on_stack, 0);
  if (trouble == "misaligned") write_to<<<1, 64>>>(reinterpret_cast<int*>(reinterpret_cast<char*>(cells) + 2), 0);
  if (trouble == "underrun") write_to<<<1, 64>>>(cells, -1);
  if (int* other = nullptr; trouble == "freed") {
    cudaFree(cells);  // The early free.
    cudaMalloc(&other, 16);
    write_to<<<1, 64>>>(cells, 0);
  }
  if (trouble == "shared") write_shared<<<1, 1>>>(cells, 4);
  if (trouble == "roomy_stack") cudaDeviceSetLimit(cudaLimitStackSize, 16 << 10);
  if (trouble.ends_with("stack")) go_deep<<<1, 1>>>(cells);
  if (trouble == "assert") insist<<<1, 1>>>(2);
  if (trouble == "spin") wait_for_ever<<<1, 128>>>(cells);
  if (trouble == "slow") count_for_ever<<<1, 128>>>(cells);
  if (trouble == "two_barriers") take_sides<<<1, 64>>>(cells);
  if (trouble == "mask") misname_lanes<<<1, 32>>>();
  if (trouble == "deadlock") wait_apart<<<1, 32>>>();
  if (trouble.ends_with("reached")) count_event<<<1, 1>>>(trouble == "reached");
  if (trouble == "order") tell_order<<<8, 33>>>();
}

}  // namespace

int main(int count, char** arguments) {
  const std::string_view trouble = arguments[count - 1];
  int *cells = nullptr, devices = 0;
  cudaMalloc(&cells, 16);  // The cells.
  launch(trouble, cells);
  if (trouble == "host_read") return *cells;
  if (trouble == "call") cudaFreeMipmappedArray(nullptr);
  if (trouble == "peer" && cudaSetDevice(1) == cudaSuccess) write_to<<<1, 64>>>(cells, 0);
  if (trouble == "devices" && cudaGetDeviceCount(&devices) == cudaSuccess) return devices;
  std::printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
