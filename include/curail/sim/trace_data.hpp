// What a trace holds. Values are long double, which is exact for every integer and floating-point element.
#pragma once

#include <vector_types.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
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

#pragma GCC visibility push(default)

/// Writes a trace as text: each phase's memory before and after, and what each thread read and wrote.
[[nodiscard]] std::string to_table(const trace& recorded);

/// Draws a trace as an SVG document, with threads against memory cells for each phase.
[[nodiscard]] std::string to_svg(const trace& recorded);

namespace detail {

struct element_type {
  /// A vector such as float4 is shown by its components, and any other struct as integers of its alignment.
  template <class T>
  static element_type of() noexcept {
    if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) {
      return {sizeof(T), [](const unsigned char* bytes) {
                T value;
                std::memcpy(&value, bytes, sizeof value);
                return static_cast<long double>(value);
              }};
    } else if constexpr (requires { requires sizeof(T) % sizeof(T::x) == 0; }) {
      return of<decltype(T::x)>();
    } else {
      return integer(alignof(T));
    }
  }

  static element_type integer(std::size_t bytes) noexcept {
    if (bytes == 8) return of<std::int64_t>();
    if (bytes % 4 == 0) return of<std::int32_t>();
    return bytes == 2 ? of<std::int16_t>() : of<std::uint8_t>();
  }

  std::size_t bytes;
  long double (*decode)(const unsigned char*);
};

/// What trace_options has been told.
struct trace_settings {
  struct named_range {
    std::string label;
    std::uintptr_t first;
    std::size_t bytes;
    element_type type;
  };

  std::vector<named_range> named;
  std::map<std::string, element_type> types;
  std::vector<uint3> blocks;
  std::size_t max_events = 10'000, max_cells = 64;
};

/// Returns whether the trace was cut.
bool record_trace(const trace_settings& options, const std::function<void()>& work, std::vector<traced_block>& blocks);

}  // namespace detail

#pragma GCC visibility pop

}  // namespace curail::sim
