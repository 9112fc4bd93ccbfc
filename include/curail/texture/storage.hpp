// CUDA's arrays, texture objects and surface objects, untyped.
#pragma once

#include <curail/memory/allocation.hpp>
#include <curail/runtime/device.hpp>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

inline constexpr const char* making_texture = "making a texture";

/// A box of texels in an array, with the sides that the program gave.
struct array_box {
  /// CUDA keeps the layers of one-dimensional textures in z.
  [[nodiscard]] triple as_cuda_counts(const triple& given) const noexcept {
    return has_rows_as_layers ? triple{given.x, given.z, given.y} : given;
  }

  /// The box's range for the ordering rule, as if the array were dense memory with one byte per texel.
  [[nodiscard]] area touched() const noexcept {
    area texels = rows_area(nullptr, 1, sides, whole.x, whole.x * whole.y);
    const std::size_t first = (((origin.z * whole.y) + origin.y) * whole.x) + origin.x;
    texels.first += first, texels.end += first;
    return texels;
  }

  cudaArray_t array = nullptr;
  int device = any_device;
  int rank = 1;
  bool has_rows_as_layers = false;
  triple origin{};
  triple sides{};
  view_tag tag{};
  triple whole{};  ///< The array's sides.
};

inline void require_side(const triple& sides, int rank, std::size_t side, std::size_t limit, source_location where) {
  if (side != 0 && side <= limit) return;
  refuse(text("a texture of %s has a side of %zu, and this one must be from 1 to %zu", shape_text(sides, rank).c_str(),
              side, limit),
         where);
}

/// Throws usage_error unless each side is within the device's limit for it.
inline void require_sides(const triple& sides, int rank, const cudaDeviceAttr (&limits)[3], source_location where) {
  const std::size_t each[] = {sides.x, sides.y, sides.z};
  for (int axis = 0; axis < rank; ++axis) {
    const int limit = device_attribute(limits[axis], current_device(where), where);
    require_side(sides, rank, each[axis], static_cast<std::size_t>(limit), where);
  }
}

/// Owns an array, a texture object and a surface object, each optional. Its destructor waits for the device.
class texture_storage {
 public:
  texture_storage() noexcept = default;
  texture_storage(texture_storage&& other) noexcept
      : own_(std::exchange(other.own_, {})), tracked_(std::move(other.tracked_)) {}
  texture_storage& operator=(texture_storage other) noexcept {
    std::swap(own_, other.own_);
    tracked_.swap(other.tracked_);
    return *this;
  }

  ~texture_storage() {
    if (own_.device == any_device) return;
    const char* const action = "destroying a texture";
    tracked_.wait_for_other_devices();
    release_on(own_.device, action, wait_by_freeing);
    if (own_.texture != 0) release_on(own_.device, action, [this] { return cudaDestroyTextureObject(own_.texture); });
    if (own_.surface != 0) release_on(own_.device, action, [this] { return cudaDestroySurfaceObject(own_.surface); });
    if (own_.array != nullptr) release_on(own_.device, action, [this] { return cudaFreeArray(own_.array); });
  }

  /// A texture object over existing linear or pitched memory.
  static texture_storage over(const region& rows, const cudaResourceDesc& memory, const cudaTextureDesc& how,
                              source_location where) {
    const relaxed_capture_mode relaxed;
    texture_storage made;
    made.tracked_ = {1, nullptr, where};
    const area bytes = rows.touched();
    made.tracked_.record()->aliased = {&record_of(rows.kind.tag, bytes.first), rows.kind.tag, bytes, access_mode::read};
    made.tracked_.record()->texture_device = made.own_.device = current_device(where);
    expect(cudaCreateTextureObject(&made.own_.texture, &memory, &how, nullptr), making_texture, where);
    return made;
  }

  static texture_storage with_array(const cudaChannelFormatDesc& format, const triple& sides, int rank, bool is_layered,
                                    const cudaTextureDesc& how, source_location where) {
    constexpr cudaDeviceAttr limits[][3] = {
        {cudaDevAttrMaxSurface1DWidth},
        {cudaDevAttrMaxSurface2DWidth, cudaDevAttrMaxSurface2DHeight},
        {cudaDevAttrMaxSurface3DWidth, cudaDevAttrMaxSurface3DHeight, cudaDevAttrMaxSurface3DDepth},
        {cudaDevAttrMaxSurface1DLayeredWidth, cudaDevAttrMaxSurface1DLayeredLayers},
        {cudaDevAttrMaxSurface2DLayeredWidth, cudaDevAttrMaxSurface2DLayeredHeight,
         cudaDevAttrMaxSurface2DLayeredLayers}};
    require_default_stream(making_texture, where);
    require_sides(sides, rank, limits[is_layered ? rank + 1 : rank - 1], where);
    watch_for_faults(where);
    cudaExtent extent{sides.x, rank > 1 ? sides.y : 0, rank > 2 ? sides.z : 0};
    if (is_layered && rank == 2) std::swap(extent.height, extent.depth);
    const unsigned flags = cudaArraySurfaceLoadStore | (is_layered ? cudaArrayLayered : 0U);
    const auto element_bytes = static_cast<std::size_t>(format.x + format.y + format.z + format.w) / 8;

    const relaxed_capture_mode relaxed;
    texture_storage made;
    made.tracked_ = {1, nullptr, where};
    made.tracked_.record()->texture_device = made.own_.device = current_device(where);
    expect_allocated(cudaMalloc3DArray(&made.own_.array, &format, extent, flags),
                     element_count(sides, where) * element_bytes, cudaMemoryTypeDevice, where);
    cudaResourceDesc memory{};
    memory.resType = cudaResourceTypeArray;
    memory.res.array.array = made.own_.array;
    expect(cudaCreateTextureObject(&made.own_.texture, &memory, &how, nullptr), making_texture, where);
    expect(cudaCreateSurfaceObject(&made.own_.surface, &memory), making_texture, where);
    return made;
  }

  [[nodiscard]] int device() const noexcept { return own_.device; }
  [[nodiscard]] cudaArray_t array() const noexcept { return own_.array; }
  [[nodiscard]] view_tag tag() const noexcept { return tracked_.tag(); }

  // These two throw usage_error if there is none, since a kernel would read zeros or end the context.
  [[nodiscard]] cudaTextureObject_t texture(source_location where) const { return required(own_.texture, where); }
  [[nodiscard]] cudaSurfaceObject_t surface(source_location where) const { return required(own_.surface, where); }

 private:
  static unsigned long long required(unsigned long long object, source_location where) {
    if (object == 0) refuse("this texture is empty: it was moved from or never made", where);
    return object;
  }

  struct {
    int device = any_device;
    cudaArray_t array = nullptr;
    cudaTextureObject_t texture = 0;
    cudaSurfaceObject_t surface = 0;
  } own_;
  tracked_memory tracked_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
