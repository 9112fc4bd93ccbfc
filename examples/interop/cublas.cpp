// A pitch is cuBLAS's leading dimension. This is a .cpp file: the host API needs no nvcc.
#include <cublas_v2.h>

#include <curail/curail.hpp>
#include <stdexcept>
#include <vector>

#include "show.hpp"

namespace cr = curail;

static void check_blas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

int main() {
  const cr::stream stream;
  const cr::pitched_buffer<float, 2> columns({2, 3}, std::vector<float>{1, 2, 3, 4, 5, 6});
  const cr::device_buffer<float> x{1, 10, 100};
  cr::device_buffer<float> y(2);

  cublasHandle_t blas = nullptr;
  check_blas(cublasCreate(&blas));
  check_blas(cublasSetStream(blas, stream.get()));
  const float one = 1;
  const int leading = cr::narrow<int>(columns.pitch_bytes() / sizeof(float));
  check_blas(cublasSgemv(blas, CUBLAS_OP_N, 2, 3, &one, columns.data(), leading, x.data(), 1, &one, y.data(), 1));
  expect("A x", y.to_vector(), {531, 642});
  check_blas(cublasDestroy(blas));
}
