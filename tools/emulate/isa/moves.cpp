// mov, special registers, and changes between address spaces.
#include <chrono>
#include <cstddef>

#include "emulate/isa/decoder.hpp"
#include "emulate/isa/table.hpp"

namespace curail::tools::emulate {
namespace {

/// A special register's value for one lane.
struct special {
  std::string_view name;
  u64 (*value)(const warp& running, unsigned lane, unsigned axis);
};

const launch& launch_of(const warp& running) noexcept { return running.host->running; }

/// The warp's place on its multiprocessor.
u64 warp_slot_of(const warp& running) noexcept {
  const block& home = *running.home;
  return ((home.number / launch_of(running).multiprocessors * home.warps.size()) + running.index) % 64;
}

/// The emulated clock ticks once in each of the host's nanoseconds.
u64 now(const warp& running, unsigned /*lane*/, unsigned /*axis*/) {
  ++running.host->clock_reads;
  return static_cast<u64>(std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count());
}

u64 now_high(const warp& running, unsigned lane, unsigned axis) { return now(running, lane, axis) >> 32; }

// clang-format off
// NOLINTBEGIN(readability-named-parameter)
constexpr special specials[] = {
  {"%laneid", [](const warp&, unsigned lane, unsigned) -> u64 { return lane; }},
  {"%lanemask_eq", [](const warp&, unsigned lane, unsigned) -> u64 { return lane_bit[lane]; }},
  {"%lanemask_lt", [](const warp&, unsigned lane, unsigned) -> u64 { return lane_bit[lane] - 1; }},
  {"%lanemask_le", [](const warp&, unsigned lane, unsigned) -> u64 { return (2 * lane_bit[lane]) - 1; }},
  {"%lanemask_ge", [](const warp&, unsigned lane, unsigned) -> u64 { return ~(lane_bit[lane] - 1); }},
  {"%lanemask_gt", [](const warp&, unsigned lane, unsigned) -> u64 { return ~((2 * lane_bit[lane]) - 1); }},
  {"WARP_SZ", [](const warp&, unsigned, unsigned) -> u64 { return warp_lanes; }},
  {"%warpid", [](const warp& w, unsigned, unsigned) -> u64 { return warp_slot_of(w); }},
  {"%nwarpid", [](const warp&, unsigned, unsigned) -> u64 { return 64; }},
  {"%smid", [](const warp& w, unsigned, unsigned) -> u64 { return w.home->number % launch_of(w).multiprocessors; }},
  {"%nsmid", [](const warp& w, unsigned, unsigned) -> u64 { return launch_of(w).multiprocessors; }},
  {"%gridid", [](const warp& w, unsigned, unsigned) { return launch_of(w).grid_id; }},
  {"%envreg1", [](const warp& w, unsigned, unsigned) { return launch_of(w).grid_barrier >> 32; }},
  {"%envreg2", [](const warp& w, unsigned, unsigned) { return launch_of(w).grid_barrier & 0xFFFF'FFFF; }},
  {"%is_explicit_cluster", [](const warp& w, unsigned, unsigned) -> u64 { return launch_of(w).has_clusters ? 1 : 0; }},
  {"%cluster_ctarank", [](const warp& w, unsigned, unsigned) -> u64 { return w.home->rank; }},
  {"%cluster_nctarank", [](const warp& w, unsigned, unsigned) { return launch_of(w).cluster.volume(); }},
  {"%cluster_nctaid", [](const warp& w, unsigned, unsigned axis) -> u64 { return launch_of(w).cluster[axis]; }},
  {"%cluster_ctaid", [](const warp& w, unsigned, unsigned axis) -> u64 {
    return w.home->index[axis] % launch_of(w).cluster[axis]; }},
  {"%clusterid", [](const warp& w, unsigned, unsigned axis) -> u64 {
    return w.home->index[axis] / launch_of(w).cluster[axis]; }},
  {"%nclusterid", [](const warp& w, unsigned, unsigned axis) -> u64 {
    return launch_of(w).grid[axis] / launch_of(w).cluster[axis]; }},
  {"%dynamic_smem_size", [](const warp& w, unsigned, unsigned) -> u64 { return launch_of(w).dynamic_shared_bytes; }},
  {"%total_smem_size", [](const warp& w, unsigned, unsigned) -> u64 {
    return round_up<u64>(w.home->shared.size() - reserved_shared_bytes, 128); }},
  {"%reserved_smem_offset_1", [](const warp& w, unsigned, unsigned) -> u64 { return w.home->rank << rank_shift; }},
  {"%clock", now}, {"%clock64", now}, {"%clock_hi", now_high},
  {"%globaltimer", now}, {"%globaltimer_lo", now}, {"%globaltimer_hi", now_high},
};
// NOLINTEND(readability-named-parameter)
// clang-format on

/// `count` is the axis, and `size` says whether lanes differ.
template <class Stored>
void get_special(const instruction& step, warp& running, lane_mask lanes) {
  const auto value = [&](unsigned lane) {
    return static_cast<Stored>(step.details_as<special>().value(running, lane, step.count));
  };
  if (step.size == 0) {
    running.fill(step.operands[0], value(0), lanes);
    return;
  }
  for (const unsigned lane : lanes_in(lanes)) running.values<Stored>(step.operands[0])[lane] = value(lane);
}

/// The slot of the x component, for the special registers that are kept in rows.
std::optional<slot> first_row_of(std::string_view name) {
  if (name == "%tid") return bank::thread_index;
  if (name == "%ctaid") return bank::block + offsetof(block_rows, index);
  if (name == "%ntid") return bank::block + offsetof(block_rows, block_sides);
  if (name == "%nctaid") return bank::block + offsetof(block_rows, grid_sides);
  return std::nullopt;
}

bool is_set(u32 value) { return value != 0; }

// clang-format off
template <class Whole> u32 part_of(Whole whole, u32 shift) { return static_cast<u32>(whole >> shift); }
// clang-format on

/// `low` has `width` bits.
template <class Whole>
Whole join(u32 low, u32 high, u32 width) {
  return (Whole{high} << width) | (low & ((Whole{1} << width) - 1));
}

void decode_split(decoder& in, type held) {
  const std::span<const ptx::term> parts = in.terms(0);
  const slot whole = in.read(1, held);
  const auto width = static_cast<u32>(ptx::bits_of(held) / parts.size());
  for (u32 index = 0; index < parts.size(); ++index) {
    if (width == 64) {
      in.copy(in.write(parts[index], type::b64), whole + (index * high_half), type::b64);
      continue;
    }
    const u32 shift = index * width;
    in.emit((ptx::bits_of(held) > 32 ? vectorised<part_of<u64>>() : vectorised<part_of<u32>>()).run,
            {in.write(parts[index], type::b32), whole + (shift / 64 * high_half), in.constant(shift % 64)});
  }
}

void decode_join(decoder& in, type held) {
  auto width = static_cast<u32>(ptx::bits_of(held) / in.terms(1).size());
  std::vector<slot> parts;
  for (const ptx::term& each : in.terms(1)) parts.push_back(in.read(each, width == 64 ? type::b64 : type::b32));
  for (; parts.size() > 1 && width < 64; width *= 2) {
    const lane_operation joined = width == 32 ? vectorised<join<u64>>() : vectorised<join<u32>>();
    for (std::size_t index = 0; index < parts.size() / 2; ++index) {
      parts[index] = in.apply(joined, {parts[2 * index], parts[(2 * index) + 1], in.constant(width)});
    }
    parts.resize(parts.size() / 2);
  }
  const slot whole = in.write(0, held);
  in.copy(whole, parts[0], width == 64 ? type::b64 : type::b32);
  if (held == type::b128) in.copy(whole + high_half, parts[1], type::b64);
}

void decode_move(decoder& in) {
  const type held = in.take_type();
  in.require_operands(2);
  const std::size_t parts = std::max(in.terms(0).size(), in.terms(1).size());
  if (parts == 1) {
    in.assign(in.term(0), in.read(1, held), held);
  } else if ((parts != 2 && parts != 4) || ptx::bits_of(held) < 8 * parts) {
    decoder::throw_unsupported();
  } else {
    (in.terms(0).size() == parts ? decode_split : decode_join)(in, held);
  }
}

u64 into_window(u64 address, u64 start) { return start | static_cast<u32>(address); }

/// The base of the space's generic window, or 0 if its addresses are generic already.
u64 window_of(const decoder& in, ptx::space where) {
  if (where == ptx::space::local || (where == ptx::space::param && in.function.result.index != 0)) return window::local;
  return where == ptx::space::shared ? window::shared : 0;
}

void decode_convert_address(decoder& in) {
  const bool leaves_generic = in.take("to");
  const u64 start = window_of(in, in.take_space());
  in.take_type_of({type::u64});
  if (start != 0) {
    in.compute(vectorised<into_window>(), {in.constant(leaves_generic ? 0 : start, type::b64)});
  } else {
    in.require_operands(2);
    in.assign(in.term(0), in.read(1, type::b64), type::b64);
  }
}

bool is_between(u64 address, u64 first, u64 bytes) { return address - first < bytes; }

bool is_in_block(u64 address, u32 shared_address) {
  return address >> rank_shift == (window::shared + shared_address) >> rank_shift;
}

void decode_is_in_space(decoder& in) {
  if (in.take_one_of({"shared", "shared::cta"})) {
    in.compute(each_lane<is_in_block>(), {bank::block + offsetof(block_rows, shared_address)});
    return;
  }
  const ptx::space where = in.take_space();
  if (where == ptx::space::constant) decoder::throw_unsupported();
  const u64 start = where == ptx::space::param ? window::arguments : window_of(in, where);
  const slot bytes =
      in.constant(where == ptx::space::global ? window::functions - window::shared : u64{1} << 32, type::b64);
  const slot first = in.constant(where == ptx::space::global ? window::shared : start, type::b64);
  in.compute(each_lane<is_between>(), {first, bytes}).immediate = where == ptx::space::global ? all_lanes : 0;
}

template <class Address>
Address in_block_ranked(Address address, u32 rank) {
  return (address & ~(Address{255} << rank_shift)) | (rank << rank_shift);
}

u32 rank_of(u32 address) { return address >> rank_shift; }

void decode_map_address(decoder& in) {
  in.take("shared::cluster");
  const bool is_wide = in.take_type_of({type::u32, type::u64}) == type::u64;
  in.compute(is_wide ? each_lane<in_block_ranked<u64>>() : each_lane<in_block_ranked<u32>>());
}

void decode_rank_of_address(decoder& in) {
  in.take("shared::cluster");
  in.take_type_of({type::u32, type::u64});
  in.compute(each_lane<rank_of>());
}

}  // namespace

std::optional<slot> read_special(decoder& in, const ptx::term& from, type held) {
  if (!from.name.starts_with('%') && from.name != "WARP_SZ") return std::nullopt;
  const auto axis = static_cast<u32>(from.suffix.size() <= 1 ? std::string_view("xyz").find(from.suffix) : 3);
  const bool is_wide = ptx::bits_of(held) > 32;
  if (const auto first = first_row_of(from.name); first && axis < 3 && ptx::bits_of(held) <= 32) {
    return *first + (axis * sizeof(row<u32>));
  }
  for (const special& each : specials) {
    if (each.name != from.name || axis >= 3 || held == type::b128) continue;
    const slot value = in.scratch(is_wide ? type::b64 : type::b32);
    instruction& added = in.emit(is_wide ? get_special<u64> : get_special<u32>, {value});
    added.details = &each;
    added.count = static_cast<u8>(axis);
    added.size = from.name.starts_with("%lane") ? 1 : 0;
    return held == type::pred ? in.apply(each_lane<is_set>(), {value}) : value;
  }
  decoder::throw_unsupported("it reads " + std::string(from.name));
}

family move_instructions() {
  static constexpr opcode_row opcodes[] = {{opcode::cvta, decode_convert_address},
                                           {opcode::getctarank, decode_rank_of_address},
                                           {opcode::isspacep, decode_is_in_space, "no `.const`"},
                                           {opcode::mapa, decode_map_address},
                                           {opcode::mov, decode_move, "no performance counters"}};
  return {"Moves and addresses", opcodes};
}

}  // namespace curail::tools::emulate
