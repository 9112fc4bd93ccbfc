// Checks a tensor against TMA's limits, and has the driver encode it.
#pragma once

#include <cuda.h>

#include <bit>
#include <cstring>
#include <curail/order/memory_checks.hpp>
#include <curail/tile/tile_layout.hpp>
#include <curail/view/tensor_layout.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

struct tiled_tensor {
  tagged_range memory;
  const void* data;
  std::size_t element_bytes;
  int rank;
  tensor_axis axes[most_tile_axes];
  std::size_t tile[most_tile_axes];
  std::size_t swizzle_bytes;
};

inline void require_tileable(const tiled_tensor& tensor, source_location where) {
  const auto demand = [where](bool holds, auto describe) {
    if (!holds) refuse(text("cannot make a tile_map: %s", describe().c_str()), where);
  };
  demand(!is_stale(tensor.memory.tag), [&] { return stale_text(tensor.memory.tag); });
  const auto element = static_cast<std::ptrdiff_t>(tensor.element_bytes);
  for (int axis = tensor.rank - 1; axis >= 0; --axis) {
    const std::ptrdiff_t extent = tensor.axes[axis].extent, stride = tensor.axes[axis].stride;
    demand(extent <= 1L << 31, [=] { return text("axis %d has extent %td, and the limit is 2^31", axis, extent); });
    if (extent == 1) continue;
    if (axis == tensor.rank - 1) {
      demand(stride == 1, [=] {
        return text("the last axis, %d, has stride %td and needs 1; permute or copy the tensor", axis, stride);
      });
    } else {
      demand(stride >= 0 && stride < (1L << 40) / element,
             [=] { return text("axis %d has a stride of %td bytes, outside 0 to 2^40", axis, stride * element); });
      demand(stride * element % 16 == 0, [=] {
        return text(
            "axis %d has a stride of %td bytes, and needs a multiple of 16; pad the rows, as a pitched_buffer does",
            axis, stride * element);
      });
    }
  }
  const auto address = reinterpret_cast<std::uintptr_t>(tensor.data);
  demand(address % 16 == 0, [=] {
    return text("the tensor's first element is aligned to %zu bytes, and needs 16; slice axis %d at a multiple of %td",
                address & -address, tensor.rank - 1, 16 / element);
  });
}

/// The driver counts axes from the fastest. Elements are only moved, so their size is all that it needs of their type.
[[gnu::noinline]] inline void encode_tiles(void* descriptor, const tiled_tensor& tensor, source_location where) {
  require_tileable(tensor, where);
  const char* const action = "making a tile_map";
  if (device_attribute(cudaDevAttrComputeCapabilityMajor, current_device(where), where) < 9)
    fail(cudaErrorNotSupported, action, "tile copies need compute capability 9.0", where);
  cuuint64_t extents[most_tile_axes]{}, strides[most_tile_axes]{};
  cuuint32_t tile[most_tile_axes]{};
  constexpr cuuint32_t steps[] = {1, 1, 1, 1, 1};
  for (int axis = 0; axis < tensor.rank; ++axis) {
    const int own = tensor.rank - 1 - axis;
    extents[axis] = static_cast<cuuint64_t>(tensor.axes[own].extent);
    strides[axis] = extents[axis] != 1 ? static_cast<cuuint64_t>(tensor.axes[own].stride) * tensor.element_bytes : 16;
    tile[axis] = static_cast<cuuint32_t>(tensor.tile[own]);
  }
  constexpr CUtensorMapDataType types[] = {CU_TENSOR_MAP_DATA_TYPE_UINT8, CU_TENSOR_MAP_DATA_TYPE_UINT16,
                                           CU_TENSOR_MAP_DATA_TYPE_UINT32, CU_TENSOR_MAP_DATA_TYPE_UINT64};
  static const decltype(&cuTensorMapEncodeTiled) encode = driver_entry{"cuTensorMapEncodeTiled"};
  CUtensorMap made{};
  const auto attempt = [&] {
    return encode(&made, types[std::countr_zero(tensor.element_bytes)], static_cast<cuuint32_t>(tensor.rank),
                  const_cast<void*>(tensor.data), extents, strides + 1, tile, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                  static_cast<CUtensorMapSwizzle>(std::bit_width(tensor.swizzle_bytes / 32)),
                  CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  };
  CUresult status = attempt();
  if (status == CUDA_ERROR_INVALID_CONTEXT) {  // A new thread has none until the runtime needs one.
    expect(cudaSetDevice(current_device(where)), action, where);
    status = attempt();
  }
  expect(status, action, where);
  std::memcpy(descriptor, &made, sizeof made);
}

template <class Layout, class View>
void encode_tiles(void* descriptor, const View& view, source_location where) {
  if (view.empty()) return;
  tiled_tensor tensor{range_of(view),
                      view.curail_data(),
                      sizeof(*view.curail_data()),
                      Layout::rank,
                      {},
                      {},
                      Layout::is_swizzled ? Layout::row_bytes : 0};
  for (int axis = 0; axis < Layout::rank; ++axis) {
    tensor.axes[axis] = view.curail_layout().axes[axis];
    tensor.tile[axis] = Layout::extent(axis);
  }
  encode_tiles(descriptor, tensor, where);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
