// Two steps of a stencil are captured once and replayed many times, which costs far less than launching them.
#include <cstddef>
#include <curail/curail.hpp>
#include <iostream>
#include <vector>

#include "show.hpp"

namespace cr = curail;

__global__ void smooth(cr::device_span<const int> in, cr::device_span<int> out) {
  const auto i = cr::global_index();
  if (i > 0 && i + 1 < in.size()) out[i] = (in[i - 1] + (2 * in[i]) + in[i + 1]) / 4;
}

int main() {
  const int steps = 200;
  std::vector<int> heat(1000);
  heat.front() = 1'000'000;
  show("heat", heat);

  cr::device_buffer<int> even(heat), odd(heat);
  const auto everywhere = cr::cover<128>(heat.size());
  const cr::graph two_steps = cr::capture([&](cr::stream_ref recording) {
    cr::launch(recording, everywhere, smooth, even, odd);
    cr::launch(recording, everywhere, smooth, odd, even);
  });
  const cr::stream stream;
  const float milliseconds = cr::time_ms(stream, [&] {
    for (int step = 0; step < steps; step += 2) two_steps.launch(stream);
  });
  std::cout << "  " << steps << " steps took " << milliseconds << " ms\n";

  for (int step = 0; step < steps; ++step) {
    const std::vector<int> before = heat;
    for (std::size_t i = 1; i + 1 < heat.size(); ++i) heat[i] = (before[i - 1] + (2 * before[i]) + before[i + 1]) / 4;
  }
  expect("spread", even.to_vector(), heat);
}
