// Any owner, view or host range as untyped rows of bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/core/check.hpp>
#include <curail/core/shape.hpp>
#include <curail/order/hidden_views.hpp>
#include <curail/runtime/current_device.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// What one side of a copy or a fill is known to be, from its type.
struct operand_kind {
  view_tag tag;
  bool is_on_device = false;   ///< False means unknown.
  bool is_host_range = false;  ///< From a host range or a host_view.
  bool may_hold_addresses = false;
};

struct region {
  char* data;
  std::size_t element_bytes;
  int rank;
  triple sides;  ///< In elements.
  std::size_t pitch;
  std::size_t slice_pitch;
  operand_kind kind{};

  [[nodiscard]] std::size_t count() const noexcept { return sides.x * sides.y * sides.z; }
  [[nodiscard]] std::size_t bytes() const noexcept { return count() * element_bytes; }
  [[nodiscard]] std::size_t row_bytes() const noexcept { return sides.x * element_bytes; }
  [[nodiscard]] std::size_t rows() const noexcept { return sides.y * sides.z; }

  /// From the first byte to the last.
  [[nodiscard]] std::size_t span_bytes() const noexcept {
    return ((sides.z - 1) * slice_pitch) + ((sides.y - 1) * pitch) + row_bytes();
  }

  [[nodiscard]] area touched() const noexcept { return rows_area(data, element_bytes, sides, pitch, slice_pitch); }

  /// Rows are numbered through all the slices, and their addresses rise.
  [[nodiscard]] char* row(std::size_t index) const noexcept {
    return data + (index / sides.y * slice_pitch) + (index % sides.y * pitch);
  }

  [[nodiscard, gnu::noinline]] bool is_dense() const noexcept {
    return (sides.y == 1 || pitch == row_bytes()) && (sides.z == 1 || slice_pitch == row_bytes() * sides.y);
  }

  /// A dense region, cut into rows.
  [[nodiscard]] region reshaped(const triple& to) const noexcept {
    return {data, element_bytes, rank, to, to.x * element_bytes, to.x * element_bytes * to.y, kind};
  }

  /// A dense region, as one row of bytes.
  [[nodiscard]] region as_bytes() const noexcept { return {data, 1, 1, {bytes(), 1, 1}, bytes(), bytes(), kind}; }

  /// Splits off and returns the first `count` along an axis.
  [[gnu::cold, gnu::noinline]] region take_front(std::size_t triple::* axis, std::size_t count) noexcept {
    const triple steps{element_bytes, pitch, slice_pitch};
    region front = *this;
    front.sides.*axis = count;
    sides.*axis -= count;
    data += count * steps.*axis;
    return front;
  }
};

template <class Memory>
region region_of(Memory& memory) noexcept {
  // Sources and destinations share this type; the typed layer above has refused writing to const.
  char* const data = const_cast<char*>(reinterpret_cast<const volatile char*>(detail::data_of(memory)));
  constexpr std::size_t element_bytes = sizeof(element_of<Memory>);
  constexpr bool on_device = requires { requires Memory::memory_type == cudaMemoryTypeDevice; };
  operand_kind kind{{}, on_device, !device_memory<Memory>, may_hold_addresses<value_of<Memory>>};
  if constexpr (has_role<Memory>) kind.tag = memory.curail_tag();
  if constexpr (std::is_volatile_v<element_of<Memory>>) kind.tag = kind.tag.as_unordered();
  if constexpr (pitched<Memory>) {
    return {
        data, element_bytes, Memory::rank, padded(memory.shape(), 1), memory.pitch_bytes(), memory.slice_pitch_bytes(),
        kind};
  } else {
    return region{data, element_bytes, 1, {}, 0, 0, kind}.reshaped({detail::size_of(memory), 1, 1});
  }
}

/// Whether two non-empty regions of one shape share a byte. Boxes side by side in one buffer do not.
inline bool overlap(const region& left, const region& right) noexcept {
  const auto start = [](const region& of, std::size_t row) { return reinterpret_cast<std::uintptr_t>(of.row(row)); };
  const std::size_t rows = left.rows();
  const std::size_t length = left.row_bytes();
  if (start(left, rows - 1) + length <= start(right, 0) || start(right, rows - 1) + length <= start(left, 0)) {
    return false;
  }
  for (std::size_t in_left = 0, in_right = 0; in_left < rows && in_right < rows;) {
    if (start(left, in_left) + length <= start(right, in_right)) {
      ++in_left;
    } else if (start(right, in_right) + length <= start(left, in_left)) {
      ++in_right;
    } else {
      return true;
    }
  }
  return false;
}

[[gnu::noinline]] inline cudaPointerAttributes attributes_of(const void* pointer, source_location where) {
  cudaPointerAttributes attributes{};
  expect(cudaPointerGetAttributes(&attributes, pointer), "looking up a pointer", where);
  return attributes;
}

/// The device that allocated this memory; any_device for pageable memory, or with only one device.
[[gnu::noinline]] inline int device_holding(const void* pointer, source_location where) {
  if (!may_have_several_devices()) return any_device;
  const cudaPointerAttributes found = attributes_of(pointer, where);
  return found.type != cudaMemoryTypeUnregistered ? found.device : any_device;
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
