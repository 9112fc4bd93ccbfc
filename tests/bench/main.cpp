#include <curail/curail.hpp>

#include "comparison.hpp"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
  std::printf("\nOn %s:\n| Work | curail | Against | Its time | Ratio | Target |\n|---|---|---|---|---|---|\n%s\n",
              curail::device::current().properties().name.c_str(), bench::table.c_str());
}
