// Built with -G, and linked with debug_host.cpp, which asks for nothing.
#include <curail/curail.hpp>

namespace cr = curail;

__global__ void store(cr::device_span<int> cells, int index) { cells[index] = 1; }

void store_on_device(cr::managed_buffer<int>& cells, int index) {
  static_assert(cr::is_checked == WANTS_CHECKS);
  cells[1] = 2;
  cr::launch<1, 1>(store, cells, index);
}
