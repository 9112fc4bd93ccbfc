// As mistakes.cu, for a header that needs the toolkit.
#include <curail/texture.hpp>

namespace cr = curail;

void make_textures() {
  using enum cr::sampling;

#ifdef MISTAKE_THREE_CHANNELS  // a texel has 1, 2 or 4 channels
  static_cast<void>(cr::texture<float3, 2>());
#elif defined(TWINS)
  static_cast<void>(cr::texture<float4, 2>());
#endif

#ifdef MISTAKE_DOUBLES  // a texel has 1, 2 or 4 channels
  static_cast<void>(cr::texture<double, 2>());
#elif defined(TWINS)
  static_cast<void>(cr::texture<float, 2>());
#endif

#ifdef MISTAKE_FILTERED_INTEGERS  // integers cannot be filtered
  static_cast<void>(cr::texture<uchar4, 2, linear>());
#elif defined(TWINS)
  static_cast<void>(cr::texture<uchar4, 2, linear, as_float>());
#endif

#ifdef MISTAKE_WIDE_AS_FLOAT  // sampling::as_float scales 8 and 16-bit integers only
  static_cast<void>(cr::texture<int, 2, as_float>());
#elif defined(TWINS)
  static_cast<void>(cr::texture<short, 2, as_float>());
#endif

#ifdef MISTAKE_WRAP_IN_TEXELS  // CUDA wraps and mirrors only normalised coordinates
  static_cast<void>(cr::texture<float, 2, wrap>());
#elif defined(TWINS)
  static_cast<void>(cr::texture<float, 2, wrap, normalized>());
#endif

#ifdef MISTAKE_TWO_EDGES  // a texture takes one of sampling::border, wrap and mirror
  static_cast<void>(cr::texture<float, 2, border, mirror, normalized>());
#elif defined(TWINS)
  static_cast<void>(cr::texture<float, 2, mirror, normalized>());
#endif

#ifdef MISTAKE_ONLY_LAYERS  // a layered texture's last axis counts its layers
  static_cast<void>(cr::texture<float, 1, layered>());
#elif defined(TWINS)
  static_cast<void>(cr::texture<float, 2, layered>());
#endif

#ifdef MISTAKE_BORROWED_VOLUME  // CUDA samples existing memory in one or two dimensions
  static_cast<void>(cr::borrowed_texture<float, 2, layered>());
#elif defined(TWINS)
  static_cast<void>(cr::borrowed_texture<float, 2>());
#endif

#ifdef MISTAKE_FILTERED_SPAN  // linear memory is read by index
  static_cast<void>(cr::borrowed_texture<float, 1, linear>());
#elif defined(TWINS)
  static_cast<void>(cr::borrowed_texture<short, 1, as_float>());
#endif

#ifdef MISTAKE_CONST_TEXTURE  // the destination is const
  const cr::texture<float, 2> picture;
  cr::memcpy(picture, std::vector<float>());
#elif defined(TWINS)
  cr::texture<float, 2> picture;
  cr::memcpy(picture, std::vector<float>());
#endif
}
