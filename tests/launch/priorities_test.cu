#include "support/order.cuh"

namespace priorities_test {

__global__ void linger(unsigned* started) {
  if (threadIdx.x == 0) atomicAdd(started, 1U);
  for (int i = 0; i < 10; ++i) __nanosleep(100'000);
}

__global__ void look(const volatile unsigned* started, unsigned* seen) { *seen = *started; }

TEST_CASE("a graph keeps its kernels' priorities") {
  constexpr unsigned blocks = 10'000;
  cr::device_value<unsigned> started, seen;
  cr::device_buffer<int> cell(1);
  const cr::stream side(cr::non_blocking);
  const cr::graph graph = cr::capture([&](cr::stream_ref on) {
    side.wait(on);
    cr::launch(side, cr::config<1, 1>().with(cr::stream_priority::highest), support::slow_fill<int>, cell, 0);
    cr::launch(side, cr::config<1, 1024>().with(cr::stream_priority::highest), look, started, seen);
    cr::launch<4 * blocks, 1024>(on, linger, started);
    on.wait(side);
  });
  graph.launch();
  CHECK(seen.get() < 3 * blocks);  // Otherwise it starts when all the others have.
}

}  // namespace priorities_test
