// Moves matrices between memory and a warp's registers.
#include <cstring>

#include "emulate/isa/addresses.hpp"
#include "emulate/isa/fragments.hpp"
#include "emulate/isa/table.hpp"

namespace curail::tools::emulate {
namespace {

template <access Kind, std::size_t Bytes>
void transfer(std::byte* in_register, std::byte* in_memory) noexcept {
  Kind == access::read ? std::memcpy(in_register, in_memory, Bytes) : std::memcpy(in_memory, in_register, Bytes);
}

/// One register's 8 rows of 4 lanes, each of which holds `Packed` elements.
template <access Kind, std::size_t Bytes, unsigned Packed>
void transfer_register(std::byte* values, std::byte* corner, std::size_t row_step, std::size_t lane_step,
                       std::size_t element_step) noexcept {
  for (unsigned row = 0; row < 8; ++row, corner += row_step) {
    for (unsigned lane = 0; lane < 4; ++lane) {
      for (unsigned part = 0; part < Packed; ++part, values += Bytes) {
        transfer<Kind, Bytes>(values, corner + (lane * lane_step) + (part * element_step));
      }
    }
  }
}

/// Tells the observer of one row for each lane, between warp barriers: any lane may access any row.
void tell_of_rows(const instruction& step, warp& running, access kind, const row<u64>& addresses, u64 rows, u64 bytes) {
  const access_site site{.traits{.reads = kind == access::read, .writes = kind == access::write},
                         .bytes = static_cast<u32>(bytes),
                         .alignment = 1,
                         .is_profiled = bytes == 16,
                         .needs{need::some_bits}};
  running.home->watcher->warp_barrier(running, all_lanes);
  tell_observer(step, running, all_lanes >> (warp_lanes - rows), site, addresses);
  running.home->watcher->warp_barrier(running, all_lanes);
}

/// Operand 3 is the address, and 4 the stride. `count` says whether memory holds the fragment transposed.
template <access Kind>
void move_fragment(const instruction& step, warp& running, lane_mask lanes) {
  require_whole_warp(lanes);
  const auto& part = step.details_as<fragment>();
  const bool is_transposed = step.count != 0;
  const u64 bits = ptx::bits_of(part.held), stride = running.values<u32>(step.operands[4])[0] * bits / 8;
  const u64 lines = is_transposed ? part.columns : part.rows,
            line_bytes = (is_transposed ? part.rows : part.columns) * bits / 8;
  std::byte* const matrix = locate(
      step, running, 0, {running.values<u64>(step.operands[3])[0], ((lines - 1) * stride) + line_bytes, Kind, 4});
  if (running.home->watcher != nullptr) {
    row<u64> addresses;
    for (unsigned line = 0; line < warp_lanes; ++line)
      addresses[line] = running.values<u64>(step.operands[3])[0] + (line * stride);
    tell_of_rows(step, running, Kind, addresses, std::min<u64>(lines, warp_lanes), line_bytes);
  }

  const u64 row_step = is_transposed ? bits / 8 : stride, column_bits = is_transposed ? 8 * stride : bits;
  const u64 element_step = column_bits / 8, lane_step = part.run() * column_bits / 8;
  const unsigned in_tile = part.registers_in_tile(), down = part.rows / 8, tiles = part.tiles();
  for (unsigned index = 0; index < part.registers.size(); ++index) {
    const unsigned tile = index / in_tile % tiles;
    std::byte* const corner =
        matrix + (tile % down * 8 * row_step) + (tile / down * 4 * lane_step) + (index % in_tile * element_step);
    std::byte* const values = &running.at<std::byte>(part.registers[index]);
    if (bits == 64) {
      transfer_register<Kind, 8, 1>(values, corner, row_step, lane_step, 0);
    } else if (!is_transposed && in_tile == 1) {
      for (std::size_t row = 0; row < 8; ++row) transfer<Kind, 16>(values + (16 * row), corner + (row * row_step));
    } else if (bits == 32) {
      transfer_register<Kind, 4, 1>(values, corner, row_step, lane_step, 0);
    } else {
      (bits == 16 ? transfer_register<Kind, 2, 2> : transfer_register<Kind, 1, 4>)(values, corner, row_step, lane_step,
                                                                                   element_step);
    }
  }
}

void decode_wmma(decoder& in) {
  const std::size_t action = in.require_one_of({"load", "store", "mma"});
  if (action == 2) {
    decode_product(in, true);
    return;
  }
  const bool loads = action == 0;
  const std::size_t which = in.require_one_of({"a", "b", "c", "d"});
  const bool is_transposed = in.require_one_of({"row", "col"}) != (which == 1 ? 1 : 0);
  const product_shape shape = take_shape(in);
  const type held = in.take_type();
  if (ptx::bits_of(held) > 64 || ptx::bits_of(held) < (which >= 2 ? 16U : 1U) ||
      (is_transposed && ptx::bits_of(held) < 8))
    decoder::throw_unsupported();
  const fragment all[] = {shape.a(held), shape.b(held), shape.c(held), shape.c(held)};
  const slot at = generic_address(in, loads ? 1 : 0, in.take_space());
  const fragment part = in_operand(in, loads ? 0 : 1, all[which], loads);
  const slot stride =
      in.operand_count() == 3 ? in.read(2, type::b32) : in.constant(is_transposed ? part.rows : part.columns);
  instruction& added =
      emit_for_warp(in, loads ? move_fragment<access::read> : move_fragment<access::write>, at, stride);
  added.details = in.keep(part);
  added.count = is_transposed ? 1 : 0;
}

/// One register, as 8 rows of 8 elements of 16 bits.
using square = std::array<std::array<u16, 8>, 8>;

square transposed(const square& from) noexcept {
  square to;
  for (unsigned row = 0; row < 8; ++row) {
    for (unsigned column = 0; column < 8; ++column) to[row][column] = from[column][row];
  }
  return to;
}

/// Operand 3 has the address of a row in each lane. `count` says whether to transpose.
template <access Kind>
void move_squares(const instruction& step, warp& running, lane_mask lanes) {
  require_whole_warp(lanes);
  if (running.home->watcher != nullptr) {
    tell_of_rows(step, running, Kind, running.values<u64>(step.operands[3]),
                 8 * step.details_as<std::vector<slot>>().size(), 16);
  }
  unsigned lane = 0;
  for (const slot each : step.details_as<std::vector<slot>>()) {
    auto& held = running.at<square>(each);
    square rows = Kind == access::write && step.count != 0 ? transposed(held) : held;
    for (auto& row : rows) {
      const memory_access wanted{running.values<u64>(step.operands[3])[lane], sizeof row, Kind};
      transfer<Kind, sizeof row>(reinterpret_cast<std::byte*>(&row), locate(step, running, lane++, wanted));
    }
    if (Kind == access::read) held = step.count != 0 ? transposed(rows) : rows;
  }
}

template <access Kind>
void decode_squares(decoder& in) {
  constexpr bool loads = Kind == access::read;
  in.require_one_of({"m8n8"});
  in.take_type_of({type::b16});
  const slot at = generic_address(in, loads ? 1 : 0, in.take_space());
  std::vector<slot> registers;
  for (const ptx::term& each : in.terms(loads ? 0 : 1))
    registers.push_back(loads ? in.write(each, type::b32) : in.read(each, type::b32));
  if (registers.size() != 1U << in.require_one_of({"x1", "x2", "x4"})) decoder::throw_unsupported();
  instruction& added = emit_for_warp(in, move_squares<Kind>, at);
  added.details = in.keep(registers);
  added.count = in.take("trans") ? 1 : 0;
}

void transpose(const instruction& step, warp& running, lane_mask lanes) {
  require_whole_warp(lanes);
  running.at<square>(step.operands[3]) = transposed(running.at<square>(step.operands[4]));
}

void decode_transpose(decoder& in) {
  if (!in.take("m8n8") || !in.take("trans") || in.take_type() != type::b16) decoder::throw_unsupported();
  const slot from = in.read(1, type::b32);
  emit_for_warp(in, transpose, in.write(0, type::b32), from);
}

void decode_mma(decoder& in) { decode_product(in, false); }

}  // namespace

family matrix_instructions() {
  static constexpr opcode_row opcodes[] = {
      {opcode::ldmatrix, decode_squares<access::read>},
      {opcode::mma, decode_mma, "not sparse, no `m8n8k4` of halves, and doubles round to nearest"},
      {opcode::movmatrix, decode_transpose},
      {opcode::stmatrix, decode_squares<access::write>},
      {opcode::wgmma, decode_warpgroup, "not sparse, and no `.b1`"},
      {opcode::wmma, decode_wmma}};
  return {"Matrices", opcodes};
}

}  // namespace curail::tools::emulate
