// The emulator against the simulator, each in processes of its own.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

#include "comparison.hpp"

namespace {

/// The command reads its paths from the environment, where the shell takes them as they are.
std::string output_of(const std::string& command) {
  setenv("RUN", CURAIL_RUN, 1);
  setenv("PROGRAMS", PROGRAMS, 1);
  std::FILE* const pipe = popen(command.c_str(), "r");
  bench::verify(pipe != nullptr);
  std::string text(100, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), pipe));
  bench::verify(pclose(pipe) == 0);
  return text;
}

bench::side emulated(const std::string& kernel, unsigned threads) {
  return [=] {
    return std::stod(
        output_of(R"("$RUN" --threads )" + std::to_string(threads) + R"( "$PROGRAMS/cpu_kernels_gpu" )" + kernel));
  };
}

void kernels(benchmark::State& state) {
  const auto simulated = [](const std::string& kernel) {
    return [=] { return std::stod(output_of(R"("$PROGRAMS/cpu_kernels_sim" )" + kernel)); };
  };
  const unsigned cores = std::min(std::thread::hardware_concurrency(), 8U);
  const auto times =
      bench::medians(state, {emulated("add", 1), simulated("add"), emulated("product", 1), simulated("product"),
                             emulated("sum", 1), simulated("sum"), emulated("sum", cores)});
  bench::report_speed("Emulated vector add, 2^22 floats", "the simulator", times[0], times[1], 1);
  bench::report_speed("Emulated tiled product, 256 cubed", "the simulator", times[2], times[3], 2);
  bench::report_speed("Emulated sum of 2^22 floats, 8 barriers a block", "the simulator", times[4], times[5], 15);
  bench::report_speed("That sum on " + std::to_string(cores) + " cores", "one", times[6], times[4], cores == 8 ? 6 : 0);
}
COMPARISON(kernels, 9);

void starting(benchmark::State& state) {
  const auto times = bench::medians(state, {bench::timed([] { output_of(R"("$RUN" "$PROGRAMS/small_program")"); }),
                                            bench::timed([] { output_of(R"("$RUN" "$PROGRAMS/sorting_program")"); })});
  bench::report_time("A whole small program, emulated", "the budget", times[0], 0.1, 1);
  bench::report_time("A whole program with Thrust's sort, emulated", "the budget", times[1], 1, 1);
}
COMPARISON(starting, 9);

}  // namespace
