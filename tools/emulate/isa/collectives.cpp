// Warp collectives: shfl, vote, match, redux, elect and activemask.
#include <algorithm>

#include "emulate/isa/decoder.hpp"
#include "emulate/isa/table.hpp"

namespace curail::tools::emulate {
namespace {

// Operand 0 is the result, 1 the exchanged value, 2 the member mask, and 3 the optional predicate result.

lane_mask members_of(const instruction& step, const warp& running, unsigned lane) noexcept {
  return running.values<u32>(step.operands[2])[lane] & running.alive;
}

template <class T>
const T& offers(const warp& running) noexcept {
  return *static_cast<const T*>(running.exchanged);
}

enum class shuffle_mode : u8 { up, down, butterfly, index };

/// Operand 4 is the lane or distance, and 5 holds the bound and the mask of a segment.
template <shuffle_mode Mode>
void shuffle(const instruction& step, warp& running, lane_mask lanes) {
  const row<u32>&values = offers<row<u32>>(running), &given = running.values<u32>(step.operands[4]),
        &packed = running.values<u32>(step.operands[5]);
  row<u32> sources, result;
  lane_mask in_range = 0;
  for (u32 lane = 0; lane < warp_lanes; ++lane) {
    const u32 distance = given[lane] & 31, segment = packed[lane] >> 8 & 31;
    const auto bound = static_cast<s32>((lane & segment) | (packed[lane] & 31 & ~segment));
    u32 source = (lane & segment) | (distance & ~segment);
    if (Mode == shuffle_mode::up) source = lane - distance;
    if (Mode == shuffle_mode::down) source = lane + distance;
    if (Mode == shuffle_mode::butterfly) source = lane ^ distance;
    const bool is_valid =
        Mode == shuffle_mode::up ? static_cast<s32>(source) >= bound : static_cast<s32>(source) <= bound;
    in_range |= lane_bit[lane] & -static_cast<lane_mask>(is_valid);
    sources[lane] = is_valid ? source : lane;
  }
  for (unsigned lane = 0; lane < warp_lanes; ++lane) result[lane] = values[sources[lane]];
  running.set(step.operands[0], result, lanes);
  running.set_predicate(step.operands[3], in_range, lanes);
}

enum class vote_mode : u8 { all, any, uniform, ballot };

template <vote_mode Mode>
void vote(const instruction& step, warp& running, lane_mask lanes) {
  const lane_mask ayes = offers<lane_mask>(running);
  row<u32> ballots;
  lane_mask passed = 0;
  for (unsigned lane = 0; lane < warp_lanes; ++lane) {
    const lane_mask members = members_of(step, running, lane), ballot = ballots[lane] = ayes & members;
    const bool passes =
        Mode == vote_mode::any ? ballot != 0 : ballot == members || (Mode == vote_mode::uniform && ballot == 0);
    passed |= lane_bit[lane] & -static_cast<lane_mask>(passes);
  }
  Mode == vote_mode::ballot ? running.set(step.operands[0], ballots, lanes)
                            : running.set_predicate(step.operands[0], passed, lanes);
}

template <class T, bool NeedsAll>
void match(const instruction& step, warp& running, lane_mask lanes) {
  const auto& values = offers<row<T>>(running);
  row<u32> result{};
  lane_mask agreed = 0;
  for (const unsigned lane : lanes_in(lanes)) {
    const lane_mask members = members_of(step, running, lane);
    lane_mask same = 0;
    for (unsigned other = 0; other < warp_lanes; ++other)
      same |= lane_bit[other] & -static_cast<lane_mask>(values[other] == values[lane]);
    if ((same & members) == members) agreed |= lane_bit[lane];
    result[lane] = NeedsAll && (same & members) != members ? 0 : same & members;
  }
  running.set(step.operands[0], result, lanes);
  running.set_predicate(step.operands[3], agreed, lanes);
}

enum class reduction : u8 { add, least, greatest, both, either, differ };

template <class T>
T combined(reduction how, T a, T b) noexcept {
  switch (how) {
    case reduction::add: return static_cast<T>(static_cast<u32>(a) + static_cast<u32>(b));
    case reduction::least: return std::min(a, b);
    case reduction::greatest: return std::max(a, b);
    case reduction::both: return a & b;
    case reduction::either: return a | b;
    default: return a ^ b;
  }
}

/// `count` is the reduction.
template <class T>
void reduce(const instruction& step, warp& running, lane_mask lanes) {
  const auto& values = offers<row<T>>(running);
  row<u32> result{};
  lane_mask reduced = 0;
  T total = 0;
  for (const unsigned lane : lanes_in(lanes)) {
    if (const lane_mask members = members_of(step, running, lane); members != reduced && members != 0) {
      reduced = members;
      total = values[first_lane(members)];
      for (const unsigned other : lanes_in(members & (members - 1)))
        total = combined(static_cast<reduction>(step.count), total, values[other]);
    }
    result[lane] = static_cast<u32>(total);
  }
  running.set(step.operands[0], result, lanes);
}

void elect(const instruction& step, warp& running, lane_mask lanes) {
  for (const unsigned lane : lanes_in(lanes)) {
    const unsigned leader = first_lane(members_of(step, running, lane));
    running.values<u32>(step.operands[0])[lane] = leader;
    running.set_predicate(step.operands[3], leader == lane ? all_lanes : 0, lane_bit[lane]);
  }
}

void get_active_lanes(const instruction& step, warp& running, lane_mask lanes) {
  running.fill(step.operands[0], lanes, lanes);
}

/// The first operand is `d` or `d|p`, and the last is the member mask.
instruction& emit_collective(decoder& in, handler run, type result, slot offer, type exchanged, slot given = 0,
                             slot packed = 0) {
  const std::span<const ptx::term> results = in.terms(0);
  if (!in.take("sync") || results.empty() || results.size() > 2) decoder::throw_unsupported();
  const slot members = in.read(in.operand_count() - 1, type::b32), value = in.write(results[0], result);
  const slot predicate = results.size() == 2 ? in.write(results[1], type::pred) : in.scratch(type::pred);
  instruction& added = in.emit(flow::collective, {value, offer, members, predicate, given, packed}, run);
  added.size = static_cast<u8>(ptx::bytes_of(exchanged));
  return added;
}

void decode_shuffle(decoder& in) {
  using enum shuffle_mode;
  const handler modes[] = {fastest<shuffle<up>>(), fastest<shuffle<down>>(), fastest<shuffle<butterfly>>(),
                           fastest<shuffle<index>>()};
  in.require_operands(5);
  const type held = in.take_type_of({type::b32});
  emit_collective(in, modes[in.require_one_of({"up", "down", "bfly", "idx"})], held, in.read(1, held), held,
                  in.read(2, held), in.read(3, held));
}

void decode_vote(decoder& in) {
  using enum vote_mode;
  const handler modes[] = {fastest<vote<all>>(), fastest<vote<any>>(), fastest<vote<uniform>>(),
                           fastest<vote<ballot>>()};
  in.require_operands(3);
  const std::size_t mode = in.require_one_of({"all", "any", "uni", "ballot"});
  emit_collective(in, modes[mode], in.take_type_of({mode == 3 ? type::b32 : type::pred}), in.read(1, type::pred),
                  type::pred);
}

void decode_match(decoder& in) {
  constexpr handler modes[][2] = {{match<u32, false>, match<u64, false>}, {match<u32, true>, match<u64, true>}};
  in.require_operands(3);
  const type held = in.take_type_of({type::b32, type::b64});
  emit_collective(in, modes[in.require_one_of({"any", "all"})][held == type::b64 ? 1 : 0], type::b32, in.read(1, held),
                  held);
}

void decode_reduce(decoder& in) {
  in.require_operands(3);
  const type held = in.take_type_of({type::b32, type::u32, type::s32});
  const auto how = static_cast<u8>(in.require_one_of({"add", "min", "max", "and", "or", "xor"}));
  emit_collective(in, held == type::s32 ? reduce<s32> : reduce<u32>, held, in.read(1, held), held).count = how;
}

void decode_elect(decoder& in) {
  in.require_operands(2);
  emit_collective(in, elect, type::b32, fixed_slot::always, type::pred);
}

void decode_active_mask(decoder& in) { in.emit(get_active_lanes, {in.write(0, in.take_type_of({type::b32}))}); }

}  // namespace

family warp_instructions() {
  static constexpr opcode_row opcodes[] = {
      {opcode::activemask, decode_active_mask}, {opcode::elect, decode_elect},  {opcode::match, decode_match},
      {opcode::redux, decode_reduce},           {opcode::shfl, decode_shuffle}, {opcode::vote, decode_vote}};
  return {"Warps", opcodes};
}

}  // namespace curail::tools::emulate
