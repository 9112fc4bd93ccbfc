// CUDA's built-in variables, which the executor sets for each thread.
#pragma once

#include <vector_types.h>

// One simulated thread runs at a time, so these are plain globals, which a debugger can print.
CURAIL_DETAIL_PROCESS_WIDE inline uint3 threadIdx;
CURAIL_DETAIL_PROCESS_WIDE inline uint3 blockIdx;
CURAIL_DETAIL_PROCESS_WIDE inline dim3 blockDim;
CURAIL_DETAIL_PROCESS_WIDE inline dim3 gridDim;
inline constexpr int warpSize = 32;
