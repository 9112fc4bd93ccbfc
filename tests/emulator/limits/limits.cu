// Calls each entry point at and past its limits, and prints the status and the results, so that two machines can be
// compared. Given a number, it starts at that row.
#include <cstdio>
#include <cstring>

#include "emulator/limits/fixture.cuh"

namespace limits {
namespace {

struct table : fixture {
  // NOLINTNEXTLINE(readability-function-size)
  bool run(int row) {
    constexpr int first = __COUNTER__ + 1;
#define ROW(...) \
  case __COUNTER__ - first: return show((__VA_ARGS__), #__VA_ARGS__);
    switch (row) {
#include "emulator/limits/devices.inc"
#include "emulator/limits/launches.inc"
#include "emulator/limits/memory.inc"
#include "emulator/limits/textures.inc"
// Its last row resets the device.
#include "emulator/limits/graphs.inc"
      default: return false;
    }
#undef ROW
  }

  bool show(cudaError_t result, const char* calls) const {
    const bool has_results = result == cudaSuccess || i != 0;
    std::printf("%3d %7lld  %s\n", result, has_results ? i + static_cast<long long>(u + z) : 0, calls);
    return std::fflush(stdout) == 0;
  }
};

}  // namespace
}  // namespace limits

int main(int count, char** arguments) {
  for (int row = count > 1 ? static_cast<int>(std::strtol(arguments[1], nullptr, 10)) : 0; limits::table().run(row);)
    ++row;
}
