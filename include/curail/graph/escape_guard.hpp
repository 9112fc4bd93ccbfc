// Notices raw work that is given to a default stream during a capture, and so would be missing from the graph.
#pragma once

#include <cstdio>
#include <cstring>
#include <curail/core/system.hpp>
#include <curail/runtime/stream.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Matches /proc's `comm` against the threads of the driver, the simulator, staging and the emulator.
inline bool is_helper_thread(const char* name) noexcept {
  static constexpr const char* starts[] = {"cuda0", "cuda-Evt", "curail\n", "curail-copy\n", "curail-run\n"};
  for (const char* const start : starts) {
    if (std::strncmp(name, start, std::strlen(start)) == 0) return true;
  }
  return false;
}

/// Whether the caller is the process's only thread, apart from the driver's and curail's own.
inline bool is_only_thread() noexcept {
  void* const threads = os::opendir("/proc/self/task");
  if (threads == nullptr) return false;
  int count = 0;
  while (const os::dirent* const entry = count < 2 ? os::readdir(threads) : nullptr) {
    std::FILE* const file = std::fopen(text("/proc/self/task/%s/comm", entry->name).c_str(), "re");
    if (file == nullptr) continue;
    char name[17]{};
    const bool is_helper = std::fgets(name, sizeof name, file) != nullptr && is_helper_thread(name);
    if (entry->name[0] != '.' && !is_helper) ++count;
    static_cast<void>(std::fclose(file));
  }
  os::closedir(threads);
  return count <= 1;
}

/// CUDA refuses work on the legacy stream while a blocking stream is capturing, so this keeps an empty capture open on
/// one, and on the thread's own default stream. That would refuse every thread's work, so it is done only in a process
/// with one thread, and is undone if a thread that was started meanwhile calls curail.
class escape_guard {
 public:
  explicit escape_guard(source_location where) {
    if (!is_only_thread()) return;
    const char* const action = "guarding the default stream";
    stream_ = stream_handle::create(action, where, [](cudaStream_t* made) { return cudaStreamCreate(made); });
    const auto link = shared_handle<cudaEvent_t>::create(
        action, where, [](cudaEvent_t* made) { return cudaEventCreateWithFlags(made, cudaEventDisableTiming); });
    expect(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeRelaxed), action, where);
    standing = this;
    reopen_default_stream.store(lift);
    cudaError_t status = cudaEventRecord(link.get(), stream_.get());
    if (status == cudaSuccess) status = cudaStreamWaitEvent(cudaStreamPerThread, link.get(), 0);
    if (status != cudaSuccess) lift();
    expect(status, action, where);
  }

  ~escape_guard() {
    if (stream_.get() != nullptr) lift();
  }

  escape_guard(const escape_guard&) = delete;
  escape_guard& operator=(const escape_guard&) = delete;

  /// Ends the guard. Throws usage_error if work escaped.
  void finish(source_location where) {
    if (stream_.get() != nullptr) lift();
    if (outcome_ == cudaErrorStreamCaptureInvalidated || outcome_ == cudaErrorStreamCaptureUnjoined) {
      refuse(
          "inside capture, a raw launch or copy went to the default stream, and would be missing from the graph; "
          "give it the capture's stream",
          where);
    }
    expect(outcome_, "guarding the default stream", where);
  }

 private:
  static void lift() noexcept {
    const lock held(standing_mutex);
    if (standing == nullptr) return;
    cudaGraph_t empty = nullptr;
    standing->outcome_ = cudaStreamEndCapture(standing->stream_.get(), &empty);
    if (succeeded(standing->outcome_)) expect_in_destructor(cudaGraphDestroy(empty), "destroying an empty graph");
    standing = nullptr;
    reopen_default_stream.store(nullptr);
  }

  CURAIL_DETAIL_PROCESS_WIDE static inline mutex standing_mutex;
  CURAIL_DETAIL_PROCESS_WIDE static inline escape_guard* standing = nullptr;

  stream_handle stream_;
  cudaError_t outcome_ = cudaSuccess;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
