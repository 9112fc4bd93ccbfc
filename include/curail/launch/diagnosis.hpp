// Says why a launch failed. CUDA gives most mistakes the same code, so the explanation has to be ours.
#pragma once

#include <cxxabi.h>

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <curail/launch/config.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// One launch, with its kernel's type erased.
struct launch_request {
  const launch_plan& plan;
  const void* kernel;
};

[[gnu::cold]] CURAIL_DETAIL_LOCAL inline text kernel_name(const void* kernel) {
  const char* mangled = nullptr;
  if (!succeeded(cudaFuncGetName(&mangled, kernel))) return text("the function at %p", kernel);
  // An extern "C" kernel named f would demangle to "float".
  const bool is_mangled = mangled[0] == '_' && mangled[1] == 'Z';
  char* const readable = is_mangled ? abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr) : nullptr;
  if (readable == nullptr) return text("%.900s", mangled);
  static constexpr const char* inline_namespaces[] = {"abi_2_sim::", "abi_2::", "unchecked_mode::", "checked_mode::"};
  for (const char* const noise : inline_namespaces) {
    while (char* const found = std::strstr(readable, noise)) {
      const char* const rest = found + std::strlen(noise);
      std::memmove(found, rest, std::strlen(rest) + 1);
    }
  }
  const text name("%.900s", readable);  // Leaves room for the reason.
  std::free(readable);
  return name;
}

[[gnu::cold]] CURAIL_DETAIL_LOCAL inline text launch_text(const launch_request& launch) {
  return text("%s with grid %s, block %s", kernel_name(launch.kernel).c_str(), shape_text(launch.plan.grid).c_str(),
              shape_text(launch.plan.block).c_str());
}

[[noreturn, gnu::cold, gnu::noinline]] CURAIL_DETAIL_LOCAL inline void refuse_launch(const launch_request& launch,
                                                                                     const text& reason) {
  refuse(text("cannot launch %s: %s", launch_text(launch).c_str(), reason.c_str()), launch.plan.where);
}

/// Whether the kernel's registers, and not its __launch_bounds__, are what keeps its blocks small. Registers are
/// handed out to a warp 256 at a time, and to a block in four equal parts.
inline bool is_limited_by_registers(const cudaFuncAttributes& kernel, int registers_per_block) noexcept {
  const int per_warp = ((kernel.numRegs * 32) + 255) / 256 * 256;
  return per_warp > 0 && registers_per_block / 4 / per_warp * 4 * 32 <= kernel.maxThreadsPerBlock;
}

/// What about the kernel or the device explains the status, or else what CUDA says of it.
[[gnu::cold]] CURAIL_DETAIL_LOCAL inline text find_cause(const launch_request& launch, cudaError_t status) {
  int device = 0;
  if (error::is_sticky(status) || !succeeded(cudaGetDevice(&device))) return explain(status);
  const auto attribute = [device](cudaDeviceAttr which) {
    int value = 0;
    return succeeded(cudaDeviceGetAttribute(&value, which, device)) ? value : 0;
  };
  if (status == cudaErrorNoKernelImageForDevice) {
    const int architecture =
        (attribute(cudaDevAttrComputeCapabilityMajor) * 10) + attribute(cudaDevAttrComputeCapabilityMinor);
    return text("it has no code for this GPU; compile it with -arch=sm_%d", architecture);
  }
  cudaFuncAttributes kernel{};
  const cudaError_t lookup = cudaFuncGetAttributes(&kernel, launch.kernel);
  if (!succeeded(lookup)) {
    const bool unknown = lookup == cudaErrorInvalidDeviceFunction || lookup == cudaErrorInvalidResourceHandle;
    return unknown ? "it is not a __global__ function, or it belongs to another copy of the CUDA runtime"
                   : explain(status);
  }
  if (launch.plan.block.size() > static_cast<std::size_t>(kernel.maxThreadsPerBlock)) {
    if (is_limited_by_registers(kernel, attribute(cudaDevAttrMaxRegistersPerBlock))) {
      return text(
          "at %d registers a thread, a block has at most %d threads; use a smaller block or __launch_bounds__%s",
          kernel.numRegs, kernel.maxThreadsPerBlock,
          installed_fault_hooks.load() != nullptr ? ", or -maxrregcount=64 in checked builds, which need more registers"
                                                  : "");
    }
    return text("its __launch_bounds__ allow at most %d threads a block", kernel.maxThreadsPerBlock);
  }
  if (status == cudaErrorInvalidClusterSize && kernel.requiredClusterWidth != 0) {
    return text("its __cluster_dims__ are %d x %d x %d, and the grid must be a multiple of them%s",
                kernel.requiredClusterWidth, kernel.requiredClusterHeight, kernel.requiredClusterDepth,
                kernel.requiredClusterWidth * kernel.requiredClusterHeight * kernel.requiredClusterDepth > 8
                    ? "; beyond 8 blocks, give them to .cluster too"
                    : "");
  }
  if (launch.plan.cluster.size() > 1 && attribute(cudaDevAttrClusterLaunch) == 0) {
    return "this device has no clusters, which need compute capability 9.0";
  }
  if (status == cudaErrorInvalidClusterSize && launch.plan.cluster.size() > 1) {
    return text("this device cannot hold a cluster of %zu such blocks; use a smaller cluster or less shared memory",
                launch.plan.cluster.size());
  }
  return explain(status);
}

[[noreturn, gnu::cold, gnu::noinline]] CURAIL_DETAIL_LOCAL inline void fail_launch(const launch_request& launch,
                                                                                   cudaError_t status) {
  const text cause = find_cause(launch, status);
  fail(status, text("launching %s", launch_text(launch).c_str()).c_str(), cause, launch.plan.where);
}

/// expect() for the launch, and for any CUDA call made on its behalf.
[[gnu::noinline]] CURAIL_DETAIL_LOCAL inline void expect_launch_step(const launch_request& launch, cudaError_t status) {
  if (!succeeded(status)) fail_launch(launch, status);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
