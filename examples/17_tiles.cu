// Transposes a matrix with Hopper's tile copies.
#include <numeric>

#include "kernels/transpose.cuh"
#include "show.hpp"

int main() {
  std::vector<float> values(40 * 100);
  std::iota(values.begin(), values.end(), 0.0F);
  cr::device_tensor<float, 2> in({40, 100}), out({100, 40});
  cr::memcpy(in, values);
  cr::launch<dim3{4, 2}, 64>(transpose, in, out);
  expect("the last row's start", cr::to_vector(out.view().select(0, 99).slice(0, 0, 3)), {99.0F, 199.0F, 299.0F});
}
