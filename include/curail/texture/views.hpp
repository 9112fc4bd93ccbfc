// What kernels take in place of a texture.
#pragma once

#include <cstring>
#include <curail/texture/texels.hpp>
#include <curail/view/device_span.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {

/// The texture unit gives four channels of 32 bits, and the compiler drops those that are not used.
template <class T>
using four_like =
    std::conditional_t<has_integers<T>, std::conditional_t<std::is_signed_v<channel_of<T>>, int4, uint4>, float4>;

template <class T>
__device__ T texel_from(const four_like<T>& all) noexcept {
  const auto narrowed = [](auto wide) { return static_cast<channel_of<T>>(wide); };
  if constexpr (channels_of<T> == 1) {
    return T{narrowed(all.x)};
  } else if constexpr (channels_of<T> == 2) {
    return T{narrowed(all.x), narrowed(all.y)};
  } else {
    return T{narrowed(all.x), narrowed(all.y), narrowed(all.z), narrowed(all.w)};
  }
}

template <std::size_t Bytes>
using surface_word =
    std::conditional_t<Bytes <= 2, std::conditional_t<Bytes == 1, unsigned char, unsigned short>,
                       std::conditional_t<Bytes == 4, unsigned, std::conditional_t<Bytes == 8, uint2, uint4>>>;

template <class To, class From>
__device__ To same_bits(const From& from) noexcept {
  To to;
  std::memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

}  // namespace detail

