#include "api/toolkit/arrays.hpp"

#include <algorithm>

#include "device/allocations.hpp"

namespace curail::tools::api {
namespace {

/// What cudaArrayGetInfo gives.
struct array_state {
  cudaChannelFormatDesc format;
  cudaExtent extent;
  unsigned flags;
};

/// The machine must be locked.
std::map<const void*, array_state>& arrays() {
  static auto& all = *new std::map<const void*, array_state>;
  return all;
}

const array_state& array_for(cudaArray_const_t handle) {
  array_layout(handle);
  return arrays().at(handle);
}

bool is_within_limits(cudaExtent sides, unsigned flags) {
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

/// A synchronous copy, unless `stream` is given.
template <bool ToArray>
cudaError_t copy_rows(const char* name, cudaArray_const_t array, cudaPos at, const box& memory, cudaExtent bytes,
                      cudaMemcpyKind kind, std::optional<cudaStream_t> stream = {}) {
  return call(name, [&] {
    const box part = box_in(array, at, bytes);
    demand(kind != cudaMemcpyHostToHost && kind != (ToArray ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice),
           status::invalid_direction);
    copy(ToArray ? part : memory, ToArray ? memory : part, {bytes.width, bytes.height, 1}, kind,
         stream.value_or(nullptr), !stream);
  });
}

}  // namespace

texture_object layout_for(const cudaChannelFormatDesc& format) {
  demand_modelled(static_cast<unsigned>(format.f) <= cudaChannelFormatKindNone, "this kind of channel");
  const bool is_even =
      format.z == format.w &&
      (format.y == 0 ? format.z == 0 : format.y == format.x && (format.z == 0 || format.z == format.x));
  const bool has_width = format.x == 16 || format.x == 32 || (format.x == 8 && format.f != cudaChannelFormatKindFloat);
  demand(is_even && has_width && format.f != cudaChannelFormatKindNone, status{cudaErrorInvalidChannelDescriptor});
  return {.kind = static_cast<texture_object::channel>(format.f),
          .channel_bytes = static_cast<std::uint32_t>(format.x / 8),
          .channels = static_cast<std::uint32_t>((format.x + format.y + format.z + format.w) / format.x)};
}

}  // namespace curail::tools::api

using namespace curail::tools::api;

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format, cudaExtent extent,
                              unsigned flags) {
  return call(__func__, [=] {
    cudaArray_t& handle = output(array);
    demand_flags(flags, 0xFF);
    demand_modelled((flags & ~unsigned{cudaArrayLayered | cudaArraySurfaceLoadStore | cudaArrayCubemap}) == 0,
                    "these flags");
    demand(extent.width != 0 && is_within_limits(extent, flags));
    texture_object layout = layout_for(output(format));
    layout.sides = {static_cast<std::uint32_t>(extent.width), std::max(static_cast<std::uint32_t>(extent.height), 1U),
                    std::max(static_cast<std::uint32_t>(extent.depth), 1U)};
    layout.pitch = extent.width * layout.element_bytes();
    void* const memory =
        allocate(layout.pitch * layout.sides[1] * layout.sides[2], memory_kind::device, origin::device);
    layout.first = address_of(memory);
    allocation_holding(memory)->array = layout;
    arrays()[memory] = {*format, extent, flags};
    handle = static_cast<cudaArray_t>(memory);
  });
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, std::size_t width,
                            std::size_t height, unsigned flags) {
  return ::cudaMalloc3DArray(array, format, {width, height, 0}, flags);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return call<call_kind::release>(__func__, [=] {
    if (array == nullptr) return;
    array_for(array);
    release(allocation_holding(array));
    arrays().erase(array);
  });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags, cudaArray_t array) {
  return call(__func__, [=] {
    const array_state& found = array_for(array);
    if (format != nullptr) *format = found.format;
    if (extent != nullptr) *extent = found.extent;
    if (flags != nullptr) *flags = found.flags;
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array) {
  return call(__func__, [=] { output(format) = array_for(array).format; });
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, std::size_t x, std::size_t y, const void* from, std::size_t pitch,
                                std::size_t width, std::size_t height, cudaMemcpyKind kind) {
  return copy_rows<true>(__func__, to, {x, y, 0}, {from, pitch}, {width, height, 1}, kind);
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, std::size_t x, std::size_t y, const void* from, std::size_t pitch,
                                     std::size_t width, std::size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_rows<true>(__func__, to, {x, y, 0}, {from, pitch}, {width, height, 1}, kind, stream);
}

cudaError_t cudaMemcpy2DFromArray(void* to, std::size_t pitch, cudaArray_const_t from, std::size_t x, std::size_t y,
                                  std::size_t width, std::size_t height, cudaMemcpyKind kind) {
  return copy_rows<false>(__func__, from, {x, y, 0}, {to, pitch}, {width, height, 1}, kind);
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, std::size_t pitch, cudaArray_const_t from, std::size_t x,
                                       std::size_t y, std::size_t width, std::size_t height, cudaMemcpyKind kind,
                                       cudaStream_t stream) {
  return copy_rows<false>(__func__, from, {x, y, 0}, {to, pitch}, {width, height, 1}, kind, stream);
}

/// The copy wraps from one row to the next.
cudaError_t cudaMemcpyToArray(cudaArray_t to, std::size_t x, std::size_t y, const void* from, std::size_t bytes,
                              cudaMemcpyKind kind) {
  return call(__func__, [=] { copy(box_in(to, {x, y, 0}, {1, 1, 1}).data, from, bytes, kind, nullptr, true); });
}
