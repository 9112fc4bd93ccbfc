// The same in every step of docs/moving.md, and C++17 in all of them.
#include <cstdio>

#include "diffuse.hpp"

int main() {
  std::vector<float> rod(1000);
  rod[500] = 64;
  const std::vector<float> after = diffuse(rod, 3);
  std::printf("the middle is at %g after three steps\n", static_cast<double>(after[500]));
  return after[500] == 20 && after[503] == 1 ? 0 : 1;
}
