// What a trace holds. Values are long double, which is exact for every integer and floating-point element.
#pragma once

#include <driver_types.h>

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace curail::sim {

enum class access_kind { read, write, atomic };

/// One thread's access to one element.
struct traced_access {
  uint3 thread;
  access_kind kind;
  std::string memory;
  std::size_t index;
  std::optional<long double> value;  ///< Read, or left behind; none if it was read and nothing had written it.
  std::string line;                  ///< "file:line"
};

/// A window on a buffer or shared variable.
struct traced_memory {
  bool shared = false;
  std::size_t first = 0;                          ///< The index of cells[0].
  std::vector<std::optional<long double>> cells;  ///< None where nothing has written.
};

using memory_snapshot = std::map<std::string, traced_memory>;

/// What a block does between two barriers. Its `after` is the next phase's `before`.
struct traced_phase {
  memory_snapshot before;
  std::vector<traced_access> accesses;  ///< In the order they ran.
  memory_snapshot after;
};

struct traced_block {
  std::string kernel;
  uint3 index;
  dim3 threads;
  std::vector<traced_phase> phases;
};

struct trace {
  std::vector<traced_block> blocks;  ///< In the order they began, through every recorded launch.
  bool cut = false;                  ///< A limit in trace_options left out accesses or cells.
};

}  // namespace curail::sim
