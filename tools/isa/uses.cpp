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
  if (step.opcode == "selp" && operand < 3) return need::perhaps;  // The compiler loads both sides of a choice.
  if (step.opcode == "shfl" && operand == 1) return need::all_bits;
  const bool picks = is_among(step.opcode, {"and", "or", "shl", "shr", "bfe", "bfi", "prmt"}) ||
                     (step.opcode == "cvt" && std::ranges::none_of(step.modifiers, is_real));
  return picks ? need::some_bits : need::nothing;
}

/// A product with 2 or 4, unlike the shifts that pick a struct's members from a word.
bool is_scaling(const ptx::operation& step) {
  return step.opcode == "shl" && step.operands.size() == 3 && !step.operands[2].terms.empty() &&
         step.operands[2].terms[0].bits % 8 != 0;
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
  is_kept_whole = is_kept_whole || more.is_kept_whole;
  ends = {std::min(ends.first, more.ends.first), std::max(ends.last, more.ends.last)};
}

value_uses::value_uses(const ptx::function& source, const ptx::body& body, const local_names& names)
    : source_(source), body_(body), names_(names), is_in_loop_(body.statements.size()) {
  find_loops();
  find_offsets();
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

value_uses::use value_uses::use_of(std::span<const ptx::term> results) const {
  use all;
  for (const ptx::term& each : results) {
    if (const auto found = uses_.find(names_.of(each)); found != uses_.end()) all.add(found->second);
    if (std::ranges::count(source_.results, each.name, &ptx::variable::name) != 0)
      all.add({need::copy, false, true, true});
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

void value_uses::find_offsets() {
  for (std::size_t index = 0; index < body_.statements.size(); ++index) {
    const ptx::operation* const step = operation_at(index);
    const auto is_single = [](const ptx::operand& each) { return each.terms.size() == 1; };
    if (step == nullptr || step->opcode != "add" || step->operands.size() != 3 ||
        !std::ranges::all_of(step->operands, is_single))
      continue;
    const ptx::term &sum = step->operands[0].terms[0], &distance = step->operands[2].terms[0];
    const binding* const named = names_.of(sum);
    if (distance.kind != ptx::term::form::integer || named == nullptr || named->times_first != 1) continue;
    offsets_[sum.name] = location_of({.name = step->operands[1].terms[0].name, .bits = distance.bits});
  }
}

value_uses::location value_uses::location_of(const ptx::term& address) const {
  const auto base = offsets_.find(address.name);
  if (base == offsets_.end()) return {address.name, address.bits};
  return {base->second.first, static_cast<u64>(base->second.second) + address.bits};
}

bool value_uses::is_written_soon(const location& place, std::size_t after) const {
  constexpr std::size_t soon = 32;
  for (std::size_t index = after + 1; index <= after + soon; ++index) {
    const ptx::operation* const step = operation_at(index);
    if (step == nullptr || step->opcode != "st" || step->operands.empty() || step->operands[0].terms.empty()) continue;
    if (location_of(step->operands[0].terms[0]) == place) return true;
  }
  return false;
}

/// Passes what is done with an instruction's result back to its inputs. Returns whether that is news.
bool value_uses::follow(const ptx::operation& step) {
  const std::size_t first_input = has_result(step) ? 1 : 0;
  const use result = first_input != 0 ? use_of(step.operands[0].terms) : use();
  bool is_news = mark(step.guard, {need::all_bits, false, result.is_returned, false, result.ends});
  for (std::size_t operand = first_input; operand < step.operands.size(); ++operand) {
    const need most = passed_on(step, operand);
    const bool is_address = step.operands[operand].kind == ptx::operand::form::address;
    use input{need::all_bits, false, result.is_returned, false, result.ends};
    if (most != need::nothing) {
      input = result;
      const bool scales = is_scaling(step) && (result.is_kept_whole || result.needs == need::all_bits);
      input.needs = scales ? need::all_bits : std::min(result.needs, most);
      input.is_kept_whole = result.is_kept_whole && most == need::all_bits;
    } else if (is_address) {
      input = {need::all_bits};
    } else if (is_among(step.opcode, {"st", "call"})) {
      input.needs = need::copy;
      input.is_kept_whole = true;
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
  constexpr u64 widest_padding = 128, usual_padding = 15;
  std::set<location> polled_addresses;
  std::set<u32> polled_lines;
  std::map<std::string_view, s64> lowest_offsets;
  std::vector<std::pair<std::size_t, location>> found;
  for (std::size_t index = 0; index < body_.statements.size(); ++index) {
    const ptx::operation* const step = operation_at(index);
    if (step == nullptr || !is_among(step->opcode, {"ld", "ldu", "atom"}) || step->operands.size() < 2 ||
        step->operands[1].terms.size() != 1) {
      continue;
    }
    const location address = found.emplace_back(index, location_of(step->operands[1].terms[0])).second;
    s64& lowest = lowest_offsets.insert(address).first->second;
    lowest = std::min(lowest, address.second);
    if (!use_of(step->operands[0].terms).ends.holds(index)) continue;
    polled_addresses.insert(address);
    if (step->source != ptx::source_line::none) polled_lines.insert(step->source);
  }
  for (const auto& [index, address] : found) {
    const ptx::operation& step = *operation_at(index);
    // A large struct is copied by a loop, and a small one by loads from one base.
    const u64 before = std::max(static_cast<u64>(address.second) - static_cast<u64>(lowest_offsets[address.first]),
                                is_in_loop_[index] ? usual_padding : 0);
    loads_[&step] = {polled_addresses.contains(address) || polled_lines.contains(step.source),
                     is_written_soon(address, index), static_cast<u32>(std::min(before, widest_padding))};
  }
}

void value_uses::describe(const ptx::operation& load, access_site& site) const {
  const auto facts = loads_.find(&load);
  if (facts == loads_.end()) return;
  const use all = use_of(load.operands[0].terms);
  detect::access_traits& traits = site.traits;
  site.struct_bytes_before = facts->second.struct_bytes_before;
  if (traits.writes) {
    traits.observes = all.needs != need::nothing;
  } else {
    const std::vector<ptx::term>& parts = load.operands[0].terms;
    for (std::size_t part = 0; part < parts.size(); ++part) site.needs[part] = use_of({&parts[part], 1}).needs;
    // Setting a bit field reads its neighbours.
    if (facts->second.is_written_back && all.needs == need::copy && !all.is_kept_whole) site.needs = {};
    // A debug build copies an empty struct as one byte.
    if (site.bytes == 1 && all.needs == need::copy && load.operands[1].terms[0].name == "%SP") site.needs = {};
    // The read that starts a compare-and-swap loop is only a guess, which the swap verifies.
    if (all.is_compared) traits.kind = detect::flavour::atomic;
  }
  // A caller's loop cannot be seen from here.
  const bool may_poll = facts->second.polls || traits.compares || (all.is_returned && !traits.writes);
  traits.polls = may_poll && traits.kind != detect::flavour::plain;
}

}  // namespace curail::emulator
