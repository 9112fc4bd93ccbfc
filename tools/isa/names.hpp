// What the names in one function's body stand for, and how long each register lives.
#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "ptx/syntax.hpp"
#include "state/code.hpp"

namespace curail::emulator {

/// Thrown while decoding. It becomes an instruction that fails when it is reached.
struct unsupported {
  std::string why;
};

/// CUDA's limit for a thread.
inline constexpr u32 most_stack_bytes = 512 << 10;

struct binding {
  [[nodiscard]] bool is_register() const noexcept { return variable != nullptr && variable->where == ptx::space::reg; }

  const ptx::variable* variable = nullptr;  ///< Null for a label.
  const ptx::branch_targets* table = nullptr;
  std::vector<const binding*> targets{};  ///< Of a table.
  bool is_kernel_argument = false;
  u32 offset = 0;  ///< In the stack or the arguments. For a label, its instruction.

  bool is_mentioned = false;
  u32 times_first = 0;        ///< As an instruction's first operand, which is the only one that can be written.
  bool is_temporary = false;  ///< A register that is first written and last read between two branches or labels.
  std::size_t run = 0;        ///< Which such stretch.
  std::size_t last_statement = 0;
  std::optional<slot> home{};
};

class local_names {
 public:
  /// Also lays out the function's parameters and stack.
  local_names(const ptx::function& source, const ptx::body& body, function& into);

  /// Null for a number, and for a name that the function does not declare.
  [[nodiscard]] binding* of(const ptx::term& mention) const { return find(&mention); }
  [[nodiscard]] binding& of(const ptx::label& definition) const { return *find(&definition); }

 private:
  struct scope {
    scope* outer = nullptr;
    u32 stack_end = 0;
    std::unordered_map<std::string_view, binding> names{};
    std::unordered_map<std::string_view, const ptx::variable*> numbered{};
  };

  [[nodiscard]] binding* find(const void* syntax) const;
  static binding* look_up(std::string_view name, scope* innermost);
  static parameter declare(const ptx::variable& declared, scope& within, function& into);
  std::vector<scope*> declare_all(const ptx::body& body, function& into);
  void bind(const ptx::statement& statement, scope& within);
  void measure_lives(const ptx::body& body) const;

  std::deque<scope> scopes_;
  std::unordered_map<const void*, binding*> bound_;
};

/// Calls visit(term, whether it is in the first operand).
template <class Visit>
void for_each_term(const ptx::operation& operation, Visit visit) {
  visit(operation.guard, false);
  for (const ptx::operand& operand : operation.operands) {
    for (const ptx::term& term : operand.terms) visit(term, &operand == operation.operands.data());
  }
}

}  // namespace curail::emulator
