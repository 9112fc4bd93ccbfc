// Its static names are also main.cu's.
static __device__ int own = 2;

static __global__ void same_name(int* result) { *result = own; }

extern "C" int other_file() {
  int *result = nullptr, value = 0;
  cudaMalloc(&result, sizeof value);
  same_name<<<1, 1>>>(result);
  cudaMemcpy(&value, result, sizeof value, cudaMemcpyDeviceToHost);
  cudaFree(result);
  return value;
}
