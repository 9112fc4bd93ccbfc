#include <sys/resource.h>

#include "comparison.hpp"
#include "kernels/vector_add.cuh"

namespace {

__global__ void meet(int times, int* arrivals) {
  for (int i = 0; i < times; ++i) __syncthreads();
  atomicAdd(arrivals, times);
}

/// Comes first, since it reads the process's peak.
void memory(benchmark::State& state) {
  cr::device_value<int> arrivals;
  const auto peak_kib_after = [&](int blocks) {
    cr::launch(cr::config(blocks, 1024), meet, 1, arrivals);
    cr::synchronize();
    rusage used{};
    getrusage(RUSAGE_SELF, &used);
    return static_cast<double>(used.ru_maxrss);
  };
  for ([[maybe_unused]] auto iteration : state) {
    state.counters["peak KiB, 1000 blocks"] = peak_kib_after(1000);
    state.counters["peak KiB, 10000 blocks"] = peak_kib_after(10'000);
  }
  bench::verify(arrivals.get() == 11'000 * 1024);
}
BENCHMARK(memory)->Iterations(1);

void vector_add(benchmark::State& state) {
  const std::vector<float> left = bench::random_values<float>(1 << 22, 1),
                           right = bench::random_values<float>(1 << 22, 2);
  std::vector<float> plain(left.size());
  cr::device_buffer<float> a(left), b(right), sum(left.size());
  const auto simulated = [&] {
    cr::launch(cr::cover<256>(sum.size()), add, a, b, sum);
    cr::synchronize();
  };
  const auto loop = [&] {
    for (std::size_t i = 0; i < plain.size(); ++i) plain[i] = left[i] + right[i];
  };
  const auto times = bench::medians(state, {bench::timed(simulated), bench::timed(loop)});
  bench::verify(sum.to_vector() == plain);
  bench::report_time("Simulated vector add, 2^22 floats", "a plain loop", times[0], times[1], 15);
}
COMPARISON(vector_add, 31);

void barrier(benchmark::State& state) {
  constexpr int count = 40 * 256 * 100;
  const auto times = bench::medians(state, {bench::timed([] {
                                      cr::device_value<int> arrivals;
                                      cr::launch<40, 256>(meet, 100, arrivals);
                                      bench::verify(arrivals.get() == count);
                                    })});
  bench::report_time("A barrier arrival, blocks of 256", "the budget", times[0] / count, 75e-9, 1);
}
COMPARISON(barrier, 15);

void live_buffers(benchmark::State& state) {
  const cr::stream stream;
  const auto make = [&](int count) {
    return bench::timed([&, count] {
      std::vector<cr::device_buffer<int>> plain;
      std::vector<cr::stream_buffer<int>> pooled;
      for (int i = 0; i < count; ++i) {
        plain.emplace_back(1);
        pooled.emplace_back(stream, 1);
      }
      pooled.clear();
      stream.synchronize();
    });
  };
  const auto times = bench::medians(state, {make(100'000), make(10'000)});
  bench::report_time("100,000 live buffers of each of two kinds", "10,000", times[0], times[1], 15);
}
COMPARISON(live_buffers, 3);

}  // namespace
