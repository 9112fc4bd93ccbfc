// Every difference between compilers, compilation passes and build modes.
#pragma once

#define CURAIL_VERSION_MAJOR 1
#define CURAIL_VERSION_MINOR 0
#define CURAIL_VERSION_PATCH 0

#if __cplusplus < 202002L
#error "curail: C++20 is required; compile with -std=c++20"
#else
#define CURAIL_DETAIL_SUPPORTED

#include <cuda_runtime.h>

// The simulator's cuda_runtime.h defines CURAIL_SIMULATOR.
#ifdef CURAIL_SIMULATOR
#define CURAIL_DETAIL_ABI abi_1_sim
#define CURAIL_DETAIL_SIMULATED true
#else
#include <device_launch_parameters.h>  // Lets a host compiler parse threadIdx and the like.
#define CURAIL_DETAIL_ABI abi_1
#define CURAIL_DETAIL_SIMULATED false
#endif

// Views, and whatever hands one out, live in this second inline namespace. Errors, streams and process-wide state do
// not, so checked and unchecked files share them.
#if defined(CURAIL_SIMULATOR) || (defined(CURAIL_CHECKED) && CURAIL_CHECKED)
#define CURAIL_DETAIL_MODE checked_mode
#define CURAIL_DETAIL_CHECKED true
#else
#define CURAIL_DETAIL_MODE unchecked_mode
#define CURAIL_DETAIL_CHECKED false
#endif

#if defined(CURAIL_SIMULATOR) || defined(__CUDACC__)
#define CURAIL_DETAIL_COMPILES_KERNELS 1
#else
#define CURAIL_DETAIL_COMPILES_KERNELS 0
#endif

// A kernel or symbol is known only to the copy of the runtime in its own shared library, so a function that hands one
// to the runtime must never be replaced by another library's copy.
#define CURAIL_DETAIL_LOCAL __attribute__((visibility("hidden")))

// Process-wide state stays one object under -fvisibility=hidden.
#define CURAIL_DETAIL_PROCESS_WIDE __attribute__((visibility("default")))

// Evaluates one of two expressions, according to where the calling code runs.
#if defined(CURAIL_SIMULATOR)
#define CURAIL_DETAIL_ON_DEVICE_ELSE(on_device, on_host) (::curail::sim::detail::in_kernel() ? (on_device) : (on_host))
#elif defined(__CUDA_ARCH__)
#define CURAIL_DETAIL_ON_DEVICE_ELSE(on_device, on_host) (on_device)
#else
#define CURAIL_DETAIL_ON_DEVICE_ELSE(on_device, on_host) (on_host)
#endif

// Throws on the host; device code has no exceptions and traps.
#ifdef __CUDA_ARCH__
#define CURAIL_DETAIL_THROW_OR_TRAP(throwing_call) __trap()
#else
#define CURAIL_DETAIL_THROW_OR_TRAP(throwing_call) throwing_call
#endif

// The host sees an extended lambda as a wrapper type, whose traits say nothing about the closure.
#ifdef __CUDACC_EXTENDED_LAMBDA__
#define CURAIL_DETAIL_IS_DEVICE_LAMBDA(type) \
  (__nv_is_extended_device_lambda_closure_type(type) || __nv_is_extended_host_device_lambda_closure_type(type))
#else
#define CURAIL_DETAIL_IS_DEVICE_LAMBDA(type) false
#endif

namespace curail::inline CURAIL_DETAIL_ABI {

/// Whether this file is built for the CPU simulator.
inline constexpr bool is_simulated = CURAIL_DETAIL_SIMULATED;

inline namespace CURAIL_DETAIL_MODE {
/// Whether kernels in this file check their accesses.
inline constexpr bool is_checked = CURAIL_DETAIL_CHECKED;
}  // namespace CURAIL_DETAIL_MODE

// What device code needs beyond C++. Under a plain host compiler these are declared and never called.
namespace detail {

#if defined(CURAIL_SIMULATOR)

using sim::detail::dynamic_shared_bytes;
using sim::detail::dynamic_shared_data;
using sim::detail::exit_thread;
using sim::detail::fail_assertion;
using sim::detail::is_cooperative_launch;
using sim::detail::require_kernel;

#elif defined(__CUDACC__)

// One byte array for every element type. A larger alignment would cost every kernel in the file shared memory.
__device__ inline void* dynamic_shared_data() noexcept {
  extern __shared__ __align__(16) unsigned char curail_dynamic_shared[];
  return curail_dynamic_shared;
}

__device__ inline unsigned dynamic_shared_bytes() noexcept {
  unsigned bytes;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  return bytes;
}

// Unlike __trap(), this ends one thread and leaves the context usable.
__device__ inline void exit_thread() noexcept { asm volatile("exit;"); }

// What assert() does, whatever NDEBUG says.
__device__ inline void fail_assertion([[maybe_unused]] const char* message, [[maybe_unused]] const char* file,
                                      [[maybe_unused]] unsigned line, [[maybe_unused]] const char* function) noexcept {
#ifdef __CUDA_ARCH__
  __assert_fail(message, file, line, function);
#endif
}

// These two registers hold the address of the grid barrier, which only a cooperative launch has.
__device__ inline bool is_cooperative_launch() noexcept {
  unsigned high, low;
  asm("mov.u32 %0, %%envreg1; mov.u32 %1, %%envreg2;" : "=r"(high), "=r"(low));
  return (high | low) != 0;
}

// nvcc itself refuses a __device__ function in host code.
__device__ inline void require_kernel() noexcept {}

#else

void* dynamic_shared_data() noexcept;
unsigned dynamic_shared_bytes() noexcept;
void require_kernel() noexcept;

#endif

}  // namespace detail
}  // namespace curail::inline CURAIL_DETAIL_ABI

#endif
