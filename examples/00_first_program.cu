#include <curail/curail.hpp>
namespace cr = curail;

__global__ void add(cr::device_span<const float> a, cr::device_span<const float> b, cr::device_span<float> sum) {
  const auto i = cr::global_index();
  if (i < sum.size()) sum[i] = a[i] + b[i];
}

int main() {
  cr::device_buffer<float> a{10, 20, 30, 40}, b{1, 2, 3, 4}, sum(4);
  cr::launch<2, 2>(add, a, b, sum);                        // The compiler checks the shape and the arguments.
  cr::launch(cr::cover<256>(sum.size()), add, a, b, sum);  // Or take the grid from the size.
  return sum.to_vector() == std::vector<float>{11, 22, 33, 44} ? 0 : 1;
}
