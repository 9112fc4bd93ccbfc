// Every difference between compilers, compilation passes and build modes.
#pragma once

/// The first number of curail's version.
#define CURAIL_VERSION_MAJOR 2
/// The second number of curail's version, which grows when names are added.
#define CURAIL_VERSION_MINOR 0
/// The third number of curail's version, which grows with corrections.
#define CURAIL_VERSION_PATCH 0

#if __cplusplus < 202002L && defined(CURAIL_DETAIL_OLD_CMAKE)
#error "curail: C++20 is required, and CMake before 3.25.2 lets CUDA_STANDARD override it; unset that property here"
#elif __cplusplus < 202002L
#error "curail: C++20 is required; compile with -std=c++20"
#else
#define CURAIL_DETAIL_SUPPORTED

#include <cuda_runtime.h>

#include <curail/switches.hpp>

// The simulator's cuda_runtime.h defines CURAIL_SIMULATOR.
#ifdef CURAIL_SIMULATOR
#define CURAIL_DETAIL_ABI abi_2_sim
#define CURAIL_DETAIL_SIMULATED true
#else
#ifdef CURAIL_DETAIL_WANTS_RACECHECK
#error "curail: CURAIL_RACECHECK needs the simulator; build this file with curail_simulate(target RACECHECK)"
#endif
#include <device_launch_parameters.h>  // Lets a host compiler parse threadIdx and the like.
#define CURAIL_DETAIL_ABI abi_2
#define CURAIL_DETAIL_SIMULATED false
#endif

// Two more inline namespaces. MODE holds the functions that differ with checks, and TYPES the views and owners, so that
// a kernel template has a name in each mode. Errors, streams and process-wide state are in neither. Checks that a debug
// build implies leave the types as they are, so that its files link with any that ask for nothing.
// CURAIL_DETAIL_AS_ONE_GPU lets curail's own tests run, on the simulator, what an unchecked build runs on one GPU.
#if (defined(CURAIL_SIMULATOR) && !defined(CURAIL_DETAIL_AS_ONE_GPU)) || defined(CURAIL_DETAIL_WANTS_CHECKS) || \
    defined(CURAIL_DETAIL_WANTS_TRAPS)
#define CURAIL_DETAIL_MODE checked_mode
#define CURAIL_DETAIL_TYPES checked_mode
#define CURAIL_DETAIL_CHECKED true
#elif !defined(CURAIL_CHECKED) && !defined(CURAIL_DETAIL_NO_DEBUG_CHECKS) && \
    (defined(__CUDACC_DEBUG__) || defined(CURAIL_DETAIL_DEBUG_BUILD))
#define CURAIL_DETAIL_MODE checked_mode
#define CURAIL_DETAIL_TYPES unchecked_mode
#define CURAIL_DETAIL_CHECKED true
#else
#define CURAIL_DETAIL_MODE unchecked_mode
#define CURAIL_DETAIL_TYPES unchecked_mode
#define CURAIL_DETAIL_CHECKED false
#endif

#if defined(CURAIL_SIMULATOR) && !defined(CURAIL_DETAIL_AS_ONE_GPU)
#define CURAIL_DETAIL_DEVICE_COUNT_CAN_CHANGE true
#else
#define CURAIL_DETAIL_DEVICE_COUNT_CAN_CHANGE false
#endif

#ifdef CURAIL_DETAIL_WANTS_TRAPS
#define CURAIL_DETAIL_TRAPS true
#else
#define CURAIL_DETAIL_TRAPS false
#endif

#if defined(CURAIL_SIMULATOR) || defined(__CUDACC__)
#define CURAIL_DETAIL_COMPILES_KERNELS 1
#else
#define CURAIL_DETAIL_COMPILES_KERNELS 0
#endif

// A kernel or symbol is known only to the copy of the runtime in its own shared library, so a function that hands one
// to the runtime must never be replaced by another library's copy.
#define CURAIL_DETAIL_LOCAL __attribute__((visibility("hidden")))
#ifdef __NVCC__
#pragma nv_diag_suppress 1407  // That attribute is idle on an instance for a type of an unnamed namespace.
#endif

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

