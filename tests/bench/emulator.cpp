// The emulator against the simulator and PoCL, and the cost of its checks. Each side runs in processes of its own.
#include <cmath>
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

std::string emulating(const std::string& kernel, const std::string& options) {
  return R"("$RUN" )" + options + R"( "$PROGRAMS/cpu_kernels_gpu" )" + kernel;
}

bench::side seconds_told_by(const std::string& command) {
  return [=] { return std::stod(output_of(command)); };
}

double bytes_told_by(const std::string& command) {
  const std::string output = output_of(command);
  return std::stod(output.substr(output.find(' ')));
}

bench::side emulated(const std::string& kernel, unsigned threads) {
  return seconds_told_by(emulating(kernel, "--fast --threads " + std::to_string(threads)));
}

void kernels(benchmark::State& state) {
  const auto simulated = [](const std::string& kernel) {
    return seconds_told_by(R"("$PROGRAMS/cpu_kernels_sim" )" + kernel);
  };
  const unsigned cores = std::min(std::thread::hardware_concurrency(), 8U);
  const auto times =
      bench::medians(state, {emulated("add", 1), simulated("add"), emulated("product", 1), simulated("product"),
                             emulated("sum", 1), simulated("sum"), emulated("sum", cores)});
  bench::report_speed("Emulated vector add, 2^22 floats", "the simulator", times[0], times[1], 1);
  bench::report_speed("Emulated tiled product, 512 cubed", "the simulator", times[2], times[3], 2);
  bench::report_speed("Emulated sum of 2^22 floats, 8 barriers a block", "the simulator", times[4], times[5], 15);
  bench::report_speed("That sum on " + std::to_string(cores) + " cores", "one", times[6], times[4], cores == 8 ? 6 : 0);
}
COMPARISON(kernels, 9);

#ifdef HAS_OPENCL
void beside_opencl(benchmark::State& state) {
  const std::pair<std::string, double> kernels_and_speeds[] = {{"add", 1 / 1.5}, {"sum", 3}, {"product", 3}};
  std::vector<bench::side> sides;
  for (const auto& [kernel, speed] : kernels_and_speeds) {
    sides.push_back(emulated(kernel, 1));
    sides.push_back(seconds_told_by(R"(POCL_MAX_PTHREAD_COUNT=1 "$PROGRAMS/opencl_kernels" )" + kernel));
  }
  const auto times = bench::medians(state, sides);
  for (std::size_t side = 0; const auto& [kernel, speed] : kernels_and_speeds) {
    bench::report_speed("Emulated " + kernel, "PoCL", times[side], times[side + 1], speed);
    side += 2;
  }
}
COMPARISON(beside_opencl, 9);
#endif

void checks(benchmark::State& state) {
  const std::pair<std::string, double> kernels_and_bytes[] = {{"add", 2 * 4 << 22},
                                                              {"product", 2 * 4 << 18},
                                                              {"sum", 4 << 22},
                                                              {"last_block 100000", 4 * 100'000},
                                                              {"lock 100000", 12}};
  std::vector<bench::side> sides;
  for (const auto& [kernel, bytes] : kernels_and_bytes) {
    sides.push_back(seconds_told_by(emulating(kernel, "--threads 1")));
    sides.push_back(emulated(kernel, 1));
  }
  const auto times = bench::medians(state, sides);
  for (std::size_t side = 0; const auto& [kernel, bytes] : kernels_and_bytes) {
    const double more =
        bytes_told_by(emulating(kernel, "--threads 1")) - bytes_told_by(emulating(kernel, "--threads 1 --fast"));
    const std::string memory =
        std::to_string(std::lround(more / 1e3)) + " kB more for " + std::to_string(std::lround(bytes / 1e3)) + " kB";
    bench::report_time(("Checked " + kernel + ": ").append(memory), "--fast", times[side], times[side + 1], 4);
    side += 2;
  }
}
COMPARISON(checks, 9);

void growth(benchmark::State& state) {
  const std::string programs[] = {emulating("", "--threads 1 --races"), R"("$PROGRAMS/cpu_kernels_racecheck" )"};
  std::vector<bench::side> sides;
  for (const std::string& program : programs) {
    for (const char* const kernel : {"last_block 100000", "last_block 10000", "lock 100000", "lock 10000"})
      sides.push_back(seconds_told_by(program + kernel));
  }
  const auto times = bench::medians(state, sides);
  for (std::size_t side = 0;
       const char* const name : {"Emulator, counter", "Emulator, lock", "Simulator, counter", "Simulator, lock"}) {
    bench::report_time(std::string(name) + ", races in 100,000 blocks", "10,000", times[side], times[side + 1], 15);
    side += 2;
  }
}
COMPARISON(growth, 5);

void starting(benchmark::State& state) {
  const auto times = bench::medians(state, {bench::timed([] { output_of(R"("$RUN" "$PROGRAMS/small_program")"); }),
                                            bench::timed([] { output_of(R"("$RUN" "$PROGRAMS/sorting_program")"); })});
  bench::report_time("A whole small program, emulated", "the budget", times[0], 0.1, 1);
  bench::report_time("A whole program with Thrust's sort, emulated", "the budget", times[1], 1, 1);
}
COMPARISON(starting, 9);

}  // namespace
