// The run-time checks of a launch that do not depend on the kernel's type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/launch/diagnosis.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Throws usage_error for a bad shape. Returns false for a cover of nothing.
[[gnu::noinline]] CURAIL_DETAIL_LOCAL inline bool has_threads(const launch_request& launch) {
  const launch_shape grid = launch.plan.grid;
  if (!is_valid_cluster(launch.plan.cluster)) {
    refuse_launch(launch, text("a cluster has 1 to %zu blocks, not %s", limits::large_cluster_blocks,
                               shape_text(launch.plan.cluster).c_str()));
  }
  const bool covers_nothing = launch.plan.may_be_empty && (grid.x == 0 || grid.y == 0 || grid.z == 0);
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

// The linker's bounds of this executable's or shared library's code.
extern "C" CURAIL_DETAIL_LOCAL const char __ehdr_start[], _etext[];  // NOLINT(bugprone-reserved-identifier)

/// Whether facts about a kernel may be cached by its address. Another library's or a program's may be unloaded.
CURAIL_DETAIL_LOCAL inline bool is_own_kernel(const void* kernel) noexcept {
  const auto address = [](const void* code) { return reinterpret_cast<std::uintptr_t>(code); };
  return address(kernel) > address(__ehdr_start) && address(kernel) < address(_etext);
}

/// cudaFuncSetAttribute clears the last-error slot even when it succeeds.
[[gnu::cold]] CURAIL_DETAIL_LOCAL inline void set_kernel_attribute(const launch_request& launch,
                                                                   cudaFuncAttribute which, int value) {
  const int device = current_device(launch.plan.where);
  cudaError_t status = cudaSuccess;
  sparing_last_error([&] {
    status = cudaSetDevice(device);
    if (status == cudaSuccess) status = cudaFuncSetAttribute(launch.kernel, which, value);
  });
  expect_launch_step(launch, status);
}

/// Returns the launch's dynamic shared bytes, having opted in if the kernel needs it.
CURAIL_DETAIL_LOCAL inline std::size_t allow_shared_memory(const launch_request& launch) {
  const launch_plan& plan = launch.plan;
  if (plan.shared_count == 0) return 0;
  if (product_exceeds(plan.shared_count, plan.shared_element_bytes, limits::shared_bytes)) {
    refuse_launch(launch, text("%td elements of %zu bytes are outside the 0 to %zu bytes of shared memory that a "
                               "block can have",
                               to_signed(plan.shared_count), plan.shared_element_bytes, limits::shared_bytes));
  }
  const std::size_t bytes = plan.shared_count * plan.shared_element_bytes;

  // A loop over one kernel asks CUDA once.
  static thread_local const void* known_kernel = nullptr;
  static thread_local std::size_t known_static_bytes = 0;
  if (launch.kernel == known_kernel && known_static_bytes + bytes <= limits::static_shared_bytes) return bytes;
  cudaFuncAttributes kernel{};
  expect_launch_step(launch, cudaFuncGetAttributes(&kernel, launch.kernel));
  known_kernel = is_own_kernel(launch.kernel) ? launch.kernel : nullptr;
  known_static_bytes = kernel.sharedSizeBytes;
  if (bytes <= static_cast<std::size_t>(kernel.maxDynamicSharedSizeBytes)) return bytes;

  const auto most = static_cast<std::size_t>(
      device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, current_device(plan.where), plan.where));
  if (kernel.sharedSizeBytes + bytes > most) {
    refuse_launch(launch, text("%zu dynamic and %zu static bytes of shared memory exceed this device's %zu a block",
                               bytes, kernel.sharedSizeBytes, most));
  }
  // The limit reserves no memory. Setting the maximum means that no thread lowers it while another launches.
  set_kernel_attribute(launch, cudaFuncAttributeMaxDynamicSharedMemorySize,
                       static_cast<int>(most - kernel.sharedSizeBytes));
  return bytes;
}

