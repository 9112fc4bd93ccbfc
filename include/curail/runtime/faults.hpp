// The host's half of checked mode: connects checked files to a fault record, and turns a record into kernel_fault.
#pragma once

#include <cstddef>
#include <curail/core/fault_channel.hpp>
#include <curail/core/shape.hpp>
#include <curail/core/threading.hpp>
#include <curail/runtime/shared_handle.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// More than CUDA lets one process see; sizes the tables that have a row per device.
inline constexpr int most_devices = 128;

/// A page of its own, because it is registered with the device.
struct alignas(4096) fault_watch {
  fault_record record{};
  fault_record* record_on_device = nullptr;
  atomic<unsigned> connected_generation;
};

CURAIL_DETAIL_PROCESS_WIDE inline fault_watch fault_watches[most_devices];
CURAIL_DETAIL_PROCESS_WIDE inline atomic<int> watched_devices;

/// Leaves nothing pinned at exit, for leak checkers. Failures mean that the context has gone, and the pin with it.
struct unpin_at_exit {
  ~unpin_at_exit() {
    const lock held(checked_file::list_mutex);
    for (fault_watch& watch : fault_watches) {
      if (watch.record_on_device == nullptr) continue;
      static_cast<void>(succeeded(cudaHostUnregister(&watch)));
      watch.record_on_device = nullptr;
      watch.connected_generation.store(0);
    }
  }
};

/// Resets every file's channel on the current device, on a stream of its own so as not to wait for running kernels.
/// The caller holds checked_file::list_mutex.
[[gnu::cold]] inline void connect_channels(fault_watch& watch, source_location where) {
  const char* const action = "preparing checked mode";
  const relaxed_capture_mode relaxed;
  if (watch.record_on_device == nullptr) {
    const cudaError_t status = cudaHostRegister(&watch, sizeof watch, cudaHostRegisterMapped);
    if (!succeeded(status) && status != cudaErrorHostMemoryAlreadyRegistered) fail(status, action, where);
    static const unpin_at_exit unpin;
    void* mapped = nullptr;
    expect(cudaHostGetDevicePointer(&mapped, &watch.record, 0), action, where);
    watch.record_on_device = static_cast<fault_record*>(mapped);
  }
  const auto stream = shared_handle<cudaStream_t>::create(
      action, where, [](cudaStream_t* made) { return cudaStreamCreateWithFlags(made, cudaStreamNonBlocking); });
  const fault_channel channel{watch.record_on_device, 0};
  for (const checked_file* file = checked_file::first; file != nullptr; file = file->next) {
    // A file with no code for this device, or whose kernels the linker dropped, has no channel and cannot fault.
    const cudaError_t status = file->write(channel, stream.get());
    if (!succeeded(status) && status != cudaErrorNoKernelImageForDevice && status != cudaErrorInvalidSymbol) {
      fail(status, action, where);
    }
  }
  expect(cudaStreamSynchronize(stream.get()), action, where);
  watch.connected_generation.store(checked_file::generation.load());
}

inline void connect_current_device(source_location where) {
  const int device = current_device(where);
  fault_watch& watch = fault_watches[device];
  if (watch.connected_generation.load() == checked_file::generation.load()) return;
  const lock held(checked_file::list_mutex);
  if (watched_devices.load() <= device) watched_devices.store(device + 1);
  if (watch.connected_generation.load() != checked_file::generation.load()) connect_channels(watch, where);
}

[[gnu::cold, gnu::noinline]] inline text fault_text(const bad_access& access) {
  const auto place = [](uint3 index) { return axes_text(3, ", ", index.x, index.y, index.z); };
  const text index = axes_text(access.rank, ", ", access.index.x, access.index.y, access.index.z);
  return text("curail: index %s is outside extent %s in %s (%s:%u), block (%s), thread (%s)",
              (access.rank == 1 ? index : text("(%s)", index.c_str())).c_str(),
              shape_text(access.extent, access.rank).c_str(), access.function, access.file, access.line,
              place(access.block).c_str(), place(access.thread).c_str());
}

[[gnu::cold]] inline void throw_recorded_fault(int device, source_location where) {
  const lock held(checked_file::list_mutex);
  fault_watch& watch = fault_watches[device];
  if (__atomic_exchange_n(&watch.record.complete, 0, __ATOMIC_SEQ_CST) == 0) return;  // Another thread took it.
  const bad_access access = watch.record.access;
  __atomic_store_n(&watch.record.claimed, 0, __ATOMIC_SEQ_CST);
  try {
    const device_scope scope(device, where);
    connect_channels(watch, where);
  } catch (const error&) {  // The fault came first and says more; the next launch connects again.
    watch.connected_generation.store(0);
  }
  throw kernel_fault(access, fault_text(access).c_str(), where);
}

inline void throw_any_fault(source_location where) {
  for (int device = 0; device < watched_devices.load(); ++device) {
    if (__atomic_load_n(&fault_watches[device].record.complete, __ATOMIC_SEQ_CST) != 0)
      throw_recorded_fault(device, where);
  }
}

/// Set by the first checked file, so that an unchecked program compiles and runs none of the above.
struct fault_hooks {
  void (*connect)(source_location);
  void (*report)(source_location);
};
CURAIL_DETAIL_PROCESS_WIDE inline atomic<const fault_hooks*> installed_fault_hooks;

#if CURAIL_DETAIL_CHECKED
CURAIL_DETAIL_PROCESS_WIDE inline constexpr fault_hooks checked_hooks{connect_current_device, throw_any_fault};
static const bool fault_hooks_installed = installed_fault_hooks.replace(nullptr, &checked_hooks);
#endif

/// Called before a kernel can run on the current device.
inline void watch_for_faults(source_location where) {
  if (const fault_hooks* const hooks = installed_fault_hooks.load()) hooks->connect(where);
}

/// Every wait ends here. A checked kernel's report comes before any error that the bad access led to.
[[gnu::noinline]] inline void finish_wait(cudaError_t status, const char* action, source_location where) {
  const bool waited = succeeded(status);
  if (const fault_hooks* const hooks = installed_fault_hooks.load()) hooks->report(where);
  if (!waited) fail(status, action, where);
}

/// finish_wait for cudaStreamQuery and cudaEventQuery.
inline bool finish_query(cudaError_t status, const char* action, source_location where) {
  if (status == cudaErrorNotReady) return false;
  finish_wait(status, action, where);
  return true;
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
