// What a stream queues and a graph records, as plain data.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "device/status.hpp"

namespace curail::tools::device {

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
  bool is_dependent = false;               ///< Programmatic dependent launch: may overlap the previous kernel.
  bool has_clusters = false;               ///< The launch or the kernel sets a cluster size, even 1.
  std::shared_ptr<const void> attributes;  ///< The cudaLaunchAttributes that it was given.
  std::shared_ptr<const void> arguments;   ///< In a form that the executor chooses.
  std::vector<void*> parameters;           ///< Pointers into `arguments`, for cudaGraphKernelNodeGetParams.
};

/// The runtime call that made a piece of work.
struct call_site {
  // Not an aggregate, since g++ 12 warns that a nested one may be uninitialized.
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

/// Each member's comment names the kinds that use it.
struct work {
  work_kind kind = work_kind::nothing;
  call_site caller{};

  box written{};        ///< copy, set
  box read{};           ///< copy
  box pinned_source{};  ///< copy: the program's pinned source, even if `read` is a staged copy of it
  extent3 bytes{};
  int value = 0;  ///< set
  unsigned value_bytes = 1;

  std::shared_ptr<const kernel_work> launch{};  ///< kernel

  void (*function)(void* data, status context) = nullptr;  ///< callback
  std::shared_ptr<void> data{};                            ///< callback; a copy's staged source
  bool runs_after_failure = false;
  bool runs_at_exit = false;  ///< callback: it is the device's own

  std::shared_ptr<allocation> memory{};         ///< allocate, free
  std::shared_ptr<event_state> event{};         ///< record, wait: in a graph
  std::shared_ptr<const graph_state> nested{};  ///< graph, begin_replay
  std::shared_ptr<const choice> branches{};     ///< conditional
};

}  // namespace curail::tools::device
