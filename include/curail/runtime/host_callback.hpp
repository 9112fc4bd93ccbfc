// Hands a C++ callable to a stream, or to the graph that the stream is recording.
#pragma once

#include <curail/runtime/capture_state.hpp>
#include <exception>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

template <class Function>
struct callback {
  Function function;
  failure_owner owner;
};

/// Reports the current exception, which must not propagate into the driver's thread.
[[gnu::cold, gnu::noinline]] inline void report_callback_failure(failure_owner owner) noexcept {
  try {
    throw;
  } catch (const error& failure) {
    report_caught(failure, owner);
  } catch (const std::exception& failure) {
    report(error(cudaErrorUnknown, text("curail: a host callback threw: %s", failure.what()).c_str()), owner);
  } catch (...) {
    report(error(cudaErrorUnknown, "curail: a host callback threw something that is not a std::exception"), owner);
  }
}

template <class Function>
void run_callback(void* stored) noexcept {
  auto& [function, owner] = *static_cast<callback<Function>*>(stored);
  const bool was_inside = std::exchange(this_thread.is_in_host_function, true);
  try {
    function();
  } catch (...) {
    report_callback_failure(owner);
  }
  this_thread.is_in_host_function = was_inside;
}

template <class Function>
void delete_callback(void* stored) noexcept {
  delete static_cast<callback<Function>*>(stored);
}

/// For cudaStreamAddCallback, which unlike cudaLaunchHostFunc also calls back after a sticky error, for clean-up.
template <class Function>
void run_and_delete_callback(cudaStream_t /*stream*/, cudaError_t context, void* function) noexcept {
  if (context == cudaSuccess) run_callback<Function>(function);
  delete_callback<Function>(function);
}

template <class Function>
void enqueue_callback(cudaStream_t stream, Function function, source_location where) {
  const char* const action = "queueing a host callback";
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  cudaGraph_t recording = nullptr;
  cudaError_t status = cudaStreamGetCaptureInfo(stream, &capture, nullptr, &recording);

  if (capture == cudaStreamCaptureStatusActive) note_illegal_in_conditional("call the host", where);

  // A stream runs the callable once. A graph runs it at every replay, so the graph owns it.
  const bool replayed = capture == cudaStreamCaptureStatusActive;
  auto* const stored = new callback<Function>{std::move(function), {replayed ? 0 : thread_number(), stream}};
  cudaUserObject_t keeper = nullptr;
  if (status == cudaSuccess) {
    status = replayed
                 ? cudaUserObjectCreate(&keeper, stored, delete_callback<Function>, 1, cudaUserObjectNoDestructorSync)
                 : cudaStreamAddCallback(stream, run_and_delete_callback<Function>, stored, 0);
  }
  if (status != cudaSuccess) {
    if (!replayed) static_cast<void>(cudaStreamSynchronize(stream));  // Earlier work may use the captures.
    delete stored;
  }
  expect(status, action, where);
  if (!replayed) return;

  status = cudaGraphRetainUserObject(recording, keeper, 1, cudaGraphUserObjectMove);
  if (status != cudaSuccess) static_cast<void>(cudaUserObjectRelease(keeper, 1));
  expect(status, action, where);
  expect(cudaLaunchHostFunc(stream, run_callback<Function>, stored), action, where);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
