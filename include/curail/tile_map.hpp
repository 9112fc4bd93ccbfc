// Tile copies by the tensor memory accelerator (TMA), which curail.hpp leaves out.
#pragma once

#include <curail/curail.hpp>

#ifdef CURAIL_SIMULATOR
#error "curail: the simulator has no tile copies; build with nvcc and run the program with curail-run"
#elif defined(CURAIL_DETAIL_SUPPORTED)
#include <curail/tile/tile_map.hpp>
#if CURAIL_DETAIL_COMPILES_KERNELS
#include <curail/tile/shared_tile.hpp>
#endif
#endif
