#include "ptx/linearity.hpp"

#include <algorithm>

namespace curail::tools::ptx {
namespace {

bool is_whole_word(type held) noexcept {
  return bytes_of(held) >= 4 && bytes_of(held) <= 8 && !is_floating(held) && !is_pair(held);
}

/// A cvt may name registers that are wider than its types.
bool fills_its_registers(const instruction& cvt) {
  for (std::size_t index = 0; index < 2; ++index) {
    const binding* const named = cvt.operands[index].terms[0].named;
    if (named != nullptr && named->is_register() && bytes_of(named->variable->element) != bytes_of(cvt.types[index]))
      return false;
  }
  return true;
}

}  // namespace

bool is_pure(const instruction& step) {
  using enum opcode;
  // clang-format off
  constexpr opcode pure[] = {
    abs, add, bit_and, bfe, bfi, bfind, bmsk, brev, clz, cnot, copysign, cos, cvt, cvta, div, ex2, fma, lg2, lop3, mad,
    mad24, max, min, mov, mul, mul24, neg, bit_not, bit_or, popc, prmt, rcp, rem, rsqrt, selp, set, setp, shf, shl, shr,
    sin, sqrt, sub, tanh, testp, bit_xor};
  // clang-format on
  return std::ranges::count(pure, step.op) != 0 && std::ranges::count(step.modifiers, "cc") == 0;
}

std::optional<linearity> linearity_of(const instruction& step) {
  const auto is_single = [](const operand& each) { return each.terms.size() == 1; };
  if (step.types.empty() || !std::ranges::all_of(step.types, is_whole_word) ||
      !std::ranges::all_of(step.operands, is_single))
    return {};
  const auto when = [](bool holds, linearity rule = {}) { return holds ? std::optional(rule) : std::nullopt; };
  const bool is_plain = step.modifiers.empty();
  const std::string_view modifier = step.modifiers.size() == 1 ? step.modifiers[0] : "";
  switch (step.op) {
    case opcode::add:
    case opcode::sub:
    case opcode::neg:
    case opcode::bit_not:
    case opcode::mov: return when(is_plain);
    case opcode::cvta: return when(!is_plain && step.modifiers.back() == "global");
    case opcode::shl: return when(is_plain, {.uniform_inputs = 0b10});
    case opcode::selp: return when(is_plain, {.uniform_inputs = 0b100});
    case opcode::mul:
    case opcode::mad:
      return modifier == "wide" ? linearity{.is_product = true, .exact_as = step.types[0]}
                                : when(modifier == "lo", {.is_product = true});
    case opcode::cvt:
      if (!is_plain || step.types.size() != 2 || step.operands.size() != 2 || !fills_its_registers(step)) return {};
      return bytes_of(step.types[0]) > bytes_of(step.types[1]) ? linearity{.exact_as = step.types[1]} : linearity{};
    case opcode::setp:
      return when(modifier == "lt" || modifier == "le" || modifier == "gt" || modifier == "ge",
                  {.exact_as = step.types[0]});
    default: return {};
  }
}

}  // namespace curail::tools::ptx
