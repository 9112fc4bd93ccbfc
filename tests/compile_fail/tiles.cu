// As mistakes.cu, for what a kernel does with tiles.
#include <curail/tile_map.hpp>

namespace cr = curail;

__global__ void use_tiles([[maybe_unused]] const __grid_constant__ cr::tile_map<const float, 4, 4> reading,
                          [[maybe_unused]] const __grid_constant__ cr::tile_map<float, 4, 4> writing,
                          [[maybe_unused]] const __grid_constant__ cr::tile_map<float, 4, 8> wide) {
  [[maybe_unused]] __shared__ cr::shared_tile<float, 4, 4> tile;

#ifdef MISTAKE_OTHER_TILE  // the tile's elements, extents or swizzle are not the tile_map's
  tile.load(wide, {0, 0});
#elif defined(TWINS)
  tile.load(reading, {0, 0});
#endif

#ifdef MISTAKE_STORE_CONST  // a tile cannot be stored through a tile_map of const elements
  tile.store(reading, {0, 0});
#elif defined(TWINS)
  tile.store(writing, {0, 0});
#endif

#ifdef MISTAKE_TILE_INDICES  // the number of indices is not the tile's rank
  tile(0) = 1;
#elif defined(TWINS)
  tile(0, 0) = 1;
#endif
}
