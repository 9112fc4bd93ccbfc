// Follows the reverse kernel thread by thread. Built with curail::racecheck; give it a file name for the picture.
#include <curail/sim/trace.hpp>
#include <fstream>
#include <iostream>
#include <vector>

#include "kernels/reverse.cuh"

int main(int argc, char** argv) {
  cr::device_buffer<int> d{10, 20, 30, 40};
  const cr::sim::trace trace =
      cr::sim::record(cr::sim::trace_options().name("d", d), [&] { cr::launch<1, 4>(reverse, d); });
  std::cout << cr::sim::to_table(trace);
  if (argc > 1 && !(std::ofstream(argv[1]) << cr::sim::to_svg(trace))) {
    std::cerr << "cannot write " << argv[1] << '\n';
    return 1;
  }
  return d.to_vector() == std::vector{40, 30, 20, 10} ? 0 : 1;
}
