// A view stays valid while its buffer grows.
#include <curail/virtual_buffer.hpp>

#include "show.hpp"

int main() {
  curail::virtual_buffer<float> samples;
  samples.append({1, 2, 3});
  const curail::device_span<float> earliest = samples.span();
  samples.resize(5'000'000);  // Maps more pages, and copies nothing.
  expect("the earliest samples", curail::to_vector(earliest), {1, 2, 3});
}
