// Hands a C++ callable to a stream, or to the graph that the stream is recording.
#pragma once

#include <curail/runtime/capture_state.hpp>
#include <exception>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// An exception cannot cross the driver's thread, so it goes to the failure handler.
template <class Function>
void run_callback(void* function) noexcept {
  const bool was_inside = std::exchange(this_thread.is_in_host_function, true);
  try {
    (*static_cast<Function*>(function))();
  } catch (const error& failure) {
    hand_to_failure_handler(failure);
  } catch (const std::exception& failure) {
    hand_to_failure_handler(error(cudaErrorUnknown, text("curail: a host callback threw: %s", failure.what()).c_str()));
  } catch (...) {
    hand_to_failure_handler(
        error(cudaErrorUnknown, "curail: a host callback threw something that is not a std::exception"));
  }
  this_thread.is_in_host_function = was_inside;
}

template <class Function>
void delete_callback(void* function) noexcept {
  delete static_cast<Function*>(function);
}

/// Unlike a host function, this kind of callback is also called once the context is lost, if only to clean up.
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

  // A stream runs the callable once. A graph runs it at every replay, so the graph owns it.
  const bool replayed = capture == cudaStreamCaptureStatusActive;
  auto* const stored = new Function(std::move(function));
  cudaUserObject_t keeper = nullptr;
  if (status == cudaSuccess) {
    status = replayed
                 ? cudaUserObjectCreate(&keeper, stored, delete_callback<Function>, 1, cudaUserObjectNoDestructorSync)
                 : cudaStreamAddCallback(stream, run_and_delete_callback<Function>, stored, 0);
  }
  if (status != cudaSuccess) {
    if (!replayed) static_cast<void>(cudaStreamSynchronize(stream));  // Earlier work may be using what it holds.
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
