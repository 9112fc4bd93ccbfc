// CUDA's qualifiers.
#pragma once

#define __host__
#define __device__
#define __global__
#define __constant__
#define __grid_constant__
#define __launch_bounds__(...)
#define __noinline__  // The standard library writes __attribute__((__noinline__)), so it must vanish.
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))

// Blocks that run at the same time each get a thread of the operating system, and so their own copy. The tag
// changes only the symbol's name, so that the linker's complaint about an `extern __shared__` array says what to do.
#define __shared__ thread_local __attribute__((abi_tag("curail_cannot_simulate_extern_shared_use_dynamic_shared")))

// A section of their own tells these variables from host ones, which a kernel cannot reach.
#define __managed__ __attribute__((section("curail_managed")))
