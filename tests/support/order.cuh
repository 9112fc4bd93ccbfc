// For tests of the ordering rule. A GPU runs the slow kernels for long enough that whatever fails to wait for them runs
// first. The simulator and the emulator run no work until something waits for it.
#pragma once

#include <algorithm>
#include <chrono>

#include "support/support.cuh"

namespace support {

/// Reads only after some 30 ms.
static __global__ void slow_copy(cr::device_span<const int> from, cr::device_span<int> to) {
  for (int i = 0; i < 300; ++i) __nanosleep(100'000);
  for (const auto i : cr::grid_stride(to.size())) to[i] = from[i];
}

static __global__ void quick_copy(cr::device_span<const int> from, cr::device_span<int> to) {
  for (const auto i : cr::grid_stride(to.size())) to[i] = from[i];
}

template <class Range>
bool all_are(const Range& values, int wanted) {
  return std::all_of(values.begin(), values.end(), [wanted](int value) { return value == wanted; });
}

/// Launches a kernel where curail does not see it.
template <class... Parameters>
void launch_raw(cudaStream_t stream, unsigned threads, void (*kernel)(Parameters...),
                std::type_identity_t<Parameters>... arguments) {
  const cudaLaunchConfig_t config{1, threads, 0, stream, nullptr, 0};
  cr::check(cudaLaunchKernelEx(&config, kernel, arguments...));
}

/// A test fixture. Loading a kernel waits for the device, which would hide a missing wait, so this loads its own first.
struct two_streams {
  static constexpr std::size_t count = 64;

  two_streams() {
    load(slow_fill<int>, add_to_each<int>, slow_copy, quick_copy);
    run_idle_work_after(0);  // Or a busy host would find work done that nothing has waited for.
  }
  ~two_streams() { run_idle_work_after(250); }
  two_streams(const two_streams&) = delete;
  two_streams& operator=(const two_streams&) = delete;

  static void run_idle_work_after([[maybe_unused]] int milliseconds) {
#ifdef CURAIL_SIMULATOR
    cr::sim::set_idle_time(std::chrono::milliseconds(milliseconds));
#endif
  }

  template <class... Kernels>
  static void load(Kernels*... kernels) {
    cudaFuncAttributes ignored{};
    (cr::check(cudaFuncGetAttributes(&ignored, kernels)), ...);
  }

  /// Keeps the first stream busy for some 30 ms, and then sets the cells.
  template <class Cells>
  void write_slowly(Cells&& target, int value) const {
    cr::launch<1, 32>(first, slow_fill<int>, target, value);
  }

  const cr::stream first{cr::non_blocking}, second{cr::non_blocking};
  cr::device_buffer<int> cells = cr::device_buffer<int>(count), result = cr::device_buffer<int>(count);
};

}  // namespace support

#define ORDER_CASE(name) TEST_CASE_FIXTURE(support::two_streams, name)
