// Calls each entry point at and past its limits. A row is ROW(status, sum of the results, calls), and its numbers are
// those of an H100 with driver 580. Prints each row that differs. Given a number, it starts at that row.
#include <cstdio>
#include <cstring>

#include "emulator/limits/fixture.cuh"

namespace limits {
namespace {

struct table : fixture {
  // NOLINTNEXTLINE(readability-function-size)
  bool run(int row) {
    constexpr int first = __COUNTER__ + 1;
#define ROW(status, results, ...) \
  case __COUNTER__ - first: return compare((__VA_ARGS__), status, results, #__VA_ARGS__);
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

  bool compare(cudaError_t result, int wanted, long long results, const char* calls) const {
    const long long found = result == cudaSuccess || i != 0 ? i + static_cast<long long>(u + z) : 0;
    if (result == wanted && found == results) return true;
    std::printf("%d, %lld and not %d, %lld: %s\n", result, found, wanted, results, calls);
    return std::fflush(stdout) == 0;
  }
};

}  // namespace
}  // namespace limits

int main(int count, char** arguments) {
  int row = count > 1 ? static_cast<int>(std::strtol(arguments[1], nullptr, 10)) : 0;
  while (limits::table().run(row)) ++row;
  std::printf("%d rows\n", row);
}
