// A stream for each stage, so that one chunk's upload overlaps another's kernel and a third's download. It has no
// event and no wait: each call follows the earlier work on its own memory.
#include <algorithm>
#include <cstddef>
#include <curail/curail.hpp>
#include <numeric>
#include <vector>

#include "show.hpp"

namespace cr = curail;

__global__ void step(cr::device_span<int> values) {
  for (const auto i : cr::grid_stride(values.size())) values[i] = (3 * values[i]) + 1;
}

int main() {
  const std::size_t chunk = 65'536, chunks = 16;
  cr::pinned_buffer<int> input(chunks * chunk), output(chunks * chunk);
  std::iota(input.begin(), input.end(), 0);
  show("x", input);

  const cr::stream upload, compute, download;
  cr::device_buffer<int> ring(3 * chunk);
  for (std::size_t i = 0; i < chunks; ++i) {
    const auto slot = ring.subspan(i % 3 * chunk, chunk);
    cr::memcpy_async(upload, slot, input.subspan(i * chunk, chunk));     // Waits until the slot is free.
    cr::launch(compute, cr::cover<256>(chunk), step, slot);              // Waits for its upload.
    cr::memcpy_async(download, output.subspan(i * chunk, chunk), slot);  // Waits for its kernel.
  }
  const std::vector<int> found(output.begin(), output.end());  // Waits for the downloads.

  std::vector<int> wanted;
  for (const int x : input) wanted.push_back((3 * x) + 1);
  expect("3x + 1", found, wanted);
}
