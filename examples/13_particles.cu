// Sparks fly, burst into more sparks, and die. Each step appends the next generation to a second buffer.
#include <cstddef>
#include <curail/curail.hpp>
#include <vector>

#include "show.hpp"

namespace cr = curail;

struct spark {
  float2 place, speed;
  int fuse;    // The steps until it bursts or dies.
  int bursts;  // How many generations are still to come.
};

__global__ void step(cr::device_span<const spark> sparks, cr::append_view<spark> next) {
  for (const auto i : cr::grid_stride(sparks.size())) {
    spark own = sparks[i];
    own.place = {own.place.x + own.speed.x, own.place.y + own.speed.y};
    own.speed.y -= 0.1F;
    if (--own.fuse > 0) {
      next.push_back(own);
    } else if (own.bursts > 0) {
      for (int side = -1; side <= 1; ++side) {
        next.push_back({own.place, {own.speed.x + static_cast<float>(side), 1}, 2, own.bursts - 1});
      }
    }
  }
}

int main() {
  cr::device_buffer<spark> sparks(100, spark{{0, 0}, {0, 5}, 1, 3}), next;
  cr::appender to_next(next);

  std::vector<std::size_t> alive;
  while (!sparks.empty()) {
    try {
      cr::launch(cr::cover<256>(sparks.size()), step, sparks, to_next);
      to_next.commit();
    } catch (const cr::capacity_error& full) {
      next.reserve(2 * full.needed());  // Nothing was added, so the step can run again.
      continue;
    }
    sparks.swap(next);
    next.clear();
    alive.push_back(sparks.size());
  }
  expect<std::size_t>("sparks after each step", alive, {300, 300, 900, 900, 2700, 2700, 0});
}
