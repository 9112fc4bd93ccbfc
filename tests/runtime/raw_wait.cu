// A checked fault that curail does not wait for. CTest checks what is printed, and the status.
#include <cstdio>
#include <curail/curail.hpp>

__global__ void shift(curail::device_span<int> cells) { cells[threadIdx.x + 1] = 1; }

int main() {
  curail::device_buffer<int> cells(32);
  curail::launch<1, 32>(shift, cells);
  std::printf("the raw wait gave %s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
