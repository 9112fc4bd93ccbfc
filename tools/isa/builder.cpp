#include "isa/builder.hpp"

#include <algorithm>
#include <cstring>
#include <memory>

namespace curail::emulator {
namespace {

constexpr slot row_bytes = sizeof(row<u32>);

unsigned bytes_for(ptx::type held) noexcept {
  return held == ptx::type::pred ? sizeof(lane_mask) : std::max(ptx::bytes_of(held), 4U) * warp_lanes;
}

}  // namespace

slot builder::reserve(ptx::type held, bool is_temporary) {
  const unsigned bytes = bytes_for(held);
  if (std::vector<slot>& spare = spare_[bytes]; is_temporary && !spare.empty()) {
    const slot reused = spare.back();
    spare.pop_back();
    return reused;
  }
  if (held != ptx::type::pred) return std::exchange(result.register_bytes, result.register_bytes + bytes);
  if (next_predicate_ % 64 == 0) next_predicate_ = std::exchange(result.register_bytes, result.register_bytes + 64);
  return std::exchange(next_predicate_, next_predicate_ + bytes);
}

void builder::release(slot where, ptx::type held) { spare_[bytes_for(held)].push_back(where); }

slot builder::constant(u64 bits, ptx::type held) {
  const bool is_wide = ptx::bytes_of(held) == 8;
  if (held == ptx::type::pred) bits = bits != 0 ? all_lanes : 0;
  if (!is_wide) bits = static_cast<u32>(bits);
  const auto next = static_cast<slot>(result.constants.size() * row_bytes) + bank::constants;
  const auto [entry, is_new] = constants_.try_emplace({bits, is_wide}, next);
  for (int part = 0; is_new && part < (is_wide ? 2 : 1); ++part) {
    row<u32>& words = result.constants.emplace_back();
    const u64 pair = is_wide ? bits : bits << 32 | bits;
    for (unsigned word = 0; word < warp_lanes; word += 2) std::memcpy(&words[word], &pair, sizeof pair);
  }
  return entry->second;
}

void builder::forget_from(std::size_t first) {
  result.code.resize(first);
  while (!jumps_.empty() && jumps_.back().first >= first) jumps_.pop_back();
}

void builder::finish() {
  for (const auto& [from, target] : jumps_) {
    instruction& jump = result.code[from];
    jump.immediate = target->offset - from;
    if (target->table == nullptr) continue;
    const auto distances = std::make_shared<std::vector<s64>>();
    for (const binding* const each : target->targets) distances->push_back(static_cast<s64>(each->offset - from));
    jump.details = result.details.emplace_back(distances).get();
  }
  rank_instructions();
}

/// In reverse postorder, so that both sides of a branch come before the place where they meet, even if the compiler
/// has moved one of them to the function's end.
void builder::rank_instructions() {
  std::vector<instruction>& code = result.code;
  std::vector<bool> is_seen(code.size());
  std::vector<std::pair<std::size_t, std::vector<std::size_t>>> trail{{0, successors(code, 0)}};
  is_seen[0] = true;
  for (auto rank = static_cast<u32>(code.size()); !trail.empty();) {
    auto& [index, rest] = trail.back();
    if (rest.empty()) {
      code[index].rank = --rank;
      trail.pop_back();
      continue;
    }
    const std::size_t next = rest.back();
    rest.pop_back();
    if (!is_seen[next]) trail.emplace_back(next, successors(code, next));
    is_seen[next] = true;
  }
}

}  // namespace curail::emulator
