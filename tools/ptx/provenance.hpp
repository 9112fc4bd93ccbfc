// Which of a kernel's pointers it may write through.
#pragma once

#include "ptx/instructions.hpp"

namespace curail::tools::ptx {

struct write_targets {
  std::vector<std::uint32_t> arguments;  ///< The offsets of 64-bit values among them.
  bool has_variables = false;            ///< Those in global memory.
};

/// Leaves out its callees. Gives nothing if it may write through a pointer that it has loaded, or that a caller passed.
std::optional<write_targets> find_write_targets(const procedure& code);

}  // namespace curail::tools::ptx
