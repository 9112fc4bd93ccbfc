// With no CUDA compiler there is no kernel: the operands go through device memory, and the host adds.
#include <curail/curail.hpp>
#include <vector>

int main() {
  const curail::device_buffer<float> a{10, 20, 30, 40};
  const curail::managed_buffer<float> b(curail::device_buffer<float>{1, 2, 3, 4});
  std::vector<float> sum = a.to_vector();
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += b[i];
  return sum == std::vector<float>{11, 22, 33, 44} ? 0 : 1;
}
