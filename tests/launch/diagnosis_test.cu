// Launches that CUDA itself refuses. The simulator is told what nvcc would know.
#include "support/support.cuh"

namespace diagnosis_test {

__global__ void __launch_bounds__(128) bounded() {}

/// Keeps far more than 64 values alive at once.
__global__ void hungry(volatile float* cells) {
  float held[120];
#pragma unroll
  for (float& value : held) value = *cells;
#pragma unroll
  for (int i = 119; i >= 0; --i) *cells = held[i];
}

void on_the_host() {}

TEST_CASE("CUDA's refusal is explained") {
#ifdef CURAIL_SIMULATOR
  cr::sim::set_kernel_properties(bounded, {.max_threads = 128});
  cr::sim::set_kernel_properties(hungry, {.registers = 128});
  cr::sim::set_kernel_properties(on_the_host, {.is_global = false});
#endif
  cr::device_value<float> cell;
  CHECK_SAYS(cr::error, (cr::launch<2, 256>(bounded)), "diagnosis_test::bounded() with grid 2, block 256",
             "__launch_bounds__ allow at most 128");
  CHECK_SAYS(cr::error, cr::launch(cr::resident<256>(bounded).cooperative(), bounded), "allow at most 128");
  CHECK_SAYS(cr::error, (cr::launch<1, 1024>(hungry, cell)), "hungry", "registers a thread, a block has at most");
  CHECK_SAYS(cr::error, (cr::launch<1, 1>(on_the_host)), "not a __global__ function");
  CHECK_SAYS(cr::error, cr::launch(cr::config(1, 1).shared<int>(1), on_the_host), "not a __global__ function");
  CHECK_SAYS(cr::error, (cr::launch<1, 1>(static_cast<void (*)()>(nullptr))), "not a __global__ function");
  CHECK(cudaPeekAtLastError() == cudaSuccess);
  cr::launch<2, 128>(bounded);
  cr::synchronize();
}

}  // namespace diagnosis_test
