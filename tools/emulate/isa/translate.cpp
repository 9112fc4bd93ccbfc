// Decodes a function, a basic block at a time.
#include <string>

#include "emulate/isa/block_planner.hpp"
#include "emulate/isa/table.hpp"
#include "report/names.hpp"

namespace curail::tools::emulate {

std::span<const family> instruction_families() {
  static const family all[] = {arithmetic_instructions(), bit_instructions(),          comparison_instructions(),
                               conversion_instructions(), move_instructions(),         memory_instructions(),
                               atomic_instructions(),     asynchronous_instructions(), warp_instructions(),
                               matrix_instructions(),     texture_instructions(),      control_instructions()};
  return all;
}

namespace {

/// Null for an unknown opcode.
const opcode_row* row_of(opcode op) {
  static const auto by_opcode = [] {
    std::array<const opcode_row*, std::size(ptx::opcode_names) + 1> rows{};
    for (const family& group : instruction_families()) {
      for (const opcode_row& each : group.opcodes) rows[static_cast<std::size_t>(each.op)] = &each;
    }
    return rows;
  }();
  return by_opcode[static_cast<std::size_t>(op)];
}

[[noreturn]] void fail_as_unsupported(const instruction& step, warp& /*running*/, lane_mask lanes) {
  throw fault{failure::unsupported, first_lane(lanes),
              "the emulator does not support " + step.details_as<std::string>()};
}

/// The innermost line that is the user's own, or else the outermost. A debug build does not say where a line was
/// inlined, so in the user's functions the line before it stands in.
place place_of(const ptx::operation& source, const ptx::body& body, symbol_resolver& outside, const place& before) {
  place found{source.ptx_line};
  for (u32 next = source.source; next != ptx::source_line::none; next = body.lines[next].inlined_at) {
    found.file = outside.file_numbered(body.lines[next].file);
    found.line = body.lines[next].line;
    found.is_in_library = is_library_file(found.file);
    if (next == source.source) found.is_algorithm = found.is_in_library && is_algorithm_file(found.file);
    if (!found.is_in_library) return found;
  }
  if (before.file.empty() || before.is_in_library || is_library_file(outside.file_numbered(body.lines[0].file)))
    return found;
  return {found.ptx_line, before.file, before.line, false, found.is_algorithm};
}

void decode(const ptx::instruction& source, builder& into, block_planner* planner) {
  const std::size_t start = into.result.code.size();  // The decoder may begin with a copy of the guard.
  decoder in(into, source, static_cast<u32>(into.result.places.size() - 1));
  const std::size_t first = into.result.code.size();
  try {
    const opcode_row* const known = row_of(source.op);
    if (known == nullptr) decoder::throw_unsupported();
    known->decode(in);
    in.finish();
    if (planner != nullptr) planner->add(in, start);
  } catch (const unsupported& refused) {
    std::string what = "the instruction " + std::string(source.text->opcode);
    for (const std::string_view modifier : source.text->modifiers) (what += '.') += modifier;
    if (!refused.why.empty()) what += ": " + refused.why;
    into.forget_from(first);
    in.emit(fail_as_unsupported).details = in.keep(what);
  }
}

void release_dead_registers(const ptx::instruction& source, std::size_t index, builder& within) {
  for_each_term(source, [&](const ptx::term& term, bool /*is_first*/) {
    const auto home = within.homes.find(term.named);
    if (home != within.homes.end() && term.named->last_use == index && std::exchange(home->second.is_temporary, false))
      within.release(home->second.where, term.named->variable->element);
  });
}

}  // namespace

void translate(const ptx::procedure& typed, symbol_resolver& outside, function& result) {
  result.typed = &typed;
  static_cast<ptx::frame_layout&>(result) = typed;
  result.places.push_back({typed.source.first_line});
  builder into(outside, result);
  const auto planner = typed.source.is_kernel ? std::make_unique<block_planner>(into) : nullptr;
  std::vector<instruction>& code = result.code;
  std::vector<std::size_t> starts;
  for (const ptx::basic_block& block : typed.blocks) {
    // Paths reconverge only at control instructions, so a fall-through into a branch target becomes a jump.
    if (block.is_target && !code.empty() && code.back().kind == flow::next)
      code.push_back({.kind = flow::jump, .immediate = 1, .place = code.back().place});
    starts.push_back(code.size());
    for (std::size_t index = block.first; index < block.end; ++index) {
      const ptx::instruction& step = typed.instructions[index];
      result.places.emplace_back(place_of(*step.text, typed.tree, outside, result.places.back())).typed = &step;
      decode(step, into, planner.get());
      release_dead_registers(step, index, into);
    }
  }
  code.push_back({.kind = flow::leave});
  starts.push_back(code.size());
  into.finish(starts);
  if (planner != nullptr) planner->finish();
}

void refuse_function(function& result, const std::string& why) {
  result.places.resize(1);
  result.code = {
      {.run = fail_as_unsupported, .details = result.details.emplace_back(std::make_shared<std::string>(why)).get()}};
}

}  // namespace curail::tools::emulate
