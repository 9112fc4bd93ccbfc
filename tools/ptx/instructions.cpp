#include "ptx/instructions.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

namespace curail::tools::ptx {
namespace {

static_assert(std::ranges::is_sorted(opcode_names) &&
              std::size(opcode_names) == static_cast<std::size_t>(opcode::unknown));

struct scope {
  scope* outer = nullptr;
  std::uint32_t stack_end = 0;
  std::unordered_map<std::string_view, binding*> names{};
  std::unordered_map<std::string_view, const variable*> numbered{};  ///< Such as %r<9>, by prefix.
};

binding& define(procedure& into, scope& within, std::string_view name, binding named) {
  return *(within.names[name] = &into.bindings.emplace_back(std::move(named)));
}

binding* look_up(procedure& into, std::string_view name, scope* innermost) {
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  std::uint32_t number = UINT32_MAX;
  std::from_chars(name.begin() + digits, name.end(), number);
  for (scope* within = innermost; within != nullptr && !name.empty(); within = within->outer) {
    if (const auto found = within->names.find(name); found != within->names.end()) return found->second;
    const auto family = within->numbered.find(name.substr(0, digits));
    if (family != within->numbered.end() && number < family->second->numbered)
      return &define(into, *within, name, {.variable = family->second});
  }
  return nullptr;
}

parameter declare(procedure& into, scope& within, const variable& declared, bool is_kernel_argument = false) {
  if (declared.numbered != 0 && declared.where == space::reg) {
    within.numbered[declared.name] = &declared;
    return {};
  }
  binding& named =
      define(into, within, declared.name, {.variable = &declared, .is_kernel_argument = is_kernel_argument});
  if (declared.where != space::local && declared.where != space::param) return {};
  named.offset = (within.stack_end + declared.alignment - 1) / declared.alignment * declared.alignment;
  if (named.offset + declared.bytes() > most_stack_bytes)
    throw unsupported{"a stack of more than CUDA's " + std::to_string(most_stack_bytes) + " bytes a thread"};
  const auto bytes = static_cast<std::uint32_t>(declared.bytes());
  into.stack_bytes = std::max(into.stack_bytes, within.stack_end = named.offset + bytes);
  if (declared.where == space::local) into.local_bytes += bytes;
  into.stack_alignment = std::max(into.stack_alignment, declared.alignment);
  return {named.offset, bytes};
}

/// Declares every name, and returns each statement's scope. Sibling scopes reuse the same stack space.
std::vector<scope*> declare_all(procedure& into, std::deque<scope>& scopes) {
  scope* current = &scopes.emplace_back();
  for (const variable& each : into.source.parameters) {
    if (each.where != space::param) throw unsupported{"a parameter in a register"};
    into.parameters.push_back(declare(into, *current, each, into.source.is_kernel));
  }
  if (into.source.is_kernel) current->stack_end = into.stack_bytes = 0;
  for (const variable& each : into.source.results) {
    if (each.where != space::param) throw unsupported{"a result in a register"};
    into.results.push_back(declare(into, *current, each));
  }
  std::vector<scope*> scope_of;
  for (const statement& next : into.tree.statements) {
    scope_of.push_back(current);
    if (const auto* const edge = std::get_if<brace>(&next)) {
      current = *edge == brace::open ? &scopes.emplace_back(scope{current, current->stack_end}) : current->outer;
    } else if (const auto* const declared = std::get_if<variable>(&next)) {
      if (declared->where == space::local) current->stack_end = into.stack_bytes;
      declare(into, *current, *declared);
    } else if (const auto* const place = std::get_if<label>(&next)) {
      define(into, *current, place->name, {});
    } else if (const auto* const table = std::get_if<branch_targets>(&next)) {
      define(into, *current, table->name, {.is_table = true});
    }
  }
  return scope_of;
}

/// Adds the typed form of an operation, or the targets of a table.
void lower(procedure& into, statement& next, scope& within) {
  if (auto* const text = std::get_if<operation>(&next)) {
    instruction& made = into.instructions.emplace_back(
        instruction{.guard = text->guard, .operands = std::move(text->operands), .text = text});
    const auto known = std::ranges::equal_range(opcode_names, text->opcode);
    if (!known.empty()) made.op = static_cast<opcode>(known.begin() - opcode_names);
    for (const std::string_view word : text->modifiers) {
      const std::optional<type> named = type_named(word);
      named ? made.types.push_back(*named) : made.modifiers.push_back(word);
    }
    for_each_term(made, [&](term& each, bool /*is_first*/) {
      each.named = look_up(into, each.name, &within);
      if (each.named != nullptr && each.named->variable == nullptr) each.named->is_mentioned = true;
    });
  } else if (const auto* const table = std::get_if<branch_targets>(&next)) {
    for (const std::string_view name : table->labels) {
      binding* const target = look_up(into, name, &within);
      if (target == nullptr || target->variable != nullptr) throw unsupported{"the missing label " + std::string(name)};
      target->is_mentioned = true;
      within.names[table->name]->targets.push_back(target);
    }
  }
}

bool ends_block(opcode op) noexcept {
  return op == opcode::bra || op == opcode::brx || op == opcode::ret || op == opcode::exit;
}

void find_blocks(procedure& into, const std::vector<scope*>& scope_of) {
  std::vector<basic_block>& blocks = into.blocks;
  const auto begin_block = [&] { blocks.push_back({blocks.back().end, blocks.back().end}); };
  for (std::size_t index = 0; const statement& next : into.tree.statements) {
    scope& within = *scope_of[index++];
    if (const auto* const place = std::get_if<label>(&next);
        place != nullptr && within.names[place->name]->is_mentioned) {
      if (blocks.back().end != blocks.back().first) begin_block();
      blocks.back().is_target = true;
      within.names[place->name]->block = blocks.size() - 1;
    } else if (std::holds_alternative<operation>(next)) {
      instruction& step = into.instructions[blocks.back().end++];
      step.block = blocks.size() - 1;
      if (ends_block(step.op)) begin_block();
    }
  }
  for (std::size_t index = 0; index + 1 < blocks.size(); ++index) {
    const instruction& last = into.instructions[blocks[index].end - 1];
    std::vector<std::size_t>& next = blocks[index].successors;
    if (!ends_block(last.op) || last.is_guarded()) next.push_back(index + 1);
    for_each_term(last, [&](const term& each, bool /*is_first*/) {
      if (!ends_block(last.op) || each.named == nullptr || each.named->variable != nullptr) return;
      if (!each.named->is_table) next.push_back(each.named->block);
      for (const binding* const target : each.named->targets) next.push_back(target->block);
    });
    std::ranges::sort(next);
  }
}

/// Reverse postorder: both sides of a branch rank before their reconvergence point, whatever the text's order.
void rank_blocks(std::vector<basic_block>& blocks) {
  std::vector<bool> is_seen(blocks.size());
  std::vector<std::pair<std::size_t, std::size_t>> trail{{0, blocks[0].successors.size()}};
  is_seen[0] = true;
  for (std::size_t rank = blocks.size(); !trail.empty();) {
    auto& [index, unvisited] = trail.back();
    if (unvisited == 0) {
      blocks[index].rank = rank--;
      trail.pop_back();
    } else if (const std::size_t next = blocks[index].successors[--unvisited]; !is_seen[next]) {
      is_seen[next] = true;
      trail.emplace_back(next, blocks[next].successors.size());
    }
  }
}

void measure_live_ranges(const std::vector<instruction>& instructions) {
  for (std::size_t index = 0; const instruction& step : instructions) {
    std::vector<const binding*> defined;
    for_each_term(step, [&](const term& each, bool is_first) {
      binding* const named = each.named;
      if (named == nullptr || !named->is_register()) return;
      if (!std::exchange(named->is_mentioned, true)) {
        named->is_temporary = is_first && !step.is_guarded() && step.op != opcode::wgmma;  // It adds to its result.
        named->block = step.block;
        defined.push_back(named);
      } else if (named->block != step.block || std::ranges::count(defined, named) != 0) {
        named->is_temporary = false;
      }
      named->last_use = index;
      if (is_first) ++named->first_operand_count;
    });
    ++index;
  }
}

}  // namespace

procedure::procedure(const function& defined) : source(defined), tree(parse_body(defined)) {
  std::deque<scope> scopes;
  const std::vector<scope*> scope_of = declare_all(*this, scopes);
  for (std::size_t index = 0; statement & next : tree.statements) lower(*this, next, *scope_of[index++]);
  find_blocks(*this, scope_of);
  rank_blocks(blocks);
  measure_live_ranges(instructions);
}

}  // namespace curail::tools::ptx
