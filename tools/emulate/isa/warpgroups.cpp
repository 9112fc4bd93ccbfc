// wgmma. Each warp computes its 16 of the 64 rows as the instruction is issued, and the four meet at wait_group.
#include <cstring>

#include "emulate/isa/asynchronous.hpp"
#include "emulate/isa/tile_products.hpp"

namespace curail::tools::emulate {
namespace {

struct shared_operand {
  slot descriptor = 0;
  bool is_transposed = false;  ///< M or N, not K, is its fastest axis.
};

struct warpgroup_product {
  fragment d, a;  ///< `a` has no registers if it is in shared memory.
  type b_held;
  shared_operand shared_a{}, shared_b{};
  slot adds_to_d = 0;
  bool negates = false, saturates = false;
};

/// The address of one of the 8 lines of 16 bytes that make a tile. `group` counts tiles along M or N, and `half` along
/// K.
u32 line_address(u64 descriptor, bool is_transposed, u32 group, u32 half, u32 line) noexcept {
  const auto field = [=](int first_bit) { return static_cast<u32>(descriptor >> first_bit & 0x3FFF) * 16; };
  const u32 start = field(0), leading = field(16), stride = field(32), mode = static_cast<u32>(descriptor >> 62);
  if (mode == 0) return start + (group * stride) + (half * leading) + (line * 16);
  const u32 span = 256 >> mode, chunks = span / 16, first_line = descriptor >> 49 & 7;
  const u32 address = start + (line * span) +
                      (is_transposed ? (group % chunks * 16) + (group / chunks * leading) + (half * stride)
                                     : (group * stride) + (half * 16));
  return address ^ (((address >> 7) - first_line) % chunks * 16);
}

/// A tile in shared memory, as a fragment's register would hold it.
row<u32> read_shared_tile(const instruction& step, warp& running, const shared_operand& from, u32 group, u32 half) {
  row<u64> addresses{};
  row<u32> words;
  region last;
  for (u32 line = 0; line < 8; ++line) {
    addresses[line] = window::shared + (running.home->rank << rank_shift) +
                      line_address(running.values<u64>(from.descriptor)[0], from.is_transposed, group, half, line);
    std::memcpy(&words[4 * line], locate(step, running, 0, {addresses[line], 16, access::read}, last), 16);
  }
  if (running.home->watcher != nullptr) {
    tell_observer(step, running, 0xFF,
                  {.traits{.reads = true, .is_asynchronous = true, .is_bulk = true},
                   .bytes = 16,
                   .is_profiled = false,
                   .needs{need::copy}},
                  addresses);
  }
  if (!from.is_transposed) return words;
  tile<u16> halves;
  transpose_tile(std::bit_cast<tile<u16>>(words).data(), 8, halves.data());
  return std::bit_cast<row<u32>>(halves);
}

template <class Number>
void multiply_in_warpgroup(const instruction& step, warp& running, lane_mask lanes) {
  require_whole_warp(lanes);
  const auto& what = step.details_as<warpgroup_product>();
  const unsigned width = what.a.tile_width();
  using operand_tile = std::array<Number, 8 * 16>;
  std::array<operand_tile, 4> a{};
  for (unsigned index = 0; index < a.size(); ++index) {
    unpack(what.a.registers.empty()
               ? read_shared_tile(step, running, what.shared_a, (running.index % 4 * 2) + (index % 2), index / 2)
               : running.values<u32>(what.a.registers[index]),
           what.a.held, a[index].data());
    for (Number& each : a[index]) each = what.negates ? -each : each;
  }
  for (unsigned group = 0; group < what.d.columns / 8; ++group) {
    std::array<operand_tile, 2> b;
    for (unsigned half = 0; half < 2; ++half) {
      operand_tile untransposed;
      unpack(read_shared_tile(step, running, what.shared_b, group, half), what.b_held, untransposed.data());
      transpose_tile(untransposed.data(), width, b[half].data());
    }
    for (unsigned down = 0; down < 2; ++down) {
      tile<Number> c{};
      if (running.predicate(what.adds_to_d) != 0) read_tile(running, what.d, (2 * group) + down, c);
      tile<Number> sums = std::is_integral_v<Number> ? tile<Number>{} : c;
      for (unsigned half = 0; half < 2; ++half)
        accumulate(a[(2 * half) + down].data(), b[half].data(), width, false, sums);
      add_integers(sums, c, what.saturates);
      write_tile(running, what.d, (2 * group) + down, sums);
    }
  }
}

void decode_warpgroup_product(decoder& in) {
  const std::string_view shape = in.take_starting("m64n");
  unsigned columns = 0;
  if (!shape.empty()) std::from_chars(shape.begin() + 4, shape.end(), columns);
  const type d = in.take_type_of({type::f16, type::f32, type::s32});
  const auto take_input = [&] {
    return d == type::s32 ? in.take_type_of({type::s8, type::u8})
                          : in.take_type_of({type::f16, type::bf16, type::tf32, type::e4m3, type::e5m2});
  };
  const type a = take_input(), b = take_input();
  if (columns == 0 || columns > 256 || columns % 8 != 0 || ptx::bits_of(a) != ptx::bits_of(b))
    decoder::throw_unsupported();
  warpgroup_product what{in_operand(in, 0, {d, 16, columns, true}, true), {a, 16, 256 / ptx::bits_of(a), false}, b};
  if (in.is_list(1)) what.a = in_operand(in, 1, what.a, false);
  if (!in.is_list(1)) what.shared_a.descriptor = in.read(1, type::b64);
  what.shared_b.descriptor = in.read(2, type::b64);
  what.adds_to_d = in.read(3, type::pred);
  what.saturates = in.take("satfinite");
  what.negates = d != type::s32 && in.number(4) != in.number(5);
  if (ptx::bits_of(a) == 16) {
    what.shared_a.is_transposed = !in.is_list(1) && in.number(6) != 0;
    what.shared_b.is_transposed = in.number(in.is_list(1) ? 6 : 7) != 0;
  }
  emit_for_warp(in, d == type::s32 ? fastest<multiply_in_warpgroup<s32>>() : fastest<multiply_in_warpgroup<float>>())
      .details = in.keep(what);
}

void name_warpgroup_barrier(const instruction& step, warp& running, lane_mask lanes) {
  running.fill(step.operands[0], named_barrier_count + (running.index / 4), lanes);
}

}  // namespace

void decode_warpgroup(decoder& in) {
  if (in.take("mma_async")) {
    decode_warpgroup_product(in);
    return;
  }
  in.ignore({"sync", "aligned"});
  if (in.take("fence")) return;  // It orders only registers.
  const bool waits = in.has("wait_group");
  decode_group(in, group_kind::products);
  if (!waits) return;
  // Kernels let one thread free the operands' memory for the whole warpgroup.
  const slot number = in.scratch(type::b32);
  in.emit(name_warpgroup_barrier, {number});
  in.emit(flow::barrier, {0, number, in.constant(4 * warp_lanes), fixed_slot::always});
}

}  // namespace curail::tools::emulate
