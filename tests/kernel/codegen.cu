// Each kernel through curail and by hand, with the same index width. codegen.sh compares their machine code.
#include <cstddef>
#include <curail/curail.hpp>

#include "kernel/rotation_by_hand.cuh"
#include "kernels/rotation.cuh"

namespace cr = curail;
using std::size_t;

__device__ inline size_t along_x() { return (size_t{blockIdx.x} * blockDim.x) + threadIdx.x; }
__device__ inline size_t along_y() { return (size_t{blockIdx.y} * blockDim.y) + threadIdx.y; }
__device__ inline bool is_border(size_t x, size_t y, size_t width, size_t height) {
  return x == 0 || y == 0 || x + 1 >= width || y + 1 >= height;
}

[[gnu::used]] const void* const rotations[] = {reinterpret_cast<const void*>(rotate),
                                               reinterpret_cast<const void*>(rotate_by_hand)};

extern "C" {

__global__ void add_curail(cr::device_span<const float> a, cr::device_span<const float> b, cr::device_span<float> sum) {
  const auto i = cr::global_index();
  if (i < sum.size()) sum[i] = a[i] + b[i];
}
__global__ void add_by_hand(const float* a, const float* b, float* sum, size_t n) {
  const size_t i = along_x();
  if (i < n) sum[i] = a[i] + b[i];
}

__global__ void reverse_curail(cr::device_span<int> d) {
  __shared__ cr::shared_array<int, 64> s;
  const unsigned t = threadIdx.x;
  s[t] = d[t];
  __syncthreads();
  d[t] = s[d.size() - 1 - t];
}
__global__ void reverse_by_hand(int* d, size_t n) {
  __shared__ int s[64];
  const unsigned t = threadIdx.x;
  s[t] = d[t];
  __syncthreads();
  d[t] = s[n - 1 - t];
}

__global__ void stencil_curail(cr::device_view<const float, 2> in, cr::device_view<float, 2> out) {
  const auto [x, y] = cr::global_coord<2>();
  if (is_border(x, y, out.shape().x, out.shape().y)) return;
  out[{x, y}] = in[{x - 1, y}] + in[{x + 1, y}] + in[{x, y - 1}] + in[{x, y + 1}];
}
__global__ void stencil_by_hand(const char* in, size_t in_pitch, char* out, size_t out_pitch, size_t width,
                                size_t height) {
  const size_t x = along_x(), y = along_y();
  if (is_border(x, y, width, height)) return;
  const auto row = [=](size_t index) { return reinterpret_cast<const float*>(in + (index * in_pitch)); };
  reinterpret_cast<float*>(out + (y * out_pitch))[x] = row(y)[x - 1] + row(y)[x + 1] + row(y - 1)[x] + row(y + 1)[x];
}

__global__ void stride_curail(float factor, cr::device_span<const float> x, cr::device_span<float> y) {
  for (const auto i : cr::grid_stride(y.size())) y[i] += factor * x[i];
}
__global__ void stride_by_hand(float factor, const float* x, float* y, size_t n) {
  const unsigned threads = blockDim.x * blockDim.y * blockDim.z;
  const size_t block = (size_t{(blockIdx.z * gridDim.y) + blockIdx.y} * gridDim.x) + blockIdx.x;
  const size_t first = (block * threads) + ((((threadIdx.z * blockDim.y) + threadIdx.y) * blockDim.x) + threadIdx.x);
  for (size_t i = first; i < n; i += size_t{gridDim.z * gridDim.y} * gridDim.x * threads) y[i] += factor * x[i];
}
__global__ void stride_of_flat_launch(float factor, const float* x, float* y, size_t n) {
  for (size_t i = along_x(); i < n; i += size_t{gridDim.x} * blockDim.x) y[i] += factor * x[i];
}

// Without the promise, every store would make the compiler load in[0] again.
__global__ void restrict_curail(cr::device_span<const float> in, cr::device_span<float> out) {
  for (size_t i = 0; i < 8; ++i) out[i] += cr::load_read_only(in, 0);
}
__global__ void restrict_by_hand(const float* __restrict__ in, float* __restrict__ out) {
  for (size_t i = 0; i < 8; ++i) out[i] += in[0];
}

__global__ void tensor_curail(cr::tensor_view<const float, 4> in, cr::tensor_view<float, 2> out) {
  const auto [x, y] = cr::global_coord<2>();
  if (y < in.extent(2) && x < in.extent(3)) out(x, y) = in(blockIdx.z, threadIdx.z, y, x);
}
__global__ void tensor_by_hand(const float* in, size_t height, size_t width, long s0, long s1, long s2, long s3,
                               float* out, long t0, long t1) {
  const size_t x = along_x(), y = along_y();
  if (y < height && x < width)
    out[(x * t0) + (y * t1)] = in[(blockIdx.z * s0) + (threadIdx.z * s1) + (y * s2) + (x * s3)];
}

__global__ void narrow_curail(cr::tensor_view<const float, 3, cr::contiguous_rows, int> in,
                              cr::tensor_view<float, 2, cr::any_strides, int> out) {
  const auto [x, y] = cr::global_coord<2, unsigned>();
  const unsigned depth = in.extent(0), height = in.extent(1), width = in.extent(2);
  if (blockIdx.z < depth && y < height && x < width) out(x, y) = in(blockIdx.z, y, x);
}
__global__ void narrow_by_hand(const float* in, unsigned depth, unsigned height, unsigned width, int s0, int s1,
                               float* out, int t0, int t1) {
  const unsigned x = (blockIdx.x * blockDim.x) + threadIdx.x, y = (blockIdx.y * blockDim.y) + threadIdx.y;
  if (blockIdx.z < depth && y < height && x < width)
    out[static_cast<int>((x * t0) + (y * t1))] = in[static_cast<int>((blockIdx.z * s0) + (y * s1) + x)];
}

__global__ void part_curail(cr::tensor_view<float, 3> t) {
  t.select(0, threadIdx.z).permute({1, 0})(threadIdx.x, threadIdx.y) += 1;
}
__global__ void part_by_hand(float* t, long s0, long s1, long s2) {
  t[(threadIdx.x * s2) + (threadIdx.y * s1) + (threadIdx.z * s0)] += 1;
}

__global__ void row_curail(cr::tensor_view<float, 2, cr::contiguous_rows> t) { t.row(blockIdx.x)[threadIdx.x] += 1; }
__global__ void row_by_hand(float* t, long pitch) { (t + (blockIdx.x * pitch))[threadIdx.x] += 1; }
}
