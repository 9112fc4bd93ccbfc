#include "isa/names.hpp"

#include <algorithm>
#include <charconv>

namespace curail::emulator {

local_names::local_names(const ptx::function& source, const ptx::body& body, function& into) {
  scope& outermost = scopes_.emplace_back();
  for (const ptx::variable& each : source.parameters) {
    if (each.where != ptx::space::param) throw unsupported{"a parameter in a register"};
    into.parameters.push_back(declare(each, outermost, into));
    outermost.names[each.name].is_kernel_argument = source.is_kernel;
  }
  if (source.is_kernel) outermost.stack_end = into.stack_bytes = 0;
  for (const ptx::variable& each : source.results) {
    if (each.where != ptx::space::param) throw unsupported{"a result in a register"};
    into.results.push_back(declare(each, outermost, into));
  }
  const std::vector<scope*> scope_of = declare_all(body, into);
  for (std::size_t index = 0; index < scope_of.size(); ++index) bind(body.statements[index], *scope_of[index]);
  measure_lives(body);
}

binding* local_names::find(const void* syntax) const {
  const auto found = bound_.find(syntax);
  return found != bound_.end() ? found->second : nullptr;
}

binding* local_names::look_up(std::string_view name, scope* innermost) {
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  u32 number = ~u32{0};
  std::from_chars(name.begin() + digits, name.end(), number);
  for (scope* within = innermost; within != nullptr; within = within->outer) {
    if (const auto found = within->names.find(name); found != within->names.end()) return &found->second;
    const auto family = within->numbered.find(name.substr(0, digits));
    if (family != within->numbered.end() && number < family->second->numbered) {
      return &(within->names[name] = {.variable = family->second});
    }
  }
  return nullptr;
}

parameter local_names::declare(const ptx::variable& declared, scope& within, function& into) {
  if (declared.numbered != 0 && declared.where == ptx::space::reg) {
    within.numbered[declared.name] = &declared;
    return {};
  }
  binding& named = within.names[declared.name] = {.variable = &declared};
  if (declared.where != ptx::space::local && declared.where != ptx::space::param) return {};
  named.offset = round_up(within.stack_end, declared.alignment);
  if (named.offset + declared.bytes() > most_stack_bytes) {
    throw unsupported{"a stack of more than CUDA's " + std::to_string(most_stack_bytes) + " bytes a thread"};
  }
  within.stack_end = named.offset + static_cast<u32>(declared.bytes());
  into.stack_bytes = std::max(into.stack_bytes, within.stack_end);
  if (declared.where == ptx::space::local) into.local_bytes += static_cast<u32>(declared.bytes());
  into.stack_alignment = std::max(into.stack_alignment, declared.alignment);
  return {named.offset, static_cast<u32>(declared.bytes())};
}

/// Returns each statement's scope. Blocks that follow each other share the stack, as calls' parameters may.
std::vector<local_names::scope*> local_names::declare_all(const ptx::body& body, function& into) {
  std::vector<scope*> scope_of;
  scope* current = &scopes_.front();
  for (const ptx::statement& statement : body.statements) {
    scope_of.push_back(current);
    if (const auto* const brace = std::get_if<ptx::brace>(&statement)) {
      current = *brace == ptx::brace::open ? &scopes_.emplace_back(scope{current, current->stack_end}) : current->outer;
    } else if (const auto* const declared = std::get_if<ptx::variable>(&statement)) {
      if (declared->where == ptx::space::local) current->stack_end = into.stack_bytes;
      declare(*declared, *current, into);
    } else if (const auto* const label = std::get_if<ptx::label>(&statement)) {
      bound_[label] = &(current->names[label->name] = {});
    } else if (const auto* const table = std::get_if<ptx::branch_targets>(&statement)) {
      current->names[table->name] = {.table = table};
    }
  }
  return scope_of;
}

void local_names::bind(const ptx::statement& statement, scope& within) {
  if (const auto* const operation = std::get_if<ptx::operation>(&statement)) {
    for_each_term(*operation, [&](const ptx::term& term, bool /*is_first*/) {
      binding* const named = term.name.empty() ? nullptr : look_up(term.name, &within);
      if (named == nullptr) return;
      bound_[&term] = named;
      if (named->variable == nullptr) named->is_mentioned = true;
    });
  } else if (const auto* const table = std::get_if<ptx::branch_targets>(&statement)) {
    for (const std::string_view name : table->labels) {
      binding* const target = look_up(name, &within);
      if (target == nullptr || target->variable != nullptr) throw unsupported{"the missing label " + std::string(name)};
      target->is_mentioned = true;
      within.names[table->name].targets.push_back(target);
    }
  }
}

void local_names::measure_lives(const ptx::body& body) const {
  std::size_t run = 0;
  for (std::size_t index = 0; index < body.statements.size(); ++index) {
    const auto* const label = std::get_if<ptx::label>(&body.statements[index]);
    if (label != nullptr && of(*label).is_mentioned) ++run;
    const auto* const operation = std::get_if<ptx::operation>(&body.statements[index]);
    if (operation == nullptr) continue;
    std::vector<const binding*> born;
    for_each_term(*operation, [&](const ptx::term& term, bool is_first) {
      binding* const named = of(term);
      if (named == nullptr || !named->is_register()) return;
      if (!named->is_mentioned) {
        named->is_mentioned = true;
        named->is_temporary = is_first && operation->guard.name.empty();
        named->run = run;
        born.push_back(named);
      } else if (named->run != run || std::ranges::count(born, named) != 0) {
        named->is_temporary = false;
      }
      named->last_statement = index;
      if (is_first) ++named->times_first;
    });
    if (operation->opcode == "bra" || operation->opcode == "brx") ++run;
  }
}

}  // namespace curail::emulator
