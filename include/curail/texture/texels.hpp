// The element types that a texture may have, and the options by which it is read.
#pragma once

#include <curail/core/count.hpp>
#include <type_traits>

struct __half;  // NOLINT(bugprone-reserved-identifier): the toolkit's.

namespace curail::inline CURAIL_DETAIL_ABI {

/// A texture's options. Without any, a read takes the nearest texel as it is stored, coordinates count texels, and one
/// that is outside is clamped to the edge.
enum class sampling {
  linear,      ///< Blends the neighbouring texels, in steps of 1/256. The centre of texel i is at i + 0.5.
  normalized,  ///< Coordinates run from 0 to 1.
  border,      ///< Outside, all texels are 0.
  wrap,        ///< The texture repeats. It needs `normalized`.
  mirror,      ///< The texture repeats, reflected each time. It needs `normalized`.
  as_float,    ///< 8 and 16-bit integers are read as floats from 0 to 1, or from -1 to 1 if they are signed.
  layered,     ///< The last axis counts layers, which are picked by an integer and never blended.
};

/// How a view finds its texels.
enum class texture_layout {
  plain,    ///< By a float for each axis.
  layered,  ///< The same, but by an int for the last one.
  indexed,  ///< By an int, in linear memory.
};

namespace detail {

template <class T>
struct channel_type : std::type_identity<T> {};

template <class T>
  requires requires { T::x; } && (!std::is_same_v<T, __half>)
struct channel_type<T> : std::type_identity<decltype(T::x)> {};

template <class T>
using channel_of = typename channel_type<T>::type;

template <class T>
constexpr int channels_of = static_cast<int>(sizeof(T) / sizeof(channel_of<T>));  // NOLINT(bugprone-sizeof-expression)

template <class T>
constexpr bool is_half = std::is_same_v<channel_of<T>, __half>;

template <class T>
constexpr bool has_integers = integer<channel_of<T>>;

template <class T>
constexpr bool is_texel =
    (is_half<T> || std::is_same_v<channel_of<T>, float> || (has_integers<T> && sizeof(channel_of<T>) <= 4)) &&
    (channels_of<T> == 1 || channels_of<T> == 2 || channels_of<T> == 4);

template <class T>
using floats_like =
    std::conditional_t<channels_of<T> == 1, float, std::conditional_t<channels_of<T> == 2, float2, float4>>;

template <class T>
cudaChannelFormatDesc format_of() noexcept {
  const auto bits = [](int channel) {
    return channel < channels_of<T> ? 8 * static_cast<int>(sizeof(channel_of<T>)) : 0;
  };
  const auto integers = std::is_signed_v<channel_of<T>> ? cudaChannelFormatKindSigned : cudaChannelFormatKindUnsigned;
  return {bits(0), bits(1), bits(2), bits(3), has_integers<T> ? integers : cudaChannelFormatKindFloat};
}

/// Validates a texture's type and options; each mistake fails exactly one static_assert.
template <class T, int Rank, sampling... Options>
struct texture_rules {
  template <sampling Wanted>
  static constexpr bool has = ((Options == Wanted) || ...);

  static constexpr bool repeats = has<sampling::wrap> || has<sampling::mirror>;
  static constexpr bool gives_floats = !has_integers<T> || has<sampling::as_float>;
  static constexpr texture_layout layout = has<sampling::layered> ? texture_layout::layered : texture_layout::plain;

  static_assert(is_texel<T>,
                "curail: a texel has 1, 2 or 4 channels of 8, 16 or 32-bit integers, of __half or of float; pad three "
                "channels to four");
  static_assert(!has<sampling::as_float> || (has_integers<T> && sizeof(channel_of<T>) <= 2),
                "curail: sampling::as_float scales 8 and 16-bit integers only; leave it out");
  static_assert(!has<sampling::linear> || gives_floats,
                "curail: integers cannot be filtered; add sampling::as_float, or store floats");
  static_assert(
      !repeats || has<sampling::normalized>,
      "curail: CUDA wraps and mirrors only normalised coordinates, and would clamp; add sampling::normalized");
  static_assert(int{has<sampling::border>} + int{has<sampling::wrap>} + int{has<sampling::mirror>} <= 1,
                "curail: a texture takes one of sampling::border, wrap and mirror");
  static_assert(!has<sampling::layered> || Rank > 1,
                "curail: a layered texture's last axis counts its layers, so its rank is 2 or 3");

  using sample = std::conditional_t<gives_floats, floats_like<T>, T>;

  static cudaTextureDesc description() noexcept {
    cudaTextureDesc made{};
    cudaTextureAddressMode outside = has<sampling::border> ? cudaAddressModeBorder : cudaAddressModeClamp;
    if (repeats) outside = has<sampling::wrap> ? cudaAddressModeWrap : cudaAddressModeMirror;
    // A GPU would blend in the border of an axis that the texture does not have.
    for (int axis = 0; axis < 3; ++axis)
      made.addressMode[axis] = axis < Rank - int{has<sampling::layered>} ? outside : cudaAddressModeClamp;
    made.filterMode = has<sampling::linear> ? cudaFilterModeLinear : cudaFilterModePoint;
    made.readMode = has<sampling::as_float> ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
    made.normalizedCoords = has<sampling::normalized> ? 1 : 0;
    return made;
  }
};

}  // namespace detail
}  // namespace curail::inline CURAIL_DETAIL_ABI
