#pragma once

#include <curail/texture.hpp>

namespace cr = curail;

/// Turns a square picture about its centre, by the angle whose cosine and sine are given.
static __global__ void rotate(cr::texture_view<float, 2> picture, float2 turn, float centre,
                              cr::device_view<float, 2> turned) {
  const auto at = cr::global_coord<2, unsigned>();
  if (!turned.shape().contains(at)) return;
  const float x = static_cast<float>(at.x) + 0.5F - centre, y = static_cast<float>(at.y) + 0.5F - centre;
  turned[at] = picture((x * turn.x) - (y * turn.y) + centre, (x * turn.y) + (y * turn.x) + centre);
}
