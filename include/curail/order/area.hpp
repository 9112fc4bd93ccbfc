// The bytes that a view covers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/core/shape.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// A range of addresses. With a pitch, only the first `width` bytes of each `pitch` count, so that tiles side by side
/// in an image do not meet.
struct area {
  [[nodiscard]] static constexpr area everything() noexcept { return {0, UINTPTR_MAX}; }

  [[nodiscard]] static area from(const volatile void* address, std::size_t bytes) noexcept {
    const auto first = reinterpret_cast<std::uintptr_t>(address);
    return {first, first + bytes};
  }

  [[nodiscard]] bool empty() const noexcept { return first == end; }
  bool operator==(const area&) const = default;

  /// Whether the two may overlap. Conservative: true if unsure.
  [[nodiscard]] bool may_overlap(const area& other) const noexcept {
    return first < other.end && other.first < end && ((pitch | other.pitch) == 0 || meets_by_columns(other));
  }

  /// Whether this contains `other`. Conservative: false if unsure.
  [[nodiscard]] bool covers(const area& other) const noexcept {
    return pitch == 0 ? first <= other.first && other.end <= end : *this == other;
  }

  [[nodiscard]] area hull(const area& other) const noexcept {
    return {smaller(first, other.first), end < other.end ? other.end : end};
  }

  std::uintptr_t first = 0;
  std::uintptr_t end = 0;
  std::size_t pitch = 0;
  std::size_t width = 0;

 private:
  [[nodiscard, gnu::cold, gnu::noinline]] bool meets_by_columns(const area& other) const noexcept {
    if (pitch != 0 && other.pitch != 0 && pitch != other.pitch) return true;
    const std::size_t period = pitch | other.pitch;
    const auto columns = [](const area& of) { return of.pitch != 0 ? of.width : of.end - of.first; };
    const std::size_t distance = ((other.first % period) + period - (first % period)) % period;
    return distance < columns(*this) || columns(other) > period - distance;
  }
};

struct area_axis {
  std::size_t extent;
  std::ptrdiff_t step;  ///< In bytes.
};

/// The elements along some axes from `origin`. Its pitch is the shortest step that leaves a gap.
[[gnu::noinline]] inline area strided_area(const volatile void* origin, std::size_t element_bytes,
                                           const area_axis* axes, int rank) noexcept {
  const auto length = [](const area_axis& axis) {
    return axis.step < 0 ? 0 - static_cast<std::size_t>(axis.step) : static_cast<std::size_t>(axis.step);
  };
  area whole = area::from(origin, element_bytes);
  for (const area_axis* axis = axes; axis != axes + rank; ++axis) {
    if (axis->extent == 0) return {};
    const std::size_t step = length(*axis);
    axis->step < 0 ? whole.first -= (axis->extent - 1)* step : whole.end += (axis->extent - 1) * step;
    if (axis->extent == 1 || step <= element_bytes || (whole.pitch != 0 && step >= whole.pitch)) continue;
    std::size_t width = element_bytes;
    for (const area_axis* other = axes; other != axes + rank; ++other) {
      if (length(*other) % step != 0) width += (other->extent - 1) * length(*other);
    }
    if (width < step) whole.pitch = step, whole.width = width;
  }
  return whole;
}

/// The rows of an image or a volume.
inline area rows_area(const volatile void* origin, std::size_t element_bytes, const triple& sides, std::size_t pitch,
                      std::size_t slice_pitch) noexcept {
  if (sides.y == 1 && sides.z == 1) return area::from(origin, sides.x * element_bytes);
  const area_axis axes[] = {{sides.y, to_signed(pitch)}, {sides.z, to_signed(slice_pitch)}};
  return sides.x == 0 ? area() : strided_area(origin, sides.x * element_bytes, axes, 2);
}

/// The bytes that an owner or a view covers.
template <class Memory>
area area_of(const Memory& memory) noexcept {
  constexpr std::size_t element_bytes = sizeof(element_of<const Memory>);
  if constexpr (pitched<Memory>) {
    return rows_area(memory.curail_data(), element_bytes, padded(memory.shape(), 1), memory.pitch_bytes(),
                     memory.slice_pitch_bytes());
  } else if constexpr (strided<Memory>) {
    area_axis axes[Memory::rank];
    area_axis* next = axes;
    for (const auto [extent, stride] : memory.curail_layout().axes) {
      *next++ = {static_cast<std::size_t>(extent), to_signed(static_cast<std::size_t>(stride) * element_bytes)};
    }
    return strided_area(memory.curail_data(), element_bytes, axes, Memory::rank);
  } else {
    return area::from(memory.curail_data(), memory.size() * element_bytes);
  }
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
