// Three ways to get one number back, and the one that cannot work.
#include <iostream>

#include "kernels/scalar_result.cuh"
#include "show.hpp"

namespace cr = curail;

int main() {
  cr::device_value<int> sum;
  cr::launch<1, 1>(add_scalars, 2, 3, sum);
  expect<int>("2 + 3 in a device_value", {sum.get()}, {5});

  cr::managed_buffer<int> shared_sum(1);
  cr::launch<1, 1>(add_scalars, 2, 3, shared_sum);
  cr::launch<1, 1>(add_into_global, 2, 3);
  cr::synchronize();
  expect<int>("in a managed_buffer", {shared_sum[0]}, {5});
  expect<int>("in a __managed__ global", {managed_sum}, {5});

  // Where the device can reach pageable memory, as on Grace Hopper, this is no mistake.
  if (cr::device::current().properties().pageable_memory_access) return 0;
  try {
    int local = 0;
    cr::launch<1, 1>(add_scalars, 2, 3, &local);
    return 1;
  } catch (const cr::usage_error& refusal) {
    std::cout << "  in a host local: " << refusal.what() << '\n';
  }
}
