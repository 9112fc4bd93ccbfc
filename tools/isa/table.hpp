// The instructions that the emulator knows. The manual's list is made from these rows.
#pragma once

#include <span>
#include <string_view>

namespace curail::emulator {

class decoder;

struct opcode {
  std::string_view name;
  void (*decode)(decoder&);
  std::string_view limits = {};  ///< What is left out of PTX's definition for sm_90.
};

struct family {
  std::string_view title;
  std::span<const opcode> opcodes;
};

family arithmetic_instructions();
family bit_instructions();
family comparison_instructions();
family conversion_instructions();
family move_instructions();
family memory_instructions();
family atomic_instructions();
family asynchronous_instructions();
family warp_instructions();
family matrix_instructions();
family texture_instructions();
family control_instructions();

std::span<const family> instruction_families();

}  // namespace curail::emulator
