#include "large_project.hpp"
// The library comes second on purpose.
#include "solver.hpp"

using namespace curail;

static __global__ void increment(device_span<int> cells) {
  for (int i = 0; i < 300; ++i) __nanosleep(100'000);  // The download in the other file has to wait for this.
  for (const auto i : grid_stride(cells.size())) ++cells[i];
}

void solver::step() { launch(stream, cover<BLOCK_SIZE>(cells.size()), increment, cells); }

std::size_t solver::size_there() { return sizeof(solver); }
