// A running launch's state, and the observer hooks for race detection.
#pragma once

#include <cuda_runtime.h>

#include <cstring>
#include <span>

#include "check/trace_table.hpp"
#include "device/executor.hpp"
#include "report/names.hpp"
#include "report/symbols.hpp"

namespace curail::sim::detail {

using namespace tools;
using namespace tools::device;
using check::text;

inline std::string text(site where) { return std::string(where.file) + ":" + std::to_string(where.line); }

inline bool operator==(site left, site right) noexcept {
  return left.line == right.line && left.column == right.column && std::strcmp(left.file, right.file) == 0;
}

/// A kernel's symbol, and the thread_local variables declared in its body, which are the __shared__ ones.
struct kernel_symbols {
  explicit kernel_symbols(const void* kernel) {
    const loaded_file file = file_holding(address_of(kernel));
    unloads = file.unloads;
    name = symbol_at(address_of(kernel)).name;
    const std::string scope =
        "_ZZ" + (name.starts_with("_Z") ? name.substr(2) : std::to_string(name.size()) + name) + "E";
    // Static kernels of two files can share a name; the variables of both are then poisoned, which is harmless.
    shared = thread_variables(file);
    std::erase_if(shared, [&](const symbol& variable) { return !variable.name.starts_with(scope); });
    if (name.empty()) name = "a kernel with no symbol";
  }

  std::string name;
  std::vector<symbol> shared;
  unsigned long long unloads;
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
  const kernel_work* queued = nullptr;
};

struct launch_outcome {
  /// Keeps only the launch's first finding.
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

/// Hooks for everything that orders memory accesses. Calls about a thread concern the running one.
class observer {
 public:
  virtual void begin_launch(const kernel_launch& launch) = 0;
  virtual void end_launch(const kernel_launch& launch, launch_outcome& outcome) = 0;
  virtual void begin_block(block_runner& block) = 0;
  virtual void end_block(block_runner& block) = 0;
  virtual void end_turn(block_runner& block) = 0;  ///< The block has finished, or yields to others.
  virtual void thread_stops() = 0;                 ///< The thread waits, yields or exits.
  virtual void barrier(block_runner& block) = 0;
  virtual void warp_barrier(block_runner& block, unsigned warp, unsigned lanes) = 0;
  virtual void wide_barrier(std::span<block_runner* const> blocks, bool whole_grid) = 0;
  /// A shuffle reads an absent lane. Returns the byte that fills the value.
  virtual unsigned char read_absent_lane(const char* operation, unsigned lane, site where) = 0;
  virtual void read_only_load(const void* address, std::size_t bytes, std::size_t alignment, const void* code) = 0;
  virtual void fence(bool block_only) = 0;
  virtual void atomic(const void* address, std::size_t bytes, atomic_kind kind, bool block_only, const void* code) = 0;

 protected:
  ~observer() = default;
};

/// Null unless the program is built for race detection.
inline observer* watcher = nullptr;

/// What PTX calls %gridid.
inline std::uint64_t running_grid_id = 0;

}  // namespace curail::sim::detail
