// A solver's loop on the device, against one in which the host reads the residual after each replay.
#include "comparison.hpp"
#include "kernels/conjugate_gradient.cuh"

namespace {

__global__ void end_step(gradient::scalars* now) { gradient::end_step(*now); }

void solving(benchmark::State& state) {
  const std::vector<float> b = bench::random_values<float>(1 << 14, 1);
  constexpr gradient::goal wanted{.error = 0, .most_steps = 150};
  const auto seconds_a_step = [&](auto prepare, auto solve) -> bench::side {
    return [=] {
      gradient::solver solver(b);
      const cr::graph graph = prepare(solver);
      cr::check(cudaGraphUpload(graph.executable(), nullptr));
      cr::synchronize();
      const double seconds = bench::seconds_of([&] { solve(solver, graph); });
      bench::verify(solver.now.get().steps == wanted.most_steps && solver.now.get().error < 1e6F);
      return seconds / wanted.most_steps;
    };
  };
  const auto on_device = seconds_a_step([=](gradient::solver& solver) { return solver.steps_until(wanted); },
                                        [](gradient::solver& /*solver*/, const cr::graph& all) {
                                          all.launch();
                                          cr::synchronize();
                                        });
  const auto on_host = seconds_a_step(
      [](gradient::solver& solver) {
        cr::launch<1, 1>(end_step, solver.now);
        return cr::capture([&](cr::stream_ref on) {
          solver.step(on);
          cr::launch<1, 1>(on, end_step, solver.now);
        });
      },
      [=](gradient::solver& solver, const cr::graph& step) {
        while (wanted.is_missed_by(solver.now.get())) step.launch();
      });
  const auto times = bench::medians(state, {on_device, on_host});
  bench::report_speed("A conjugate-gradient step in `capture_while`, 2^14 unknowns", "a replay and a read", times[0],
                      times[1], 1.5);
}
COMPARISON(solving, 31);

}  // namespace
