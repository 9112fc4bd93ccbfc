// Awkward and random operands.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

namespace operands {

using bits = std::uint64_t;

/// Small integers, and each float of this format at which something changes, with either sign.
inline std::vector<bits> awkward(int width, int fraction) {
  const bits sign = bits{1} << (width - 1), unit = bits{1} << fraction, infinity = sign - unit, one = (sign / 2) - unit;
  const auto power = [=](int exponent) { return (one + (static_cast<bits>(exponent) * unit)) % sign; };
  std::vector<bits> values{2, 3, 7, 8, 16, 31, 32, 33, 63, 64, 255};
  for (const bits size : {bits{0},
                          bits{1},
                          unit - 1,
                          unit,
                          one - unit,
                          one - 1,
                          one,
                          one + 1,
                          one + (unit / 2),
                          power(1) + (unit / 4),
                          power(fraction),
                          power(-14),
                          power(15),
                          power(16) - 1,
                          power(31),
                          power(32),
                          power(63),
                          infinity - 1,
                          infinity,
                          infinity + 1,
                          sign - 1}) {
    values.insert(values.end(), {size, size | sign});
  }
  return values;
}

struct triple {
  bits a, b, c;
};

inline constexpr unsigned count = 4096;

/// Every pair of awkward values, and then random ones, of which half are close to 1 and to each other.
inline std::vector<triple> triples(int width, int fraction) {
  const std::vector<bits> special = awkward(width, fraction);
  std::mt19937_64 engine(static_cast<unsigned>(width));
  std::vector<triple> made;
  for (const bits a : special) {
    for (const bits b : special) made.push_back({a, b, special[engine() % special.size()]});
  }
  const auto random = [&] {
    const bits any = engine() >> (64 - width), sign = bits{1} << (width - 1);
    return made.size() % 2 == 0 ? any
                                : (any & sign) + (sign / 2) - (bits{4} << fraction) + (any % (bits{8} << fraction));
  };
  while (made.size() < count) made.push_back({random(), random(), random()});
  return made;
}

}  // namespace operands
