// The one interface through which the device runs kernels. The simulator and the emulator each implement it.
#pragma once

#include <atomic>
#include <optional>
#include <utility>

#include "device/work.hpp"

namespace curail::tools::device {

/// What nvcc tells a GPU about a kernel.
struct kernel_facts {
  const char* name = "";  ///< Mangled; valid while the kernel is loaded.
  std::size_t static_shared_bytes = 0;
  int registers = 0;
  int most_threads = 0;
  unsigned stack_bytes = 0;
  int ptx_version = 0;
  std::optional<extent3> required_block{}, required_cluster{}, largest_cluster{};
  bool needs_cluster = false;
  std::vector<std::pair<std::size_t, std::size_t>> parameters{};  ///< The offset and the size of each.
};

/// What went wrong in a piece of work.
struct outcome {
  std::string finding;              ///< Empty on success.
  status sticky = status::success;  ///< Set if a GPU would have lost its context.
};

struct run_options {
  std::uint64_t seed;
  std::uint64_t grid_id;
  bool reaches_pageable_memory;
  const std::atomic<int>* waiting_threads;  ///< While it is 0, a kernel that spins may be waiting for the host.
  const std::atomic<bool>* is_exiting;      ///< Once it is true, a kernel that spins is abandoned.
  void* inspection;                         ///< task::inspection.
};

class executor {
 public:
  /// Called with the machine locked. Throws a refusal if `kernel` is not a kernel of this device.
  virtual kernel_facts describe(const void* kernel) = 0;

  /// Called with the machine unlocked, from any thread.
  virtual outcome run(const kernel_work& launch, const run_options& options) = 0;

  // The rest are called with the machine locked.

  /// The name that cudaGetDeviceProperties gives.
  [[nodiscard]] virtual const char* device_name() const noexcept = 0;

  /// Copies the kernel's arguments into a validated launch.
  virtual void bind(kernel_work& launch, void** arguments) = 0;

  /// The mangled name of a kernel that the program has registered, or else null. It loads no code.
  [[nodiscard]] virtual const char* registered_name(const void* /*kernel*/) const { return nullptr; }

  /// Gives the device's variables their initial values again.
  virtual void reset(int /*device*/) {}

  /// The device's address of a variable, from the host's.
  virtual const void* variable(const void* symbol) { return symbol; }

  /// Loads PTX, and returns a handle to it. The others throw a refusal for a handle or a name that they do not know.
  virtual void* load_library(const char* /*ptx*/) { throw refusal{status::not_supported}; }
  virtual void unload_library(const void* /*library*/) { throw refusal{status::not_supported}; }
  virtual const void* kernel_in(const void* /*library*/, const char* /*name*/) { throw refusal{status::not_supported}; }
  virtual const void* variable_in(const void* /*library*/, const char* /*name*/) {
    throw refusal{status::not_supported};
  }

  /// May set the storage and the device address of new memory. Otherwise both come from the host's heap.
  virtual void place(allocation& /*memory*/) {}

  /// Whether the address is in the range that place() allocates from, and so cannot be pageable memory.
  [[nodiscard]] virtual bool is_own_address(const void* /*pointer*/) const noexcept { return false; }

  /// Whether a pool hands out a freed block's address again. If not, a stale pointer is always noticed.
  [[nodiscard]] virtual bool reuses_addresses() const noexcept { return true; }

  /// Called before a call fails only because the virtual device lacks a feature.
  virtual void note_unmodelled(const char* /*call*/, const char* /*what*/) {}

 protected:
  ~executor() = default;
};

/// Defined by the simulator or the emulator: sets machine().kernels. Called once, as the library loads.
void install_executor();

}  // namespace curail::tools::device
