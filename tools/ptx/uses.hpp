// How a function uses the values that it loads, which tells a spin flag from data and padding from a member.
#pragma once

#include "ptx/instructions.hpp"

namespace curail::tools::ptx {

/// Demanded bits: how much of a loaded value the kernel depends on.
enum class need : std::uint8_t { nothing, perhaps, copy, some_bits, all_bits };

struct load_use {
  std::array<need, 4> needs{};  ///< By element.
  bool is_used = false;
  bool is_compared = false;  ///< It is a compare-and-swap's expected value.
  bool is_returned = false;
  bool ends_loop = false;
  bool is_stored_back = false;            ///< It matters only to lanes that then store to the same address.
  std::uint32_t struct_bytes_before = 0;  ///< It may load padding of a struct that starts up to this far before.
};

/// For each ld, ldu and atom. Flow-insensitive, which suffices because nvcc's PTX is close to SSA form.
std::unordered_map<const instruction*, load_use> find_load_uses(const procedure& code);

}  // namespace curail::tools::ptx
