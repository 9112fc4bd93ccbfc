#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>

#include <curail/interop/libcudacxx.hpp>
#include <curail/interop/nvtx.hpp>
#include <curail/interop/thrust.hpp>

#include "support/support.cuh"

namespace interop_test {

__global__ void through_span(cuda::std::span<int> cells) { cr::to_device_span(cells)[threadIdx.x] += 1; }

template <class Mdspan>
__global__ void through_mdspan(Mdspan cells) {
  cells(threadIdx.x, threadIdx.y, threadIdx.z) = static_cast<int>(cr::global_index<3>());
}

TEST_CASE("libcu++ sees the same elements") {
  const cr::nvtx_range range("libcu++");
  cr::device_buffer<int> line{1, 2};
  cr::launch<1, 2>(through_span, cr::to_cuda_span(line));
  CHECK(line.to_vector() == std::vector{2, 3});

  cr::pitched_buffer<int, 3> box({2, 3, 2});
  const auto cells = cr::to_mdspan(box);
  cr::launch<1, dim3{2, 3, 2}>(through_mdspan, cells);
  CHECK(box.to_vector() == std::vector{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  cr::pitched_buffer<char3, 2> odd({2, 2});
  CHECK_REFUSED(cr::to_mdspan(odd), "no multiple of 3");
}

TEST_CASE("so does Thrust") {
  thrust::device_vector<int> theirs(3, 4);
  const cr::device_buffer<int> ours(cr::to_device_span(theirs));
  CHECK(thrust::reduce(cr::thrust_begin(ours), cr::thrust_end(ours)) == 12);
}

__global__ void widen(const __half2* halves, const __nv_bfloat162* brains, __half2 extra, float* sum) {
  // NOLINTNEXTLINE(performance-unnecessary-value-param): a kernel takes values.
  *sum = __high2float(halves[1]) + __low2float(brains[0]) + __low2float(extra);
}

TEST_CASE("half and bfloat16 pairs are elements") {
  const cr::device_buffer<__half2> halves(2, __floats2half2_rn(1, 2));
  const cr::device_buffer<__nv_bfloat162> brains{__floats2bfloat162_rn(4, 8)};
  cr::device_value<float> sum;
  cr::launch<1, 1>(widen, halves, brains, halves.to_vector()[0], sum);
  CHECK(sum.get() == 7);
}

}  // namespace interop_test
