// One sum four ways: explicit memory, managed memory, an existing pointer kernel, and 16 bytes at a time.
#include <algorithm>
#include <vector>

#include "kernels/vector_add.cuh"
#include "show.hpp"

int main() {
  const std::vector<float> left{10, 20, 30, 40};
  const std::vector<float> right{1, 2, 3, 4};
  const std::vector<float> wanted{11, 22, 33, 44};
  show("a", left);
  show("b", right);

  const cr::device_buffer<float> a(left);
  const cr::device_buffer<float> b(right);
  cr::device_buffer<float> sum(a.size());
  cr::launch(cr::cover<256>(sum.size()), add, a, b, sum);
  expect("a + b", sum.to_vector(), wanted);

  cr::fill(sum, 0);
  cr::launch<2, 2>(add_pointers<float>, a, b, sum, cr::narrow<int>(sum.size()));
  expect("through pointers", sum.to_vector(), wanted);

  cr::fill(sum, 0);
  cr::launch<1, 4>(add_unguarded, a, b, sum);
  expect("with no guard", sum.to_vector(), wanted);

  cr::fill(sum, 0);
  cr::launch(cr::cover<256>(cr::wide_count<float>(sum.size())), add_wide, a, b, sum);
  expect("16 bytes at a time", sum.to_vector(), wanted);

  const int n = 1'000'000;
  cr::managed_buffer<float> ones(n, 1.0F), twos(n, cr::uninitialized), threes(n);
  std::fill(twos.begin(), twos.end(), 2.0F);
  twos.prefetch_to_device();
  cr::launch(cr::cover<256>(n), add, ones, twos, threes);
  threes.prefetch_to_host();  // Waits, so the host may read next.
  expect("managed ones + twos", std::vector(threes.begin(), threes.end()), std::vector<float>(n, 3));
}
