#include "ptx/uses.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

namespace curail::tools::ptx {
namespace {

bool is_among(opcode op, std::initializer_list<opcode> some) { return std::ranges::count(some, op) != 0; }

bool has_modifier(const instruction& step, std::string_view start) {
  return std::ranges::any_of(step.modifiers, [=](std::string_view each) { return each.starts_with(start); });
}

/// Whether operand 0 is written. A store to a parameter counts as a move.
bool has_result(const instruction& step) {
  if (step.operands.empty() || is_among(step.op, {opcode::bra, opcode::brx, opcode::nanosleep})) return false;
  if (is_among(step.op, {opcode::bar, opcode::barrier})) return has_modifier(step, "red");
  if (step.op == opcode::call) return step.operands[0].kind == operand::form::list;
  return step.operands[0].kind != operand::form::address || (step.op == opcode::st && has_modifier(step, "param"));
}

/// The most that a move-like instruction demands of this input, or need::nothing if it computes with it.
need passed_on(const instruction& step, std::size_t operand) {
  const auto is_list = [](const ptx::operand& each) { return each.kind == operand::form::list; };
  if (step.op == opcode::mov) return std::ranges::any_of(step.operands, is_list) ? need::some_bits : need::all_bits;
  if (is_among(step.op, {opcode::ld, opcode::st})) return has_modifier(step, "param") ? need::all_bits : need::nothing;
  if (step.op == opcode::selp && operand < 3) return need::perhaps;  // The compiler loads both sides of a choice.
  if (step.op == opcode::shfl && operand == 1) return need::all_bits;
  const bool picks = is_among(step.op, {opcode::bit_and, opcode::bit_or, opcode::shl, opcode::shr, opcode::bfe,
                                        opcode::bfi, opcode::prmt}) ||
                     (step.op == opcode::cvt && std::ranges::none_of(step.types, is_floating));
  return picks ? need::some_bits : need::nothing;
}

/// Whether it is a shl by no multiple of 8: a multiplication, not the packing of a struct's members.
bool is_scaling(const instruction& step) {
  return step.op == opcode::shl && step.operands.size() == 3 && !step.operands[2].terms.empty() &&
         step.operands[2].terms[0].bits % 8 != 0;
}

/// Whether the term is a compare-and-swap's expected value. In a debug build, atomicCAS is a call.
bool is_comparand(const instruction& step, std::size_t operand, std::size_t term) {
  if (step.op == opcode::atom) return operand == 2 && has_modifier(step, "cas");
  return step.op == opcode::call && operand == 2 && term == 1 && !step.operands[1].terms.empty() &&
         step.operands[1].terms[0].name.find("tomicCAS") != std::string_view::npos;
}

bool is_guarded_store(const instruction& step) {
  return step.op == opcode::st && step.is_guarded() && !step.guard.negated && !step.operands.empty() &&
         step.operands[0].terms.size() == 1 && has_modifier(step, "global");
}

bool computes_in_lane(const instruction& step) {
  using enum opcode;
  return has_result(step) && !is_among(step.op, {atom, bar, barrier, call, match, mbarrier, mma, movmatrix, redux, shfl,
                                                 st, vote, wgmma, wmma});
}

/// An inclusive range of instruction indices.
struct index_range {
  bool operator==(const index_range&) const = default;
  [[nodiscard]] bool holds(std::size_t index) const noexcept { return first <= index && index <= last; }

  std::size_t first = SIZE_MAX, last = 0;
};

struct use {
  bool operator==(const use&) const = default;

  void add(const use& more) noexcept {
    needs = std::max(needs, more.needs);
    is_compared = is_compared || more.is_compared;
    is_returned = is_returned || more.is_returned;
    is_kept_whole = is_kept_whole || more.is_kept_whole;
    escapes = escapes || more.escapes || (guard != nullptr && more.guard != nullptr && guard != more.guard);
    if (guard == nullptr) guard = more.guard;
    ends = {std::min(ends.first, more.ends.first), std::max(ends.last, more.ends.last)};
  }

