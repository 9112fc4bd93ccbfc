// The part of the four linear owners that holds their memory and changes their size.
#pragma once

#include <cstddef>
#include <curail/copy/fill.hpp>
#include <curail/copy/snapshot.hpp>
#include <curail/memory/allocation.hpp>
#include <curail/memory/linear_owner.hpp>
#include <initializer_list>
#include <span>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_TYPES {

/// A stream_buffer does all of this in its stream's order, and waits for nothing. The other buffers wait for what they
/// write, as memcpy does, and for the whole device before their elements move. After a move, older views are refused.
/// A call that throws, whether usage_error or out_of_memory, leaves the buffer as it was.
template <class Owner, class T, class Storage>
class growable : public linear_owner<Owner, T> {
 public:
  /// The address of the first element, or null if the buffer holds no memory. It is for raw work: from now on, blocking
  /// calls and frees of the buffer also wait for each stream whose handle has been given out. A managed or pinned
  /// buffer first waits as its `begin` does.
  [[nodiscard]] T* data() noexcept { return given_out(*this); }
  /// The address of the first element, for reading.
  [[nodiscard]] const T* data() const noexcept { return given_out(*this); }
  /// The number of elements.
  [[nodiscard]] std::size_t size() const noexcept { return memory_.count(); }

  /// How many elements it can hold before they have to move.
  [[nodiscard]] std::size_t capacity() const noexcept { return memory_.capacity(); }

  /// The device that the memory was allocated on, or -1 if the buffer holds no memory.
  [[nodiscard]] int device_index() const noexcept { return memory_.device(); }
  [[nodiscard]] view_tag curail_tag() const noexcept { return memory_.tracked().tag(); }
  [[nodiscard]] T* curail_data() noexcept { return static_cast<T*>(memory_.data()); }
  [[nodiscard]] const T* curail_data() const noexcept { return static_cast<const T*>(memory_.data()); }

  /// Exchanges memory with the other buffer. It makes no CUDA call.
  void swap(Owner& other) noexcept { memory_.swap(other.memory_); }
  /// Exchanges the memory of two buffers. It makes no CUDA call.
  friend void swap(Owner& left, Owner& right) noexcept { left.swap(right); }

  /// Keeps the first `count` elements, or adds ones whose every byte is zero. It waits and throws as `append` does.
  void resize(any_count count, source_location where = source_location::current()) {
    resize(count, blank<T>().value(), where);
  }

  /// Keeps the first `count` elements, or adds copies of `value`. It waits and throws as `append` does.
  void resize(any_count count, const T& value, source_location where = source_location::current()) {
    change_size(count.value, where, [&](device_span<T> added) {
      if constexpr (is_stream_ordered) {
        curail::fill_async(memory_.stream(), added, value, where);
      } else {
        curail::fill(added, value, where);
      }
    });
  }

  /// Keeps the first `count` elements, or adds unwritten ones. Within the capacity it makes no CUDA call.
  void resize(any_count count, uninitialized_t /*tag*/, source_location where = source_location::current()) {
    change_size(count.value, where, [](device_span<T> /*added*/) {});
  }

  /// Adds the elements of a host range, a view or an owner, which may be this buffer or a part of it. Beyond the
  /// capacity the elements move, and older views are refused. If it throws, the buffer is as it was.
  /// It waits for the copy, and before a move for the whole device. A stream_buffer queues both on its stream instead,
  /// and has read ordinary host memory on return.
  ///
  ///     buffer.append(host_vector);
  template <class From>
  CURAIL_DETAIL_LOCAL void append(const From& from, source_location where = source_location::current()) {
    if constexpr (!accepts_operands<false, Owner&, const From&>) {
      refuse_operands<false, Owner&, const From&>();
    } else {
      static_cast<void>(byte_count(detail::size_of(from), sizeof(T), where));
      change_size(size() + detail::size_of(from), where, [&](device_span<T> added) { copy(added, from, where); });
    }
  }

  /// Adds the listed values, as it would those of a host range.
  void append(std::initializer_list<T> values, source_location where = source_location::current()) {
    append(std::span<const T>(values.begin(), values.size()), where);
  }

