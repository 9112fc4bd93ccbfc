// Finds the views and pointers in bytes of unknown type: a struct, a lambda's captures, or a buffer's elements.
#pragma once

#include <cstring>
#include <curail/core/extents.hpp>
#include <curail/order/exposure.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Whether a T has room for a view or a pointer.
template <class T>
constexpr bool may_hold_addresses =
    std::is_pointer_v<T> || ((std::is_class_v<T> || std::is_union_v<T>) && alignof(T) >= 8);

/// Walks over the eight-byte words of an object, and stops at each view and at each pointer into exposed memory.
class address_scan {
 public:
  address_scan(const volatile void* object, std::size_t size) noexcept
      : next_(const_cast<const char*>(static_cast<const volatile char*>(object))), end_(next_ + (size / 8 * 8)) {}

  /// Finds the next view or pointer, and sets `tag` and `bytes`. False at the end.
  [[gnu::noinline]] bool advance() noexcept {
    const allocation_table& table = allocations();
    const std::uintptr_t lowest = table.lowest_exposed.load(), highest = table.highest_exposed.load();
    for (; next_ != end_; next_ += 8) {
      tag = read<view_tag>(0);
      if (tag.has_pattern() && read_view()) return true;
      if (const auto word = read<std::uintptr_t>(0); word >= lowest && word < highest && read_pointer(word))
        return true;
    }
    return false;
  }

  view_tag tag;
  area bytes;

 private:
  template <class T>
  [[nodiscard]] T read(std::size_t offset) const noexcept {
    T value;
    std::memcpy(static_cast<void*>(&value), next_ + offset, sizeof value);
    return value;
  }

  /// A raw pointer counts as a write to its whole allocation.
  [[gnu::cold]] bool read_pointer(std::uintptr_t address) noexcept {
    const state_lock held;
    const allocation_record* const record = allocations().holding(address);
    if (record == nullptr || !record->is_exposed.load()) return false;
    tag = record->tag().for_view<char>(view_form::span);
    bytes = record->bytes;
    next_ += 8;
    return true;
  }

  /// tests/order/hidden_views_test.cpp checks each kind of view against the layout that this reads.
  bool read_view() noexcept {
    const auto form = static_cast<std::size_t>(tag.form());
    const bool is_tensor = tag.form() >= view_form::tensor;
    const std::size_t rank = is_tensor ? (form % 8) + 1 : form - 1;
    const std::size_t index_bytes = tag.form() >= view_form::narrow_tensor ? 4 : 8;
    const std::size_t steps_at = 16 + (divide_rounding_up(rank * index_bytes, 8) * 8);
    const std::size_t size = is_tensor ? (2 * steps_at) - 16 : steps_at + (rank > 1 ? 16 : 0);
    if (size > static_cast<std::size_t>(end_ - next_) || rank > most_axes) return false;

    const allocation_record* const record = tag.is_owned() ? allocations().at(tag.slot()) : nullptr;
    if (tag.is_owned() && (record == nullptr || tag.generation() > record->generation.load())) return false;
    const auto* const origin = read<const char*>(8);
    if (rank != 0 && reinterpret_cast<std::uintptr_t>(origin) >> 56 != 0) return false;

    const std::size_t element_bytes = record != nullptr ? record->site->element_bytes : tag.slot();
    if (rank == 0) {
      bytes = record != nullptr ? area::everything() : area();
    } else if (is_tensor) {
      bytes = tensor_area(origin, element_bytes, rank, index_bytes, steps_at);
    } else if (rank == 1) {
      bytes = area::from(origin, read<std::size_t>(16) * (element_bytes != 0 ? element_bytes : 1));
    } else {
      const triple sides{read<std::size_t>(16), read<std::size_t>(24), rank == 3 ? read<std::size_t>(32) : 1};
      bytes = rows_area(origin, element_bytes, sides, read<std::size_t>(steps_at), read<std::size_t>(steps_at + 8));
    }
    const bool has_known_elements = element_bytes != 0 && tag.from() != view_tag::origin::recast;
    if (!has_known_elements && !bytes.empty()) bytes = area::everything();
    next_ += size;
    return true;
  }

  [[nodiscard]] area tensor_area(const char* origin, std::size_t element_bytes, std::size_t rank,
                                 std::size_t index_bytes, std::size_t steps_at) const noexcept {
    const auto index = [&](std::size_t offset) {
      return static_cast<std::size_t>(index_bytes == 4 ? read<std::int32_t>(offset) : read<std::int64_t>(offset));
    };
    area_axis axes[most_axes];
    for (std::size_t axis = 0; axis < rank; ++axis) {
      axes[axis] = {index(16 + (axis * index_bytes)),
                    to_signed(index(steps_at + (axis * index_bytes)) * element_bytes)};
    }
    return strided_area(origin, element_bytes, axes, static_cast<int>(rank));
  }

  const char* next_;
  const char* end_;
};

/// Adds the views and pointers found in an object. Returns false if a view is stale.
[[nodiscard, gnu::noinline]] inline bool try_add_hidden(access_list& accesses, const volatile void* object,
                                                        std::size_t bytes) {
  for (address_scan found(object, bytes); found.advance();) {
    if (!accesses.try_add(found.tag, found.bytes, mode_of(found.tag, found.tag.writes()))) return false;
  }
  return true;
}

/// Exposes what the views in these elements refer to, and returns whether there were any views or pointers. Elements
/// are alike and even an empty view has a tag, so if the first few hold none, the rest is not read.
[[gnu::cold, gnu::noinline]] inline bool expose_stored_views(const volatile void* elements, std::size_t element_bytes,
                                                             std::size_t bytes) noexcept {
  if (!address_scan(elements, smaller(bytes, element_bytes + 1024)).advance()) return false;
  for (address_scan found(elements, bytes); found.advance();) {
    if (found.bytes.empty() || found.tag.is_unordered() || is_stale(found.tag)) continue;
    expose(record_of(found.tag, found.bytes.first));
  }
  return true;
}

/// Whether views or pointers are stored in an allocation. Rescans it if the host may have written some.
[[gnu::noinline]] inline bool holds_addresses(allocation_record& record) noexcept {
  if (record.needs_scan.load() && record.needs_scan.exchange(false)) {
    const auto* const first = reinterpret_cast<const void*>(record.bytes.first);  // NOLINT(performance-no-int-to-ptr)
    if (expose_stored_views(first, record.site->element_bytes, record.bytes.end - record.bytes.first)) {
      record.holds_addresses.store(true);
    }
  }
  return record.holds_addresses.load();
}

/// Adds what kernels may touch besides their arguments: variables, and whatever the addresses in their memory lead to.
[[gnu::noinline]] inline void add_indirect_accesses(access_list& accesses) {
  accesses.add_variables();
  bool follows_any = false;
  for (const access& each : accesses) {
    allocation_record& record = *each.record;
    const bool may_hold_any = record.needs_scan.load() || record.holds_addresses.load();
    follows_any |= may_hold_any && each.mode != access_mode::unordered && holds_addresses(record);
  }
  if (follows_any) accesses.add_unseen(access_mode::write);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