  need needs = need::nothing;
  bool is_compared = false, is_returned = false;
  bool is_kept_whole = false;  ///< It is stored or passed on with none of its bits masked.
  index_range ends{};          ///< Spans the loops whose exit depends on it.
  bool escapes = false;        ///< It has another effect than on its own lane's stores under `guard`.
  const binding* guard = nullptr;
};

/// An address: a base register or variable, and an offset.
using location = std::pair<std::string_view, std::int64_t>;

/// A backward dataflow analysis, from each use of a register to its definitions.
class value_uses {
 public:
  explicit value_uses(const procedure& code) : code_(code), steps_(code.instructions), is_in_loop_(steps_.size()) {
    find_loops();
    find_offsets();
    for (const instruction& step : steps_) {
      if (is_guarded_store(step)) guarded_stores_.emplace(location_of(step.operands[0].terms[0]), step.guard.named);
    }
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      for (std::size_t index = steps_.size(); index-- > 0;) has_changed = follow(steps_[index]) || has_changed;
    }
  }

  /// The compiler may peel a spin loop, so a load with a polling load's address or .loc counts as polling too.
  [[nodiscard]] std::unordered_map<const instruction*, load_use> of_loads() const {
    constexpr std::uint64_t widest_padding = 128, usual_padding = 15;
    std::set<location> polled_addresses;
    std::set<std::uint32_t> polled_lines;
    std::map<std::string_view, std::int64_t> lowest_offsets;
    std::vector<std::pair<std::size_t, location>> found;
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      const instruction& step = steps_[index];
      if (!is_among(step.op, {opcode::ld, opcode::ldu, opcode::atom}) || step.operands.size() < 2 ||
          step.operands[1].terms.size() != 1)
        continue;
      const location address = found.emplace_back(index, location_of(step.operands[1].terms[0])).second;
      std::int64_t& lowest = lowest_offsets.insert(address).first->second;
      lowest = std::min(lowest, address.second);
      if (!use_of(step.operands[0].terms).ends.holds(index)) continue;
      polled_addresses.insert(address);
      if (step.text->source != source_line::none) polled_lines.insert(step.text->source);
    }
    std::unordered_map<const instruction*, load_use> loads;
    for (const auto& [index, address] : found) {
      // A large struct is copied by a loop, and a small one by loads from one base.
      const std::uint64_t before =
          static_cast<std::uint64_t>(address.second) - static_cast<std::uint64_t>(lowest_offsets[address.first]);
      load_use& made = loads[&steps_[index]] = use_of_load(index, address);
      made.ends_loop = polled_addresses.contains(address) || polled_lines.contains(steps_[index].text->source);
      made.struct_bytes_before =
          static_cast<std::uint32_t>(std::clamp(before, is_in_loop_[index] ? usual_padding : 0, widest_padding));
    }
    return loads;
  }

 private:
  [[nodiscard]] load_use use_of_load(std::size_t index, const location& address) const {
    const instruction& load = steps_[index];
    const std::vector<term>& parts = load.operands[0].terms;
    const use all = use_of(parts);
    load_use made{
        .is_used = all.needs != need::nothing, .is_compared = all.is_compared, .is_returned = all.is_returned};
    // Triton's spare threads load copies of a small block, and only its owners store.
    made.is_stored_back = !all.escapes && !all.is_returned && guarded_stores_.contains({address, all.guard});
    // Setting a bit field reads its neighbours, and a debug build copies an empty struct as one byte.
    const bool is_one_byte = parts.size() == 1 && !load.types.empty() && bytes_of(load.types[0]) == 1;
    if (all.needs == need::copy && ((!all.is_kept_whole && is_written_soon(address, index)) ||
                                    (is_one_byte && load.operands[1].terms[0].name == "%SP")))
      return made;
    for (std::size_t part = 0; part < std::min(parts.size(), made.needs.size()); ++part)
      made.needs[part] = use_of({&parts[part], 1}).needs;
    return made;
  }

  [[nodiscard]] use use_of(std::span<const term> results) const {
    use all;
    for (const term& each : results) {
      if (const auto found = uses_.find(each.named); found != uses_.end()) all.add(found->second);
      if (std::ranges::count(code_.source.results, each.name, &variable::name) != 0)
        all.add({need::copy, false, true, true});
    }
    return all;
  }

  bool mark(const term& value, const use& more) {
    if (value.named == nullptr) return false;
    use& known = uses_[value.named];
    const use before = known;
    known.add(more);
    return known != before;
  }

