#include "kernels/matrix_product.cuh"
#include "mode_kernels.hpp"

namespace {

__global__ void add(cr::device_span<const float> a, cr::device_span<const float> b, cr::device_span<float> sum) {
  const auto i = cr::global_index();
  if (i < sum.size()) sum[i] = a[i] + b[i];
}

}  // namespace

template <bool Checked>
void mode_kernels<Checked>::launch_add(const float* a, const float* b, float* sum, std::size_t count) {
  cr::launch(cr::cover<256>(count), add, cr::device_span(a, count), cr::device_span(b, count),
             cr::device_span(sum, count));
}

template <bool Checked>
template <bool PlainThreadIdx>
void mode_kernels<Checked>::launch_multiply(const float* a, const float* b, float* c, std::size_t side) {
  const cr::shape size{side, side};
  const auto square = [&](auto* cells) { return cr::device_view(cr::device_span(cells, size.size()), size); };
  cr::launch(cr::cover<dim3{16, 16}>(size), multiply<PlainThreadIdx>, square(a), square(b), square(c));
}

template struct mode_kernels<cr::is_checked>;
template void mode_kernels<cr::is_checked>::launch_multiply<false>(const float*, const float*, float*, std::size_t);
template void mode_kernels<cr::is_checked>::launch_multiply<true>(const float*, const float*, float*, std::size_t);
