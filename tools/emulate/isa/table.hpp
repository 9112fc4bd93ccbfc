// The instructions that the emulator knows. The manual's list is made from these rows.
#pragma once

#include <span>

#include "ptx/instructions.hpp"

namespace curail::tools::emulate {

class decoder;

struct opcode_row {
  ptx::opcode op;
  void (*decode)(decoder&);
  std::string_view limits = {};  ///< What is left out of PTX's definition for sm_90.
};

struct family {
  std::string_view title;
  std::span<const opcode_row> opcodes;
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

}  // namespace curail::tools::emulate
