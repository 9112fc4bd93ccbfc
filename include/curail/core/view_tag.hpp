// The first eight bytes of every view: its allocation and whether it writes. A launch scans structs and lambda captures
// for this tag to find their views. Kernels ignore it.
#pragma once

#include <cstdint>
#include <curail/config.hpp>
#include <type_traits>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// The layout of the view after its tag: a pointer, then sizes and strides, except for a texture.
enum class view_form : unsigned {
  none = 0,
  texture = 1,
  span = 2,
  image = 3,
  volume = 4,
  tensor = 8,
  narrow_tensor = 16,
  end = 24
};

class view_tag {
 public:
  enum class origin : unsigned {
    borrowed,   ///< Memory that no owner of curail's holds.
    framework,  ///< The same, from PyTorch.
    owned,
    recast,  ///< Owned, and seen as elements of another size.
  };

  static constexpr std::uint32_t most_slots = 1U << 21;
  static constexpr std::uint32_t generations = 1U << 21;

  /// Reserved generation for a framework's pinned tensor, which Python may read as soon as the call returns.
  static constexpr std::uint32_t pinned_tensor = generations - 1;

  constexpr view_tag() noexcept = default;

  /// A borrowed view stores its element size in `slot`, and the CUDA buffer ID or 0 in `generation`.
  constexpr view_tag(origin from, std::uint32_t slot, std::uint64_t generation) noexcept
      : bits_((std::uint64_t{static_cast<unsigned>(from)} << origin_shift) | (std::uint64_t{slot} << slot_shift) |
              (generation % generations)) {}

  /// The tag for a view of T over the same memory.
  template <class T>
  [[nodiscard]] __host__ __device__ constexpr view_tag for_view(view_form form, int rank = 1) const noexcept {
    constexpr std::uint64_t element_bytes = sizeof(T) < most_slots ? sizeof(T) : 0;  // NOLINT(bugprone-sizeof-*)
    std::uint64_t bits = bits_ & ((unordered_bit << 1) - 1);
    if (!is_owned()) bits = (bits & ~(std::uint64_t{most_slots - 1} << slot_shift)) | (element_bytes << slot_shift);
    view_tag stamped;
    stamped.bits_ = bits | (pattern << pattern_shift) |
                    ((static_cast<std::uint64_t>(form) + static_cast<std::uint64_t>(rank - 1)) << form_shift) |
                    (std::is_const_v<T> ? 0 : writes_bit) | (std::is_volatile_v<T> ? unordered_bit : 0);
    return stamped;
  }

  /// Even an empty view has a tag, by which an array of views is told from other data.
  [[nodiscard]] __host__ __device__ static constexpr view_tag of_empty(view_form form, int rank = 1) noexcept {
    return view_tag().for_view<const char>(form, rank);
  }

  [[nodiscard]] constexpr view_tag as_unordered() const noexcept {
    view_tag changed = *this;
    changed.bits_ |= unordered_bit;
    return changed;
  }

  /// Whether eight bytes of unknown meaning look like a view's tag.
  [[nodiscard]] constexpr bool has_pattern() const noexcept {
    return bits_ >> pattern_shift == pattern && form() != view_form::none && form() < view_form::end;
  }

  [[nodiscard]] constexpr view_form form() const noexcept { return static_cast<view_form>(bits_ >> form_shift & 31); }
  [[nodiscard]] constexpr origin from() const noexcept { return static_cast<origin>(bits_ >> origin_shift & 3); }
  [[nodiscard]] __host__ __device__ constexpr bool is_owned() const noexcept {
    return (bits_ >> origin_shift & 2) != 0;
  }
  [[nodiscard]] constexpr bool writes() const noexcept { return (bits_ & writes_bit) != 0; }
  [[nodiscard]] constexpr bool is_unordered() const noexcept { return (bits_ & unordered_bit) != 0; }
  [[nodiscard]] constexpr std::uint32_t slot() const noexcept { return (bits_ >> slot_shift) % most_slots; }
  [[nodiscard]] constexpr std::uint32_t generation() const noexcept { return bits_ % generations; }

 private:
  static constexpr int slot_shift = 21, origin_shift = 42, form_shift = 46, pattern_shift = 51;
  static constexpr std::uint64_t unordered_bit = std::uint64_t{1} << 44, writes_bit = std::uint64_t{1} << 45;
  static constexpr std::uint64_t pattern = 0xFFE;  // A signalling NaN as a double, so no ordinary number.

  std::uint64_t bits_ = 0;
};

inline namespace CURAIL_DETAIL_MODE {

/// Carries a type to a function that only some files declare.
template <class T>
struct type_tag {};

}  // namespace CURAIL_DETAIL_MODE
}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
