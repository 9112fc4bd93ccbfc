// The CUDA runtime and device language on the CPU. Put this folder on the include path in place of the toolkit's.
#pragma once

#ifdef __CUDACC__
#error "curail: the simulator is built with g++ or clang++; take include/curail/sim/cuda off nvcc's include path"
#elif __cplusplus < 202002L
#error "curail: C++20 is required; compile with -std=c++20"
#else

#define CURAIL_SIMULATOR 1

#include <curail/switches.hpp>
// The switches come first, since they stop a build that has no exceptions.
#include <curail/sim/atomics.hpp>
#include <curail/sim/control.hpp>
#include <curail/sim/intrinsics.hpp>
#include <curail/sim/overloads.hpp>
#include <curail/sim/synchronization.hpp>

#ifdef CURAIL_DETAIL_WANTS_RACECHECK
#include <curail/sim/hooks.hpp>
#endif

#endif