inline namespace CURAIL_DETAIL_TYPES {

/// A kernel's parameter for reading a texture, with the options that its owner has. T is what a read gives: the
/// texture's own element, or as many floats if that is of halves or has sampling::as_float. It owns nothing.
/// A read need not see what the same kernel has written.
///
///     __global__ void look(curail::texture_view<float, 2> picture, float* found) { *found = picture(1.5F, 2.5F); }
template <class T, int Rank, texture_layout Layout = texture_layout::plain>
class texture_view {
  static_assert(detail::is_texel<T> && !detail::is_half<T>,
                "curail: a texture_view gives 1, 2 or 4 integers or floats; halves are read as floats");
  static constexpr bool is_plain = Layout == texture_layout::plain, is_layered = Layout == texture_layout::layered;

 public:
  using value_type = T;  ///< What a read gives.

  /// Names no texture.
  texture_view() noexcept = default;

  /// Borrows a texture object that you made yourself.
  __host__ __device__ texture_view(cudaTextureObject_t object, curail::shape<Rank> sides) noexcept
      : object_(object), shape_(sides) {}

  /// Used by the owner, to pass on which texture it is.
  texture_view(detail::view_tag tag, cudaTextureObject_t object, curail::shape<Rank> sides) noexcept
      : tag_(tag.for_view<const T>(detail::view_form::texture)), object_(object), shape_(sides) {}

  /// The number of texels along each axis.
  [[nodiscard]] __host__ __device__ curail::shape<Rank> shape() const noexcept { return shape_; }
  /// CUDA's texture object.
  [[nodiscard]] __host__ __device__ cudaTextureObject_t get() const noexcept {
    CURAIL_DETAIL_ON_DEVICE_ELSE(void(), detail::give_out(tag_, detail::area::everything(), tag_.writes()));
    return object_;
  }
  [[nodiscard]] detail::view_tag curail_tag() const noexcept { return tag_; }
  [[nodiscard]] texture_view curail_with(detail::view_tag tag) const noexcept { return {tag, object_, shape_}; }

#if CURAIL_DETAIL_COMPILES_KERNELS
  /// Samples a texture of one dimension. Any position is allowed.
  __device__ T operator()(float x) const noexcept
    requires(is_plain && Rank == 1)
  {
    return detail::texel_from<T>(tex1D<four>(object_, x));
  }
  /// Samples a texture of two dimensions. Any position is allowed.
  __device__ T operator()(float x, float y) const noexcept
    requires(is_plain && Rank == 2)
  {
    return detail::texel_from<T>(tex2D<four>(object_, x, y));
  }
  /// Samples a texture of three dimensions. Any position is allowed.
  __device__ T operator()(float x, float y, float z) const noexcept
    requires(is_plain && Rank == 3)
  {
    return detail::texel_from<T>(tex3D<four>(object_, x, y, z));
  }

  /// Samples one layer of one dimension. Checked mode tests the layer.
  __device__ T operator()(float x, detail::subscript<1> layer) const noexcept
    requires(is_layered && Rank == 2)
  {
    if (!detail::in_bounds(layer, curail::shape<1>(shape_.y))) return T{};
    return detail::texel_from<T>(tex1DLayered<four>(object_, x, static_cast<int>(layer.position.x)));
  }
  /// Samples one layer of two dimensions. Checked mode tests the layer.
  __device__ T operator()(float x, float y, detail::subscript<1> layer) const noexcept
    requires(is_layered && Rank == 3)
  {
    if (!detail::in_bounds(layer, curail::shape<1>(shape_.z))) return T{};
    return detail::texel_from<T>(tex2DLayered<four>(object_, x, y, static_cast<int>(layer.position.x)));
  }

  /// An element of linear memory, whose index checked mode tests.
  __device__ T operator[](detail::subscript<1> at) const noexcept
    requires(Layout == texture_layout::indexed)
  {
    if (!detail::in_bounds(at, shape_)) return T{};
    return detail::texel_from<T>(tex1Dfetch<four>(object_, static_cast<int>(at.position.x)));
  }
#endif

 private:
  using four = detail::four_like<T>;

  detail::view_tag tag_ = detail::view_tag::of_empty(detail::view_form::texture);
  cudaTextureObject_t object_ = 0;
  curail::shape<Rank> shape_;
};

/// A kernel's parameter for reading and writing a texture's elements as they are stored. Positions count elements, and
/// checked mode tests them; unchecked, one that is outside ends the context. It owns nothing.
///
///     __global__ void mark(curail::surface_view<float, 2> picture) { picture.write({3, 4}, 1); }
template <class T, int Rank, texture_layout Layout = texture_layout::plain>
class surface_view {
  static_assert(detail::is_texel<T> && Layout != texture_layout::indexed,
                "curail: a surface_view has the element type, rank and layout of a texture");

 public:
  using value_type = T;  ///< The type of an element as it is stored.

  /// Names no surface.
  surface_view() noexcept = default;

  /// Borrows a surface object that you made yourself.
  __host__ __device__ surface_view(cudaSurfaceObject_t object, curail::shape<Rank> sides) noexcept
      : object_(object), shape_(sides) {}

  /// Used by the owner, to pass on which texture it is.
  surface_view(detail::view_tag tag, cudaSurfaceObject_t object, curail::shape<Rank> sides) noexcept
      : tag_(tag.for_view<T>(detail::view_form::texture)), object_(object), shape_(sides) {}

  /// The number of elements along each axis.
  [[nodiscard]] __host__ __device__ curail::shape<Rank> shape() const noexcept { return shape_; }
  /// CUDA's surface object.
  [[nodiscard]] __host__ __device__ cudaSurfaceObject_t get() const noexcept {
    CURAIL_DETAIL_ON_DEVICE_ELSE(void(), detail::give_out(tag_, detail::area::everything(), tag_.writes()));
    return object_;
  }
  [[nodiscard]] detail::view_tag curail_tag() const noexcept { return tag_; }
  [[nodiscard]] surface_view curail_with(detail::view_tag tag) const noexcept { return {tag, object_, shape_}; }

#if CURAIL_DETAIL_COMPILES_KERNELS
  /// Reads the element at a position. It need not see what the same kernel has written.
  [[nodiscard]] __device__ T read(detail::subscript<Rank> at) const noexcept {
    word bits{};
    if (!detail::in_bounds(at, shape_)) return detail::same_bits<T>(bits);
    const auto [x, y, z] = in_bytes(at);
    if constexpr (Rank == 1) surf1Dread(&bits, object_, x);
    if constexpr (Rank == 2) is_layered ? surf1DLayeredread(&bits, object_, x, y) : surf2Dread(&bits, object_, x, y);
    if constexpr (Rank == 3)
      is_layered ? surf2DLayeredread(&bits, object_, x, y, z) : surf3Dread(&bits, object_, x, y, z);
    return detail::same_bits<T>(bits);
  }

  /// Writes the element at a position. Later kernels and copies see the value.
  __device__ void write(detail::subscript<Rank> at, const T& value) const noexcept {
    if (!detail::in_bounds(at, shape_)) return;
    const auto bits = detail::same_bits<word>(value);
    const auto [x, y, z] = in_bytes(at);
    if constexpr (Rank == 1) surf1Dwrite(bits, object_, x);
    if constexpr (Rank == 2) is_layered ? surf1DLayeredwrite(bits, object_, x, y) : surf2Dwrite(bits, object_, x, y);
    if constexpr (Rank == 3)
      is_layered ? surf2DLayeredwrite(bits, object_, x, y, z) : surf3Dwrite(bits, object_, x, y, z);
  }
#endif

 private:
  using word = detail::surface_word<sizeof(T)>;
  static constexpr bool is_layered = Layout == texture_layout::layered;

  __device__ static int3 in_bytes(const detail::subscript<Rank>& at) noexcept {
    const detail::triple all = detail::padded(at.position, 0);
    return {static_cast<int>(all.x * sizeof(T)), static_cast<int>(all.y), static_cast<int>(all.z)};
  }

  detail::view_tag tag_ = detail::view_tag::of_empty(detail::view_form::texture);
  cudaSurfaceObject_t object_ = 0;
  curail::shape<Rank> shape_;
};

}  // namespace CURAIL_DETAIL_TYPES
}  // namespace curail::inline CURAIL_DETAIL_ABI
