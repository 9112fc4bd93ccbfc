// What a running launch is made of, and the points at which race detection looks in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <curail/sim/detect/finding_kind.hpp>
#include <curail/sim/execution/builtin_variables.hpp>
#include <curail/sim/runtime/indices.hpp>
#include <curail/sim/symbols/program.hpp>
#include <memory>
#include <span>
#include <string>

#if !__has_builtin(__builtin_COLUMN)
#include <source_location>
#endif

namespace curail::sim::detail {

/// A place in a kernel's source.
struct site {
#if __has_builtin(__builtin_COLUMN)
  static constexpr site current(const char* file = __builtin_FILE(), unsigned line = __builtin_LINE(),
                                unsigned column = __builtin_COLUMN()) noexcept {
    return {file, line, column};
  }
#else
  static constexpr site current(std::source_location where = std::source_location::current()) noexcept {
    return {where.file_name(), where.line(), where.column()};
  }
#endif

  bool operator==(const site& other) const noexcept {
    return line == other.line && column == other.column && (file == other.file || std::strcmp(file, other.file) == 0);
  }
  [[nodiscard]] std::string text() const { return std::string(file) + ":" + std::to_string(line); }

  const char* file;
  unsigned line;
  unsigned column;
};

struct kernel_launch {
  dim3 grid;
  dim3 block;
  dim3 cluster;
  std::size_t shared_bytes = 0;
  bool cooperative = false;
  const void* kernel = nullptr;
  std::shared_ptr<const kernel_symbols> symbols;
  void (*call)(const void* arguments) = nullptr;
  const void* arguments = nullptr;
  std::size_t argument_bytes = 0;
  run_options options{};
};

struct launch_outcome {
  /// Keeps the first.
  void note(const kernel_launch& launch, const std::string& problem, finding_kind what = finding_kind::fault) {
    if (!finding.empty()) return;
    finding = "an earlier launch of " + short_name(launch.symbols->name) + " went wrong: " + problem;
    kind = what;
  }

  std::string finding;
  finding_kind kind = finding_kind::fault;
  bool stopped = false;
  status sticky = status::success;  ///< Set if a GPU would have lost its context.
  std::uint64_t spins = 0;          ///< Fruitless atomics and volatile reads since the last sign of progress.
};

class block_runner;

enum class atomic_kind { update, exchange, compare_exchange };

/// Is told of everything that orders memory accesses. Calls about a thread concern the running one.
class observer {
 public:
  virtual void begin_launch(const kernel_launch& launch) = 0;
  virtual void end_launch(const kernel_launch& launch, launch_outcome& outcome) = 0;
  virtual void begin_block(block_runner& block) = 0;
  virtual void end_block(block_runner& block) = 0;
  virtual void end_turn(block_runner& block) = 0;  ///< It has finished, or lets other blocks run.
  virtual void thread_stops() = 0;                 ///< It waits, yields or exits.
  virtual void barrier(block_runner& block) = 0;
  virtual void warp_barrier(block_runner& block, unsigned warp, unsigned lanes) = 0;
  virtual void wide_barrier(std::span<block_runner* const> blocks, bool whole_grid) = 0;
  /// Returns the byte that fills the value.
  virtual unsigned char read_absent_lane(const char* operation, unsigned lane, site where) = 0;
  virtual void read_only_load(const void* address, std::size_t bytes, std::size_t alignment, const void* code) = 0;
  virtual void fence(bool block_only) = 0;
  virtual void atomic(const void* address, std::size_t bytes, atomic_kind kind, bool block_only, const void* code) = 0;

 protected:
  ~observer() = default;
};

/// Null unless the program is built for race detection.
CURAIL_DETAIL_PROCESS_WIDE inline observer* watcher = nullptr;

/// What PTX calls %gridid.
CURAIL_DETAIL_PROCESS_WIDE inline std::uint64_t running_grid_id = 0;

struct thread_context {
  block_runner* block = nullptr;  ///< Null in host code.
  bool in_user_code = false;      ///< False while the simulator works for a kernel, so its own accesses go unseen.
};

CURAIL_DETAIL_PROCESS_WIDE inline constinit thread_local thread_context here;

}  // namespace curail::sim::detail
