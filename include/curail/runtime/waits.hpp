// The host's waits for a stream or a device.
#pragma once

#include <curail/runtime/fault_hooks.hpp>
#include <curail/runtime/timeline_table.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Every wait ends here. A checked kernel's report comes before any error that the bad access led to.
[[gnu::noinline]] inline void finish_wait(cudaError_t status, const awaited& work, const char* action,
                                          source_location where) {
  const bool waited = succeeded(status);
  if (const fault_hooks* const hooks = installed_fault_hooks.load(); hooks != nullptr && deferred_failures::may_throw())
    hooks->report(work, status, where);
  if (!waited) fail(status, action, where);
  deferred_failures::throw_next(work.stream, work.what == awaited::whole_device);
}

/// Throws any deferred failure from a blocking call on no elements: that failure may be why there are none.
inline void finish_without_wait() { deferred_failures::throw_if_any(nullptr, false); }

/// finish_wait for cudaStreamQuery and cudaEventQuery.
inline bool finish_query(cudaError_t status, const awaited& work, const char* action, source_location where) {
  if (status == cudaErrorNotReady) return false;
  finish_wait(status, work, action, where);
  return true;
}

/// Returns a wait's status, and on success notes that the point has finished.
inline cudaError_t reaching(point awaited, cudaError_t status) noexcept {
  if (status == cudaSuccess && awaited.on != nullptr) note_finished(awaited);
  return status;
}

[[gnu::noinline]] inline void wait_for_default_stream(const char* action, source_location where) {
  const int device = current_device(where);
  point end;
  {
    const state_lock held;
    end = {&default_timeline(device), next_tick()};
  }
  finish_wait(reaching(end, cudaStreamSynchronize(cudaStreamLegacy)), {awaited::one_stream, cudaStreamLegacy}, action,
              where);
}

/// Runs this module's deferred clean-up, which would synchronise the device, just after a wait for that device.
CURAIL_DETAIL_LOCAL inline atomic<void (*)(int) noexcept> after_device_wait;

CURAIL_DETAIL_LOCAL inline void note_device_wait(int device) noexcept {
  if (const auto chores = after_device_wait.load()) chores(device);
}

/// Waits for the current device through `wait`, and throws what went wrong on it.
[[gnu::noinline]] inline void wait_for_device(cudaError_t (*wait)(), const char* action, source_location where) {
  const int device = current_device(where);
  const tick now = [] {
    const state_lock held;
    return next_tick();
  }();
  const cudaError_t status = wait();
  if (status == cudaSuccess) {
    const state_lock held;
    tick& finished = timelines().devices[device].all_finished;
    raise_to(finished, now);
  }
  note_device_wait(device);
  finish_wait(status, {awaited::whole_device}, action, where);
}

/// Synchronises the device through cudaFree, which unlike cudaDeviceSynchronize does not invalidate another thread's
/// capture. Call it through release_on.
inline cudaError_t wait_by_freeing() noexcept {
  void* token = nullptr;
  cudaError_t status = cudaMalloc(&token, 1);
  if (succeeded(status)) return cudaFree(token);
  if (status == cudaErrorMemoryAllocation) status = cudaMallocHost(&token, 1);
  return status == cudaSuccess ? cudaFreeHost(token) : status;
}

inline void wait_for_device_by_freeing(const char* action, source_location where) {
  const relaxed_capture_mode relaxed;
  wait_for_device(wait_by_freeing, action, where);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
