#include "support/order.cuh"

namespace clusters_test {

__global__ void __cluster_dims__(4, 1, 1) in_fours(cr::device_span<int> cells) {
  for (const auto i : cr::grid_stride(cells.size())) ++cells[i];
}
__global__ void __cluster_dims__(3, 2, 1) in_sixes(cr::device_span<int> cells) {
  for (const auto i : cr::grid_stride(cells.size())) ++cells[i];
}

TEST_CASE("cover and resident give whole clusters to a kernel that declares them") {
  cr::device_buffer<int> cells(1100);
  cr::launch(cr::cover<256>(cells.size()), in_fours, cells);
  cr::launch(cr::cover(cells.size(), in_fours), in_fours, cells);
  cr::launch(cr::resident<32>(in_fours), in_fours, cells);
  cr::launch(cr::resident<32>(in_sixes), in_sixes, cells);
  cr::launch(cr::cover<dim3{8, 8}>(cr::shape{8, 8}), in_sixes, cells);
  CHECK(support::all_are(cells.to_vector(), 5));
  CHECK(cr::cover(cells.size(), in_fours).grid().x % 4 == 0);
  CHECK_SAYS(cr::error, (cr::launch<3, 32>(in_fours, cells)), "__cluster_dims__ are 4 x 1 x 1");
}

}  // namespace clusters_test
