// Texture objects and surface objects.
#include <cstring>

#include "api/toolkit/arrays.hpp"

namespace curail::tools::api {
namespace {

constexpr std::size_t most_linear_texels = std::size_t{1} << 30;

texture_object layout_over(const cudaChannelFormatDesc& format, const void* memory, std::size_t width,
                           std::size_t height, std::size_t pitch) {
  texture_object made = layout_for(format);
  demand(allocation_holding(memory) != nullptr && address_of(memory) % 512 == 0);
  demand(width <= most_linear_texels);
  made.first = address_of(memory);
  made.pitch = pitch;
  made.sides = {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height), 1};
  return made;
}

texture_object layout_of(const cudaResourceDesc& memory) {
  demand_modelled(memory.resType != cudaResourceTypeMipmappedArray, "mipmaps");
  if (memory.resType == cudaResourceTypeArray) return array_layout(memory.res.array.array);
  if (const auto& row = memory.res.linear; memory.resType == cudaResourceTypeLinear) {
    return layout_over(row.desc, row.devPtr, row.sizeInBytes / layout_for(row.desc).element_bytes(), 1,
                       row.sizeInBytes);
  }
  const auto& rows = memory.res.pitch2D;
  demand(memory.resType == cudaResourceTypePitch2D && rows.pitchInBytes % 32 == 0 &&
         std::cmp_less_equal(rows.pitchInBytes, attribute_of(cudaDevAttrMaxTexture2DLinearPitch)) &&
         std::cmp_less_equal(rows.width, attribute_of(cudaDevAttrMaxTexture2DLinearWidth)) && rows.height != 0 &&
         std::cmp_less_equal(rows.height, attribute_of(cudaDevAttrMaxTexture2DLinearHeight)));
  return layout_over(rows.desc, rows.devPtr, rows.width, rows.height, rows.pitchInBytes);
}

std::uint64_t add_object(const texture_object& made) {
  const auto memory = private_memory("a texture or surface object", sizeof made, memory_kind::device, caller.device);
  std::memcpy(memory->storage, &made, sizeof made);
  context_of(caller.device).texture_objects[address_of(memory->data)] = memory;
  return address_of(memory->data);
}

/// Runs queued work first: a GPU would usually have finished with the object by now.
cudaError_t destroy_object(const char* name, std::uint64_t number) {
  return call<call_kind::release>(name, [=] {
    run_device(caller.device);
    context_of(caller.device).texture_objects.erase(number);
  });
}

}  // namespace
}  // namespace curail::tools::api

using namespace curail::tools::api;

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* object, const cudaResourceDesc* memory,
                                    const cudaTextureDesc* how, const cudaResourceViewDesc* view) {
  return call(__func__, [=] {
    cudaTextureObject_t& number = output(object);
    texture_object made = layout_of(output(memory));
    demand(how != nullptr, status::invalid_handle);
    demand(static_cast<unsigned>(how->filterMode) <= cudaFilterModeLinear);
    for (const cudaTextureAddressMode each : how->addressMode)
      demand(static_cast<unsigned>(each) <= cudaAddressModeBorder);
    demand_modelled(view == nullptr && how->sRGB == 0, "a resource view or sRGB");
    const bool has_integers = made.kind != texture_object::channel::floating;
    made.scales_integers = has_integers && how->readMode == cudaReadModeNormalizedFloat;
    demand(how->readMode == cudaReadModeElementType || made.channel_bytes <= 2, status{cudaErrorInvalidNormSetting});
    made.is_filtered = how->filterMode == cudaFilterModeLinear;
    demand(!made.is_filtered || !has_integers || made.scales_integers, status{cudaErrorInvalidFilterSetting});
    made.is_normalized = how->normalizedCoords != 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const bool is_heeded = made.is_normalized || how->addressMode[axis] == cudaAddressModeBorder;
      if (is_heeded) made.edges[axis] = static_cast<texture_object::outside>(how->addressMode[axis]);
    }
    std::memcpy(made.border.data(), how->borderColor, made.channels * sizeof(float));
    if (memory->resType == cudaResourceTypeLinear) made.edges[0] = texture_object::outside::border;
    number = add_object(made);
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* object, const cudaResourceDesc* memory) {
  return call(__func__, [=] {
    cudaSurfaceObject_t& number = output(object);
    demand(output(memory).resType == cudaResourceTypeArray);
    number = add_object(layout_of(*memory));
  });
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(std::size_t* width, const cudaChannelFormatDesc* format, int device) {
  return call(__func__, [=] {
    static_cast<void>(device_at(device));
    static_cast<void>(layout_for(output(format)));
    output(width) = most_linear_texels;
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t object) { return destroy_object(__func__, object); }

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t object) { return destroy_object(__func__, object); }
