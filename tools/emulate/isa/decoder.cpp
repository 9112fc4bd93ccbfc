#include "emulate/isa/decoder.hpp"

#include <algorithm>
#include <cstddef>
#include <string>

#include "emulate/state/device.hpp"

namespace curail::tools::emulate {
namespace {

u32 narrow_sum(u32 left, u32 right) { return left + right; }

bool is_wide(type held) noexcept { return ptx::bytes_of(held) == 8; }

}  // namespace

void combine_predicates(const instruction& step, warp& running, lane_mask lanes) {
  const lane_mask a = running.predicate(step.operands[1]), b = running.predicate(step.operands[2]);
  const auto where = [&](unsigned bit) { return -static_cast<lane_mask>(step.immediate >> bit & 1); };
  const lane_mask result = (where(0) & ~a & ~b) | (where(1) & ~a & b) | (where(2) & a & ~b) | (where(3) & a & b);
  running.set_predicate(step.operands[0], result, lanes);
}

decoder::decoder(builder& into, const ptx::instruction& source, u32 place)
    : function(into), source_(source), modifiers_(source.modifiers) {
  common_.place = place;
  if (!source.is_guarded()) return;
  const binding* const guard = source.guard.named;
  if (guard == nullptr || !guard->is_register() || guard->variable->element != type::pred) {
    throw_unsupported(std::string(source.guard.name) + " is no predicate");
  }
  slot where = home_of(*guard, false);
  bool may_change = false;
  for_each_term(source, [&](const ptx::term& each, bool is_first) { may_change |= is_first && each.named == guard; });
  if (may_change) {
    const slot original = std::exchange(where, scratch(type::pred));
    copy(where, original, type::pred);
  }
  common_.guard = where;
  common_.guard_flip = source.guard.negated ? -1 : 0;
}

bool decoder::has(std::string_view modifier) const { return std::ranges::count(modifiers_, modifier) != 0; }

bool decoder::take(std::string_view modifier) { return take_one_of({modifier}).has_value(); }

std::optional<std::size_t> decoder::take_one_of(words modifiers) {
  const auto found = std::ranges::find_first_of(modifiers_, modifiers);
  if (found == modifiers_.end()) return std::nullopt;
  const auto index = static_cast<std::size_t>(std::ranges::find(modifiers, *found) - modifiers.begin());
  modifiers_.erase(found);
  return index;
}

std::size_t decoder::require_one_of(words modifiers) {
  const std::optional<std::size_t> index = take_one_of(modifiers);
  if (!index) throw_unsupported();
  return *index;
}

void decoder::ignore(words prefixes) {
  for (const std::string_view prefix : prefixes) {
    std::erase_if(modifiers_, [=](std::string_view modifier) { return modifier.starts_with(prefix); });
  }
}

std::string_view decoder::take_starting(std::string_view prefix) {
  for (const std::string_view modifier : modifiers_) {
    if (modifier.starts_with(prefix) && take(modifier)) return modifier;
  }
  return {};
}

type decoder::take_type() {
  if (!has_type()) throw_unsupported();
  return source_.types[next_type_++];
}

type decoder::take_type_of(std::initializer_list<type> allowed) {
  const type found = take_type();
  if (std::ranges::count(allowed, found) == 0) throw_unsupported();
  return found;
}

ptx::space decoder::take_space() {
  for (const std::string_view modifier : modifiers_) {
    const auto found = ptx::space_named(modifier.substr(0, modifier.find(':')));
    if (found && take(modifier)) return *found;
  }
  return ptx::space::generic;
}

void decoder::require_operands(std::size_t count) const {
  if (operand_count() != count) throw_unsupported("it has " + std::to_string(operand_count()) + " operands");
}

bool decoder::is_list(std::size_t operand) const {
  return operand < operand_count() && source_.operands[operand].kind == ptx::operand::form::list;
}

std::span<const ptx::term> decoder::terms(std::size_t operand) const {
  if (operand >= operand_count()) throw_unsupported("an operand is missing");
  return source_.operands[operand].terms;
}

const ptx::term& decoder::term(std::size_t operand) const {
  if (terms(operand).size() != 1) throw_unsupported("an operand is a list");
  return terms(operand).front();
}

u64 decoder::number(std::size_t operand) const {
  if (term(operand).kind != ptx::term::form::integer) throw_unsupported("an operand is no constant");
  return term(operand).bits;
}

slot decoder::home_of(const binding& named, bool is_written) {
  const auto [home, is_new] = function.homes.try_emplace(&named);
  const bool is_temporary = named.is_temporary && is_written;
  if (is_new) home->second = {function.reserve(named.variable->element, is_temporary), is_temporary};
  return home->second.where;
}

symbol decoder::symbol_for(const ptx::term& mention) {
  const binding* const local = mention.named;
  if (local == nullptr || local->variable == nullptr) {
    const std::optional<symbol> found = function.outside.symbol_named(mention.name);
    if (!found) throw_unsupported("nothing defines " + demangled(mention.name));
    return *found;
  }
  if (local->is_kernel_argument) return {ptx::space::param, window::arguments + local->offset};
  const ptx::space where = local->variable->where;
  if (where == ptx::space::local || where == ptx::space::param) return {ptx::space::local, local->offset};
  return function.outside.symbol_of(*local->variable);
}

address decoder::address_of(const symbol& place, u64 offset) {
  offset += place.address;
  if (place.where == ptx::space::local) {
    function.result.reads_stack_pointer = true;
    return {address_form::local, fixed_slot::stack_pointer, offset};
  }
  if (place.where != ptx::space::shared) return {address_form::generic, constant(0, type::b64), offset};
  const slot start =
      place.is_dynamic_shared ? offsetof(block_rows, dynamic_shared_address) : offsetof(block_rows, shared_address);
  return {address_form::shared, bank::block + start, offset};
}

slot decoder::read(const ptx::term& from, type held) {
  if (from.kind != ptx::term::form::name) {
    if (held == type::b128) throw_unsupported("a constant of 128 bits");
    return constant(from.bits_as(held), held);
  }
  if (const binding* const source = from.named; source != nullptr && source->is_register()) {
    const type declared = source->variable->element;
    if ((declared == type::pred) != (held == type::pred) ||
        std::max(ptx::bits_of(declared), 32U) < ptx::bits_of(held) || !from.suffix.empty() || from.bits != 0 ||
        (from.negated && held != type::pred)) {
      throw_unsupported("the operand " + std::string(from.name) + " does not suit it");
    }
    const slot home = home_of(*source, false);
    if (!from.negated) return ptx::bytes_of(declared) > 4 && ptx::bytes_of(held) <= 4 ? narrowed(home) : home;
    const slot opposite = scratch(type::pred);
    emit(combine_predicates, {opposite, home, home}).immediate = truth_table::not_first;
    return opposite;
  }
  if (const std::optional<slot> special = read_special(*this, from, held)) return *special;
  return read_symbol(from, held);
}

slot decoder::read_symbol(const ptx::term& from, type held) {
  if (ptx::bytes_of(held) != 4 && !is_wide(held)) throw_unsupported("an address does not suit it");
  const address place = address_of(symbol_for(from), from.bits);
  if (place.form == address_form::generic) {
    if (!is_wide(held)) throw_unsupported("a global address has 64 bits");
    return constant(place.offset, held);
  }
  const slot narrow = apply(vectorised<narrow_sum>(), {place.base, constant(place.offset)});
  return is_wide(held) ? apply(vectorised<cast<u64, u32>>(), {narrow}) : narrow;
}

slot decoder::write(const ptx::term& to, type held) {
  if (to.name == "_") return scratch(held);
  const binding* const target = to.named;
  if (target == nullptr || !target->is_register() || !to.suffix.empty())
    throw_unsupported("its result is no plain register");
  const type declared = target->variable->element;
  if ((declared == type::pred) != (held == type::pred) || std::max(ptx::bits_of(declared), 32U) < ptx::bits_of(held)) {
    throw_unsupported("the result " + std::string(to.name) + " does not suit it");
  }
  const slot home = home_of(*target, true);
  if (ptx::bytes_of(declared) <= 4 || ptx::bytes_of(held) > 4) return home;
  return extensions_.emplace_back(extension{home, scratch(held), ptx::is_signed(held)}).from;
}

void decoder::assign(const ptx::term& to, slot from, type held) {
  const binding* const target = to.named;
  std::vector<instruction>& code = function.result.code;
  if (!scratch_.empty() && scratch_.back().first == from && held != type::pred && code.back().operands[0] == from) {
    code.back().operands[0] = write(to, held);
    return;
  }
  if ((from & bank::mask) == bank::registers || target == nullptr || !target->is_register() ||
      target->first_operand_count != 1 || function.homes.contains(target) || held == type::pred ||
      ptx::bits_of(held) != ptx::bits_of(target->variable->element)) {
    copy(write(to, held), from, held);
    return;
  }
  function.homes[target] = {from, false};
}

address decoder::read_address(const ptx::term& mention, ptx::space where) {
  const binding* const base = mention.named;
  if (mention.kind == ptx::term::form::name && (base == nullptr || !base->is_register())) {
    return address_of(symbol_for(mention), mention.bits);
  }
  const bool is_in_stack = where == ptx::space::local || (where == ptx::space::param && function.result.index != 0);
  address_form form = is_in_stack ? address_form::local : address_form::generic;
  if (where == ptx::space::shared) form = address_form::shared;
  if (base == nullptr) return {form, constant(0, type::b64), mention.bits};
  const slot home = home_of(*base, false);
  if (ptx::bytes_of(base->variable->element) != 8 &&
      (form == address_form::generic || base->variable->element == type::pred)) {
    throw_unsupported("a generic or global address has 64 bits");
  }
  return {form, form != address_form::generic && is_wide(base->variable->element) ? narrowed(home) : home,
          mention.bits};
}

slot decoder::scratch(type held) { return scratch_.emplace_back(function.reserve(held, true), held).first; }

instruction& decoder::emit(handler run, slots operands) {
  instruction& added = function.result.code.emplace_back(common_);
  added.run = run;
  std::ranges::copy(operands, added.operands.begin());
  return added;
}

instruction& decoder::emit(flow kind, slots operands, handler run) {
  instruction& added = emit(run, operands);
  added.kind = kind;
  return added;
}

instruction& decoder::emit(handler run, const address& at, slots values) {
  instruction& added = emit(run, {at.base});
  std::ranges::copy(values, added.operands.begin() + 1);
  added.size = static_cast<u8>(at.form);
  added.immediate = at.offset;
  return added;
}

slot decoder::apply(const lane_operation& what, slots inputs) {
  const slot result = scratch(what.result);
  std::ranges::copy(inputs, emit(what.run, {result}).operands.begin() + 1);
  return result;
}

instruction& decoder::compute(const lane_operation& what, slots more) {
  const std::size_t given = what.arity - more.size();
  require_operands(given + 1);
  std::array<slot, 6> operands{};
  for (std::size_t index = 0; index < given; ++index) operands[index + 1] = read(index + 1, what.inputs[index]);
  std::ranges::copy(more, operands.begin() + 1 + given);
  operands[0] = write(0, what.result);
  instruction& added = emit(what.run);
  added.operands = operands;
  return added;
}

void decoder::copy(slot to, slot from, type held) {
  if (held == type::pred) {
    emit(combine_predicates, {to, from, from}).immediate = truth_table::first;
    return;
  }
  emit((ptx::bytes_of(held) > 4 ? vectorised<cast<u64, u64>>() : vectorised<cast<u32, u32>>()).run, {to, from});
  if (held == type::b128) emit(vectorised<cast<u64, u64>>().run, {to + high_half, from + high_half});
}

slot decoder::narrowed(slot wide) { return apply(vectorised<cast<u32, u64>>(), {wide}); }

void decoder::widen(slot to, slot narrow, bool is_signed) {
  emit((is_signed ? vectorised<cast<s64, s32>>() : vectorised<cast<u64, u32>>()).run, {to, narrow});
}

void decoder::finish() {
  if (!modifiers_.empty()) throw_unsupported("it has ." + std::string(modifiers_.front()));
  if (has_type()) throw_unsupported("it has ." + std::string(ptx::name_of(take_type())));
  for (const extension& each : extensions_) widen(each.to, each.from, each.is_signed);
  for (const auto& [where, held] : scratch_) function.release(where, held);
}

}  // namespace curail::tools::emulate
