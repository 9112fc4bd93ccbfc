#include <cstring>

#include "api/toolkit/driver.hpp"
#include "device/tensor_map.hpp"

using namespace curail::tools::api;

CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType element, cuuint32_t rank, void* address,
                                const cuuint64_t* extents, const cuuint64_t* strides, const cuuint32_t* sides,
                                const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return call_driver(__func__, [=] {
    constexpr std::uint8_t sizes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4};
    demand(map != nullptr && address_of(map) % 64 == 0 && rank - 1 < 5 && address_of(address) % 16 == 0);
    demand(extents != nullptr && sides != nullptr && steps != nullptr && (strides != nullptr || rank == 1));
    demand(element <= CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ && interleave <= CU_TENSOR_MAP_INTERLEAVE_32B &&
           swizzle <= CU_TENSOR_MAP_SWIZZLE_128B && promotion <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B);
    demand(fill == CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE ||
           (fill == CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA && element >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16));
    demand_modelled(interleave == CU_TENSOR_MAP_INTERLEAVE_NONE, "an interleaved layout");
    demand_modelled(element < std::size(sizes), "elements of tf32");
    tensor_map made{
        .address = address_of(address),
        .rank = static_cast<std::uint8_t>(rank),
        .element_bytes = sizes[element],
        .swizzle_bytes = static_cast<std::uint8_t>(swizzle != CU_TENSOR_MAP_SWIZZLE_NONE ? 16 << swizzle : 0),
        .fills_with_nan = fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE};
    std::size_t bytes = made.element_bytes;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      demand((extents[axis] - 1) >> 32 == 0 && sides[axis] - 1 < 256 && steps[axis] - 1 < 8);
      demand(axis == 0 || (strides[axis - 1] % 16 == 0 && strides[axis - 1] >> 40 == 0));
      demand_modelled(axis != 0 || steps[0] == 1, "a step along the fastest axis");
      made.strides[axis] = axis != 0 ? strides[axis - 1] : made.element_bytes;
      made.last[axis] = static_cast<std::uint32_t>(extents[axis] - 1);
      made.steps[axis] = static_cast<std::uint8_t>(steps[axis]);
      bytes *= made.box[axis] = static_cast<std::uint16_t>((sides[axis] + steps[axis] - 1) / steps[axis]);
    }
    const std::size_t row_bytes = std::size_t{sides[0]} * made.element_bytes;
    demand(row_bytes % 16 == 0 && (made.swizzle_bytes == 0 || row_bytes <= made.swizzle_bytes));
    demand(std::cmp_less_equal(bytes, capability_of(capability::multiprocessor_shared_bytes)));
    static_assert(sizeof made <= sizeof *map);
    output(map) = {};
    std::memcpy(map, &made, sizeof made);
  });
}
