// Runs one planted bug on a GPU, for tests/sanitize.sh. With no argument, lists them.
#include <cstdio>
#include <string>

#include "sim/planted_bugs.cuh"

int main(int argc, char** argv) {
  for (const planted::bug_case& each : planted::cases) {
    if (argc == 1) std::puts(each.name);
    if (argc == 3 && std::string(argv[1]) == each.name) planted::run(each, std::string(argv[2]) == "bug");
  }
}
