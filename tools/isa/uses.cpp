#include "isa/uses.hpp"

#include <algorithm>
#include <initializer_list>
#include <set>
#include <utility>

namespace curail::emulator {
namespace {

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) != 0;
}

bool has_modifier(const ptx::operation& step, std::string_view start) {
  return std::ranges::any_of(step.modifiers, [=](std::string_view each) { return each.starts_with(start); });
}

/// Whether operand 0 is written. A store to a parameter counts as a move.
bool has_result(const ptx::operation& step) {
  if (step.operands.empty() || is_among(step.opcode, {"bra", "brx", "nanosleep"})) return false;
  if (step.opcode.starts_with("bar")) return has_modifier(step, "red");
  if (step.opcode == "call") return step.operands[0].kind == ptx::operand::form::list;
  return step.operands[0].kind != ptx::operand::form::address || (step.opcode == "st" && has_modifier(step, "param"));
}

/// The most that it can need of an input which it passes on. Nothing if it computes with that.
need passed_on(const ptx::operation& step, std::size_t operand) {
  const auto is_list = [](const ptx::operand& each) { return each.kind == ptx::operand::form::list; };
  const auto is_real = [](std::string_view each) {
    return ptx::is_floating(ptx::type_named(each).value_or(ptx::type::b8));
  };
  if (step.opcode == "mov") return std::ranges::any_of(step.operands, is_list) ? need::some_bits : need::all_bits;
  if (is_among(step.opcode, {"ld", "st"})) return has_modifier(step, "param") ? need::all_bits : need::nothing;
  if ((step.opcode == "selp" && operand < 3) || (step.opcode == "shfl" && operand == 1)) return need::all_bits;
  const bool picks = is_among(step.opcode, {"and", "or", "shl", "shr", "bfe", "bfi", "prmt"}) ||
                     (step.opcode == "cvt" && std::ranges::none_of(step.modifiers, is_real));
  return picks ? need::some_bits : need::nothing;
}

/// In a debug build, atomicCAS is a function.
bool is_comparand(const ptx::operation& step, std::size_t operand, std::size_t term) {
  if (step.opcode == "atom") return operand == 2 && has_modifier(step, "cas");
  return step.opcode == "call" && operand == 2 && term == 1 && !step.operands[1].terms.empty() &&
         step.operands[1].terms[0].name.find("tomicCAS") != std::string_view::npos;
}

}  // namespace

void value_uses::use::add(const use& more) noexcept {
  needs = std::max(needs, more.needs);
  is_compared = is_compared || more.is_compared;
  is_returned = is_returned || more.is_returned;
  ends = {std::min(ends.first, more.ends.first), std::max(ends.last, more.ends.last)};
}

value_uses::value_uses(const ptx::function& source, const ptx::body& body, const local_names& names)
    : source_(source), body_(body), names_(names), is_in_loop_(body.statements.size()) {
  find_loops();
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (std::size_t index = body.statements.size(); index-- > 0;) {
      if (const ptx::operation* const step = operation_at(index)) has_changed = follow(*step) || has_changed;
    }
  }
  judge_loads();
}

const ptx::operation* value_uses::operation_at(std::size_t index) const noexcept {
  return index < body_.statements.size() ? std::get_if<ptx::operation>(&body_.statements[index]) : nullptr;
}

value_uses::use value_uses::use_of(const ptx::operand& results) const {
  use all;
  for (const ptx::term& each : results.terms) {
    if (const auto found = uses_.find(names_.of(each)); found != uses_.end()) all.add(found->second);
    if (std::ranges::count(source_.results, each.name, &ptx::variable::name) != 0) all.add({need::copy, false, true});
  }
  return all;
}

bool value_uses::mark(const ptx::term& value, const use& more) {
  const binding* const named = names_.of(value);
  if (named == nullptr) return false;
  use& known = uses_[named];
  const use before = known;
  known.add(more);
  return known != before;
}

/// A loop runs from a label to the last branch back to it.
void value_uses::find_loops() {
  std::unordered_map<const binding*, std::size_t> labels;
  for (std::size_t index = 0; index < body_.statements.size(); ++index) {
    if (const auto* const label = std::get_if<ptx::label>(&body_.statements[index])) labels[&names_.of(*label)] = index;
  }
  std::map<std::size_t, std::size_t> targets, loops;
  for (std::size_t index = 0; index < body_.statements.size(); ++index) {
    const ptx::operation* const step = operation_at(index);
    if (step == nullptr || step->opcode != "bra" || step->operands.empty() || step->operands[0].terms.empty()) continue;
    const std::size_t target = targets[index] = labels[names_.of(step->operands[0].terms[0])];
    if (target < index) loops[target] = index;
  }
  for (const auto& [first, last] : loops) {
    const stretch loop{first, last};
    std::fill_n(is_in_loop_.begin() + static_cast<std::ptrdiff_t>(first), last + 1 - first, true);
    for (auto branch = targets.lower_bound(first); branch != targets.upper_bound(last); ++branch) {
      if (loop.holds(branch->second) && branch->second != first) continue;
      const ptx::operation *const step = operation_at(branch->first), *const before = operation_at(branch->first - 1);
      const bool is_else = step->guard.name.empty() && targets.contains(branch->first - 1);
      mark((is_else ? before : step)->guard, {.ends = loop});
    }
  }
}

