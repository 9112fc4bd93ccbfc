// Which instructions keep a value uniform across a block, or a linear function of the thread's index.
#pragma once

#include "ptx/instructions.hpp"

namespace curail::tools::ptx {

/// Whether a lane's results depend on its inputs alone, and it has no other effect.
bool is_pure(const instruction& step);

/// What a pure instruction needs to be linear in its inputs, modulo their width. A comparison is then monotonic.
struct linearity {
  std::uint8_t uniform_inputs = 0;  ///< A bit for each that must be the same in all threads.
  bool is_product = false;          ///< One of the first two must be.
  std::optional<type> exact_as{};   ///< The first two must not wrap round, as numbers of this type.
};

std::optional<linearity> linearity_of(const instruction& step);

}  // namespace curail::tools::ptx
