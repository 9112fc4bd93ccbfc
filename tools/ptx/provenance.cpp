#include "ptx/provenance.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "ptx/linearity.hpp"

namespace curail::tools::ptx {
namespace {

/// A flow-insensitive analysis, from the sources of 64-bit values to what is computed from them.
class provenance {
 public:
  explicit provenance(const procedure& code) : steps_(code.instructions) {
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      for (const instruction& step : steps_) has_changed = follow(step) || has_changed;
    }
  }

  [[nodiscard]] std::optional<write_targets> targets() const {
    sources written = 0;
    for (const instruction& step : steps_) written |= written_by(step);
    if ((written & anywhere) != 0) return {};
    write_targets found{{}, (written & variable) != 0};
    for (std::size_t index = 0; index < arguments_.size(); ++index) {
      if ((written & (first_argument << index)) != 0) found.arguments.push_back(arguments_[index]);
    }
    return found;
  }

 private:
  using sources = std::uint64_t;
  static constexpr sources anywhere = 1, variable = 2, own_memory = 4, first_argument = 8;
  static constexpr std::size_t most_arguments = 61;

  static bool is_wide(const term& each) noexcept {
    return each.named != nullptr && each.named->is_register() && bytes_of(each.named->variable->element) >= 8;
  }

  static bool names(const instruction& step, std::initializer_list<std::string_view> prefixes) {
    return std::ranges::find_first_of(step.modifiers, prefixes, [](std::string_view word, std::string_view prefix) {
             return word.starts_with(prefix);
           }) != step.modifiers.end();
  }

  [[nodiscard]] sources of(const term& each) const {
    if (each.named == nullptr) return each.name.empty() || each.name.starts_with('%') ? 0 : variable;
    if (!each.named->is_register()) return variable;
    const auto found = known_.find(each.named);
    return found != known_.end() ? found->second : 0;
  }

  sources argument_at(std::uint64_t offset) {
    const auto index = static_cast<std::size_t>(std::ranges::find(arguments_, offset) - arguments_.begin());
    if (index == most_arguments) return anywhere;
    if (index == arguments_.size()) arguments_.push_back(static_cast<std::uint32_t>(offset));
    return first_argument << index;
  }

  sources of_result(const instruction& step, std::size_t part) {
    if (step.op == opcode::ld && step.operands.size() == 2 && step.operands[1].terms.size() == 1) {
      const term& from = step.operands[1].terms[0];
      if (from.named == nullptr || !from.named->is_kernel_argument || step.types.empty()) return anywhere;
      return bytes_of(step.types[0]) == 8 ? argument_at(from.named->offset + from.bits + (8 * part)) : 0;
    }
    if (step.op == opcode::cvta && names(step, {"shared", "local"})) return own_memory;
    const bool may_join_halves = step.op == opcode::bfi || (step.op == opcode::bit_or &&
                                                            std::ranges::any_of(step.operands.back().terms, is_wide));
    if (!is_pure(step) || may_join_halves) return anywhere;
    sources all = 0;
    for (const operand& input : std::span(step.operands).subspan(1)) {
      if (input.kind == operand::form::list) return anywhere;  // It may join a pointer's halves.
      for (const term& each : input.terms) all |= of(each);
    }
    return all;
  }

  bool follow(const instruction& step) {
    if (step.operands.empty() || step.operands[0].kind == operand::form::address) return false;
    bool is_news = false;
    for (std::size_t part = 0; part < step.operands[0].terms.size(); ++part) {
      const term& result = step.operands[0].terms[part];
      if (!is_wide(result)) continue;
      const sources more = of_result(step, part);
      sources& known = known_[result.named];
      is_news = (more & ~std::exchange(known, known | more)) != 0 || is_news;
    }
    return is_news;
  }

  [[nodiscard]] sources written_by(const instruction& step) const {
    if (step.op == opcode::sust || (step.op == opcode::cp && names(step, {"bulk"}))) return anywhere;
    const std::size_t index = step.op == opcode::atom ? 1 : 0;
    if (step.operands.size() <= index || step.operands[index].kind != operand::form::address ||
        step.operands[index].terms.empty() || names(step, {"shared", "local", "param"}))
      return 0;
    const sources found = of(step.operands[index].terms[0]);
    return found != 0 ? found : anywhere;
  }

  const std::vector<instruction>& steps_;
  std::vector<std::uint32_t> arguments_;
  std::unordered_map<const binding*, sources> known_;
};

}  // namespace

std::optional<write_targets> find_write_targets(const procedure& code) { return provenance(code).targets(); }

}  // namespace curail::tools::ptx
