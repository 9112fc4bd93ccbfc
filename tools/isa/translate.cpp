// Decodes a function, a statement at a time.
#include <curail/sim/symbols/libraries.hpp>
#include <string>
#include <unordered_map>

#include "isa/decoder.hpp"
#include "isa/table.hpp"

namespace curail::emulator {

std::span<const family> instruction_families() {
  static const family all[] = {arithmetic_instructions(), bit_instructions(),          comparison_instructions(),
                               conversion_instructions(), move_instructions(),         memory_instructions(),
                               atomic_instructions(),     asynchronous_instructions(), warp_instructions(),
                               matrix_instructions(),     texture_instructions(),      control_instructions()};
  return all;
}

namespace {

const opcode* opcode_named(std::string_view name) {
  static const auto& by_name = *[] {
    auto* const made = new std::unordered_map<std::string_view, const opcode*>;  // A kernel may be launched at exit.
    for (const family& group : instruction_families()) {
      for (const opcode& each : group.opcodes) made->emplace(each.name, &each);
    }
    return made;
  }();
  const auto found = by_name.find(name);
  return found != by_name.end() ? found->second : nullptr;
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
    found.is_in_library = sim::detail::is_library_file(found.file);
    if (next == source.source) found.is_algorithm = found.is_in_library && sim::detail::is_algorithm_file(found.file);
    if (!found.is_in_library) return found;
  }
  if (before.file.empty() || before.is_in_library ||
      sim::detail::is_library_file(outside.file_numbered(body.lines[0].file)))
    return found;
  return {found.ptx_line, before.file, before.line, false, found.is_algorithm};
}

void decode(const ptx::operation& source, builder& into) {
  decoder in(into, source, static_cast<u32>(into.result.places.size() - 1));
  const std::size_t first = into.result.code.size();
  try {
    const opcode* const known = opcode_named(source.opcode);
    if (known == nullptr) decoder::throw_unsupported();
    known->decode(in);
    in.finish();
  } catch (const unsupported& refused) {
    std::string what = "the instruction " + std::string(source.opcode);
    for (const std::string_view modifier : source.modifiers) (what += '.') += modifier;
    if (!refused.why.empty()) what += ": " + refused.why;
    into.forget_from(first);
    in.emit(fail_as_unsupported).details = in.keep(what);
  }
}

void release_dead_registers(const ptx::operation& source, std::size_t statement, builder& within) {
  for_each_term(source, [&](const ptx::term& term, bool /*is_first*/) {
    binding* const named = within.names.of(term);
    if (named == nullptr || !named->is_temporary || named->last_statement != statement || !named->home) return;
    within.release(*named->home, named->variable->element);
    named->is_temporary = false;
  });
}

/// Lanes meet again only at a jump, so one leads into every label.
void place_label(binding& label, std::vector<instruction>& code) {
  if (!label.is_mentioned) return;
  if (!code.empty() && code.back().kind == flow::next) {
    code.push_back({.kind = flow::jump, .immediate = 1, .place = code.back().place});
  }
  label.offset = static_cast<u32>(code.size());
}

}  // namespace

void translate(const ptx::function& source, const ptx::body& body, symbol_resolver& outside, function& result) {
  result.places.push_back({source.first_line});
  try {
    builder into(source, body, outside, result);
    for (std::size_t index = 0; index < body.statements.size(); ++index) {
      if (const auto* const operation = std::get_if<ptx::operation>(&body.statements[index])) {
        result.places.push_back(place_of(*operation, body, outside, result.places.back()));
        decode(*operation, into);
        release_dead_registers(*operation, index, into);
      } else if (const auto* const label = std::get_if<ptx::label>(&body.statements[index])) {
        place_label(into.names.of(*label), result.code);
      }
    }
    result.code.push_back({.kind = flow::leave});
    into.finish();
  } catch (const unsupported& refused) {
    refuse_function(result, refused.why);
  }
}

void refuse_function(function& result, const std::string& why) {
  result.places.resize(1);
  result.code = {
      {.run = fail_as_unsupported, .details = result.details.emplace_back(std::make_shared<std::string>(why)).get()}};
}

}  // namespace curail::emulator
