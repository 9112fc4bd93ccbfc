// The functions that a GPU's driver supplies to kernels.
#pragma once

#include <string_view>

#include "emulate/state/code.hpp"

namespace curail::tools::emulate {

/// Null unless the name and the call's parameters are those of one. Its instruction's `details` are the call_site.
handler builtin_for(std::string_view name, const call_site& site);

}  // namespace curail::tools::emulate