  /// A loop spans from a block to its last back edge. Marks the guards of the branches that exit or repeat it.
  void find_loops() {
    std::map<std::size_t, std::size_t> targets, loops;
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      const instruction& step = steps_[index];
      if (step.op != opcode::bra || step.operands.empty() || step.operands[0].terms.empty() ||
          step.operands[0].terms[0].named == nullptr)
        continue;
      const std::size_t target = targets[index] = code_.blocks[step.operands[0].terms[0].named->block].first;
      if (target <= index) loops[target] = index;
    }
    for (const auto& [first, last] : loops) {
      const index_range loop{first, last};
      std::fill_n(is_in_loop_.begin() + static_cast<std::ptrdiff_t>(first), last + 1 - first, true);
      for (auto branch = targets.lower_bound(first); branch != targets.upper_bound(last); ++branch) {
        const auto [index, target] = *branch;
        const bool is_else =
            !steps_[index].is_guarded() && targets.contains(index - 1) && !code_.blocks[steps_[index].block].is_target;
        if (!loop.holds(target) || target == first) mark(steps_[is_else ? index - 1 : index].guard, {.ends = loop});
      }
    }
  }

  void find_offsets() {
    const auto is_single = [](const operand& each) { return each.terms.size() == 1; };
    for (const instruction& step : steps_) {
      if (step.op != opcode::add || step.operands.size() != 3 || !std::ranges::all_of(step.operands, is_single))
        continue;
      const term &sum = step.operands[0].terms[0], &distance = step.operands[2].terms[0];
      if (distance.kind != term::form::integer || sum.named == nullptr || sum.named->first_operand_count != 1) continue;
      offsets_[sum.name] = location_of({.name = step.operands[1].terms[0].name, .bits = distance.bits});
    }
  }

  [[nodiscard]] location location_of(const term& address) const {
    const auto base = offsets_.find(address.name);
    if (base == offsets_.end()) return {address.name, address.bits};
    return {base->second.first, static_cast<std::uint64_t>(base->second.second) + address.bits};
  }

  [[nodiscard]] bool is_written_soon(const location& place, std::size_t after) const {
    const std::span later = std::span(steps_).subspan(after + 1);
    return std::ranges::any_of(later.first(std::min<std::size_t>(later.size(), 32)), [&](const instruction& step) {
      return step.op == opcode::st && !step.operands.empty() && !step.operands[0].terms.empty() &&
             location_of(step.operands[0].terms[0]) == place;
    });
  }

  /// The transfer function: propagates the result's uses to the inputs. Returns whether any changed.
  bool follow(const instruction& step) {
    const std::size_t first_input = has_result(step) ? 1 : 0;
    const use result = first_input != 0 ? use_of(step.operands[0].terms) : use();
    bool is_news = mark(step.guard, {need::all_bits, false, result.is_returned, false, result.ends, true});
    for (std::size_t operand = first_input; operand < step.operands.size(); ++operand) {
      const need most = passed_on(step, operand);
      const bool is_address = step.operands[operand].kind == operand::form::address;
      use input{need::all_bits, false, result.is_returned, false, result.ends};
      if (most != need::nothing) {
        input = result;
        const bool scales = is_scaling(step) && (result.is_kept_whole || result.needs == need::all_bits);
        input.needs = scales ? need::all_bits : std::min(result.needs, most);
        input.is_kept_whole = result.is_kept_whole && most == need::all_bits;
      } else if (is_address) {
        input = {need::all_bits};
      } else if (is_among(step.op, {opcode::st, opcode::call})) {
        input.needs = need::copy;
        input.is_kept_whole = true;
      }
      input.guard = is_guarded_store(step) ? step.guard.named : result.guard;
      input.escapes = is_address || result.escapes || !(is_guarded_store(step) || computes_in_lane(step));
      for (std::size_t part = 0; const term& each : step.operands[operand].terms) {
        use own = input;
        own.is_compared = is_comparand(step, operand, part++) || own.is_compared;
        is_news = mark(each, own) || is_news;
      }
    }
    return is_news;
  }

  const procedure& code_;
  const std::vector<instruction>& steps_;
  std::vector<bool> is_in_loop_;
  std::unordered_map<std::string_view, location> offsets_;  ///< Registers defined as a base plus a constant.
  std::unordered_map<const binding*, use> uses_;
  std::set<std::pair<location, const binding*>> guarded_stores_;
};

}  // namespace

std::unordered_map<const instruction*, load_use> find_load_uses(const procedure& code) {
  return value_uses(code).of_loads();
}

}  // namespace curail::tools::ptx
