// The host's half of checked mode: connects checked files to a fault record, and turns a record into kernel_fault.
#pragma once

#include <atomic>
#include <cstddef>
#include <curail/core/fault_channel.hpp>
#include <curail/core/shape.hpp>
#include <curail/runtime/shared_handle.hpp>
#include <mutex>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// More than CUDA lets one process see; sizes the tables that have a row per device.
inline constexpr int most_devices = 128;

/// A page of its own, because it is registered with the device.
struct alignas(4096) fault_watch {
  fault_record record{};
  fault_record* record_on_device = nullptr;
  std::atomic<unsigned> connected_generation{0};
};

CURAIL_DETAIL_PROCESS_WIDE inline fault_watch fault_watches[most_devices];
CURAIL_DETAIL_PROCESS_WIDE inline std::atomic<int> watched_devices{0};

/// Resets every file's channel on the current device, on a stream of its own so as not to wait for running kernels.
/// The caller holds checked_file::mutex.
[[gnu::cold]] inline void connect_channels(fault_watch& watch, source_location where) {
  const char* const action = "preparing checked mode";
  const relaxed_capture_mode relaxed;
  if (watch.record_on_device == nullptr) {
    const cudaError_t status = cudaHostRegister(&watch, sizeof watch, cudaHostRegisterMapped);
    if (!succeeded(status) && status != cudaErrorHostMemoryAlreadyRegistered) fail(status, action, where);
    void* mapped = nullptr;
    expect(cudaHostGetDevicePointer(&mapped, &watch.record, 0), action, where);
    watch.record_on_device = static_cast<fault_record*>(mapped);
  }
  const auto stream = shared_handle<cudaStream_t>::create(
      action, where, [](cudaStream_t* made) { return cudaStreamCreateWithFlags(made, cudaStreamNonBlocking); });
  const fault_channel channel{watch.record_on_device, 0};
  checked_file::for_each_writer([&](checked_file::channel_writer write) {
    // A file with no code for this device, or whose kernels the linker dropped, has no channel and cannot fault.
    const cudaError_t status = write(channel, stream.get());
    if (!succeeded(status) && status != cudaErrorNoKernelImageForDevice && status != cudaErrorInvalidSymbol) {
      fail(status, action, where);
    }
  });
  expect(cudaStreamSynchronize(stream.get()), action, where);
  watch.connected_generation = checked_file::generation.load();
}

/// Called before a kernel can run on the current device. One load in a program with no checked file.
inline void watch_for_faults(source_location where) {
  const unsigned generation = checked_file::generation.load();
  if (generation == 0) return;
  const int device = current_device(where);
  if (fault_watches[device].connected_generation == generation) return;
  const std::lock_guard lock(checked_file::mutex);
  if (watched_devices <= device) watched_devices = device + 1;
  if (fault_watches[device].connected_generation != generation) connect_channels(fault_watches[device], where);
}

[[gnu::cold]] inline std::string fault_text(const bad_access& access) {
  const auto place = [](uint3 index) { return axes_text(3, ", ", index.x, index.y, index.z); };
  const std::string index = axes_text(access.rank, ", ", access.index.x, access.index.y, access.index.z);
  return text("curail: index %s is outside extent %s in %s (%s:%u), block (%s), thread (%s)",
              (access.rank == 1 ? index : text("(%s)", index.c_str())).c_str(),
              shape_text(access.extent, access.rank).c_str(), access.function, access.file, access.line,
              place(access.block).c_str(), place(access.thread).c_str());
}

[[gnu::cold]] inline void throw_recorded_fault(int device, source_location where) {
  const std::lock_guard lock(checked_file::mutex);
  fault_watch& watch = fault_watches[device];
  if (std::atomic_ref(watch.record.complete).exchange(0) == 0) return;  // Another thread took it.
  const bad_access access = watch.record.access;
  std::atomic_ref(watch.record.claimed).store(0);
  try {
    const device_scope scope(device, where);
    connect_channels(watch, where);
  } catch (const error&) {  // The fault came first and says more; the next launch connects again.
    watch.connected_generation = 0;
  }
  throw kernel_fault(access, fault_text(access), where);
}

/// Every wait ends here. A checked kernel's report comes before any error that the bad access led to.
inline void finish_wait(cudaError_t status, const char* action, source_location where) {
  const bool waited = succeeded(status);
  for (int device = 0; device < watched_devices; ++device) {
    if (std::atomic_ref(fault_watches[device].record.complete).load() != 0) throw_recorded_fault(device, where);
  }
  if (!waited) fail(status, action, where);
}

/// finish_wait for cudaStreamQuery and cudaEventQuery.
inline bool finish_query(cudaError_t status, const char* action, source_location where) {
  if (status == cudaErrorNotReady) return false;
  finish_wait(status, action, where);
  return true;
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
