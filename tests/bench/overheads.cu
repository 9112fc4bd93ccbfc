// What the host pays for each launch, allocation and compilation.
#include <sys/resource.h>

#include <cstdlib>
#include <curail/curail.hpp>

#include "comparison.hpp"

namespace cr = curail;

namespace {

__global__ void step(const int* a, const int* b, int* total) { *total += *a + *b; }

/// Seconds a call, with the wait for the device.
template <class Work>
bench::side each_of(int calls, Work work) {
  return [=] {
    return bench::seconds_of([&] {
             for (int i = 0; i < calls; ++i) work();
             cr::synchronize();
           }) /
           calls;
  };
}

void launches(benchmark::State& state) {
  constexpr int calls = 1000;
  cr::device_buffer<int> a{1}, b{2}, total{0}, raw{1, 2, 0};
  int* const cells = raw.data();
  const cr::graph graph = cr::capture([&](cr::stream_ref s) {
    for (int i = 0; i < calls; ++i) cr::launch<1, 1>(s, step, a, b, total);
  });
  const auto plain = [&] {
    step<<<1, 1>>>(cells, cells + 1, cells + 2);
    cr::check(cudaGetLastError());
  };
  const auto times =
      bench::medians(state, {each_of(calls, [&] { cr::launch<1, 1>(step, a, b, total); }), each_of(calls, plain),
                             each_of(calls, [&] { cr::launch<1, 1>(step, cells, cells + 1, cells + 2); }),
                             each_of(1, [&] { graph.launch(); })});
  bench::verify(total.to_vector()[0] + raw.to_vector()[2] == 3 * calls * 4 * (state.iterations() + 1));
  bench::report_time("Launch with three buffers", "`<<<>>>` and its check", times[0], times[1], 1.02);
  bench::report_time("Launch with three raw pointers", "three buffers", times[2], times[0]);
  bench::report_speed("Replay of 1000 small kernels", "launching them", times[3], times[1] * calls, 4);
}
COMPARISON(launches, 101);

void allocation(benchmark::State& state) {
  constexpr std::size_t bytes = 4 << 20;
  const cr::stream stream;
  const auto plain = [] {
    void* memory = nullptr;
    cr::check(cudaMalloc(&memory, bytes));
    cr::check(cudaFree(memory));
  };
  const auto times = bench::medians(
      state,
      {each_of(1000, [&] { bench::verify(cr::stream_buffer<char>(stream, bytes, cr::uninitialized).size() == bytes); }),
       each_of(50, plain)});
  bench::report_speed("`stream_buffer` of 4 MiB, made and dropped", "`cudaMalloc` and `cudaFree`", times[0], times[1],
                      50);
}
COMPARISON(allocation, 31);

double childrens_cpu_seconds() {
  rusage used{};
  getrusage(RUSAGE_CHILDREN, &used);
  return static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
         (static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6);
}

bench::side compile(const std::string& file, const std::string& flags) {
  return [=] {
    const double before = childrens_cpu_seconds();
    const std::string command = "'" NVCC "' -std=c++20 -arch=sm_90 -c -o compiled.o -I '" SOURCE_DIR
                                "/include' '" SOURCE_DIR "/" +
                                file + "'" + flags;
    bench::verify(std::system(command.c_str()) == 0);
    return childrens_cpu_seconds() - before;
  };
}

void compilation(benchmark::State& state) {
  const std::string flags = state.range(0) == 0 ? "" : " -O2";
  const auto times =
      bench::medians(state, {compile("examples/00_first_program.cu", flags), compile("tests/bench/plain_add.cu", flags),
                             compile("tests/bench/plain_add.cu", flags + " -include stdexcept")});
  const std::string work = "CPU time to compile vector add, `nvcc" + flags + "`";
  bench::report_time(work, "plain CUDA with `<vector>`", times[0], times[1], 2);
  bench::report_time(work, "the same with `<stdexcept>`", times[0], times[2], state.range(0) == 0 ? 0 : 1.5);
}
COMPARISON(compilation, 3)->Arg(0)->Arg(2);

void compilation_of_template_kernel(benchmark::State& state) {
  const char* const file = "tests/bench/many_buffers.cu";
  const auto times = bench::medians(state, {compile(file, ""), compile(file, " '-DKERNEL=sum<float>'")});
  bench::report_time("CPU time to compile a launch of a bare template name with 16 buffers", "with `<float>`", times[0],
                     times[1], 1.2);
}
COMPARISON(compilation_of_template_kernel, 3);

}  // namespace
