// Hooks into checked mode. The first checked file installs them (checked/fault_watch.hpp), so that an unchecked program
// compiles and runs none of that code.
#pragma once

#include <curail/core/threading.hpp>
#include <curail/runtime/current_device.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

struct timeline;

/// What a wait has covered.
struct awaited {
  enum kind { one_stream, unknown_stream, whole_device };

  kind what;
  cudaStream_t stream = nullptr;
  int device = any_device;
  const timeline* named = nullptr;  ///< Set if the program asked for just this stream's work.
};

struct fault_hooks {
  void (*connect)(source_location);
  void (*report)(const awaited&, cudaError_t, source_location);
  void (*note_follower)(cudaStream_t, source_location);
};

CURAIL_DETAIL_PROCESS_WIDE inline atomic<const fault_hooks*> installed_fault_hooks;

/// Called before a kernel can run on the current device.
inline void watch_for_faults(source_location where) {
  if (const fault_hooks* const hooks = installed_fault_hooks.load()) hooks->connect(where);
}

/// Called when a stream of the current device is made to wait for unknown work, whose faults its own waits then cover.
inline void note_follower(cudaStream_t stream, source_location where) {
  if (const fault_hooks* const hooks = installed_fault_hooks.load()) hooks->note_follower(stream, where);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
