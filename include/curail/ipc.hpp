// Buffers and events that processes share, which curail.hpp leaves out.
#pragma once

#include <curail/curail.hpp>

#ifdef CURAIL_SIMULATOR
#error "curail: the simulator has no sharing between processes; build with nvcc and run the program with curail-run"
#elif defined(CURAIL_DETAIL_SUPPORTED)
#include <curail/ipc/buffers.hpp>
#include <curail/ipc/events.hpp>
#endif
