#include <curail/curail.hpp>
namespace cr = curail;

__global__ void add(cr::device_span<const float> a, cr::device_span<const float> b, cr::device_span<float> sum) {
  const auto i = cr::global_index();
  if (i < sum.size()) sum[i] = a[i] + b[i];
}

int main() {
  std::vector<float> host{10, 20, 30, 40};
  cr::device_buffer<float> a(4), sum(4);          // Zeroed, and freed at the end of the scope.
  cr::managed_buffer<float> b{1, 2, 3, 4};        // The host can index this one.
  cr::memcpy(a, host);                            // Checks the types and the sizes.
  cr::launch<2, 2>(add, a, b, sum);               // The compiler checks the shape and the arguments.
  b[3] = 0;                                       // Waits for the kernel, which reads b.
  cr::memcpy(host, sum);                          // 11, 22, 33, 44
  constexpr cr::index_calculator threads{2, 2};   // The arithmetic of global_index, on the host.
  return host[threads.flat(1, 1)] == 44 ? 0 : 1;  // The element of block 1, thread 1.
}
