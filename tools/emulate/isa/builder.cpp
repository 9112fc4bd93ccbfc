#include "emulate/isa/builder.hpp"

#include <algorithm>
#include <cstring>
#include <memory>

namespace curail::tools::emulate {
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

void builder::finish(const std::vector<std::size_t>& starts) {
  for (const auto& [from, target] : jumps_) {
    instruction& jump = result.code[from];
    jump.immediate = starts[target->block] - from;
    if (!target->is_table) continue;
    const auto distances = std::make_shared<std::vector<s64>>();
    for (const binding* const each : target->targets)
      distances->push_back(static_cast<s64>(starts[each->block] - from));
    jump.details = result.details.emplace_back(distances).get();
  }
  std::multimap<std::size_t, std::size_t> by_rank;
  for (std::size_t index = 0; const ptx::basic_block& each : result.typed->blocks) by_rank.emplace(each.rank, index++);
  for (u32 rank = 0; const auto& [ignored, index] : by_rank) {
    for (std::size_t step = starts[index]; step < starts[index + 1]; ++step) result.code[step].rank = rank++;
  }
}

}  // namespace curail::tools::emulate
