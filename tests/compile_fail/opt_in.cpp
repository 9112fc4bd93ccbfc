// As mistakes.cu, for the host's side of the headers that need the toolkit.
#include <curail/ipc.hpp>
#include <curail/program.hpp>
#include <curail/tile_map.hpp>
#include <curail/virtual_buffer.hpp>

namespace cr = curail;

void use_opt_in_headers([[maybe_unused]] cr::device_tensor<float, 2>& matrix,
                        [[maybe_unused]] cr::ipc_buffer<int>& shared, [[maybe_unused]] const cr::program& program) {
#ifdef MISTAKE_TILE_ELEMENT  // a tile's elements are trivially copyable and have 1, 2, 4 or 8 bytes
  static_cast<void>(sizeof(cr::tile_map<float3, 4, 4>));
#elif defined(TWINS)
  static_cast<void>(sizeof(cr::tile_map<float2, 4, 4>));
#endif

#ifdef MISTAKE_TILE_EXTENT  // a tile has 1 to 5 extents, each from 1 to 256
  static_cast<void>(sizeof(cr::tile_map<float, 257, 4>));
#elif defined(TWINS)
  static_cast<void>(sizeof(cr::tile_map<float, 256, 4>));
#endif

#ifdef MISTAKE_TILE_ROW  // a tile's last extent covers a multiple of 16 bytes
  static_cast<void>(sizeof(cr::tile_map<float, 8, 6>));
#elif defined(TWINS)
  static_cast<void>(sizeof(cr::tile_map<float, 6, 8>));
#endif

#ifdef MISTAKE_TILE_SWIZZLE  // a swizzled tile's last extent covers 32, 64 or 128 bytes
  static_cast<void>(sizeof(cr::tile_map<float, 8, 64, cr::swizzled>));
#elif defined(TWINS)
  static_cast<void>(sizeof(cr::tile_map<short, 8, 64, cr::swizzled>));
#endif

#ifdef MISTAKE_TILE_SIZE  // no device gives a block more than 232448 bytes
  static_cast<void>(sizeof(cr::tile_map<float, 256, 256>));
#elif defined(TWINS)
  static_cast<void>(sizeof(cr::tile_map<short, 256, 256>));
#endif

#ifdef MISTAKE_TILE_TENSOR  // a tile_map needs a tensor with its element type and one axis for each extent
  static_cast<void>(cr::tile_map<float, 4>(matrix));
#elif defined(TWINS)
  static_cast<void>(cr::tile_map<float, 4, 4>(matrix));
#endif

#ifdef MISTAKE_ADOPT_VIRTUAL  // a virtual_buffer cannot adopt or release memory
  static_cast<void>(cr::virtual_buffer<int>().release());
#elif defined(TWINS)
  static_cast<void>(cr::device_buffer<int>().release());
#endif

#ifdef MISTAKE_TEMPORARY_HANDLE  // a temporary owner gives no view
  static_cast<void>(cr::ipc_buffer<int>(1).handle());
#elif defined(TWINS)
  static_cast<void>(shared.handle());
#endif

#ifdef MISTAKE_SIGNATURE  // a kernel's signature is written void(Parameters...)
  static_cast<void>(program.kernel<int(float)>("f"));
#elif defined(TWINS)
  static_cast<void>(program.kernel<void(float)>("f"));
#endif

#ifdef MISTAKE_PROGRAM_ARGUMENT  // the argument's element type is not the parameter's
  cr::launch<1, 1>(program.kernel<void(float*)>("f"), shared);
#elif defined(TWINS)
  cr::launch<1, 1>(program.kernel<void(int*)>("f"), shared);
#endif
}
