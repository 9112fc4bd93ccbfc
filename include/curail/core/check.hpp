// Turns CUDA's return codes into exceptions, or into a call of the failure handler where nothing may be thrown.
#pragma once

#include <cstdio>
#include <curail/core/deferred_failures.hpp>
#include <curail/core/message.hpp>
#include <curail/core/threading.hpp>
#include <curail/core/toolkit.hpp>
#include <type_traits>

namespace curail::inline CURAIL_DETAIL_ABI {

/// Receives the failures of destructors and host callbacks. It may be called from any thread.
using failure_handler = void (*)(const error&) noexcept;

namespace detail {

CURAIL_DETAIL_PROCESS_WIDE inline atomic<failure_handler> installed_failure_handler{nullptr};

/// Call from a catch block that cannot rethrow. Runs the failure handler, or prints and defers the failure.
[[gnu::cold, gnu::noinline]] inline void report_caught(const error& failure, failure_owner owner = {}) noexcept {
  if (const failure_handler handler = installed_failure_handler.load()) {
    handler(failure);
  } else {
    static_cast<void>(std::fprintf(stderr, "%s\n", failure.what()));
    deferred_failures::add(failure, std::current_exception(), owner);
  }
}

/// Reports a failure from noexcept code.
template <class Error>
[[gnu::cold, gnu::noinline]] void report(const Error& failure, failure_owner owner = {}) noexcept {
  try {
    throw failure;
  } catch (const error& thrown) {
    report_caught(thrown, owner);
  }
}

/// Clears the last-error slot if the call that returned `status` failed, and only then: otherwise the slot may hold
/// somebody else's error.
[[nodiscard]] inline bool succeeded(cudaError_t status) noexcept {
  if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
  return status == cudaSuccess;
}

[[gnu::cold, gnu::noinline]] inline text explain(cudaError_t status) {
  if (status == cudaErrorNoDevice) return "no CUDA device is present or visible";
  if (status == cudaErrorStubLibrary) return "no CUDA driver is installed, only its stub library";
  if (status == cudaErrorInsufficientDriver) {
    int driver = 0;
    if (!succeeded(cudaDriverGetVersion(&driver)) || driver == 0) return "no CUDA driver is installed";
    return text("the CUDA driver supports CUDA %d.%d and this program needs %d", driver / 1000, driver % 1000 / 10,
                CUDART_VERSION / 1000);
  }
  return text("%s%s", cudaGetErrorString(status),
              error::is_sticky(status) ? "; a kernel has ended the CUDA context, so every later call fails" : "");
}

[[gnu::cold, gnu::noinline]] inline text failure_text(cudaError_t status, const char* action, const text& reason,
                                                      source_location where) noexcept {
  return sentence(text("%s failed: %s [%s]", action, reason.c_str(), cudaGetErrorName(status)), where);
}

[[noreturn, gnu::cold]] inline void throw_failure(cudaError_t status, const text& message, source_location where) {
  deferred_failures::note_thrown(status);
  if (status == cudaErrorMemoryAllocation) throw out_of_memory(message.c_str(), where);
  throw error(status, message.c_str(), where);
}

[[noreturn, gnu::cold, gnu::noinline]] inline void fail(cudaError_t status, const char* action, const text& reason,
                                                        source_location where) {
  throw_failure(status, failure_text(status, action, reason, where), where);
}

[[noreturn, gnu::cold, gnu::noinline]] inline void fail(cudaError_t status, const char* action, source_location where) {
  fail(status, action, explain(status), where);
}

/// `action` completes "... failed".
[[gnu::noinline]] inline void expect(cudaError_t status, const char* action, source_location where) {
  if (!succeeded(status)) fail(status, action, where);
}

/// CUresult, without <cuda.h>.
template <class Result>
concept driver_status = std::is_enum_v<Result> && requires { Result::CUDA_SUCCESS; };

/// The same for the driver API, which has no last-error slot. Both APIs give a failure the same number.
template <driver_status Result>
[[gnu::noinline]] void expect(Result status, const char* action, source_location where) {
  if (status == Result::CUDA_SUCCESS) return;
  const auto ask = [status](const char* function) {
    void* found = nullptr;
    const char* answer = nullptr;
    if (succeeded(find_driver_function(function, &found)) && found != nullptr)
      reinterpret_cast<Result (*)(Result, const char**)>(found)(status, &answer);
    return answer != nullptr ? text("%s", answer) : text("CUresult %d", static_cast<int>(status));
  };
  const text problem("%s failed: %s [%s]", action, ask("cuGetErrorString").c_str(), ask("cuGetErrorName").c_str());
  throw_failure(static_cast<cudaError_t>(status), sentence(problem, where), where);
}

/// Runs calls that overwrite or clear the last-error slot although nothing is wrong. Each thread has its own slot, so
/// if somebody's error is waiting in this one, another thread makes the calls.
template <class Calls>
void sparing_last_error(Calls calls) noexcept {
  if (cudaPeekAtLastError() == cudaSuccess || !thread(calls).started()) calls();
}

/// expect() for destructors. A global owner may outlive the runtime, which has then released everything itself.
[[gnu::noinline]] inline void expect_in_destructor(cudaError_t status, const char* action) noexcept {
  if (succeeded(status) || status == cudaErrorCudartUnloading) return;
  report(error(status, failure_text(status, action, explain(status), {}).c_str(), {}));
}

}  // namespace detail

/// Throws `error`, or `out_of_memory`, unless a raw runtime call returned cudaSuccess. The message names the status and
/// the caller's line. After a failure it clears CUDA's last error.
///
///     curail::check(cudaMemset(pointer, 0, bytes));
inline void(check)(cudaError_t status, source_location where = source_location::current()) {
  // The parentheses keep the name from a function-like macro `check`, which some large projects define.
  detail::expect(status, "a CUDA call", where);
}

/// Throws `error`, or `out_of_memory`, unless a driver API call returned CUDA_SUCCESS. The message names the CUresult,
/// and the error's code has the same number.
template <detail::driver_status Result>
void(check)(Result status, source_location where = source_location::current()) {
  detail::expect(status, "a CUDA driver call", where);
}

/// Sets the function that receives the failures of destructors and host callbacks, and returns the previous one.
/// nullptr stands for the default, which prints one line to stderr and leaves the failure for the next wait to throw.
/// If none does, the program's exit status is 1.
inline failure_handler set_failure_handler(failure_handler handler) noexcept {
  return detail::installed_failure_handler.exchange(handler);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI
