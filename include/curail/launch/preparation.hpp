// The run-time checks of a launch that do not depend on the kernel's type.
#pragma once

#include <cstddef>
#include <curail/launch/diagnosis.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Throws usage_error for a bad shape. Returns false for a cover of nothing.
[[gnu::noinline]] CURAIL_DETAIL_LOCAL inline bool has_threads(const launch_request& launch) {
  const launch_shape grid = launch.plan.grid;
  const bool covers_nothing = launch.plan.covered_rank != 0 && (grid.x == 0 || grid.y == 0 || grid.z == 0);
  if (covers_nothing && (grid.x | grid.y | grid.z) <= largest_count) return false;
  if (const launch_problem problem = validate_launch(grid, launch.plan.block); problem != launch_problem::none) {
    refuse_launch(launch, text("%s", broken_rule(problem)));
  }
  if (launch.plan.cluster.size() > 1 && !is_multiple(grid, launch.plan.cluster)) {
    refuse_launch(launch,
                  text("the grid must be a multiple of the cluster, %s", shape_text(launch.plan.cluster).c_str()));
  }
  return true;
}

/// cudaFuncSetAttribute clears the last-error slot even when it succeeds. Each thread has its own slot, so if
/// somebody's error is waiting in this one, another thread makes the call.
[[gnu::cold]] CURAIL_DETAIL_LOCAL inline void raise_shared_limit(const launch_request& launch, int bytes) {
  const int device = current_device(launch.plan.where);
  cudaError_t status = cudaSuccess;
  auto raise = [&] {
    status = cudaSetDevice(device);
    if (status == cudaSuccess)
      status = cudaFuncSetAttribute(launch.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  };
  if (cudaPeekAtLastError() == cudaSuccess || !thread(raise).started()) raise();
  expect_launch_step(launch, status);
}

/// Returns the launch's dynamic shared bytes, having opted in if the kernel needs it.
CURAIL_DETAIL_LOCAL inline std::size_t allow_shared_memory(const launch_request& launch) {
  const launch_plan& plan = launch.plan;
  if (plan.shared_count == 0) return 0;
  if (product_exceeds(plan.shared_count, plan.shared_element_bytes, limits::shared_bytes)) {
    refuse_launch(launch, text("%td elements of %zu bytes are outside the 0 to %zu bytes of shared memory that a "
                               "block can have",
                               as_written(plan.shared_count), plan.shared_element_bytes, limits::shared_bytes));
  }
  const std::size_t bytes = plan.shared_count * plan.shared_element_bytes;

  // A loop over one kernel asks CUDA once.
  static thread_local const void* known_kernel = nullptr;
  static thread_local std::size_t known_static_bytes = 0;
  if (launch.kernel == known_kernel && known_static_bytes + bytes <= limits::static_shared_bytes) return bytes;
  cudaFuncAttributes kernel{};
  expect_launch_step(launch, cudaFuncGetAttributes(&kernel, launch.kernel));
  known_kernel = launch.kernel;
  known_static_bytes = kernel.sharedSizeBytes;
  if (bytes <= static_cast<std::size_t>(kernel.maxDynamicSharedSizeBytes)) return bytes;

  const auto most = static_cast<std::size_t>(
      device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, current_device(plan.where), plan.where));
  if (kernel.sharedSizeBytes + bytes > most) {
    refuse_launch(launch, text("%zu dynamic and %zu static bytes of shared memory exceed this device's %zu a block",
                               bytes, kernel.sharedSizeBytes, most));
  }
  // The limit reserves nothing. Raising it all the way means that no thread ever lowers it under another.
  raise_shared_limit(launch, static_cast<int>(most - kernel.sharedSizeBytes));
  return bytes;
}

/// How many of the plan's blocks the current device can hold at once.
CURAIL_DETAIL_LOCAL inline std::size_t count_resident_blocks(const launch_request& launch, std::size_t shared_bytes) {
  const source_location where = launch.plan.where;
  int each = 0;
  expect_launch_step(launch, cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                                 &each, launch.kernel, static_cast<int>(launch.plan.block.size()), shared_bytes));
  return static_cast<std::size_t>(each) *
         static_cast<std::size_t>(device_attribute(cudaDevAttrMultiProcessorCount, current_device(where), where));
}

CURAIL_DETAIL_LOCAL inline void require_resident_grid(const launch_request& launch, std::size_t shared_bytes) {
  const source_location where = launch.plan.where;
  if (device_attribute(cudaDevAttrCooperativeLaunch, current_device(where), where) == 0) {
    refuse_launch(launch, "this device has no cooperative launch");
  }
  // With no resident block the block itself is at fault, and the launch will say how.
  const std::size_t most = count_resident_blocks(launch, shared_bytes);
  if (most != 0 && launch.plan.grid.size() > most) {
    refuse_launch(launch,
                  text("a cooperative grid must be resident at once, and the largest that fits has %zu blocks", most));
  }
}

constexpr dim3 narrowed(launch_shape valid) noexcept {
  return {static_cast<unsigned>(valid.x), static_cast<unsigned>(valid.y), static_cast<unsigned>(valid.z)};
}

/// What cudaLaunchKernelEx takes. It points into itself, so it stays where it is made.
class native_config {
 public:
  [[gnu::noinline]] CURAIL_DETAIL_LOCAL explicit native_config(const launch_request& launch) {
    const launch_plan& plan = launch.plan;
    config_.gridDim = narrowed(plan.grid);
    config_.blockDim = narrowed(plan.block);
    config_.dynamicSmemBytes = allow_shared_memory(launch);
    config_.stream = plan.stream.get();
    config_.attrs = attributes_;
    if (plan.cooperative) {
      require_resident_grid(launch, config_.dynamicSmemBytes);
      add_attribute(cudaLaunchAttributeCooperative).cooperative = 1;
    }
    if (plan.cluster.size() > 1) {
      const dim3 sides = narrowed(plan.cluster);
      add_attribute(cudaLaunchAttributeClusterDimension).clusterDim = {sides.x, sides.y, sides.z};
    }
  }

  native_config(const native_config&) = delete;
  native_config& operator=(const native_config&) = delete;

  [[nodiscard]] const cudaLaunchConfig_t* get() const noexcept { return &config_; }

 private:
  cudaLaunchAttributeValue& add_attribute(cudaLaunchAttributeID id) noexcept {
    cudaLaunchAttribute& attribute = attributes_[config_.numAttrs++];
    attribute.id = id;
    return attribute.val;
  }

  cudaLaunchConfig_t config_{};
  cudaLaunchAttribute attributes_[2]{};
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
