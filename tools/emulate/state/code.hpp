// A kernel once it is linked and decoded.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "emulate/state/lanes.hpp"
#include "ptx/provenance.hpp"
#include "ptx/uses.hpp"
#include "report/names.hpp"

namespace curail::tools::emulate {

using ptx::need, ptx::parameter;

struct block_plan;
struct instruction;
struct warp;

/// What an instruction does for the given lanes, of which there is at least one.
using handler = void (*)(const instruction&, warp&, lane_mask);

/// Where an operand is: a bank, plus an offset into it. A value of up to 32 bits takes a row<u32>, and its upper bits
/// are then unspecified. One of 64 takes a row<u64>.
using slot = u32;

namespace bank {
inline constexpr slot registers = 0;
inline constexpr slot constants = 1;
inline constexpr slot block = 2;         ///< A block_rows.
inline constexpr slot thread_index = 3;  ///< A row for each axis.
inline constexpr slot mask = 3;
}  // namespace bank

/// A block's special registers and kernel arguments, broadcast to rows.
struct block_rows {
  std::array<row<u32>, 3> index, block_sides, grid_sides;
  row<u32> shared_address, dynamic_shared_address;
  std::array<row<u64>, 24> arguments;  ///< See kernel::arguments_in_rows.
};

/// Every function's registers begin with these.
namespace fixed_slot {
inline constexpr slot always = 0;          ///< A predicate that is true.
inline constexpr slot carry = 4;           ///< The predicate of add.cc and its kin.
inline constexpr slot stack_pointer = 64;  ///< The local address of the function's variables.
inline constexpr slot end = stack_pointer + sizeof(row<u32>);
}  // namespace fixed_slot

/// What the scheduler does with an instruction. The comments name the members that it reads.
enum class flow : u8 {
  next,            ///< Calls `run`.
  jump,            ///< By `immediate` instructions.
  table_jump,      ///< By the std::vector<s64> in `details`, at the index in operand 0.
  call,            ///< The call_site in `details`; operand 0 holds the address if that names no callee.
  leave,           ///< Returns to the caller, or ends the thread.
  exit,            ///< Ends the thread.
  sleep,           ///< Lets other lanes and warps run.
  collective,      ///< Waits for the lanes in operand 2, offers them operand 1 of `size` bytes, and calls `run`.
  barrier,         ///< Waits at the barrier in operand 1 for operand 2's threads, counting operand 3. Calls `run`.
                   ///< `count` is 1 if the whole block must come to this very instruction.
  barrier_arrive,  ///< Likewise, but waits for the warp alone.
  cluster_arrive,
  cluster_wait,
};

/// How a memory instruction's operand 0 is read. It is kept in the instruction's `size`.
enum class address_form : u8 { generic, shared, local };

struct instruction {
  template <class T>
  [[nodiscard]] const T& details_as() const noexcept {
    return *static_cast<const T*>(details);
  }

  handler run = nullptr;
  slot guard = fixed_slot::always;
  s8 guard_flip = 0;  ///< -1 for `@!p`.
  flow kind = flow::next;
  u8 size = 0;
  u8 count = 0;
  std::array<slot, 6> operands{};  ///< The result first.
  u64 immediate = 0;
  const void* details = nullptr;
  u32 place = 0;  ///< An index into the function's places.
  u32 rank = 0;   ///< Diverged lanes at the lowest rank run first, so that they reconverge.
};

/// Where an instruction came from.
struct place {
  unsigned ptx_line = 0;
  std::string_view file{};  ///< Empty without line information.
  unsigned line = 0;
  bool is_in_library = false;
  bool is_algorithm = false;                ///< It is CUB's or Thrust's code, even if inlined at the line above.
  const ptx::instruction* typed = nullptr;  ///< Null for a function's start and end.
};

struct function : ptx::frame_layout {
  std::string_view name;
  std::size_t index = 0;  ///< Among its kernel's functions.
  const ptx::procedure* typed = nullptr;
  std::vector<instruction> code{};
  std::vector<row<u32>> constants{};
  std::vector<place> places{};
  std::vector<std::shared_ptr<const void>> details{};
  std::shared_ptr<const block_plan> in_lockstep{};  ///< Only for a kernel's entry.
  u32 register_bytes = fixed_slot::end;
  bool reads_stack_pointer = false;
};

struct call_site {
  const function* callee = nullptr;
  std::vector<parameter> arguments{};
  std::vector<parameter> results{};
};

struct shared_variable {
  std::string name;
  u32 address = 0;
  u32 offset = 0;  ///< In the block's storage.
  u32 bytes = 0;
};

struct kernel {
  std::string name;                ///< Demangled.
  std::deque<function> functions;  ///< The entry first.
  std::unordered_map<u64, const function*> by_address;
  std::vector<parameter> arguments_in_rows;  ///< Each of 4 or 8 bytes.
  std::vector<shared_variable> static_shared;
  std::optional<ptx::write_targets> written;  ///< Known only for observers, and not always.
  bool is_asynchronous = false;               ///< It has copies or products that a barrier does not complete.
  bool calls_indirectly = false;
  bool has_packed_shared = false;  ///< It has no red zones, since wgmma's descriptors keep only 18 bits of an address.
  u32 argument_bytes = 0;
  u32 static_shared_bytes = 0;
  u32 dynamic_shared_alignment = 16;
};

}  // namespace curail::tools::emulate
