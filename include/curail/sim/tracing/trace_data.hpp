// What a trace holds. Values are long double, which is exact for every integer and floating-point element.
#pragma once

#include <driver_types.h>

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace curail::sim {

/// What an access did to its element.
enum class access_kind { read, write, atomic };

/// One thread's access to one element.
struct traced_access {
  uint3 thread;                      ///< The thread's index in its block.
  access_kind kind;                  ///< Whether it read, wrote or did both atomically.
  std::string memory;                ///< The name of the buffer or variable.
  std::size_t index;                 ///< The element's index in it.
  std::optional<long double> value;  ///< What it read or left behind. None if it read an unwritten element.
  std::string line;                  ///< Where it did so, as "file:line".
};

/// A window on a buffer or shared variable.
struct traced_memory {
  bool shared = false;                            ///< Whether it is shared memory.
  std::size_t first = 0;                          ///< The index of cells[0].
  std::vector<std::optional<long double>> cells;  ///< None where nothing has written.
};

/// The contents of each memory that a block touches, by its name.
using memory_snapshot = std::map<std::string, traced_memory>;

/// What a block does between two barriers. Its `after` is the next phase's `before`.
struct traced_phase {
  memory_snapshot before;               ///< The memory when the phase began.
  std::vector<traced_access> accesses;  ///< In the order they ran.
  memory_snapshot after;                ///< The memory when it ended.
};

/// What one block of a launch did.
struct traced_block {
  std::string kernel;                ///< The kernel's name.
  uint3 index;                       ///< Its blockIdx.
  dim3 threads;                      ///< Its blockDim.
  std::vector<traced_phase> phases;  ///< One more than the barriers that it passed.
};

/// What `record` has seen. `to_table` and `to_svg` show it.
struct trace {
  std::vector<traced_block> blocks;  ///< In the order they began, through every recorded launch.
  bool cut = false;                  ///< A limit in trace_options left out accesses or cells.
};

}  // namespace curail::sim
