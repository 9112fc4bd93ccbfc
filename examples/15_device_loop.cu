// A conjugate-gradient solver decides on the device when to stop, so the host waits once and not after every step.
#include <algorithm>
#include <cmath>

#include "kernels/conjugate_gradient.cuh"
#include "show.hpp"

int main() {
  constexpr std::size_t size = 300;
  std::vector<float> wanted(size), b(size);
  for (std::size_t i = 0; i < size; ++i) wanted[i] = static_cast<float>(i % 7);
  for (std::size_t i = 0; i < size; ++i) {
    b[i] = (gradient::diagonal * wanted[i]) - (i > 0 ? wanted[i - 1] : 0) - (i + 1 < size ? wanted[i + 1] : 0);
  }

  gradient::solver solver(b);
  solver.steps_until({.error = 1e-6F, .most_steps = 1000}).launch();
  std::vector<float> x = solver.x.to_vector();
  std::cout << "  " << solver.now.get().steps << " steps in one replay\n";
  std::transform(x.begin(), x.end(), x.begin(), [](float each) { return std::abs(std::round(each)); });
  expect("x", x, wanted);
}
