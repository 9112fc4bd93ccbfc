// The kernels that copy and fill with any strides. They are static, so that each shared library has its own, and only a
// file that copies a tensor_view compiles them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/copy/strided_walk.hpp>
#include <type_traits>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

inline constexpr unsigned strided_block = 256;

/// What one load or store moves.
template <std::size_t Bytes>
using word = std::conditional_t<
    Bytes <= 2, std::conditional_t<Bytes == 1, std::uint8_t, std::uint16_t>,
    std::conditional_t<Bytes <= 8, std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>, uint4>>;

struct walk_offsets {
  std::ptrdiff_t to = 0;
  std::ptrdiff_t from = 0;
};

/// Turns several flat indices into byte offsets at once, so that each axis is loaded only once.
template <unsigned Count>
__device__ __forceinline__ void locate(const strided_walk& walk, unsigned (&places)[Count],
                                       walk_offsets (&found)[Count]) noexcept {
  CURAIL_DETAIL_ROLLED
  for (int at = 0; at < walk.rank; ++at) {
    const strided_walk::axis axis = walk.axes[at];
    for (unsigned each = 0; each < Count; ++each) {
      const unsigned index = axis.extent.divmod(places[each]);
      found[each].to += index * axis.to_step;
      found[each].from += index * axis.from_step;
    }
  }
}

/// Each thread needs several loads in flight to saturate memory bandwidth.
template <class Word>
inline constexpr unsigned words_per_thread = sizeof(Word) == 16 ? 2 : 4;

template <class Word>
static __global__ void __launch_bounds__(strided_block) move_words(strided_walk walk, unsigned count) {
  constexpr unsigned share = words_per_thread<Word>;
  const unsigned first = (blockIdx.x * strided_block * share) + threadIdx.x;
  unsigned places[share];
  walk_offsets at[share];
  for (unsigned each = 0; each < share; ++each) places[each] = first + (each * strided_block);
  locate(walk, places, at);
  Word words[share]{};
  for (unsigned each = 0; each < share; ++each) {
    if (first + (each * strided_block) < count) words[each] = *reinterpret_cast<const Word*>(walk.from + at[each].from);
  }
  for (unsigned each = 0; each < share; ++each) {
    if (first + (each * strided_block) < count) *reinterpret_cast<Word*>(walk.to + at[each].to) = words[each];
  }
}

template <std::size_t Bytes, std::size_t Alignment>
struct alignas(Alignment) element_bytes {
  unsigned char bytes[Bytes];
};

template <class Element>
static __global__ void __launch_bounds__(strided_block)
    fill_elements(strided_walk walk, unsigned count, Element value) {
  unsigned places[] = {(blockIdx.x * strided_block) + threadIdx.x};
  if (places[0] >= count) return;
  walk_offsets at[1];
  locate(walk, places, at);
  *reinterpret_cast<Element*>(walk.to + at[0].to) = value;
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
