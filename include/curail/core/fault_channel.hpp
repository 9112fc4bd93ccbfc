// The meeting point of checked kernels (view/bounds.hpp) and the waits that report their faults (runtime/faults.hpp).
#pragma once

#include <curail/core/error.hpp>
#include <curail/core/threading.hpp>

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

  explicit checked_file(channel_writer writer) noexcept : write(writer) {
    const lock held(list_mutex);
    next = first;
    first = this;
    generation.fetch_add(1);
  }

  ~checked_file() {
    const lock held(list_mutex);
    checked_file** link = &first;
    while (*link != this) link = &(*link)->next;
    *link = next;
  }

  checked_file(const checked_file&) = delete;
  checked_file& operator=(const checked_file&) = delete;

  CURAIL_DETAIL_PROCESS_WIDE static inline mutex list_mutex;
  CURAIL_DETAIL_PROCESS_WIDE static inline checked_file* first = nullptr;
  /// Grows with each file that is loaded; 0 in a program with no checked file.
  CURAIL_DETAIL_PROCESS_WIDE static inline atomic<unsigned> generation;

  mutable checked_file* next = nullptr;  ///< Changes when a neighbour is unloaded.
  channel_writer write;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
