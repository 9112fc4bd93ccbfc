// Two planted bugs, and what curail says about them. Built with curail::racecheck.
#include <curail/curail.hpp>
#include <iostream>

namespace cr = curail;

__global__ void shift_left(cr::device_span<const int> in, cr::device_span<int> out) {
  const auto i = cr::global_index();
  if (i < out.size()) out[i] = in[i + 1];  // The last thread reads past the end.
}

__global__ void total(cr::device_span<const int> in, int* sum) {
  *sum += in[cr::global_index()];  // Needs atomicAdd.
}

static bool wait_and_report() {
  try {
    cr::synchronize();
    return false;
  } catch (const cr::error& fault) {
    std::cout << "  " << fault.what() << '\n';
    return true;
  }
}

int main() {
  cr::device_buffer<int> in{1, 2, 3, 4}, out(4);
  cr::launch<2, 2>(shift_left, in, out);
  const bool found_overrun = wait_and_report();

  cr::device_value<int> sum;
  cr::launch<2, 2>(total, in, sum);
  const bool found_race = wait_and_report();
  return found_overrun && found_race ? 0 : 1;
}
