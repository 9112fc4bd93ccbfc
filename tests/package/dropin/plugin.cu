// Built into two shared libraries, with ENTRY and VALUE defined differently. Both instantiate the same templates.
#include <curail/curail.hpp>

#ifndef ENTRY
#define ENTRY first_plugin
#define VALUE 1
#endif

namespace cr = curail;

struct add_one {
  cr::device_span<int> cells;
  __device__ void operator()(std::size_t i) const { ++cells[i]; }
};

static __constant__ int addend;
static __global__ void add_constant(int* cell) { *cell += addend; }

extern "C" __attribute__((visibility("default"))) int ENTRY() {
  cr::device_buffer<int> cell(1);
  cr::write_symbol(addend, 10 * VALUE);
  cr::launch(cr::config<1, 1>().shared<char>(60'000), add_constant, cell);
  cr::for_each(1, add_one{cell});
  return cell.to_vector()[0];
}
