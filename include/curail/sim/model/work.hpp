// What a stream queues and a graph records, as plain data, and the executor that runs its kernels.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <curail/sim/model/status.hpp>
#include <memory>
#include <string>
#include <vector>

namespace curail::sim::detail {

/// Fills fresh memory: far from zero as a number of any type (-1.7e38 as a float), so that it shows in a sum.
inline constexpr unsigned char poison = 0xFE;

inline std::uintptr_t address_of(const volatile void* pointer) noexcept {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

struct extent3 {
  [[nodiscard]] std::size_t volume() const noexcept { return x * y * z; }
  friend bool operator==(const extent3&, const extent3&) = default;

  std::size_t x = 1, y = 1, z = 1;
};

/// Rows of bytes: one side of a copy or memset.
struct box {
  box() noexcept = default;
  box(const void* first, std::size_t row_pitch, std::size_t slice_rows = 0) noexcept
      : data(static_cast<char*>(const_cast<void*>(first))), pitch(row_pitch), slice_pitch(row_pitch * slice_rows) {}

  [[nodiscard]] char* row(std::size_t y, std::size_t z) const noexcept {
    return data + (z * slice_pitch) + (y * pitch);
  }

  char* data = nullptr;
  std::size_t pitch = 0;
  std::size_t slice_pitch = 0;
  bool is_pageable = true;
};

struct kernel_work {
  const void* kernel = nullptr;
  extent3 grid;
  extent3 block;
  extent3 cluster;
  std::size_t shared_bytes = 0;
  bool cooperative = false;
  bool is_dependent = false;              ///< It may start before the kernel ahead of it has ended.
  std::shared_ptr<const void> arguments;  ///< In a form that the executor chooses.
};

/// The runtime call that made a piece of work.
struct call_site {
  // Of an aggregate within another, g++ 12 warns that it may be uninitialized.
  call_site() noexcept = default;
  call_site(const char* name, std::shared_ptr<const std::vector<const void*>> from) noexcept
      : function(name), stack(std::move(from)) {}

  const char* function = "";
  std::shared_ptr<const std::vector<const void*>> stack;  ///< Return addresses, if the machine has an inspector.
};

struct allocation;
struct choice;
struct event_state;
struct graph_state;

enum class work_kind {
  nothing,
  kernel,
  copy,
  set,
  callback,
  allocate,
  free,
  record,
  wait,
  graph,
  conditional,
  begin_replay
};

/// Only the members that its kind names are in use.
struct work {
  work_kind kind = work_kind::nothing;
  call_site caller{};

  box written{};        ///< copy, set
  box read{};           ///< copy
  box pinned_source{};  ///< copy: the program's, even if `read` is a snapshot of it
  extent3 bytes{};
  int value = 0;  ///< set
  unsigned value_bytes = 1;

  std::shared_ptr<const kernel_work> launch{};  ///< kernel

  void (*function)(void* data, status context) = nullptr;  ///< callback
  std::shared_ptr<void> data{};                            ///< callback; a copy's staged source
  bool runs_after_failure = false;

  std::shared_ptr<allocation> memory{};         ///< allocate, free
  std::shared_ptr<event_state> event{};         ///< record, wait: in a graph
  std::shared_ptr<const graph_state> nested{};  ///< graph, begin_replay
  std::shared_ptr<const choice> branches{};     ///< conditional
};

/// What nvcc tells a GPU about a kernel.
struct kernel_facts {
  const char* name = "";  ///< Mangled; valid while the kernel is loaded.
  std::size_t static_shared_bytes = 0;
  int registers = 0;
  int most_threads = 0;
};

/// What went wrong in a piece of work.
struct outcome {
  std::string finding;              ///< Empty if nothing did.
  status sticky = status::success;  ///< Set if a GPU would have lost its context.
};

struct run_options {
  std::uint64_t seed;
  std::uint64_t grid_id;
  bool reaches_pageable_memory;
  const std::atomic<int>* waiting_threads;  ///< While it is 0, a kernel that spins may be waiting for the host.
  const std::atomic<bool>* is_exiting;      ///< Once it is true, a kernel that spins is to be given up.
  void* inspection;                         ///< The task's.
};

/// The model's only way to a kernel's code.
class executor {
 public:
  /// Called with the model locked. Throws a refusal for what is no kernel of this device.
  virtual kernel_facts describe(const void* kernel) = 0;

  /// Called with the model unlocked, from any thread.
  virtual outcome run(const kernel_work& launch, const run_options& options) = 0;

  // The rest are called with the model locked.

  /// The device's address of a variable, from the host's.
  virtual const void* variable(const void* symbol) { return symbol; }

  /// May give new memory its storage, and the address by which the program knows it. If not, both are the heap's.
  virtual void place(allocation& /*memory*/) {}

  /// Whether place() has charge of the address, so that it cannot be pageable memory.
  [[nodiscard]] virtual bool is_own_address(const void* /*pointer*/) const noexcept { return false; }

  /// Whether a pool hands out a freed block's address again. If not, a stale pointer is always noticed.
  [[nodiscard]] virtual bool reuses_addresses() const noexcept { return true; }

  /// Told of a call that is about to fail only because the model lacks something.
  virtual void note_unmodelled(const char* /*call*/, const char* /*what*/) {}

 protected:
  ~executor() = default;
};

}  // namespace curail::sim::detail
