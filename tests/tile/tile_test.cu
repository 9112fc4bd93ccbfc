#include <curail/virtual_buffer.hpp>

#include "kernels/transpose.cuh"
#include "support/order.cuh"

namespace tile_test {

/// Reads the tile at `from` through its indices, adds one to each element, and stores it at `to`.
template <class Map>
__global__ void move_tile(const __grid_constant__ Map map, cr::extents<3> from, cr::extents<3> to,
                          cr::device_span<typename Map::curail_tensor::value_type> seen) {
  auto& tile = cr::dynamic_shared<typename Map::tile>()[0];
  tile.load(map, {from[0], from[1], from[2]});
  for (const auto i : cr::grid_stride(tile.size()))
    seen[i] = tile(i / tile.extent(2) / tile.extent(1), i / tile.extent(2) % tile.extent(1), i % tile.extent(2))++;
  tile.store(map, {to[0], to[1], to[2]});
}

template <class T, std::size_t... Extents>
void compare_with_model() {
  using map = cr::tile_map<T, Extents...>;
  using tile = typename map::tile;
  constexpr std::size_t unit = 16 / sizeof(T), rows = 20, pitch = 12 * unit;
  support::generator draw(sizeof(tile) + sizeof(T));
  for (int round = 0; round < 20; ++round) {
    std::vector<T> model = draw.values<T>(4 * rows * pitch), loaded(tile::size());
    cr::device_tensor<T, 3> whole({4, rows, pitch});
    cr::memcpy(whole, model);
    const cr::extents<3> sides{draw.between(1, 4), draw.between(1, rows), draw.between(1, pitch)};
    const auto place = [&](std::size_t before) {
      return cr::extents<3>{draw.between(0, 3) - before, draw.between(0, sides[1]) - before,
                            (draw.between(0, sides[2] / unit) - before) * unit};
    };
    const cr::extents<3> from = place(1), to = place(0);
    cr::device_buffer<T> seen(tile::size());
    cr::launch(cr::config<1, 96>().shared<tile>(1), move_tile<map>,
               whole.view().slice(0, 0, sides[0]).slice(1, 0, sides[1]).slice(2, 0, sides[2]), from, to, seen);

    const auto element = [&](const cr::extents<3>& origin, std::size_t i) {
      const std::size_t z = origin[0] + (i / tile::extent(2) / tile::extent(1)),
                        y = origin[1] + (i / tile::extent(2) % tile::extent(1)), x = origin[2] + (i % tile::extent(2));
      return z < sides[0] && y < sides[1] && x < sides[2] ? &model[(((z * rows) + y) * pitch) + x] : nullptr;
    };
    for (std::size_t i = 0; i < loaded.size(); ++i) loaded[i] = element(from, i) != nullptr ? *element(from, i) : T();
    for (std::size_t i = 0; i < loaded.size(); ++i) {
      if (T* const target = element(to, i)) *target = static_cast<T>(loaded[i] + 1);
    }
    REQUIRE((seen.to_vector() == loaded));
    REQUIRE((whole.to_vector() == model));
  }
}

TEST_CASE("tiles agree with a model, with each swizzle and across every edge") {
  compare_with_model<unsigned char, 2, 5, 48>();
  compare_with_model<short, 1, 11, 16, cr::swizzled>();
  compare_with_model<float, 3, 7, 16, cr::swizzled>();
  compare_with_model<double, 2, 9, 16, cr::swizzled>();
}

ORDER_CASE("a tile_map takes part in the ordering rule") {
  load(transpose);
  cr::device_buffer<float> in(64 * 32), out(64 * 32);
  const square_tiles<float> from(cr::tensor_view(in, {64, 32})), to(cr::tensor_view(out, {32, 64}));
  cr::launch<1, 32>(first, support::slow_fill<float>, in, 3.0F);
  cr::launch<dim3{1, 2}, 64>(second, transpose, from, to);
  CHECK(out.to_vector() == std::vector(out.size(), 3.0F));
  in = {};
  CHECK_REFUSED((cr::launch<1, 64>(transpose, from, to)), "argument 1", "has been freed");
  CHECK_REFUSED(square_tiles<float>(from.tensor()), "has been freed");
}

using row_tiles = cr::tile_map<const float, 64>;

__global__ void sum_in_stages(const __grid_constant__ row_tiles in, float* sum) {
  __shared__ row_tiles::tile stages[2];
  __shared__ cr::shared_array<cuda::barrier<cuda::thread_scope_block>, 1> barriers;
  auto& arrived = barriers[0];
  if (threadIdx.x == 0) {
    init(&arrived, blockDim.x);
    stages[0].load_async(in, {0}, arrived);
  }
  __syncthreads();
  for (unsigned step = 0; step * 64 < in.tensor().size(); ++step) {
    arrived.arrive_and_wait();
    if (threadIdx.x == 0 && (step + 1) * 64 < in.tensor().size())
      stages[(step + 1) % 2].load_async(in, {(step + 1) * 64}, arrived);
    atomicAdd(sum, stages[step % 2](threadIdx.x));
  }
}

TEST_CASE("load_async fills one stage while the block reads another") {
  const cr::virtual_buffer<float> ones(300, 1.0F);
  cr::device_value<float> sum(0);
  cr::launch<1, 64>(sum_in_stages, cr::tensor_view(ones, {300}), sum);
  CHECK(sum.get() == 300);
}

__constant__ row_tiles constant_map;

__global__ void copy_row(const row_tiles* given, cr::device_span<float> seen) {
  __shared__ row_tiles::tile tile;
  tile.load(given != nullptr ? *given : constant_map, {0});
  seen[threadIdx.x] = tile(threadIdx.x);
}

TEST_CASE("a map may lie in global or constant memory, and be replaced there") {
  cr::device_buffer<float> seen(64);
  cr::device_buffer<row_tiles> maps(1);
  const cr::device_buffer<float> rows[] = {cr::device_buffer<float>(64, 1.0F), cr::device_buffer<float>(64, 2.0F)};
  for (const auto& row : rows) {
    const row_tiles map[] = {cr::tensor_view(row, {64})};
    cr::memcpy(maps, map);
    cr::memcpy(cr::symbol(constant_map), map);
    for (const row_tiles* const given : {std::as_const(maps).data(), static_cast<const row_tiles*>(nullptr)}) {
      cr::launch<1, 64>(copy_row, given, seen);
      CHECK(seen.to_vector() == row.to_vector());
    }
  }
}

TEST_CASE("a tensor that TMA cannot copy is refused, by axis and limit") {
  cr::device_tensor<float, 2> matrix({8, 12}), odd({8, 6}), none({0, 6});
  using map = square_tiles<float>;
  CHECK_REFUSED(map(odd), "axis 0 has a stride of 24 bytes, and needs a multiple of 16", support::at_line(__LINE__));
  CHECK_REFUSED(map(matrix.view().permute({1, 0})), "the last axis, 1, has stride 12 and needs 1");
  CHECK_REFUSED(map(matrix.view().slice(0, 7, -1, -1)), "axis 0 has a stride of -48 bytes, outside 0 to 2^40");
  CHECK_REFUSED(map(matrix.view().slice(1, 2, 12)),
                "aligned to 8 bytes, and needs 16; slice axis 1 at a multiple of 4");
  CHECK_REFUSED(map(cr::tensor_view(matrix.data(), {1LL << 32, 4}, {0, 1})),
                "axis 0 has extent 4294967296, and the limit is 2^31");
  CHECK_REFUSED((cr::launch<1, 32>(transpose, odd, matrix)), "a stride of 24 bytes", support::at_line(__LINE__));
  CHECK(map(odd.view().slice(0, 0, 1)).tensor().size() == 6);
  CHECK(map(none).tensor().empty());
}

}  // namespace tile_test
