// Indices, loops, views and shared memory, as kernels see them.
#include <cstdint>
#include <vector>

#include "support/support.cuh"

namespace device_code_test {

struct thread_record {
  uint3 block, thread;
  bool agrees;
};

__global__ void record_threads(cr::device_span<thread_record> records) {
  const auto flat = cr::global_index<3>();
  const auto [x, y, z] = cr::global_coord<3>();
  const cr::index_calculator threads{gridDim, blockDim};
  const std::size_t width = std::size_t{gridDim.x} * blockDim.x;
  records[flat] = {blockIdx, threadIdx,
                   threads.flat(blockIdx, threadIdx) == flat && cr::global_index<3, std::uint32_t>() == flat &&
                       cr::global_index<2>() == x + (y * width) && cr::global_index() == x &&
                       cr::global_coord<3, int>() == cr::coord<3, int>{x, y, z}};
}

TEST_CASE("the device and the host number threads alike") {
  support::generator random(11);
  for (int round = 0; round < 20; ++round) {
    const cr::shape grid{random.between(1, 4), random.between(1, 4), random.between(1, 3)};
    const cr::shape block{random.between(1, 9), random.between(1, 5), random.between(1, 4)};
    const cr::index_calculator threads{grid, block};
    cr::device_buffer<thread_record> records(threads.size());
    cr::launch(cr::config(grid, block), record_threads, records);
    std::size_t flat = 0;
    for (const thread_record& record : records.to_vector()) {
      const auto [in_grid, in_block] = threads.locate(flat++);
      REQUIRE((record.agrees && in_grid == record.block && in_block == record.thread));
    }
  }
}

template <int Rank>
__global__ void visit(cr::device_view<int, Rank> visits) {
  for (const auto at : cr::grid_stride(visits.shape())) atomicAdd(&visits[at], 1);
}

__global__ void visit_line(cr::device_span<int> visits, int count) {
  for (const auto i : cr::grid_stride(count)) atomicAdd(&visits[i], 1);
  for (const auto at : cr::grid_stride(cr::shape<1>(visits.size()))) atomicAdd(&visits[at], 10);
}

TEST_CASE("grid_stride visits each element once, whatever the launch") {
  support::generator random(12);
  const auto small = [&] { return random.between(1, 4); };
  const auto size = [&] { return random.between(0, 14); };
  for (int round = 0; round < 40; ++round) {
    cr::device_buffer<int> line(size() * 3);
    cr::pitched_buffer<int, 2> plane({size(), size()});
    cr::pitched_buffer<int, 3> box({size(), size(), size()});
    cr::launch(cr::config(small(), small()), visit_line, line, cr::narrow<int>(line.size()));
    cr::launch(cr::config({small(), small()}, {small(), small()}), visit<2>, plane);
    cr::launch(cr::config({small(), small(), small()}, {small(), small(), small()}), visit<3>, box);
    CHECK(line.to_vector() == std::vector(line.size(), 11));
    CHECK(plane.to_vector() == std::vector(plane.size(), 1));
    CHECK(box.to_vector() == std::vector(box.size(), 1));
  }
  cr::device_buffer<int> line(3);
  cr::launch<1, 2>(visit_line, line, -1);
  CHECK(line.to_vector() == std::vector(3, 10));
}

__global__ void transpose_box(cr::block<2, 3, 4> block, cr::device_span<int> out) {
  __shared__ cr::shared_array<int, block.x, block.y, block.z> cells;
  cells[{threadIdx.x, threadIdx.y, threadIdx.z}] =
      static_cast<int>((100 * threadIdx.z) + (10 * threadIdx.y) + threadIdx.x);
  __syncthreads();
  const auto& readable = cells;
  const auto i = cr::global_index<3>();
  out[i] = cells.span()[i] + readable[{1, 0, 0}];
}

TEST_CASE("a shared_array has x contiguous") {
  cr::device_buffer<int> out(24);
  cr::launch<1, dim3{2, 3, 4}>(transpose_box, out);
  const auto cells = out.to_vector();
  CHECK(std::vector(cells.begin(), cells.begin() + 8) == std::vector{1, 2, 11, 12, 21, 22, 101, 102});
  CHECK(cells.back() == 322);
}

template <class T>
__global__ void sum_dynamic(T* total, std::size_t* misalignment) {
  const auto cells = cr::dynamic_shared<T>();
  for (const auto i : cr::grid_stride(cells.size())) cells[i] = 1;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (const T cell : cells) *total += cell;
  *misalignment = reinterpret_cast<std::uintptr_t>(cells.data()) % 16;
}

TEST_CASE_TEMPLATE("dynamic shared memory is a sized, aligned span of any type", T, float, double) {
  cr::device_value<T> total;
  cr::device_value<std::size_t> misalignment(1);
  cr::launch(cr::config<1, 32>().shared<T, 77>(), sum_dynamic<T>, total, misalignment);
  CHECK(total.get() == 77);
  CHECK(misalignment.get() == 0);
}

__global__ void take_parts(cr::device_span<int> cells) {
  const cr::device_view<int, 2> rows(cells.subspan(2, 6), {3, 2});
  rows.subview({1, 1}, {2, 1})[{threadIdx.x, 0}] = cr::load_read_only(rows, {1, 0}) + cr::load_read_only(cells, 0);
}

TEST_CASE("a kernel can take parts of a view, and read through one") {
  cr::device_buffer<int> cells{3, 0, 0, 4, 0, 0, 0, 0, 0};
  cr::launch<1, 2>(take_parts, cells);
  CHECK(cells.to_vector() == std::vector{3, 0, 0, 4, 0, 0, 7, 7, 0});
}

template <class T>
__global__ void copy_wide(cr::device_span<const T> from, cr::device_span<T> to) {
  for (const auto pack : cr::grid_stride(cr::wide_count<T>(from.size())))
    cr::store_wide(to, pack, cr::load_wide(from, pack));
}

TEST_CASE_TEMPLATE("wide access pads a short source and stops at a short destination", T, std::uint8_t, short, double) {
  const auto values = support::generator(13).values<T>(50);
  const cr::device_buffer<T> from(values);
  cr::device_buffer<T> to(50, T{101});
  cr::launch<1, 2>(copy_wide<T>, from.subspan(1, 33), to.subspan(0, 34));
  std::vector<T> wanted(values.begin() + 1, values.begin() + 34);
  wanted.push_back(0);
  wanted.resize(50, T{101});
  CHECK(to.to_vector() == wanted);
}

__global__ void count_visits(cr::device_span<int> flat, cr::device_view<int, 2> image, cr::device_view<int, 3> volume) {
  for (const auto i : cr::grid_stride(flat.size())) atomicAdd(&flat[i], 1);
  for (const auto at : cr::grid_stride(image.shape())) atomicAdd(&image[at], 1);
  for (const auto at : cr::grid_stride(volume.shape())) atomicAdd(&volume[at], 1);
}

TEST_CASE("grid_stride visits each element once in a launch of any shape") {
  support::generator random(25);
  for (int round = 0; round < 30; ++round) {
    const auto side = [&](std::size_t most) { return static_cast<unsigned>(random.between(1, most)); };
    const dim3 grid{side(3), side(3), side(3)}, block = round == 0 ? dim3{32, 8} : dim3{side(9), side(5), side(3)};
    cr::device_buffer<int> flat(side(2000));
    cr::pitched_buffer<int, 2> image({side(30), side(60)});
    cr::pitched_buffer<int, 3> volume({side(12), side(12), side(12)});
    cr::launch(cr::config(grid, block), count_visits, flat, image, volume);
    REQUIRE(flat.to_vector() == std::vector(flat.size(), 1));
    REQUIRE(image.to_vector() == std::vector(image.size(), 1));
    REQUIRE(volume.to_vector() == std::vector(volume.size(), 1));
  }
}

struct alignas(128) tile {
  char bytes[128];
};

template <class T, std::size_t Alignment>
__global__ void use_aligned_shared(std::size_t* misalignment) {
  __shared__ volatile char before[24];
  const cr::device_span<T> all = cr::dynamic_shared<T, Alignment>();
  before[0] = 0;
  all[all.size() - 1] = T{};
  *misalignment = (reinterpret_cast<std::uintptr_t>(all.data()) % (Alignment < alignof(T) ? alignof(T) : Alignment)) +
                  static_cast<std::size_t>(before[0]);
}

TEST_CASE("dynamic shared memory has its type's alignment, or a larger one that is asked for") {
  cr::device_value<std::size_t> misalignment(1);
  for (const auto kernel :
       {use_aligned_shared<tile, 1>, use_aligned_shared<float, 128>, use_aligned_shared<char, 1024>}) {
    cr::launch(cr::config(1, 1).shared<tile>(9), kernel, misalignment);
    CHECK(misalignment.get() == 0);
  }
}

}  // namespace device_code_test
