// Built with machine code for another architecture than the card's, and no PTX.
#include "support/support.cuh"

namespace no_code_test {

__global__ void foreign() {}

TEST_CASE("a kernel with no code for this GPU says which architecture to build for") {
  const int architecture = cr::device::current().properties().compute_capability;
  CHECK_SAYS(cr::error, (cr::launch<2, 3>(foreign)), "grid 2, block 3", "-arch=sm_" + std::to_string(architecture));
}

}  // namespace no_code_test
