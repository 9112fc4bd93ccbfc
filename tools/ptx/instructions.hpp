// The IR for analyses and the decoder: typed instructions in basic blocks, with names resolved and a stack layout.
#pragma once

#include <deque>

#include "ptx/syntax.hpp"

namespace curail::tools::ptx {

// clang-format off
enum class opcode : std::uint8_t {
  abs, activemask, add, addc, alloca, bit_and, applypriority, atom, bar, barrier, bfe, bfi, bfind, bmsk, bra, brev,
  brkpt, brx, call, clz, cnot, copysign, cos, cp, createpolicy, cvt, cvta, discard, div, dp2a, dp4a, elect, ex2, exit,
  fence, fma, fns, getctarank, griddepcontrol, isspacep, ld, ldmatrix, ldu, lg2, lop3, mad, mad24, madc, mapa, match,
  max, mbarrier, membar, min, mma, mov, movmatrix, mul, mul24, nanosleep, neg, bit_not, bit_or, popc, prefetch,
  prefetchu, prmt, rcp, red, redux, rem, ret, rsqrt, sad, selp, set, setmaxnreg, setp, shf, shfl, shl, shr, sin, slct,
  sqrt, st, stackrestore, stacksave, stmatrix, sub, subc, suld, sust, szext, tanh, testp, tex, trap, vabsdiff4, vote,
  wgmma, wmma, bit_xor, unknown,
};

inline constexpr std::string_view opcode_names[] = {  // Sorted.
  "abs", "activemask", "add", "addc", "alloca", "and", "applypriority", "atom", "bar", "barrier", "bfe", "bfi", "bfind",
  "bmsk", "bra", "brev", "brkpt", "brx", "call", "clz", "cnot", "copysign", "cos", "cp", "createpolicy", "cvt", "cvta",
  "discard", "div", "dp2a", "dp4a", "elect", "ex2", "exit", "fence", "fma", "fns", "getctarank", "griddepcontrol",
  "isspacep", "ld", "ldmatrix", "ldu", "lg2", "lop3", "mad", "mad24", "madc", "mapa", "match", "max", "mbarrier",
  "membar", "min", "mma", "mov", "movmatrix", "mul", "mul24", "nanosleep", "neg", "not", "or", "popc", "prefetch",
  "prefetchu", "prmt", "rcp", "red", "redux", "rem", "ret", "rsqrt", "sad", "selp", "set", "setmaxnreg", "setp", "shf",
  "shfl", "shl", "shr", "sin", "slct", "sqrt", "st", "stackrestore", "stacksave", "stmatrix", "sub", "subc", "suld",
  "sust", "szext", "tanh", "testp", "tex", "trap", "vabsdiff4", "vote", "wgmma", "wmma", "xor",
};
// clang-format on

/// Thrown for valid PTX that cannot be run. It becomes an instruction that fails when it is reached.
struct unsupported {
  std::string why;
};

/// CUDA's limit on a thread's stack.
inline constexpr std::uint32_t most_stack_bytes = 512 << 10;

/// A register, variable, label or branch table that the function declares.
struct binding {
  [[nodiscard]] bool is_register() const noexcept { return variable != nullptr && variable->where == space::reg; }

  const ptx::variable* variable = nullptr;  ///< Null for a label or a table.
  bool is_table = false;
  std::vector<const binding*> targets{};  ///< Of a table.
  bool is_kernel_argument = false;
  bool is_mentioned = false;
  bool is_temporary = false;              ///< A register that lives within one basic block.
  std::uint32_t offset = 0;               ///< In the stack or the arguments.
  std::uint32_t first_operand_count = 0;  ///< Appearances in a first operand: an upper bound on its writes.
  std::size_t block = 0;                  ///< The basic block of a label, or of a register's first mention.
  std::size_t last_use = 0;               ///< An instruction's index.
};

struct instruction {
  [[nodiscard]] bool is_guarded() const noexcept { return !guard.name.empty(); }

  opcode op = opcode::unknown;
  std::vector<type> types{};                  ///< In the order written, so a result's comes first.
  std::vector<std::string_view> modifiers{};  ///< All but the types; state spaces too.
  term guard{};
  std::vector<operand> operands{};
  std::size_t block = 0;
  const operation* text = nullptr;  ///< For its spelling and its lines.
};

struct basic_block {
  std::size_t first = 0, end = 0;         ///< Instructions.
  std::vector<std::size_t> successors{};  ///< Ascending.
  bool is_target = false;                 ///< Some branch names its label.
  std::size_t rank = 0;                   ///< In reverse postorder, from 1. It is 0 if the block is never reached.
};

/// A parameter or a result, in a function's part of the stack or among a kernel's arguments.
struct parameter {
  bool operator==(const parameter&) const = default;

  std::uint32_t offset = 0, bytes = 0;
};

struct frame_layout {
  std::vector<parameter> parameters{}, results{};
  std::uint32_t stack_bytes = 0, stack_alignment = 16;
  std::uint32_t local_bytes = 0;  ///< The stack's .local part; a GPU keeps .param variables in registers.
};

struct procedure : frame_layout {
  /// Parses and lowers the function's body. Throws syntax_error or unsupported.
  explicit procedure(const function& defined);
  procedure(const procedure&) = delete;
  procedure& operator=(const procedure&) = delete;

  const function& source;
  body tree;
  std::deque<binding> bindings;
  std::vector<instruction> instructions;
  std::vector<basic_block> blocks{1};  ///< The entry first. The last one ends with no branch.
};

/// Calls visit(term, whether it is in the first operand).
template <class Instruction, class Visit>
void for_each_term(Instruction& step, Visit visit) {
  visit(step.guard, false);
  for (auto& operand : step.operands) {
    for (auto& term : operand.terms) visit(term, &operand == step.operands.data());
  }
}

}  // namespace curail::tools::ptx
