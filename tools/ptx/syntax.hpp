// PTX as a tree. Every string_view points into the text that was parsed.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "ptx/types.hpp"

namespace curail::tools::ptx {

class syntax_error : public std::runtime_error {
 public:
  syntax_error(unsigned at_line, const std::string& problem)
      : std::runtime_error("line " + std::to_string(at_line) + " of the PTX: " + problem), line(at_line) {}

  unsigned line;
};

struct binding;

/// A number, or a name plus a number.
struct term {
  enum class form : std::uint8_t { integer, float32, float64, name };

  /// The number as a value of this type, in that type's bits.
  [[nodiscard]] std::uint64_t bits_as(type wanted) const noexcept;

  form kind = form::integer;
  bool negated = false;  ///< `!p`
  std::string_view name{};
  std::string_view suffix{};  ///< The x of `%tid.x`
  std::uint64_t bits = 0;
  binding* named = nullptr;  ///< Set by lowering, if the function declares the name.
};

struct operand {
  enum class form : std::uint8_t {
    single,
    address,  ///< `[a+4]`
    list,     ///< `{a, b}`, `(a, b)` or `a|b`
  };

  form kind = form::single;
  std::vector<term> terms{};
};

/// An element of an initializer.
struct initial_value {
  term value;
  std::uint64_t mask = ~std::uint64_t{0};  ///< Selects one byte of an address, in a packed struct.
};

enum class linkage : std::uint8_t { internal, visible, weak, external };

struct variable {
  [[nodiscard]] std::uint64_t bytes() const noexcept { return elements * bytes_of(element); }
  [[nodiscard]] bool is_dynamic_shared() const noexcept { return where == space::shared && elements == 0; }

  std::string_view name;
  space where = space::reg;
  type element = type::b8;
  linkage link = linkage::internal;
  bool is_managed = false;
  std::uint32_t alignment = 1;
  std::uint32_t numbered = 0;  ///< `%r<9>` declares this many registers.
  std::uint64_t elements = 1;
  std::vector<initial_value> initializer{};
};

/// A line of the C++ source.
struct source_line {
  static constexpr std::uint32_t none = ~std::uint32_t{0};

  std::uint32_t file = 0;
  std::uint32_t line = 0;
  std::uint32_t inlined_at = none;  ///< An earlier entry of the same body's lines.
};

struct operation {
  term guard{};  ///< Its name is empty if the instruction is unpredicated.
  std::string_view opcode;
  std::vector<std::string_view> modifiers{};
  std::vector<operand> operands{};
  unsigned ptx_line = 0;
  std::uint32_t source = source_line::none;
};

struct label {
  std::string_view name;
};

struct branch_targets {
  std::string_view name;
  std::vector<std::string_view> labels{};
};

enum class brace : std::uint8_t { open, close };

using statement = std::variant<operation, variable, label, branch_targets, brace>;

struct body {
  std::vector<statement> statements;
  std::vector<source_line> lines;
};

struct function {
  std::string_view name;
  linkage link = linkage::internal;
  bool is_kernel = false;
  std::vector<variable> results{};
  std::vector<variable> parameters{};
  std::map<std::string_view, std::array<std::uint32_t, 3>> directives{};  ///< `.maxntid 128, 1, 1` and its kin
  std::string_view text{};                                                ///< The body, with its braces.
  unsigned first_line = 0;
};

/// Holds definitions, and of declarations only those of dynamic shared memory.
struct module {
  unsigned architecture = 0;  ///< 90 for sm_90
  bool is_specific = false;   ///< As sm_90a is.
  std::unordered_map<std::string_view, function> functions;
  std::unordered_map<std::string_view, variable> variables;
  std::unordered_map<std::string_view, std::string_view> aliases;
  std::map<std::uint32_t, std::string_view> files;
};

/// Leaves the functions' bodies as text, since a program runs few of those that it holds. Throws syntax_error.
module parse_module(std::string_view text);

/// Throws syntax_error.
body parse_body(const function& defined);

}  // namespace curail::tools::ptx
