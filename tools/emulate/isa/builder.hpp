// Collects one function's instructions, and allocates its registers and constants.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "emulate/state/block_plan.hpp"

namespace curail::tools::emulate {

using ptx::binding, ptx::opcode, ptx::unsupported;

/// A variable or function of the program.
struct symbol {
  ptx::space where = ptx::space::generic;
  u64 address = 0;  ///< Shared addresses count from the block's, or from its dynamic part's.
  bool is_dynamic_shared = false;
};

/// What a function needs from outside itself.
class symbol_resolver {
 public:
  virtual std::optional<symbol> symbol_named(std::string_view name) = 0;

  /// For a variable that a function's body declares.
  virtual symbol symbol_of(const ptx::variable& declared) = 0;

  /// Null if the program has no such function. It may be decoded later.
  virtual const function* callee_named(std::string_view name) = 0;

  /// A row that holds this part of the kernel's arguments, if one is left.
  virtual std::optional<slot> row_for(parameter argument) = 0;

  /// Whether its instructions are to tell observers what they do.
  [[nodiscard]] virtual bool is_observed() const noexcept = 0;

  virtual void allow_indirect_calls() = 0;
  virtual std::string_view file_numbered(u32 number) = 0;

 protected:
  ~symbol_resolver() = default;
};

class builder {
 public:
  /// Where a register's row is. A temporary's is released after its last use.
  struct register_home {
    slot where;
    bool is_temporary;
  };

  builder(symbol_resolver& around, function& made) : outside(around), result(made) {
    if (around.is_observed()) loads = ptx::find_load_uses(*made.typed);
  }

  /// Allocates a register's row. Only a temporary reuses a released one.
  slot reserve(ptx::type held, bool is_temporary);
  void release(slot where, ptx::type held);

  slot constant(u64 bits, ptx::type held);

  /// Makes the latest instruction jump to a label, or to one of a table's.
  void jump_to(const binding& target) { jumps_.emplace_back(result.code.size() - 1, &target); }

  /// Drops the instructions from this one on.
  void forget_from(std::size_t first);

  /// Resolves the jumps, and ranks the instructions. `starts` has each basic block's first one, and then the end.
  void finish(const std::vector<std::size_t>& starts);

  symbol_resolver& outside;
  function& result;
  std::unordered_map<const binding*, register_home> homes;
  std::unordered_map<const ptx::instruction*, ptx::load_use> loads;  ///< Only for observers.
  u32 range_sites = 0;

 private:
  std::map<unsigned, std::vector<slot>> spare_;  ///< By size.
  slot next_predicate_ = fixed_slot::carry + sizeof(lane_mask);
  std::map<std::pair<u64, bool>, slot> constants_;
  std::vector<std::pair<std::size_t, const binding*>> jumps_;
};

/// Decodes a function. What is not supported becomes an instruction that fails when it is reached.
void translate(const ptx::procedure& typed, symbol_resolver& outside, function& result);

/// Makes a function that fails when it is called.
void refuse_function(function& result, const std::string& why);

}  // namespace curail::tools::emulate
