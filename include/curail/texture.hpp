// Textures and surfaces, which curail.hpp leaves out.
#pragma once

#include <curail/curail.hpp>

#ifdef CURAIL_SIMULATOR
#error "curail: the simulator has no textures or surfaces; build with nvcc and run the program with curail-run"
#elif defined(CURAIL_DETAIL_SUPPORTED)
#include <curail/texture/borrowed_texture.hpp>
#include <curail/texture/copies.hpp>
#include <curail/texture/texture.hpp>
#endif
