// The examples in the headers' comments, each with the names that it needs. docs.cmake checks that none is missing.
#include <cuda_fp16.h>

#include <cub/device/device_reduce.cuh>
#include <curail/curail.hpp>
#include <curail/interop/cub.hpp>
#include <curail/texture.hpp>
#include <vector>

namespace cr = curail;

namespace comment_examples {

__constant__ float weights[9];

__global__ void on_tiles(curail::block<32, 8> /*shape*/, curail::device_view<float, 2> image);
__global__ void twice(curail::device_span<float> values) { values[threadIdx.x] *= 2; }
__global__ void clear(curail::device_view<float, 2> image) { image[{threadIdx.x, threadIdx.y}] = 0; }
__global__ void look(curail::texture_view<float, 2> picture, float* found) { *found = picture(1.5F, 2.5F); }
__global__ void mark(curail::surface_view<float, 2> picture) { picture.write({3, 4}, 1); }
__global__ void keep_even(curail::device_span<const int> in, curail::append_view<int> out) {
  for (const auto i : curail::grid_stride(in.size())) {
    if (in[i] % 2 == 0) out.push_back(in[i]);
  }
}

__global__ void add(cr::device_span<const float> a, cr::device_span<const float> b, cr::device_span<float> sum);
__global__ void softmax(cr::device_span<const float> in, cr::device_span<float> out);
__global__ void look_up(cr::device_span<const float> table, cr::device_span<float> keys);
__global__ void improve(cr::device_span<float> x, float* error);
__global__ void test(const float* error, cr::condition again);
__global__ void count_threads(int* total);
__global__ void kernel(float* data);

__global__ void in_a_kernel(cr::device_span<float> values, cr::device_view<float, 2> image) {
  for (const auto i : curail::grid_stride(values.size())) values[i] *= 2;
  if (const auto i = curail::global_index(); i < values.size()) values[i] *= 2;
  if (const auto at = curail::global_coord<2>(); image.shape().contains(at)) image[at] = 0;
  __shared__ curail::shared_array<float, 32, 8> tile;
  tile[{threadIdx.x, threadIdx.y}] = 0;
}

static_assert(curail::index_calculator{4, 256}.flat(1, 3) == 259);

void owners(const std::vector<float>& host_vector, const std::vector<__half>& host_values, cr::stream_ref stream) {
  curail::device_buffer<float> zeros(1000);
  curail::device_buffer<float> uploaded(host_vector);
  curail::stream_buffer<float> scratch(stream, 1000);
  const int batch = 2, heads = 3, length = 4, depth = 5;
  curail::device_tensor<__half, 4> q({batch, heads, length, depth}, host_values);
}

int one_value() {
  curail::device_value<int> total;
  curail::launch<4, 32>(count_threads, total);
  const int threads = total.get();
  return threads;
}

std::size_t images(int width, int height, const std::vector<float>& pixels) {
  curail::pitched_buffer<float, 2> image({width, height}, pixels);
  curail::launch(curail::cover<dim3{32, 8}>(image.shape()), clear, image);
  const curail::texture<float, 2, curail::sampling::linear> picture({width, height}, pixels);
  const curail::shape<2> size{1920, 1080};
  return size.size();
}

void borrowing(const cr::pitched_buffer<float, 2>& pitched) {
  const curail::borrowed_texture<float, 2, curail::sampling::linear> picture(pitched);
}

void copies(cr::device_buffer<float>& buffer, std::vector<float>& host_vector, cr::pinned_buffer<float>& pinned,
            cr::stream_ref stream) {
  curail::memcpy(host_vector, buffer);
  curail::memcpy_async(stream, buffer, pinned);
  curail::memcpy(curail::symbol(weights), host_vector);
  curail::fill(buffer, 1.5F);
  buffer.append(host_vector);
  const std::vector<float> result = buffer.to_vector();
  const std::vector<float> first_ten = curail::to_vector(buffer.subspan(0, 10));
}

void appending(const cr::device_buffer<int>& in, cr::device_buffer<int>& kept) {
  kept.reserve(in.size());
  curail::appender to_kept(kept);
  curail::launch(curail::cover<256>(in.size()), keep_even, in, to_kept);
  to_kept.commit();
}

void launches(cr::device_span<float> a, cr::device_span<float> b, cr::device_span<float> sum, cr::stream_ref stream) {
  curail::launch(curail::cover<256>(sum.size()), add, a, b, sum);
  curail::launch(stream, curail::cover<256>(sum.size()), add, a, b, sum);
  curail::launch<2, 128>(add, a, b, sum);
  const auto in = a, out = b, table = a, keys = b, buffer = a;
  const int rows = 4, n = 1024, blocks = 4, threads = 256;
  curail::launch(curail::one_block_each<256>(rows), softmax, in, out);
  curail::launch(curail::cover<256>(n).with(curail::l2_policy(table)), look_up, table, keys);
  curail::launch(curail::config(blocks, threads), twice, buffer);
}

void loops(cr::device_span<float> values, cr::tensor_view<float, 2> out) {
  curail::for_each(values.size(), [=] __device__(std::size_t i) { values[i] *= 2; });
  curail::for_each(out.extents(), [=] __device__(std::size_t row, std::size_t column) { out(row, column) = 1; });
}

float waits(cr::device_span<float> buffer) {
  curail::launch<1, 32>(twice, buffer);
  curail::synchronize();
  const curail::stream stream;
  curail::launch<1, 32>(stream, twice, buffer);
  stream.synchronize();
  curail::launch<1, 32>(stream, twice, curail::unordered(buffer));
  const float milliseconds = curail::time_ms([&] { curail::launch<1, 32>(twice, buffer); });
  return milliseconds;
}

void graphs(cr::device_span<float> buffer) {
  const curail::graph step = curail::capture([&](auto on) { curail::launch<1, 32>(on, twice, buffer); });
  step.launch();
}

void device_loop(cr::stream_ref stream, const cr::launch_config<>& everywhere, cr::device_span<float> x, float* error) {
  const auto decide = [&](auto on, auto again) { curail::launch<1, 1>(on, test, error, again); };
  curail::capture_while(stream, decide, [&](auto on) { curail::launch(on, everywhere, improve, x, error); });
}

int beside_raw_cuda(cr::stream_ref stream, cr::device_span<float> buffer, dim3 grid, dim3 block, float* data) {
  const curail::require_streams strict;
  const curail::graph step = curail::capture(stream, [&] { kernel<<<grid, block, 0, stream>>>(data); });
  void* const pointer = data;
  const std::size_t bytes = buffer.size_bytes();
  curail::check(cudaMemset(pointer, 0, bytes));
  const int count = curail::narrow<int>(buffer.size());
  return count;
}

std::vector<float> half_moved(const cr::stream& stream, cr::device_buffer<float>& buffer, dim3 grid, dim3 block) {
  kernel<<<grid, block, 0, stream.get()>>>(buffer.data());
  return buffer.to_vector();
}

void with_cub(cr::stream_ref stream, cr::device_span<const float> values, cr::device_span<float> sum) {
  curail::with_scratch(stream, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::Sum(scratch, bytes, values.data(), sum.data(), values.size(), stream.get());
  });
}

}  // namespace comment_examples
