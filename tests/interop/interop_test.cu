#define CCCL_ENABLE_ASSERTIONS

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>

#include <curail/interop/foreign_tensor.hpp>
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

TEST_CASE("a tensor and an mdspan convert both ways") {
  cr::device_tensor<int, 3> box({2, 3, 2});
  const auto cells = cr::to_mdspan(box.view().permute({2, 1, 0}));
  cr::launch<1, dim3{2, 3, 2}>(through_mdspan, cells);
  CHECK(box.to_vector() == std::vector{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  CHECK(cr::to_vector(cr::to_tensor_view(cells).select(1, 0)) == std::vector{0, 6, 1, 7});
  const cuda::std::mdspan<int, cuda::std::extents<int, 2, 3>, cuda::std::layout_left> columns(box.data());
  CHECK(cr::to_vector(cr::to_tensor_view(columns)) == std::vector{0, 2, 4, 1, 3, 5});
  CHECK(cr::to_mdspan(box).stride(0) == 6);
  CHECK_REFUSED(cr::to_mdspan(box.view().slice(1, 2, 0, -1)), "axis 1 has -2");
  CHECK_REFUSED(cr::to_mdspan(cr::tensor_view<int, 2>(box.data(), {2, 2}, {1, 1})), "at least 2, and axis 0 has 1");
  CHECK_REFUSED(cr::to_mdspan(box.view().slice(1, 0, 3, 2)), "at least 8, and axis 0 has 6");
  CHECK(cr::to_mdspan(box.view().slice(1, 1, 2)).stride(0) == 6);
}

template <class T>
__global__ void widen_transposed(cr::tensor_view<const T, 2> in, cr::tensor_view<float, 2> out) {
  out(threadIdx.x, threadIdx.y) = static_cast<float>(in(threadIdx.y, threadIdx.x));
}

TEST_CASE_TEMPLATE("half and fp8 types are a tensor's elements", T, __half, __nv_bfloat16, __nv_fp8_e4m3,
                   __nv_fp8_e5m2) {
  cr::device_tensor<T, 2> in({2, 2}, {T(1.0F), T(2.0F), T(3.0F), T(4.0F)});
  cr::fill(in.view().select(1, 1), T(0.5F));
  cr::device_tensor<float, 2> out({2, 2});
  cr::launch<1, dim3{2, 2}>(widen_transposed, in, out);
  CHECK(out.to_vector() == std::vector<float>{1, 3, 0.5, 0.5});
  CHECK(static_cast<float>(cr::to_vector(in.view().permute({1, 0}))[1]) == 3);
  CHECK(cr::detail::code_of<T>().bits == 8 * sizeof(T));
}

TEST_CASE("Thrust sees the same elements") {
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