/// Passes what is done with an instruction's result back to its inputs. Returns whether that is news.
bool value_uses::follow(const ptx::operation& step) {
  const std::size_t first_input = has_result(step) ? 1 : 0;
  const use result = first_input != 0 ? use_of(step.operands[0]) : use();
  bool is_news = mark(step.guard, {need::all_bits, false, result.is_returned, result.ends});
  for (std::size_t operand = first_input; operand < step.operands.size(); ++operand) {
    const need most = passed_on(step, operand);
    const bool is_address = step.operands[operand].kind == ptx::operand::form::address;
    use input{need::all_bits, false, result.is_returned, result.ends};
    if (most != need::nothing) {
      input = result;
      input.needs = std::min(result.needs, most);
    } else if (is_address) {
      input = {need::all_bits};
    } else if (is_among(step.opcode, {"st", "call"})) {
      input.needs = need::copy;
    }
    for (std::size_t term = 0; const ptx::term& each : step.operands[operand].terms) {
      use own = input;
      own.is_compared = is_comparand(step, operand, term++) || own.is_compared;
      is_news = mark(each, own) || is_news;
    }
  }
  return is_news;
}

/// The compiler may copy a loop's first turn out of it. That load has the same address, or the same line.
void value_uses::judge_loads() {
  constexpr s64 widest_padding = 128, usual_padding = 15;
  std::set<std::pair<std::string_view, u64>> polled_addresses;
  std::set<u32> polled_lines;
  std::map<std::string_view, s64> lowest_offsets;
  std::vector<std::size_t> found;
  for (std::size_t index = 0; index < body_.statements.size(); ++index) {
    const ptx::operation* const step = operation_at(index);
    if (step == nullptr || !is_among(step->opcode, {"ld", "ldu", "atom"}) || step->operands.size() < 2 ||
        step->operands[1].terms.size() != 1) {
      continue;
    }
    found.push_back(index);
    const ptx::term& address = step->operands[1].terms[0];
    s64& lowest = lowest_offsets.try_emplace(address.name, address.bits).first->second;
    lowest = std::min(lowest, static_cast<s64>(address.bits));
    if (!use_of(step->operands[0]).ends.holds(index)) continue;
    polled_addresses.emplace(address.name, address.bits);
    if (step->source != ptx::source_line::none) polled_lines.insert(step->source);
  }
  for (const std::size_t index : found) {
    const ptx::operation& step = *operation_at(index);
    const ptx::term& address = step.operands[1].terms[0];
    // A large struct is copied by a loop, and a small one by loads from one base.
    const s64 before =
        std::max(static_cast<s64>(address.bits) - lowest_offsets[address.name], is_in_loop_[index] ? usual_padding : 0);
    loads_[&step] = {polled_addresses.contains({address.name, address.bits}) || polled_lines.contains(step.source),
                     static_cast<u32>(std::min(before, widest_padding))};
  }
}

void value_uses::describe(const ptx::operation& load, access_site& site) const {
  const auto facts = loads_.find(&load);
  if (facts == loads_.end()) return;
  const use all = use_of(load.operands[0]);
  detect::access_traits& traits = site.traits;
  site.struct_bytes_before = facts->second.struct_bytes_before;
  if (traits.writes) {
    traits.observes = all.needs != need::nothing;
  } else {
    const std::vector<ptx::term>& parts = load.operands[0].terms;
    for (std::size_t part = 0; part < parts.size(); ++part) site.needs[part] = use_of({.terms{parts[part]}}).needs;
    // The read that starts a compare-and-swap loop is only a guess, which the swap verifies.
    if (all.is_compared) traits.kind = detect::flavour::atomic;
  }
  // A caller's loop cannot be seen from here.
  const bool may_poll = facts->second.polls || traits.compares || (all.is_returned && !traits.writes);
  traits.polls = may_poll && traits.kind != detect::flavour::plain;
}

}  // namespace curail::emulator
