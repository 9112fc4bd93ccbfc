// The host's half of checked mode: connects checked files to a device's records, and turns a record into kernel_fault.
#pragma once

#include <cstdlib>
#include <curail/checked/checked_file.hpp>
#include <curail/checked/fault_origins.hpp>
#include <curail/core/driver.hpp>
#include <curail/core/shape.hpp>
#include <curail/core/system.hpp>
#include <curail/core/tensor_problem.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

[[gnu::cold, gnu::noinline]] inline text access_text(const bad_access& access) {
  const auto [x, y, z] = access.index;
  if (access.curail_problem != tensor_problem::none) {
    return problem_text({static_cast<tensor_problem::kind>(access.curail_problem), access.axis, to_signed(x),
                         to_signed(access.extent.x), to_signed(y), to_signed(z)});
  }
  const text axes = axes_text(access.rank, ", ", x, y, z);
  const text index = access.rank == 1 ? axes : text("(%s)", axes.c_str());
  return text("index %s is outside extent %s", index.c_str(), shape_text(access.extent, access.rank).c_str());
}

[[gnu::cold, gnu::noinline]] inline text fault_text(const bad_access& access) {
  const auto place = [](uint3 index) { return axes_text(3, ", ", index.x, index.y, index.z); };
  return text("curail: %s in %s (%s:%u), block (%s), thread (%s)", access_text(access).c_str(), access.function,
              access.file, access.line, place(access.block).c_str(), place(access.thread).c_str());
}

/// One device's records. Connecting needs checked_file::list_mutex, and looking at the records needs `reading`.
class fault_watch {  // NOLINT(clang-analyzer-optin.performance.Padding): there is one for a device.
 public:
  /// Points every file's channel on the current device here.
  [[gnu::cold]] void connect(source_location where) {
    const relaxed_capture_mode relaxed;
    // After cudaDeviceReset the host's pages are no longer pinned, and the device's have gone.
    const cudaError_t pinning = cudaHostRegister(&pinned_, sizeof pinned_, cudaHostRegisterMapped);
    if (!succeeded(pinning) && pinning != cudaErrorHostMemoryAlreadyRegistered) fail(pinning, action, where);
    if (pinning == cudaSuccess) channel_.tables = nullptr;
    void* mapped = nullptr;
    expect(cudaHostGetDevicePointer(&mapped, &pinned_.records, 0), action, where);
    channel_.records = static_cast<fault_records*>(mapped);

    const auto stream = side_stream(where);
    if (channel_.tables == nullptr) {
      void* tables = pinned_.simulated_tables;
      if (!is_simulated) expect(cudaMalloc(&tables, sizeof(launch_tables)), action, where);
      channel_.tables = static_cast<launch_tables*>(tables);
      tables_number_ = facts_of(tables).number;
      if (!is_simulated) expect(cudaMemsetAsync(tables, 0, sizeof(launch_tables), stream.get()), action, where);
    }
    for (const checked_file* file = checked_file::first; file != nullptr; file = file->next) {
      // A file with no code for this device, or whose kernels the linker dropped, has no channel and cannot fault.
      const cudaError_t status = file->write(file->module, channel_, stream.get());
      if (!succeeded(status) && status != cudaErrorNoKernelImageForDevice && status != cudaErrorInvalidSymbol) {
        fail(status, action, where);
      }
    }
    expect(cudaStreamSynchronize(stream.get()), action, where);
    connected_generation.store(checked_file::generation.load());
  }

  /// Leaves nothing behind, for leak checkers. A failure means that the context has gone, and the memory with it.
  void disconnect() noexcept {
    if (!is_simulated && is_alive()) static_cast<void>(succeeded(cudaFree(channel_.tables)));
    static_cast<void>(succeeded(cudaHostUnregister(&pinned_)));
    channel_ = {};
    connected_generation.store(0);
  }

  /// False once cudaDeviceReset has taken the tables.
  [[nodiscard]] bool is_alive() const noexcept {
    return channel_.tables != nullptr && facts_of(channel_.tables).number == tables_number_;
  }

  [[nodiscard]] launch_tables* tables() const noexcept { return channel_.tables; }
  [[nodiscard]] bool has_news() const noexcept { return __atomic_load_n(&pinned_.records.any_complete, order) != 0; }

  /// Takes the earliest of the faults for which is_wanted(record) holds.
  template <class Test>
  bool take(fault_record& taken, Test is_wanted) noexcept {
    __atomic_store_n(&pinned_.records.any_complete, 0, order);
    fault_record* earliest = nullptr;
    int complete = 0;
    for (fault_record& record : pinned_.records.records) {
      if (__atomic_load_n(&record.complete, order) == 0) continue;
      ++complete;
      if (is_wanted(record) && (earliest == nullptr || record.grid_id < earliest->grid_id)) earliest = &record;
    }
    if (complete > (earliest != nullptr ? 1 : 0)) __atomic_store_n(&pinned_.records.any_complete, 1, order);
    if (earliest == nullptr) return false;
    taken = *earliest;
    __atomic_store_n(&earliest->complete, 0, order);
    __atomic_store_n(&earliest->origin, 0, order);
    return true;
  }

  bool take_overflow() noexcept { return __atomic_exchange_n(&pinned_.records.overflowed, 0, order) != 0; }

