#pragma once

#include <curail/tile/encode.hpp>
#include <curail/tile/tile_layout.hpp>
#include <curail/view/tensor_view.hpp>
#include <type_traits>

struct CUtensorMap_st;

namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_TYPES {

template <class T, std::size_t... Extents>
class shared_tile;

/// Describes a tensor and a shape of tile to the tensor memory accelerator (TMA), on compute capability 9.0 and up. The
/// extents are in the tensor's own order, and may be followed by `swizzled`. It is a view: it owns nothing, and a
/// launch orders it as one. Declare the kernel's parameter `const __grid_constant__`, and give `launch` a tile_map or a
/// tensor.
///
///     using square_tiles = cr::tile_map<T, 32, 32, cr::swizzled>;
template <class T, std::size_t... Extents>
class tile_map {
  using layout = detail::tile_layout<std::remove_const_t<T>, Extents...>;

 public:
  /// The shared memory for one tile.
  using tile = shared_tile<std::remove_const_t<T>, Extents...>;
  static constexpr int rank = layout::rank;  ///< The number of axes.
  using curail_tensor = tensor_view<T, rank>;

  /// Describes an empty tensor, of which no tile can be copied.
  constexpr tile_map() noexcept = default;

  /// Takes a tensor_view, a device_tensor or an image. Throws `usage_error`, naming the axis and the limit, unless the
  /// last axis has stride 1, and the other strides and the first element's address are multiples of 16 bytes.
  template <detail::device_memory Tensor>
  tile_map(Tensor&& tensor, source_location where = CURAIL_DETAIL_CONVERTING_CALLER) {
    constexpr bool suits = std::is_convertible_v<Tensor, curail_tensor>;
    static_assert(suits,
                  "curail: a tile_map needs a tensor with its element type and one axis for each extent, and a "
                  "writable one unless its elements are const");
    if constexpr (suits) {
      tensor_ = curail_tensor(static_cast<Tensor&&>(tensor), where);
      detail::encode_tiles<layout>(descriptor_, tensor_, where);
    }
  }

  /// Makes a map of const elements from a map of writable ones.
  template <detail::viewable_as<T> Element>
  tile_map(const tile_map<Element, Extents...>& other) noexcept : tensor_(other.tensor()) {
    __builtin_memcpy(descriptor_, other.get(), sizeof descriptor_);
  }

  /// The tensor that it describes.
  [[nodiscard]] __host__ __device__ const curail_tensor& tensor() const noexcept { return tensor_; }

  /// The CUtensorMap, for libcu++'s and PTX's own copies. Its coordinates are in the opposite order, fastest first, and
  /// their stores round the last extent up to 16 bytes.
  [[nodiscard]] __host__ __device__ const CUtensorMap_st* get() const noexcept {
    return reinterpret_cast<const CUtensorMap_st*>(descriptor_);
  }

 private:
  alignas(64) unsigned char descriptor_[128]{};
  curail_tensor tensor_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_TYPES
