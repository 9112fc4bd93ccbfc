// Decodes one typed instruction into one or more of the emulator's.
#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "emulate/isa/builder.hpp"
#include "emulate/isa/lane_operation.hpp"

namespace curail::tools::emulate {

struct address {
  address_form form;
  slot base;
  u64 offset;
};

/// Members throw `unsupported` for what they cannot decode. finish() refuses any modifier that was not taken.
class decoder {
 public:
  using words = std::initializer_list<std::string_view>;
  using slots = std::initializer_list<slot>;

  decoder(builder& into, const ptx::instruction& source, u32 place);

  [[nodiscard]] bool is_observed() const noexcept { return function.outside.is_observed(); }
  [[nodiscard]] const ptx::instruction& source() const noexcept { return source_; }

  // Modifiers.

  [[nodiscard]] bool has(std::string_view modifier) const;
  bool take(std::string_view modifier);

  /// Takes the one that is present, and returns its index.
  std::optional<std::size_t> take_one_of(words modifiers);
  std::size_t require_one_of(words modifiers);

  /// Takes all that begin with one of these, for hints that change no result.
  void ignore(words prefixes);

  /// Takes the first modifier with this prefix. Empty if there is none.
  std::string_view take_starting(std::string_view prefix);

  type take_type();
  type take_type_of(std::initializer_list<type> allowed);
  [[nodiscard]] bool has_type() const noexcept { return next_type_ < source_.types.size(); }
  ptx::space take_space();

  // Operands.

  [[nodiscard]] std::size_t operand_count() const noexcept { return source_.operands.size(); }
  void require_operands(std::size_t count) const;
  [[nodiscard]] bool is_list(std::size_t operand) const;
  [[nodiscard]] std::span<const ptx::term> terms(std::size_t operand) const;
  [[nodiscard]] const ptx::term& term(std::size_t operand) const;
  [[nodiscard]] u64 number(std::size_t operand) const;

  slot read(const ptx::term& from, type held);
  slot read(std::size_t operand, type held) { return read(term(operand), held); }

  /// A register that is wider than the type is extended after the last instruction.
  slot write(const ptx::term& to, type held);
  slot write(std::size_t operand, type held) { return write(term(operand), held); }

  /// Moves to a register. One that is assigned only once, from a read-only row, becomes an alias of that row.
  void assign(const ptx::term& to, slot from, type held);

  address read_address(const ptx::term& mention, ptx::space where);
  address read_address(std::size_t operand, ptx::space where) { return read_address(term(operand), where); }

  /// A temporary that lasts until the end of this PTX instruction.
  slot scratch(type held);

  slot constant(u64 bits, type held = type::b32) { return function.constant(bits, held); }
  slot constant(packed_options auto options) { return constant(std::bit_cast<u64>(options), type::b64); }

  // Instructions.

  instruction& emit(handler run, slots operands = {});
  instruction& emit(flow kind, slots operands = {}, handler run = nullptr);

  /// The address is operand 0.
  instruction& emit(handler run, const address& at, slots values = {});

  template <class Details>
  const Details* keep(Details details) {
    const auto kept = std::make_shared<const Details>(std::move(details));
    function.result.details.push_back(kept);
    return kept.get();
  }

  /// Returns a scratch slot with the result.
  slot apply(const lane_operation& what, slots inputs);

  /// The common form: operand 0 is the result, and the inputs are the other operands and then `more`.
  instruction& compute(const lane_operation& what, slots more = {});

  void copy(slot to, slot from, type held);
  slot narrowed(slot wide);
  void widen(slot to, slot narrow, bool is_signed);

  /// Call it once all is emitted.
  void finish();

  [[noreturn]] static void throw_unsupported(std::string why = {}) { throw unsupported{std::move(why)}; }

  builder& function;
  const range_site* range = nullptr;  ///< Set by a plain load or store.

 private:
  struct extension {
    slot to, from;
    bool is_signed;
  };

  slot home_of(const binding& named, bool is_written);
  slot read_symbol(const ptx::term& from, type held);
  symbol symbol_for(const ptx::term& mention);
  address address_of(const symbol& place, u64 offset);

  const ptx::instruction& source_;
  std::vector<std::string_view> modifiers_;
  std::size_t next_type_ = 0;
  instruction common_;
  std::vector<std::pair<slot, type>> scratch_;
  std::vector<extension> extensions_;
};

/// The high half of a .b128 register.
inline constexpr slot high_half = sizeof(row<u64>);

/// A special register such as %tid.x, if the term names one.
std::optional<slot> read_special(decoder& in, const ptx::term& from, type held);

/// Combines two predicates by the truth table in `immediate`: bit 2a + b is the result for a and b.
void combine_predicates(const instruction& step, warp& running, lane_mask lanes);

namespace truth_table {
inline constexpr u64 first = 0b1100, not_first = 0b0011, both = 0b1000, either = 0b1110, differ = 0b0110;
}

}  // namespace curail::tools::emulate
