// Kernels that NVRTC compiles at run time, which curail.hpp leaves out.
#pragma once

#include <curail/curail.hpp>

#ifdef CURAIL_SIMULATOR
#error "curail: the simulator has no run-time compilation; build with nvcc and run the program with curail-run"
#elif defined(CURAIL_DETAIL_SUPPORTED)
#include <curail/program/program.hpp>
#endif
