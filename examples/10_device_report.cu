// Lists the devices, and sends a few values through each.
#include <curail/curail.hpp>
#include <iostream>

#include "show.hpp"

namespace cr = curail;

int main() {
  for (const cr::device gpu : cr::devices()) {
    const cr::device_properties is = gpu.properties();
    std::cout << "  device " << gpu.index() << ": " << is.name << ", compute capability " << is.compute_capability
              << ", " << is.multiprocessors << " multiprocessors, " << (gpu.memory().free_bytes >> 20) << " of "
              << (is.memory_bytes >> 20) << " MiB free\n";
    for (const cr::device peer : cr::devices()) {
      if (peer != gpu && gpu.can_access(peer)) std::cout << "    can reach device " << peer.index() << '\n';
    }

    const cr::device_guard on(gpu);
    const cr::device_buffer<int> values{1, 2, 3};
    expect("there and back", values.to_vector(), {1, 2, 3});
  }
}
