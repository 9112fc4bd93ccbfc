// The rule for what a call waits for. A blocking copy, fill or prefetch takes these steps, in this order:
//
// 1. wait_for_own_stream, for each operand that has a stream of its own.
// 2. enter_after_callers_work, to reach the device that holds the memory.
// 3. Its work, on the legacy default stream, which CUDA orders after every blocking stream.
// 4. wait_for_default_stream. If the host reads or writes the memory itself, that comes before step 3 too.
//
// Whatever frees or moves memory waits for the whole device, by wait_by_freeing unless cudaFree does so anyway.
#pragma once

#include <curail/core/traits.hpp>
#include <curail/runtime/fault_hooks.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Every wait ends here. A checked kernel's report comes before any error that the bad access led to.
[[gnu::noinline]] inline void finish_wait(cudaError_t status, const awaited& work, const char* action,
                                          source_location where) {
  const bool waited = succeeded(status);
  if (const fault_hooks* const hooks = installed_fault_hooks.load()) hooks->report(work, status, where);
  if (!waited) fail(status, action, where);
}

/// finish_wait for cudaStreamQuery and cudaEventQuery.
inline bool finish_query(cudaError_t status, const awaited& work, const char* action, source_location where) {
  if (status == cudaErrorNotReady) return false;
  finish_wait(status, work, action, where);
  return true;
}

/// A blocking call first waits for a stream-ordered operand's own stream, which may not be a blocking one.
template <class Operand>
void wait_for_own_stream([[maybe_unused]] const Operand& operand, [[maybe_unused]] source_location where) {
  if constexpr (owner<Operand> && requires { operand.stream(); }) {
    if (!operand.empty()) operand.stream().synchronize(where);
  }
}

[[gnu::noinline]] inline void wait_for_default_stream(const char* action, source_location where) {
  finish_wait(cudaStreamSynchronize(cudaStreamLegacy), {awaited::one_stream, cudaStreamLegacy}, action, where);
}

/// Enters the device that a blocking call will work on. The caller's device may have work on that memory too.
[[gnu::noinline]] inline device_scope enter_after_callers_work(int device, const char* action, source_location where) {
  if (device != any_device && device != current_device(where)) wait_for_default_stream(action, where);
  return {device, where};
}

/// Waits for the current device where cudaDeviceSynchronize may not, since it would break another thread's capture:
/// freeing an ordinary allocation waits too. Call it through release_on.
inline cudaError_t wait_by_freeing() noexcept {
  void* token = nullptr;
  cudaError_t status = cudaMalloc(&token, 1);
  if (succeeded(status)) return cudaFree(token);
  if (status == cudaErrorMemoryAllocation) status = cudaMallocHost(&token, 1);
  return status == cudaSuccess ? cudaFreeHost(token) : status;
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
