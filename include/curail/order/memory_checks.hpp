// Whether the memory that a view names is still there, and is all in one allocation.
#pragma once

#include <cerrno>
#include <cstddef>
#include <curail/core/system.hpp>
#include <curail/order/exposure.hpp>
#include <curail/runtime/stream_ref.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// From a view's first byte to its last.
struct tagged_range {
  /// Whether the range is known to have been in a CUDA allocation.
  [[nodiscard]] bool was_allocated() const noexcept { return tag.is_owned() || tag.generation() != 0; }

  const volatile void* first;
  std::size_t bytes;
  view_tag tag;
};

inline tagged_range range_of(view_tag tag, const area& bytes) noexcept {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it only names the memory.
  return {reinterpret_cast<const void*>(bytes.first), bytes.end - bytes.first,
          tag};  // NOLINT(performance-no-int-to-ptr)
}

template <class Memory>
tagged_range range_of(const Memory& memory) noexcept {
  const area bytes = area_of(memory);
  return bytes.empty() ? tagged_range{memory.curail_data(), 0, memory.curail_tag()}
                       : range_of(memory.curail_tag(), bytes);
}

/// Whether the memory is a graph allocation, made anew at each replay.
inline bool belongs_to_graph(view_tag tag) noexcept {
  const allocation_record* const record = tag.is_owned() ? allocations().at(tag.slot()) : nullptr;
  return record != nullptr && record->is_named_by(tag) && record->belongs_to_graph;
}

/// Tells pageable memory from freed device memory, whose addresses stay reserved but unreadable.
inline bool is_readable_by_host(const volatile void* address) noexcept {
  char byte = 0;
  const os::iovec to{&byte, 1};
  const os::iovec from{const_cast<void*>(address), 1};
  return os::process_vm_readv(os::getpid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT;
}

inline bool is_usable_without_allocation(const tagged_range& range, cudaStream_t stream, source_location where) {
  if (is_capturing(stream, where)) return true;  // A graph's memory exists only once it is replayed.
  return !range.was_allocated() &&
         device_attribute(cudaDevAttrPageableMemoryAccess, current_device(where), where) != 0 &&
         is_readable_by_host(range.first);
}

/// Whether the whole range is pinned, possibly by several adjacent registrations.
inline bool is_pinned_to_end(const tagged_range& range, source_location where) {
  const auto* const first = static_cast<const volatile char*>(range.first);
  for (std::size_t offset = 0; offset < range.bytes; offset += facts_of(first + offset).bytes_from(first + offset)) {
    cudaPointerAttributes found{};
    expect(cudaPointerGetAttributes(&found, const_cast<const char*>(first + offset)), "looking up a pointer", where);
    if (found.type != cudaMemoryTypeHost) return false;
  }
  return true;
}

/// Sets `problem`, which completes "the view ...", and returns false unless work on the stream can use the range.
[[gnu::noinline]] inline bool is_usable(const tagged_range& range, cudaStream_t stream, text& problem,
                                        source_location where) {
  if (range.bytes == 0) return true;
  const allocation_facts facts = facts_of(range.first);
  const void* const address = const_cast<const void*>(range.first);
  if (is_stale(range.tag)) {
    problem = outlived_text(range.tag);
  } else if (contradicts(range.tag, facts)) {
    problem =
        text("at %p outlived its memory, which has been freed or replaced; take a new view from the owner", address);
  } else if (facts.bytes == 0) {
    if (is_usable_without_allocation(range, stream, where)) return true;
    problem = text(
        "at %p is in no allocation of CUDA's: it is the host's memory, it has been freed, or it belongs to "
        "a graph that has not been replayed",
        address);
  } else if (range.bytes > facts.bytes_from(range.first) && !is_pinned_to_end(range, where)) {
    problem = text("at %p spans %zu bytes, and its allocation ends after %zu", address, range.bytes,
                   facts.bytes_from(range.first));
  } else {
    return true;
  }
  return false;
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
