// With other.cu, a program that uses what nvcc's flags change. It prints the same however it is built.
#include <cstdio>
#include <thread>

extern "C" int other_file();

static __device__ int own = 1;
__managed__ int managed = 20;

static __global__ void same_name(int* result) { *result = own; }

__global__ void greet() {
  printf("%5d|%-4s|%.2f|%llx|%c|%*d|%.2s|100%%\n", managed++, "ab", 0.125F, 1ULL << 40, 'z', 3, 7, "xyz");
}

int main() {
  int *result = nullptr, value = 0;
  cudaMalloc(&result, sizeof value);
  std::thread([&] {
    same_name<<<1, 1>>>(result);
    cudaMemcpy(&value, result, sizeof value, cudaMemcpyDeviceToHost);
  }).join();
  greet<<<1, 1>>>();
  cudaDeviceSynchronize();
  std::printf("%d %d %d\n", value, other_file(), managed);

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM  // The legacy stream cannot be captured.
  cudaGraph_t graph = nullptr;
  cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal);
  greet<<<1, 1>>>();
  cudaStreamEndCapture(nullptr, &graph);
  cudaGraphDestroy(graph);
#endif
  cudaFree(result);
  return cudaGetLastError();
}
