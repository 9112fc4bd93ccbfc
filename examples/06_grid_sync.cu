// In a cooperative launch every block is resident at once, so the whole grid can meet at a barrier.
#include <cstddef>
#include <vector>

#include "kernels/grid_sync.cuh"
#include "show.hpp"

int main() {
  std::vector<int> input(1000);
  std::vector<int> wanted(input.size());
  for (std::size_t i = 0; i < input.size(); ++i) {
    input[i] = static_cast<int>(i);
    wanted[input.size() - 1 - i] = input[i] * input[i];
  }
  show("x", input);

  cr::device_buffer<int> values(input), scratch(input.size());
  cr::launch(cr::resident<256>(square_and_mirror).cooperative(), square_and_mirror, values, scratch);
  expect("squared and mirrored", values.to_vector(), wanted);
}