// A variable that each file has for itself. NVRTC would fold a static one, since it cannot see the host's writes.
#ifdef __CUDACC_RTC__
#define CURAIL_DETAIL_PER_FILE
#else
#define CURAIL_DETAIL_PER_FILE static
#endif

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900
#define CURAIL_DETAIL_BEFORE_HOPPER true
#else
#define CURAIL_DETAIL_BEFORE_HOPPER false
#endif

// Whether the next loop is to be unrolled.
#ifdef __CUDA_ARCH__
#define CURAIL_DETAIL_ROLLED _Pragma("unroll 1")
#define CURAIL_DETAIL_UNROLLED _Pragma("unroll")
#else
#define CURAIL_DETAIL_ROLLED
#define CURAIL_DETAIL_UNROLLED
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

// The default for a converting constructor template's place. With current() there, nvcc before 12.6 reports errors in
// unrelated code, so its messages go without the line.
#if defined(__CUDACC_VER_MAJOR__) && __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ < 6
#define CURAIL_DETAIL_CONVERTING_CALLER \
  {                                     \
  }
#else
#define CURAIL_DETAIL_CONVERTING_CALLER source_location::current()
#endif

namespace curail::inline CURAIL_DETAIL_ABI {

/// Whether this file is built for the CPU simulator.
inline constexpr bool is_simulated = CURAIL_DETAIL_SIMULATED;

inline namespace CURAIL_DETAIL_MODE {
/// Whether kernels in this file check their accesses.
inline constexpr bool is_checked = CURAIL_DETAIL_CHECKED;
}  // namespace CURAIL_DETAIL_MODE

namespace detail {

// What device code needs beyond C++. Under a plain host compiler these are declared and never called.

#if defined(CURAIL_SIMULATOR)

inline unsigned active_lanes() noexcept { return __activemask(); }

template <size_t Alignment>
void* dynamic_shared_data() noexcept {
  return sim::detail::dynamic_shared_data();
}

using sim::detail::dynamic_shared_bytes;
using sim::detail::fail_assertion;
using sim::detail::grid_id;
using sim::detail::require_kernel;

/// While one lives, race detection does not see the running thread.
using unwatched_scope = sim::detail::kernel_scope;

#elif defined(__CUDACC__)

// One byte array for every element type. A larger alignment costs every kernel in the file shared memory, so it has its
// own.
template <size_t Alignment>
__device__ void* dynamic_shared_data() noexcept {
  if constexpr (Alignment <= 16) {
    extern __shared__ __align__(16) unsigned char curail_dynamic_shared[];
    return curail_dynamic_shared;
  } else if constexpr (Alignment <= 128) {
    extern __shared__ __align__(128) unsigned char curail_dynamic_shared_128[];
    return curail_dynamic_shared_128;
  } else {
    extern __shared__ __align__(1024) unsigned char curail_dynamic_shared_1024[];
    return curail_dynamic_shared_1024;
  }
}

__device__ inline unsigned dynamic_shared_bytes() noexcept {
  unsigned bytes;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  return bytes;
}

__device__ inline unsigned active_lanes() noexcept { return __activemask(); }

// The driver numbers a context's kernels in the order of the calls that launch them, or instantiate their graph.
__device__ inline unsigned long long grid_id() noexcept {
  unsigned long long id;
  asm("mov.u64 %0, %%gridid;" : "=l"(id));
  return id;
}

struct unwatched_scope {};

// What assert() does, whatever NDEBUG says. With -rdc=true that call would give every kernel 52 registers.
__device__ inline void fail_assertion([[maybe_unused]] const char* message, [[maybe_unused]] const char* file,
                                      [[maybe_unused]] unsigned line, [[maybe_unused]] const char* function) noexcept {
#if defined(__CUDA_ARCH__) && defined(__CUDACC_RDC__)
  __trap();
#elif defined(__CUDA_ARCH__)
  __assert_fail(message, file, line, function);
#endif
}

// nvcc itself refuses a __device__ function in host code.
__device__ inline void require_kernel() noexcept {}

#else

unsigned active_lanes() noexcept;
template <size_t Alignment>
void* dynamic_shared_data() noexcept;
unsigned dynamic_shared_bytes() noexcept;
void require_kernel() noexcept;

#endif

}  // namespace detail
}  // namespace curail::inline CURAIL_DETAIL_ABI

#endif
