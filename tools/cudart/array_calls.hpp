// CUDA's arrays. Each is a plain allocation with dense rows, whose address is its handle.
#pragma once

#include "cudart/memory_calls.hpp"
#include "state/texture.hpp"

// clang-format off
#define CURAIL_ARRAY_CALLS(row) \
  row(cudaArrayGetInfo) row(cudaCreateChannelDesc) row(cudaFreeArray) row(cudaGetChannelDesc) row(cudaMalloc3DArray) \
  row(cudaMallocArray) row(cudaMemcpy2DFromArray) row(cudaMemcpy2DFromArrayAsync) row(cudaMemcpy2DToArray) \
  row(cudaMemcpy2DToArrayAsync) row(cudaMemcpyToArray)
// clang-format on

namespace curail::emulator::runtime_api {

struct array_state {
  texture_object layout;
  cudaChannelFormatDesc format;
  cudaExtent extent;
  unsigned flags;
};

/// The model must be locked.
inline std::map<const void*, array_state>& arrays() {
  static auto& all = *new std::map<const void*, array_state>;
  return all;
}

inline const array_state& array_for(cudaArray_const_t handle) {
  demand(arrays().contains(handle) && model::allocation_holding(handle) != nullptr, status::invalid_handle);
  return arrays().at(handle);
}

inline texture_object layout_for(const cudaChannelFormatDesc& format) {
  demand_modelled(static_cast<unsigned>(format.f) <= cudaChannelFormatKindNone, "this kind of channel");
  const bool is_even =
      format.z == format.w &&
      (format.y == 0 ? format.z == 0 : format.y == format.x && (format.z == 0 || format.z == format.x));
  const bool has_width = format.x == 16 || format.x == 32 || (format.x == 8 && format.f != cudaChannelFormatKindFloat);
  demand(is_even && has_width && format.f != cudaChannelFormatKindNone, status{cudaErrorInvalidChannelDescriptor});
  return {.kind = static_cast<texture_object::channel>(format.f),
          .channel_bytes = static_cast<u32>(format.x / 8),
          .channels = static_cast<u32>((format.x + format.y + format.z + format.w) / format.x)};
}

inline cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

inline bool is_within_limits(cudaExtent sides, unsigned flags) {
  const auto fits = [=](cudaDeviceAttr width, cudaDeviceAttr height, std::optional<cudaDeviceAttr> depth = {}) {
    return std::cmp_less_equal(sides.width, attribute_of(width)) &&
           std::cmp_less_equal(sides.height, attribute_of(height)) &&
           (!depth || std::cmp_less_equal(sides.depth, attribute_of(*depth)));
  };
  const bool is_layered = (flags & cudaArrayLayered) != 0, is_surface = (flags & cudaArraySurfaceLoadStore) != 0;
  if ((flags & cudaArrayCubemap) != 0) {
    return sides.width == sides.height && (is_layered ? sides.depth != 0 && sides.depth % 6 == 0 : sides.depth == 6) &&
           fits(cudaDevAttrMaxTextureCubemapWidth, cudaDevAttrMaxTextureCubemapWidth,
                cudaDevAttrMaxTextureCubemapLayeredLayers);
  }
  if (is_layered) {
    return sides.depth != 0 && fits(cudaDevAttrMaxTexture2DLayeredWidth, cudaDevAttrMaxTexture2DLayeredHeight,
                                    cudaDevAttrMaxTexture2DLayeredLayers);
  }
  if (sides.depth == 0) {
    return fits(is_surface && sides.height == 0 ? cudaDevAttrMaxSurface1DWidth : cudaDevAttrMaxTexture2DWidth,
                cudaDevAttrMaxTexture2DHeight);
  }
  return sides.height != 0 &&
         (fits(cudaDevAttrMaxTexture3DWidth, cudaDevAttrMaxTexture3DHeight, cudaDevAttrMaxTexture3DDepth) ||
          (!is_surface &&
           fits(cudaDevAttrMaxTexture3DWidthAlt, cudaDevAttrMaxTexture3DHeightAlt, cudaDevAttrMaxTexture3DDepthAlt)));
}

inline cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format, cudaExtent extent,
                                     unsigned flags) {
  return offer(__func__, [=] {
    cudaArray_t& handle = output(array);
    demand_flags(flags, 0xFF);
    demand_modelled((flags & ~unsigned{cudaArrayLayered | cudaArraySurfaceLoadStore | cudaArrayCubemap}) == 0,
                    "these flags");
    demand(extent.width != 0 && is_within_limits(extent, flags));
    array_state made{layout_for(output(format)), *format, extent, flags};
    texture_object& layout = made.layout;
    layout.sides = {static_cast<u32>(extent.width), std::max(static_cast<u32>(extent.height), 1U),
                    std::max(static_cast<u32>(extent.depth), 1U)};
    layout.pitch = extent.width * layout.element_bytes();
    void* const memory = model::allocate(layout.pitch * layout.sides[1] * layout.sides[2], model::memory_kind::device,
                                         model::origin::device);
    model::allocation_holding(memory)->is_array = true;
    layout.first = model::address_of(memory);
    arrays().insert_or_assign(memory, made);
    handle = static_cast<cudaArray_t>(memory);
  });
}

inline cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, std::size_t width,
                                   std::size_t height, unsigned flags) {
  return runtime_api::cudaMalloc3DArray(array, format, {width, height, 0}, flags);
}