constexpr dim3 narrowed(launch_shape valid) noexcept {
  return {static_cast<unsigned>(valid.x), static_cast<unsigned>(valid.y), static_cast<unsigned>(valid.z)};
}

inline cudaLaunchAttribute cluster_attribute(dim3 sides) noexcept {
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeClusterDimension;
  attribute.val.clusterDim = {sides.x, sides.y, sides.z};
  return attribute;
}

/// The kernel's __cluster_dims__, or 1. CUDA is asked once: an entry holds a kernel's address above three sides of 5
/// bits.
[[gnu::noinline]] CURAIL_DETAIL_LOCAL inline launch_shape declared_cluster(const launch_request& launch) {
  static atomic<std::uint64_t> known[251];
  const auto address = reinterpret_cast<std::uint64_t>(launch.kernel);
  atomic<std::uint64_t>& entry = known[address % 251];
  std::uint64_t found = entry.load();
  if (found >> 15 != address || found == 0) [[unlikely]] {
    cudaFuncAttributes kernel{};
    expect_launch_step(launch, cudaFuncGetAttributes(&kernel, launch.kernel));
    const auto side = [](int declared) {
      return static_cast<std::uint64_t>(declared > 0 && declared < 32 ? declared : 1);
    };
    found = (address << 15) | (side(kernel.requiredClusterWidth) << 10) | (side(kernel.requiredClusterHeight) << 5) |
            side(kernel.requiredClusterDepth);
    if (is_own_kernel(launch.kernel)) entry.store(found);
  }
  return {found >> 10 & 31, found >> 5 & 31, found & 31};
}

CURAIL_DETAIL_LOCAL inline void allow_cluster(const launch_request& launch, launch_shape cluster) {
  if (cluster.size() > limits::cluster_blocks)
    set_kernel_attribute(launch, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
}

/// How many of the plan's blocks the current device can hold at once. A cluster has to fit within one group of
/// multiprocessors, which leaves some of them unused.
CURAIL_DETAIL_LOCAL inline std::size_t count_resident_blocks(const launch_request& launch, std::size_t shared_bytes) {
  const source_location where = launch.plan.where;
  int count = 0;
  if (launch.plan.cluster.size() > 1) {
    allow_cluster(launch, launch.plan.cluster);
    const dim3 sides = narrowed(launch.plan.cluster);
    cudaLaunchAttribute cluster = cluster_attribute(sides);
    const cudaLaunchConfig_t config{sides, narrowed(launch.plan.block), shared_bytes, cudaStreamLegacy, &cluster, 1};
    expect_launch_step(launch, cudaOccupancyMaxActiveClusters(&count, launch.kernel, &config));
    return static_cast<std::size_t>(count) * launch.plan.cluster.size();
  }
  expect_launch_step(launch, cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                                 &count, launch.kernel, static_cast<int>(launch.plan.block.size()), shared_bytes));
  return static_cast<std::size_t>(count) *
         static_cast<std::size_t>(device_attribute(cudaDevAttrMultiProcessorCount, current_device(where), where));
}

CURAIL_DETAIL_LOCAL inline void require_resident_grid(const launch_request& launch, std::size_t shared_bytes) {
  const source_location where = launch.plan.where;
  if (device_attribute(cudaDevAttrCooperativeLaunch, current_device(where), where) == 0) {
    refuse_launch(launch, "this device has no cooperative launch");
  }
  // If no block fits, the block shape is at fault, and the launch reports that.
  const std::size_t most = count_resident_blocks(launch, shared_bytes);
  if (most != 0 && launch.plan.grid.size() > most) {
    refuse_launch(launch,
                  text("a cooperative grid must be resident at once, and the largest that fits has %zu blocks", most));
  }
}

