// PyTorch operators written with curail. torch_example.py builds them.
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <torch/library.h>

#include <cstddef>
#include <cstdint>
#include <cub/device/device_scan.cuh>
#include <curail/curail.hpp>
#include <curail/interop/cub.hpp>
#include <curail/interop/torch.hpp>

#include "kernels/layer_norm.cuh"

namespace cr = curail;

namespace operators {

at::Tensor normalise(const at::Tensor& in, const at::Tensor& weight, const at::Tensor& bias, double epsilon) {
  TORCH_CHECK(weight.numel() == in.size(-1) && bias.numel() == in.size(-1), "one weight and one bias for each column");
  at::Tensor out = at::empty(in.sizes(), in.options());
  cr::with_element_type<float, __half, __nv_bfloat16>(in, [&]<class T>() {
    cr::launch(cr::torch_stream(), cr::one_block_each<256>(in.size(0)), layer_norm<T>,
               cr::to_tensor_view<const T, 2>(in), cr::to_tensor_view<const T, 1>(weight),
               cr::to_tensor_view<const T, 1>(bias), static_cast<float>(epsilon), cr::to_tensor_view<T, 2>(out));
  });
  return out;
}

__global__ void pick_rows(cr::tensor_view<const float, 2> table, cr::tensor_view<const std::int64_t, 1> keys,
                          cr::tensor_view<float, 2> out) {
  for (const auto at : cr::grid_stride(cr::shape<2>(out.extent(1), out.extent(0)))) {
    out(at.y, at.x) = table(keys(at.y), at.x);
  }
}

/// A call that names no stream runs on PyTorch's current one. In a checked build, a bad key raises an exception that
/// names the kernel's line.
at::Tensor look_up(const at::Tensor& table, const at::Tensor& keys) {
  at::Tensor out = at::empty({keys.size(0), table.size(1)}, table.options());
  cr::launch<dim3{4, 64}, dim3{32, 8}>(pick_rows, cr::to_tensor_view<const float, 2>(table),
                                       cr::to_tensor_view<const std::int64_t, 1>(keys),
                                       cr::to_tensor_view<float, 2>(out));
  return out;
}

at::Tensor running_sum(const at::Tensor& in) {
  at::Tensor out = at::empty(in.sizes(), in.options());
  const cr::tensor_view<const int, 1, cr::contiguous_rows> values = cr::to_tensor_view<const int, 1>(in);
  const cr::stream_ref stream = cr::torch_stream();
  cr::with_scratch(stream, cr::torch_allocator(), [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, values.data(), out.data_ptr<int>(), values.size(),
                                         stream.get());
  });
  return out;
}

void copy(const at::Tensor& to, const at::Tensor& from) {
  cr::with_element_type<float, __half, __nv_fp8_e4m3>(to, [&]<class T>() {
    cr::memcpy_async(cr::torch_stream(), cr::to_tensor_view<T, 4>(to), cr::to_tensor_view<const T, 4>(from));
  });
}

__global__ void add_up(cr::tensor_view<const int, 1> values, int* total) {
  for (const auto i : cr::grid_stride(values.extent(0))) atomicAdd(total, values(i));
}

std::int64_t total(const at::Tensor& values) {
  cr::device_value<int> sum;
  cr::launch<8, 256>(cr::torch_stream(), add_up, cr::to_tensor_view<const int, 1>(values), sum);
  return sum.get();
}

std::int64_t last(const at::Tensor& values) { return cr::to_vector(cr::to_tensor_view<const int, 1>(values)).back(); }

void fill(const at::Tensor& values, std::int64_t value) {
  cr::fill(cr::to_tensor_view<int, 1>(values), cr::narrow<int>(value));
}

}  // namespace operators

TORCH_LIBRARY(curail_example, library) {
  library.def("layer_norm", operators::normalise);
  library.def("look_up", operators::look_up);
  library.def("running_sum", operators::running_sum);
  library.def("total", operators::total);
  library.def("last", operators::last);
  library.def("fill(Tensor(a!) values, int value) -> ()", operators::fill);
  library.def("copy(Tensor(a!) to, Tensor source) -> ()", operators::copy);
}
