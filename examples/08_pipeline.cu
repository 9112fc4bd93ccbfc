// Chunks go round several streams, so that one's upload overlaps another's kernel and a third's download.
#include <algorithm>
#include <array>
#include <cstddef>
#include <curail/curail.hpp>
#include <numeric>
#include <vector>

#include "show.hpp"

namespace cr = curail;

int main() {
  const std::size_t count = 1'000'003;
  const std::size_t chunk = 65'536;
  cr::pinned_buffer<int> input(count, cr::uninitialized), output(count, cr::uninitialized);
  std::iota(input.begin(), input.end(), 0);
  show("x", input);

  std::array<cr::stream, 3> streams;
  for (std::size_t first = 0; first < count; first += chunk) {
    const cr::stream& stream = streams[first / chunk % streams.size()];
    const std::size_t size = std::min(chunk, count - first);
    cr::stream_buffer<int> scratch(stream, size);  // Freed in stream order, after the download.
    const cr::device_span<int> values = scratch;
    cr::memcpy_async(stream, values, input.subspan(first, size));
    cr::for_each(stream, size, [=] __device__(std::size_t i) { values[i] = (3 * values[i]) + 1; });
    cr::memcpy_async(stream, output.subspan(first, size), values);
  }
  for (const cr::stream& stream : streams) stream.synchronize();

  std::vector<int> wanted;
  for (const int x : input) wanted.push_back((3 * x) + 1);
  expect("3x + 1", std::vector(output.begin(), output.end()), wanted);
}