/// Enters the launch's device, having refused a stream that it may not use here.
CURAIL_DETAIL_LOCAL inline device_scope enter_launch(const launch_request& launch) {
  const launch_plan& plan = launch.plan;
  if (escapes_capture(plan.stream, plan.where)) {
    refuse_launch(launch, "inside capture, a launch needs the capture's stream; give launch that stream first");
  }
  if (this_thread.require_streams != 0 && !is_named(plan.stream)) {
    refuse_launch(launch, "inside require_streams, a launch needs a stream; give launch the stream first");
  }
  return enter_stream(plan.stream, "a launch", plan.where);
}

/// The config for cudaLaunchKernelEx; also makes the launch's device current. Self-referential, so it cannot be moved.
class native_config {
 public:
  [[gnu::noinline]] CURAIL_DETAIL_LOCAL explicit native_config(const launch_request& launch)
      : scope_(enter_launch(launch)) {
    const launch_plan& plan = launch.plan;
    config_ = {narrowed(plan.grid), narrowed(plan.block), allow_shared_memory(launch),
               native(plan.stream), attributes_,          0};
    const bool asks = plan.cluster.size() == 1 && (plan.covered_rank != 0 || is_own_kernel(launch.kernel));
    const launch_shape cluster = asks ? declared_cluster(launch) : plan.cluster;
    if (cluster.size() > 1) {
      config_.gridDim = narrowed(whole_clusters(plan.grid, cluster, plan.covered_rank));
      allow_cluster(launch, cluster);
    }
    if (plan.cooperative) {
      require_resident_grid(launch, config_.dynamicSmemBytes);
      add(cudaLaunchAttributeCooperative).cooperative = 1;
    }
    if (plan.cluster.size() > 1) attributes_[config_.numAttrs++] = cluster_attribute(narrowed(plan.cluster));
    if (plan.hints.is_set()) add_hints(launch);
    watch_for_faults(plan.where);
  }

  native_config(const native_config&) = delete;
  native_config& operator=(const native_config&) = delete;

  [[nodiscard]] const cudaLaunchConfig_t* get() const noexcept { return &config_; }
  void set_stream(cudaStream_t stream) noexcept { config_.stream = stream; }

 private:
  cudaLaunchAttributeValue& add(cudaLaunchAttributeID id) noexcept {
    cudaLaunchAttribute& attribute = attributes_[config_.numAttrs++];
    attribute = {};
    attribute.id = id;
    return attribute.val;
  }

  [[gnu::cold]] CURAIL_DETAIL_LOCAL void add_hints(const launch_request& launch) {
    const launch_hints& hints = launch.plan.hints;
    if (hints.has_priority) add(cudaLaunchAttributePriority).priority = hints.priority;
    if (hints.overlaps)
      add(cudaLaunchAttributeProgrammaticStreamSerialization).programmaticStreamSerializationAllowed = 1;
    if (hints.has_carveout) {
      if (hints.carveout < 0 || hints.carveout > 100) {
        refuse_launch(launch, text("a shared_memory_carveout of %d is outside 0 to 100 percent", hints.carveout));
      }
      set_kernel_attribute(launch, cudaFuncAttributePreferredSharedMemoryCarveout, hints.carveout);
    }
    if (hints.window.num_bytes == 0) return;
    const source_location where = launch.plan.where;
    const int most = device_attribute(cudaDevAttrMaxAccessPolicyWindowSize, current_device(where), where);
    const bool is_fraction = hints.window.hitRatio >= 0 && hints.window.hitRatio <= 1;
    if (hints.window.num_bytes > static_cast<std::size_t>(most) || !is_fraction) {
      refuse_launch(launch, text("an l2_policy has at most %d bytes and a fraction from 0 to 1, not %zu and %g", most,
                                 hints.window.num_bytes, static_cast<double>(hints.window.hitRatio)));
    }
    add(cudaLaunchAttributeAccessPolicyWindow).accessPolicyWindow = hints.window;
  }

  device_scope scope_;
  cudaLaunchConfig_t config_{};
  cudaLaunchAttribute attributes_[5];
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
