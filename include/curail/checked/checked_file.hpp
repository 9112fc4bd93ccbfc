// The host's list of the checked device code in the process.
#pragma once

#include <curail/checked/fault_channel.hpp>
#include <curail/core/threading.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

enum class announcing { start, start_in_graph, end };

/// Queues the announcing kernel. It is set by the checked .cu files of each executable or shared library.
CURAIL_DETAIL_LOCAL inline cudaError_t (*queue_announcement)(cudaStream_t stream, launch_tables* tables, unsigned place,
                                                             announcement told, announcing what) = nullptr;

/// Lists one checked file's channel, for as long as that file is loaded.
class checked_file {
 public:
  /// Copies a value to the file's channel on the current device.
  using channel_writer = cudaError_t (*)(void* module, const fault_channel&, cudaStream_t);

  explicit checked_file(channel_writer writer, void* loaded = nullptr) noexcept : write(writer), module(loaded) {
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
  void* module;  ///< Set for code that was compiled at run time.
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
