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
#include <curail/sim/control.hpp>
#include <curail/sim/language/atomics.hpp>
#include <curail/sim/language/intrinsics.hpp>
#include <curail/sim/language/runtime_overloads.hpp>
#include <curail/sim/language/synchronization.hpp>
#include <curail/sim/runtime/copy_api.hpp>
#include <curail/sim/runtime/device_api.hpp>
#include <curail/sim/runtime/graph_api.hpp>
#include <curail/sim/runtime/launch_api.hpp>
#include <curail/sim/runtime/memory_api.hpp>
#include <curail/sim/runtime/pool_api.hpp>
#include <curail/sim/runtime/stream_api.hpp>

using namespace curail::sim::detail::api;

#ifdef CURAIL_DETAIL_WANTS_RACECHECK
#include <curail/sim/racecheck/hooks.hpp>
#endif

#endif
