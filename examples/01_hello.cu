// A launch queues a kernel and returns. A wait lets it finish, and throws if it went wrong.
#include <iostream>

#include "kernels/hello.cuh"

namespace cr = curail;

int main() {
  std::cout << "Running on " << cr::device::current().properties().name << '\n' << std::flush;
  cr::launch<2, 3>(hello);
  cr::synchronize();
}
