#define CURAIL_CHECKED 1
#include <curail/cluster.hpp>
#include <curail/tile_map.hpp>

#include "support/support.cuh"

namespace checked_hopper_test {

using map = cr::tile_map<int, 4, 4>;

__global__ void misuse_tile(const __grid_constant__ map tiles, int mistake) {
  __shared__ map::tile tile;
  tile.load(tiles, {0, mistake == 0 ? 2 : 0});
  if (mistake == 1) tile(1, 4) = 0;
  if (mistake == 2) tile.store(tiles, {-1, 0});
  const map copy = tiles;
  if (mistake == 3) tile.load(copy, {0, 0});
}

TEST_CASE("a checked kernel names a tile's mistakes, and the context survives") {
  cr::device_tensor<int, 2> matrix({8, 8});
  const auto run = [&](int mistake) { cr::launch<1, 1>(misuse_tile, matrix, mistake), cr::synchronize(); };
  CHECK_SAYS(cr::kernel_fault, run(0), "a tile begins at 2 on axis 1, and must begin at a multiple of 4",
             "_test.cu:13");
  CHECK_SAYS(cr::kernel_fault, run(1), "index 4 is outside extent 4 of axis 1");
  CHECK_SAYS(cr::kernel_fault, run(2), "a tile is stored from -1 on axis 0");
  CHECK_SAYS(cr::kernel_fault, run(3), "__grid_constant__");
  run(4);
}

__global__ void read_peer(unsigned distance, int index, bool is_shared, cr::device_span<unsigned> seen) {
  __shared__ cr::shared_array<unsigned, 1> own;
  own[0] = blockIdx.x;
  const cr::cluster_view<const unsigned> blocks(is_shared ? own.span() : seen);
  seen[blockIdx.x] = blocks[blocks.size() - 1 - blocks.rank() + distance][index];
}

TEST_CASE("clusters have any size up to 16, chosen at run time") {
  for (const unsigned blocks : {1U, 3U, 8U, 9U, 16U}) {
    cr::device_buffer<unsigned> seen(2 * blocks);
    cr::launch(cr::cover<1>(blocks + 1).cluster(blocks), read_peer, 0U, 0, true, seen);
    CHECK((seen.to_vector()[0] == blocks - 1 && seen.to_vector().back() == blocks));
    CHECK(cr::resident<1>(read_peer).cluster(blocks).grid().x % blocks == 0);
  }
  cr::device_buffer<unsigned> seen(4);
  for (const int blocks : {0, -1, 17})
    CHECK_REFUSED(cr::launch(cr::cover<1>(4).cluster(blocks), read_peer, 0U, 0, true, seen),
                  "a cluster has 1 to 16 blocks, not " + std::to_string(blocks));
  CHECK_REFUSED(cr::launch(cr::config(4, 1).cluster(3), read_peer, 0U, 0, true, seen), "multiple of the cluster, 3");
}

TEST_CASE("a checked kernel names a cluster_view's mistakes") {
  cr::device_buffer<unsigned> seen(2);
  const auto run = [&](unsigned distance, int index, bool is_shared) {
    cr::launch(cr::config(2, 1).cluster(2), read_peer, distance, index, is_shared, seen);
    cr::synchronize();
  };
  CHECK_SAYS(cr::kernel_fault, run(1, 0, true), "index 2 is outside extent 2");
  CHECK_SAYS(cr::kernel_fault, run(0, 1, true), "index 1 is outside extent 1");
  CHECK_SAYS(cr::kernel_fault, run(0, 0, false), "needs memory that is __shared__");
}

}  // namespace checked_hopper_test
