// A rotation with bilinear sampling, through curail and by hand.
#include "comparison.hpp"
#include "kernel/rotation_by_hand.cuh"
#include "kernels/rotation.cuh"

namespace {

void rotating(benchmark::State& state) {
  constexpr std::size_t side = 4096;
  constexpr float2 turn{0.8F, 0.6F};
  const cr::texture<float, 2, cr::sampling::linear> picture({side, side}, bench::random_values<float>(side * side, 1));
  cr::pitched_buffer<float, 2> turned(picture.shape());
  const auto twenty = [](auto launch) -> bench::side {
    return [=] {
      return cr::time_ms([&] {
               for (int round = 0; round < 20; ++round) launch();
             }) /
             20e3;
    };
  };
  const bench::side ours =
      twenty([&] { cr::launch(cr::cover<dim3{16, 16}>(turned.shape()), rotate, picture, turn, side / 2.0F, turned); });
  const bench::side theirs = twenty([&] {
    rotate_by_hand<<<dim3(side / 16, side / 16), dim3(16, 16)>>>(picture.view().get(), turn, side / 2.0F,
                                                                 reinterpret_cast<char*>(turned.data()),
                                                                 turned.pitch_bytes(), side, side);
  });
  ours();
  const std::vector<float> result = turned.to_vector();
  cr::fill(turned, 0.0F);
  theirs();
  bench::verify(turned.to_vector() == result);
  const auto times = bench::medians(state, {ours, theirs});
  bench::report_time("Rotating 4096 x 4096 floats with bilinear sampling", "by hand", times[0], times[1], 1.01);
}
COMPARISON(rotating, 51);

}  // namespace
