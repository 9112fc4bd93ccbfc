// A buffer that grows in place, which curail.hpp leaves out.
#pragma once

#include <curail/curail.hpp>

#ifdef CURAIL_SIMULATOR
#error "curail: the simulator has no virtual memory; build with nvcc and run the program with curail-run"
#elif defined(CURAIL_DETAIL_SUPPORTED)
#include <curail/virtual/buffer.hpp>
#endif
