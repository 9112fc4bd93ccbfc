#include "state/code.hpp"

#include <algorithm>

namespace curail::emulator {

std::vector<std::size_t> successors(const std::vector<instruction>& code, std::size_t index) {
  const instruction& step = code[index];
  std::vector<std::size_t> next;
  if (step.kind == flow::jump) next.push_back(index + step.immediate);
  if (step.kind == flow::table_jump) {
    for (const s64 distance : step.details_as<std::vector<s64>>()) next.push_back(index + static_cast<u64>(distance));
  }
  const bool ends =
      step.kind == flow::jump || step.kind == flow::table_jump || step.kind == flow::leave || step.kind == flow::exit;
  if (!ends || step.guard != fixed_slot::always) next.push_back(index + 1);
  std::ranges::sort(next);
  return next;
}

}  // namespace curail::emulator
