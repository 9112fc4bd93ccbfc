// Makes a handle of each library, runs a kernel of its own, and then computes with the library that the argument names.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cufft.h>
#include <curand.h>
#include <cusparse.h>

#include <cstdio>
#include <string_view>

__global__ void own_kernel(float* cells) { cells[threadIdx.x] = 1; }

int main(int /*count*/, char** arguments) {
  const std::string_view name = arguments[1];
  float* cells = nullptr;
  cublasHandle_t blas = nullptr;
  cublasLtHandle_t light = nullptr;
  cusparseHandle_t sparse = nullptr;
  cusparseMatDescr_t matrix = nullptr;
  curandGenerator_t generator = nullptr, on_host = nullptr;
  cufftHandle plan = 0;
  float drawn = -1;
  const int statuses[] = {cudaMallocManaged(&cells, 1024),
                          cublasCreate(&blas),
                          cublasSetStream(blas, nullptr),
                          cublasSetMathMode(blas, CUBLAS_DEFAULT_MATH),
                          cublasLtCreate(&light),
                          cusparseCreate(&sparse),
                          cusparseCreateMatDescr(&matrix),
                          cusparseSetMatType(matrix, CUSPARSE_MATRIX_TYPE_GENERAL),
                          cufftPlan1d(&plan, 8, CUFFT_C2C, 1),
                          curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT),
                          curandSetPseudoRandomGeneratorSeed(generator, 1),
                          curandCreateGeneratorHost(&on_host, CURAND_RNG_PSEUDO_DEFAULT),
                          curandSetPseudoRandomGeneratorSeed(on_host, 1),
                          curandGenerateUniform(on_host, &drawn, 1)};
  for (const int each : statuses) {
    if (each != 0) return 1;
  }
  own_kernel<<<1, 32>>>(cells);
  cudaDeviceSynchronize();
  std::printf("%g, %.3f, %s\n", cells[0], drawn, cublasGetStatusName(CUBLAS_STATUS_SUCCESS));
  auto* const pairs = reinterpret_cast<cufftComplex*>(cells);
  if (name == "cublas") cublasSscal(blas, 1, &drawn, cells, 1);
  if (name == "cufft") cufftExecC2C(plan, pairs, pairs, CUFFT_FORWARD);
  if (name == "curand") curandGenerateUniform(generator, cells, 1);
  if (name == "cusparse") cusparseXcoo2csr(sparse, nullptr, 0, 0, nullptr, CUSPARSE_INDEX_BASE_ZERO);
  return cublasDestroy(blas) + cublasLtDestroy(light) + cusparseDestroy(sparse) + cufftDestroy(plan) +
         curandDestroyGenerator(generator);
}
