// The meeting point of checked kernels (view/bounds.hpp) and the waits that report their faults (runtime/faults.hpp).
#pragma once

#include <atomic>
#include <curail/core/error.hpp>
#include <mutex>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Lies in host memory that the device can write, so a wait finds it without a copy, even after a sticky error.
struct fault_record {
  unsigned claimed;
  unsigned complete;
  bad_access access;
};

/// Lies in device memory. Each checked file has its own, because a file's device code sees no other file's variables.
struct fault_channel {
  fault_record* record;
  unsigned long long bad_accesses;
};

/// Lists one checked file's channel, for as long as that file is loaded.
class checked_file {
 public:
  /// Copies a value to the file's channel on the current device.
  using channel_writer = cudaError_t (*)(const fault_channel&, cudaStream_t);

  explicit checked_file(channel_writer writer) noexcept : write_(writer) {
    const std::lock_guard lock(mutex);
    next_ = first;
    first = this;
    ++generation;
  }

  ~checked_file() {
    const std::lock_guard lock(mutex);
    checked_file** link = &first;
    while (*link != this) link = &(*link)->next_;
    *link = next_;
  }

  checked_file(const checked_file&) = delete;
  checked_file& operator=(const checked_file&) = delete;

  /// Calls visit(writer) for each file. The caller holds `mutex`.
  template <class Visit>
  static void for_each_writer(Visit visit) {
    for (const checked_file* file = first; file != nullptr; file = file->next_) visit(file->write_);
  }

  CURAIL_DETAIL_PROCESS_WIDE static inline std::mutex mutex;
  /// Grows with each file that is loaded; 0 in a program with no checked file.
  CURAIL_DETAIL_PROCESS_WIDE static inline std::atomic<unsigned> generation{0};

 private:
  CURAIL_DETAIL_PROCESS_WIDE static inline checked_file* first = nullptr;
  checked_file* next_ = nullptr;
  channel_writer write_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
