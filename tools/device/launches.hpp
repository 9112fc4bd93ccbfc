// Launch validation and occupancy.
#pragma once

#include "device/streams.hpp"

namespace curail::tools::device {

/// A kernel's limits on the current device.
struct kernel_limits {
  explicit kernel_limits(const void* kernel);

  kernel_facts facts;
  int warps = 0;  ///< Warps per multiprocessor, as limited by registers.
  int block_threads = 0;
  int dynamic_shared_bytes = 0;
};

void set_dynamic_shared_limit(const void* kernel, int bytes);
int blocks_per_multiprocessor(const void* kernel, int threads, std::size_t dynamic_bytes);

/// Resident blocks on the whole device. With clusters, an H100 holds at most 8 per multiprocessor.
int resident_blocks(const kernel_work& launch);

inline std::string text_of(extent3 sides) {
  return std::to_string(sides.x) + " x " + std::to_string(sides.y) + " x " + std::to_string(sides.z);
}

std::size_t most_cluster_blocks(const void* kernel);

bool has_valid_cluster(const kernel_work& launch);

/// Adds the cluster that the kernel declares to the launch, and refuses a launch that differs from what it declares.
void apply_directives(kernel_work& launch);

void validate(const kernel_work& launch);

inline void submit_kernel(const stream_pointer& stream, kernel_work launch) {
  submit(stream, {.kind = work_kind::kernel, .launch = std::make_shared<const kernel_work>(std::move(launch))});
}

/// Throws `why` as a launch error, and invalidates the stream's capture.
[[noreturn]] void refuse_launch(const stream_state& stream, refusal why, const char* kernel = nullptr);

}  // namespace curail::tools::device