inline cudaError_t cudaFreeArray(cudaArray_t array) {
  return offer<call_kind::release>(__func__, [=] {
    if (array == nullptr) return;
    array_for(array);
    model::release(model::allocation_holding(array));
    arrays().erase(array);
  });
}

inline cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags,
                                    cudaArray_t array) {
  return offer(__func__, [=] {
    const array_state& found = array_for(array);
    if (format != nullptr) *format = found.format;
    if (extent != nullptr) *extent = found.extent;
    if (flags != nullptr) *flags = found.flags;
  });
}

inline cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array) {
  return offer(__func__, [=] { output(format) = array_for(array).format; });
}

/// Refuses a box that does not fit. Both count bytes along x.
inline model::box box_in(cudaArray_const_t array, cudaPos at, cudaExtent bytes) {
  const texture_object& layout = array_for(array).layout;
  const auto fits = [](std::size_t first, std::size_t count, u64 side) {
    return first <= side && count <= side - first;
  };
  demand(fits(at.x, bytes.width, layout.pitch) && fits(at.y, bytes.height, layout.sides[1]) &&
             fits(at.z, bytes.depth, layout.sides[2]),
         status::invalid_value, [&] {
           return std::string(caller.call) + " names " + model::text_of({bytes.width, bytes.height, bytes.depth}) +
                  " bytes at " + model::text_of({at.x, at.y, at.z}) + " of an array of " +
                  model::text_of({layout.pitch, layout.sides[1], layout.sides[2]});
         });
  return model::box_at({const_cast<cudaArray*>(array), layout.pitch, layout.pitch, layout.sides[1]}, at);
}

/// With an array on either side, the width counts elements, as do that side's positions.
inline void copy_box(const cudaMemcpy3DParms& given, cudaStream_t stream, bool synchronous) {
  const auto element_of = [](cudaArray_t array) {
    return array != nullptr ? array_for(array).layout.element_bytes() : 0;
  };
  const u32 element = std::max({element_of(given.dstArray), element_of(given.srcArray), 1U});
  const cudaExtent bytes{given.extent.width * element, given.extent.height, given.extent.depth};
  const auto side = [=](cudaArray_t array, const cudaPitchedPtr& memory, cudaPos at) {
    if (array == nullptr) return model::side_at(memory, at, bytes);
    demand(memory.ptr == nullptr && element_of(array) == element);
    return box_in(array, {at.x * element, at.y, at.z}, bytes);
  };
  model::copy(side(given.dstArray, given.dstPtr, given.dstPos), side(given.srcArray, given.srcPtr, given.srcPos),
              {bytes.width, bytes.height, bytes.depth}, given.kind, stream, synchronous);
}

inline cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* given) {
  return offer(__func__, [=] { copy_box(output(given), nullptr, true); });
}

inline cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* given, cudaStream_t stream) {
  return offer(__func__, [=] { copy_box(output(given), stream, false); });
}

/// Blocks unless it has a stream.
template <bool ToArray>
cudaError_t copy_rows(const char* name, cudaArray_const_t array, cudaPos at, const model::box& memory, cudaExtent bytes,
                      cudaMemcpyKind kind, std::optional<cudaStream_t> stream = {}) {
  return offer(name, [&] {
    const model::box part = box_in(array, at, bytes);
    demand(kind != cudaMemcpyHostToHost && kind != (ToArray ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice),
           status::invalid_direction);
    model::copy(ToArray ? part : memory, ToArray ? memory : part, {bytes.width, bytes.height, 1}, kind,
                stream.value_or(nullptr), !stream);
  });
}

inline cudaError_t cudaMemcpy2DToArray(cudaArray_t to, std::size_t x, std::size_t y, const void* from,
                                       std::size_t pitch, std::size_t width, std::size_t height, cudaMemcpyKind kind) {
  return copy_rows<true>(__func__, to, {x, y, 0}, {from, pitch}, {width, height, 1}, kind);
}

inline cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, std::size_t x, std::size_t y, const void* from,
                                            std::size_t pitch, std::size_t width, std::size_t height,
                                            cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_rows<true>(__func__, to, {x, y, 0}, {from, pitch}, {width, height, 1}, kind, stream);
}

inline cudaError_t cudaMemcpy2DFromArray(void* to, std::size_t pitch, cudaArray_const_t from, std::size_t x,
                                         std::size_t y, std::size_t width, std::size_t height, cudaMemcpyKind kind) {
  return copy_rows<false>(__func__, from, {x, y, 0}, {to, pitch}, {width, height, 1}, kind);
}

inline cudaError_t cudaMemcpy2DFromArrayAsync(void* to, std::size_t pitch, cudaArray_const_t from, std::size_t x,
                                              std::size_t y, std::size_t width, std::size_t height, cudaMemcpyKind kind,
                                              cudaStream_t stream) {
  return copy_rows<false>(__func__, from, {x, y, 0}, {to, pitch}, {width, height, 1}, kind, stream);
}

/// It runs on from row to row.
inline cudaError_t cudaMemcpyToArray(cudaArray_t to, std::size_t x, std::size_t y, const void* from, std::size_t bytes,
                                     cudaMemcpyKind kind) {
  return offer(__func__, [=] { model::copy(box_in(to, {x, y, 0}, {1, 1, 1}).data, from, bytes, kind, nullptr, true); });
}

}  // namespace curail::emulator::runtime_api
