// Parses numbers, constant expressions and operands.
#pragma once

#include <bit>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

#include "ptx/lexer.hpp"

namespace curail::tools::ptx {

/// The nesting limit for constant expressions and for a body's braces.
inline constexpr unsigned deepest_nesting = 256;

inline term parse_number(lexer& in) {
  std::string_view digits = in.next().text;
  term result;
  const char prefix = digits.size() > 1 && digits[0] == '0' ? static_cast<char>(digits[1] | ' ') : '\0';
  std::from_chars_result read{};
  if (digits.find('.') != std::string_view::npos) {
    double value = 0;
    read = std::from_chars(digits.begin(), digits.end(), value);
    result = {.kind = term::form::float64, .bits = std::bit_cast<std::uint64_t>(value)};
  } else {
    int base = prefix != '\0' ? 8 : 10;
    if (prefix == 'x' || prefix == 'f' || prefix == 'd' || prefix == 'b') {
      base = prefix == 'b' ? 2 : 16;
      digits.remove_prefix(2);
    }
    if (digits.ends_with('U')) digits.remove_suffix(1);
    if (prefix == 'f' || prefix == 'd') result.kind = prefix == 'f' ? term::form::float32 : term::form::float64;
    read = std::from_chars(digits.begin(), digits.end(), result.bits, base);
  }
  if (!in.at(token::form::number) || read.ec != std::errc() || read.ptr != digits.end()) {
    in.fail_expecting("a number of at most 64 bits");
  }
  in.advance();
  return result;
}

/// The next token's precedence, or 0 if it is no binary operator.
inline std::size_t precedence(const lexer& in) {
  constexpr std::string_view levels[] = {"|", "^", "&", "<>", "+-", "*/%"};
  for (std::size_t level = 0; in.at(token::form::punctuation) && level < std::size(levels); ++level) {
    if (levels[level].find(in.next().text[0]) != std::string_view::npos) return level + 1;
  }
  return 0;
}

inline std::uint64_t combine(const lexer& in, char sign, std::uint64_t left, std::uint64_t right) {
  const auto signed_left = static_cast<std::int64_t>(left), signed_right = static_cast<std::int64_t>(right);
  switch (sign) {
    case '|': return left | right;
    case '^': return left ^ right;
    case '&': return left & right;
    case '<': return left << (right & 63);
    case '>': return static_cast<std::uint64_t>(signed_left >> (right & 63));
    case '+': return left + right;
    case '-': return left - right;
    case '*': return left * right;
    default:
      if (right == 0) in.fail("a constant is divided by zero");
      if (sign == '%') return left % right;
      return signed_right == -1 ? -left : static_cast<std::uint64_t>(signed_left / signed_right);
  }
}

// NOLINTBEGIN(misc-no-recursion): bounded by deepest_nesting.

inline term parse_constant(lexer& in, std::size_t weakest = 1, unsigned depth = 0);

inline term parse_factor(lexer& in, unsigned depth) {
  if (depth > deepest_nesting)
    in.fail("an expression is nested more than " + std::to_string(deepest_nesting) + " deep");
  if (in.accept('(')) {
    const term inner = parse_constant(in, 1, depth + 1);
    in.expect(')');
    return inner;
  }
  if (in.accept('+')) return parse_factor(in, depth + 1);
  if (in.accept('~')) return {.bits = ~parse_factor(in, depth + 1).bits};
  if (!in.accept('-')) return parse_number(in);
  term value = parse_factor(in, depth + 1);
  const std::uint64_t sign = std::uint64_t{1} << (value.kind == term::form::float32 ? 31 : 63);
  value.bits = value.kind == term::form::integer ? -value.bits : value.bits ^ sign;
  return value;
}

inline term parse_constant(lexer& in, std::size_t weakest, unsigned depth) {
  term left = parse_factor(in, depth);
  for (std::size_t strength = 0; (strength = precedence(in)) >= weakest;) {
    const char sign = in.next().text[0];
    in.advance();
    if (sign == '<' || sign == '>') in.expect(sign);
    const term right = parse_constant(in, strength + 1, depth + 1);
    if (left.kind != term::form::integer || right.kind != term::form::integer) {
      in.fail("arithmetic on floating-point constants is not supported");
    }
    left.bits = combine(in, sign, left.bits, right.bits);
  }
  return left;
}

// NOLINTEND(misc-no-recursion)

inline std::uint64_t parse_count(lexer& in, std::uint64_t most) {
  const term value = parse_number(in);
  if (value.kind != term::form::integer || value.bits > most) {
    in.fail(std::to_string(value.bits) + " is more than the limit of " + std::to_string(most));
  }
  return value.bits;
}

inline std::uint32_t parse_count(lexer& in) { return static_cast<std::uint32_t>(parse_count(in, UINT32_MAX)); }

inline std::uint64_t parse_offset(lexer& in) { return in.at('+') || in.at('-') ? parse_constant(in).bits : 0; }

inline term parse_term(lexer& in) {
  const bool negated = in.accept('!');
  if (!negated && !in.at(token::form::name)) return parse_constant(in);
  term result{.kind = term::form::name, .negated = negated, .name = in.take(token::form::name, "a name")};
  if (in.at(token::form::directive)) result.suffix = in.take(token::form::directive, "a suffix");
  result.bits = parse_offset(in);
  return result;
}

/// Parentheses enclose a list in a call, and a constant elsewhere.
inline operand parse_operand(lexer& in, bool in_call) {
  operand result;
  char closer = '\0';
  if (in.accept('[')) {
    closer = ']';
  } else if (in.accept('{')) {
    closer = '}';
  } else if (in_call && in.accept('(')) {
    closer = ')';
  } else {
    result.terms.push_back(parse_term(in));
    if (!in.accept('|')) return result;
    result.terms.push_back(parse_term(in));
  }
  result.kind = closer == ']' ? operand::form::address : operand::form::list;
  // A texture's coordinates are a list within an address.
  for (bool nested = false; closer != '\0' && !in.accept(closer);) {
    if (!result.terms.empty()) in.expect(',');
    nested = nested || (closer == ']' && in.accept('{'));
    result.terms.push_back(parse_term(in));
    nested = nested && !in.accept('}');
  }
  if (closer == '}' && in.accept('|')) result.terms.push_back(parse_term(in));
  return result;
}

}  // namespace curail::tools::ptx