  void clear_counts(source_location where) const {
    const relaxed_capture_mode relaxed;
    const auto stream = side_stream(where);
    expect(cudaMemsetAsync(&channel_.tables->counts, 0, sizeof(launch_tables::counts), stream.get()), action, where);
    expect(cudaStreamSynchronize(stream.get()), action, where);
  }

  atomic<unsigned> connected_generation;
  mutex reading;

 private:
  static constexpr const char* action = "preparing checked mode";
  static constexpr int order = __ATOMIC_SEQ_CST;

  /// A non-blocking stream, so that set-up does not wait for running kernels.
  static shared_handle<cudaStream_t> side_stream(source_location where) {
    return shared_handle<cudaStream_t>::create(
        action, where, [](cudaStream_t* made) { return cudaStreamCreateWithFlags(made, cudaStreamNonBlocking); });
  }

  /// Page-aligned for cudaHostRegister. Holds the simulator's tables too, since tests may count device memory.
  struct alignas(4096) {
    fault_records records{};
    alignas(launch_tables) unsigned char simulated_tables[is_simulated ? sizeof(launch_tables) : 1]{};
  } pinned_;
  fault_channel channel_{};
  std::uint64_t tables_number_ = 0;
};

/// Never destroyed, so that a global owner's destructor may still wait.
CURAIL_DETAIL_PROCESS_WIDE inline atomic<fault_watch*> fault_watches[most_devices];
CURAIL_DETAIL_PROCESS_WIDE inline atomic<int> watched_devices;

/// Simulated devices share their variables, and so their channels.
inline int current_watch(source_location where) { return is_simulated ? 0 : current_device(where); }

/// A fault that no wait of curail's has thrown is reported when the program exits, which then fails.
class report_at_exit {
 public:
  report_at_exit() noexcept = default;
  report_at_exit(const report_at_exit&) = delete;
  report_at_exit& operator=(const report_at_exit&) = delete;

  ~report_at_exit() {
    if (os::getpid() != process_) return;  // A forked child has copies of its parent's faults, and no context.
    bool any = false;
    for (int device = 0; device < watched_devices.load(); ++device) {
      fault_watch* const watch = fault_watches[device].load();
      if (watch == nullptr) continue;
      {
        const lock held(checked_file::list_mutex);
        watch->disconnect();
      }
      for (fault_record fault{}; watch->take(fault, [](const fault_record& /*all*/) { return true; }); any = true) {
        report(kernel_fault(fault.access,
                            text("%s; no curail wait followed it", fault_text(fault.access).c_str()).c_str(), {}));
      }
    }
    if (any) fail_at_exit();
  }

 private:
  pid_t process_ = os::getpid();
};

inline void connect_current_device(source_location where) {
  const int device = current_watch(where);
  const auto is_connected = [](const fault_watch* watch) {
    return watch != nullptr && watch->connected_generation.load() == checked_file::generation.load() &&
           watch->is_alive();
  };
  if (is_connected(fault_watches[device].load())) return;
  const lock held(checked_file::list_mutex);
  if (fault_watches[device].load() == nullptr) fault_watches[device].store(new fault_watch);
  if (watched_devices.load() <= device) watched_devices.store(device + 1);
  if (fault_watch* const watch = fault_watches[device].load(); !is_connected(watch)) watch->connect(where);
  static const report_at_exit reporter;  // Constructed after the CUDA runtime, so destroyed before it.
}

inline void throw_any_fault(const awaited& given, cudaError_t status, source_location where) {
  const bool context_is_lost = error::is_sticky(status);
  for (int device = 0; device < watched_devices.load(); ++device) {
    fault_watch* const watch = fault_watches[device].load();
    if (watch == nullptr) continue;
    const lock held(watch->reading);
    if (!watch->has_news()) continue;
    awaited work = given;
    if (work.device == any_device) work.device = current_device(where);
    fault_record taken{};
    const auto is_own = [&](const fault_record& fault) {
      return !context_is_lost && fault_origins::is_own(fault, work);
    };
    const auto is_covered = [&](const fault_record& fault) {
      return context_is_lost || fault_origins::is_covered(fault, work);
    };
    if (!watch->take(taken, is_own) && !watch->take(taken, is_covered)) continue;
    try {
      const device_scope scope(device, where);
      if (!context_is_lost && taken.is_guess && watch->is_alive()) watch->clear_counts(where);
    } catch (const error& failure) {  // The fault came first and says more.
      if (!failure.is_sticky()) report_caught(failure);
    }
    const text message("%s%s", fault_text(taken.access).c_str(),
                       watch->take_overflow() ? "; more streams have faults than the 4096 that are kept" : "");
    if (is_simulated) static_cast<void>(cudaGetErrorString(status));  // Collects what the bad access led to.
    deferred_failures::note_thrown(status);
    throw kernel_fault(taken.access, message.c_str(), where, context_is_lost ? status : cudaErrorInvalidValue);
  }
}

CURAIL_DETAIL_PROCESS_WIDE inline constexpr fault_hooks checked_hooks{connect_current_device, throw_any_fault,
                                                                      fault_origins::note_follower};
static const bool fault_hooks_installed = is_checked && installed_fault_hooks.replace(nullptr, &checked_hooks);

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