  /// Makes the capacity at least `count`. If the elements must move, it waits and throws as `append` does.
  void reserve(any_count count, source_location where = source_location::current()) {
    if constexpr (grows_in_place) {
      memory_.grow(count.value, false, element_layout::of<T>(), where);
    } else if (count.value > capacity()) {
      replace(moved_to(allocate(count.value, where), where));
    }
  }

  /// Makes the capacity equal to the size. If the elements must move, it waits and throws as `append` does.
  void shrink_to_fit(source_location where = source_location::current()) {
    if constexpr (grows_in_place) {
      memory_.shrink(where);
    } else if (size() < capacity()) {
      replace(moved_to(allocate(size(), where), where));
    }
  }

  /// Drops the elements and keeps the memory.
  void clear() noexcept { set_size(0); }

 protected:
  growable() noexcept = default;

  template <class... Arguments>
  explicit growable(std::in_place_t /*tag*/, const Arguments&... arguments) : memory_(arguments...) {}

  Storage memory_;

 private:
  static constexpr bool is_stream_ordered = requires(const Storage& storage) { storage.stream(); };
  static constexpr bool grows_in_place = requires(Storage& storage) { storage.shrink({}); };

  /// `write` fills the added elements while the old memory, which it may read, is still there.
  template <class Write>
  CURAIL_DETAIL_LOCAL void change_size(std::size_t count, source_location where, Write write) {
    if constexpr (grows_in_place) {
      memory_.grow(count, true, element_layout::of<T>(), where);
      if (count > size()) write(part_of(memory_, size(), count));
    } else if (count > capacity()) {
      Storage larger = moved_to(allocate_with_room(count, where), where);
      write(part_of(larger, size(), count));
      replace(std::move(larger));
    } else if (count > size()) {
      write(part_of(memory_, size(), count));
    }
    set_size(count);
  }

  [[nodiscard]] Storage allocate(std::size_t count, source_location where) const {
    return memory_.successor(Owner::memory_type, count, element_layout::of<T>(), where);
  }

  /// Twice the capacity or, if the device has no room for that, at least a quarter of the spare capacity that would
  /// fit.
  [[nodiscard]] Storage allocate_with_room(std::size_t count, source_location where) const {
    for (std::size_t spare = count < 2 * capacity() ? (2 * capacity()) - count : 0; spare != 0; spare /= 4) {
      try {
        return allocate(count + spare, where);
      } catch (const out_of_memory&) {  // NOLINT(bugprone-empty-catch): the last try says whether it matters.
      }
    }
    return allocate(count, where);
  }

  [[nodiscard]] Storage moved_to(Storage next, source_location where) const {
    copy(part_of(next, 0, size()), this->span(), where);
    if constexpr (is_stream_ordered) next.note_ready(where);
    next.set_count(size());
    return next;
  }

  [[nodiscard]] static device_span<T> part_of(const Storage& storage, std::size_t first, std::size_t last) {
    return {storage.tracked().tag(), static_cast<T*>(storage.data()) + first, last - first};
  }

  template <class From>
  CURAIL_DETAIL_LOCAL void copy(device_span<T> to, const From& from, source_location where) const {
    if constexpr (!is_stream_ordered && strided<From>) {
      curail::memcpy(to, from, where);
    } else if constexpr (!is_stream_ordered) {  // memcpy's lookup of `to` would slow a small append.
      wait_for_own_stream(from, where);
      copy_and_wait(region_of(to), usable_region(from, cudaStreamLegacy, where), where);
    } else if constexpr (!device_memory<From>) {
      const stream_ref& stream = memory_.stream();
      require_alive(stream, where);
      copy_async_from_snapshot(usable_region(to, native(stream), where), usable_region(from, native(stream), where),
                               stream, where);
    } else if constexpr (owner<From> && requires { from.stream(); }) {
      if (may_have_raw_work(from.stream())) memory_.stream().wait(from.stream(), where);
      curail::memcpy_async(memory_.stream(), to, from, where);
    } else {
      curail::memcpy_async(memory_.stream(), to, from, where);
    }
  }

  void replace(Storage next) noexcept {
    set_size(0);
    memory_.swap(next);
  }

  void set_size(std::size_t count) noexcept {
    if constexpr (is_checked && !grows_in_place)
      note_resize(type_tag<T>(), curail_data(), size() * sizeof(T), count * sizeof(T));
    memory_.set_count(count);
  }
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_TYPES
