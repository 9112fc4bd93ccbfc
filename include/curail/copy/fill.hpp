// Only a tensor_view's fill needs a kernel, so the others work for any element size and from a .cpp file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <curail/copy/operand.hpp>
#include <curail/copy/strided_copy.hpp>
#include <curail/copy/transfer.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {

/// The driver, unlike the runtime, can set words of 2 or 4 bytes. Returns false if the fill is left to the caller.
template <class Word>
bool enqueue_word_fill(const region& to, const unsigned char* value, cudaStream_t stream) noexcept {
  const std::size_t size = to.element_bytes;
  if (is_simulated || (size | reinterpret_cast<std::uintptr_t>(to.data)) % sizeof(Word) != 0 ||
      std::memcmp(value, value + sizeof(Word), size - sizeof(Word)) != 0) {
    return false;
  }
  static atomic<void*> found;
  const auto set = driver_function<int(char*, Word, std::size_t, cudaStream_t)>(
      sizeof(Word) == 2 ? "cuMemsetD16Async" : "cuMemsetD32Async", found);
  Word word = 0;
  std::memcpy(&word, value, sizeof word);
  return set != nullptr && set(to.data, word, to.row_bytes() / sizeof word, stream) == 0;
}

/// Writes the first elements of the first row, and returns how many. A memset carries its value with it, so no host
/// memory has to outlive the call or the graph that captures it.
inline std::size_t enqueue_seed(const region& to, const unsigned char* value, cudaStream_t stream,
                                source_location where) {
  const std::size_t size = to.element_bytes;
  const bool one_byte_repeats = std::memcmp(value, value + 1, size - 1) == 0;
  if (one_byte_repeats) {
    expect(cudaMemsetAsync(to.data, value[0], to.row_bytes(), stream), "a fill", where);
    return to.sides.x;
  }
  if (enqueue_word_fill<std::uint32_t>(to, value, stream) || enqueue_word_fill<std::uint16_t>(to, value, stream))
    return to.sides.x;
  const std::size_t count = smaller(to.sides.x, 1024);
  for (std::size_t first = 0, last = 0; first < size; first = last) {
    while (last < size && value[last] == value[first]) ++last;
    expect(cudaMemset2DAsync(to.data + first, size, value[first], last - first, count, stream), "a fill", where);
  }
  return count;
}

/// Doubles the seed along x, then the row along y, then the slice along z.
inline void enqueue_fill(region to, const void* value, cudaStream_t stream, decltype(enqueue_copy)& copy,
                         source_location where) {
  if (to.is_dense()) to = to.reshaped({to.count(), 1, 1});
  region done = to;
  done.sides = {enqueue_seed(to, static_cast<const unsigned char*>(value), stream, where), 1, 1};
  const auto double_along = [&](std::size_t triple::* axis, std::size_t step) {
    while (done.sides.*axis < to.sides.*axis) {
      region from = done;
      from.sides.*axis = smaller(done.sides.*axis, to.sides.*axis - done.sides.*axis);
      region next = from;
      next.data += done.sides.*axis * step;
      copy(next, from, stream, where);
      done.sides.*axis += from.sides.*axis;
    }
  };
  double_along(&triple::x, to.element_bytes);
  double_along(&triple::y, to.pitch);
  double_along(&triple::z, to.slice_pitch);
}

[[gnu::noinline]] inline void fill_and_wait(const region& to, const void* value, source_location where) {
  if (to.count() == 0) return;
  const copy_accesses accesses(to.kind, to.touched(), value, to.element_bytes, where);
  const blocking_call call(accesses, device_holding(to.data, where), "a fill", where);
  enqueue_fill(to, value, call.stream(), enqueue_copy, where);
  call.finish();
}

[[gnu::noinline]] inline void queue_fill(const region& to, const void* value, const stream_ref& stream,
                                         source_location where) {
  if (to.count() == 0) return;
  const copy_accesses accesses(to.kind, to.touched(), value, to.element_bytes, where);
  stream_call call(stream, accesses, "a fill", where);
  enqueue_fill(to, value, call.stream(), enqueue_copy_without_blocking, where);
  call.finish();
}

/// Zeroes memory that was just allocated on the current device.
inline void zero_and_wait(void* data, std::size_t bytes, source_location where) {
  if (bytes == 0) return;
  expect(cudaMemsetAsync(data, 0, bytes, cudaStreamLegacy), "a fill", where);
  wait_for_default_stream("a fill", where);
}

template <class T>
void wait_and_fill_host(const region& to, const T& value, source_location where) {
  if (to.count() == 0) return;
  // A foreign span may point to device or managed memory.
  if (const cudaMemoryType type = attributes_of(to.data, where).type;
      type == cudaMemoryTypeDevice || type == cudaMemoryTypeManaged) {
    fill_and_wait(to, &reinterpret_cast<const char&>(value), where);
    return;
  }
  const copy_accesses accesses(to.kind, to.touched(), &reinterpret_cast<const char&>(value), sizeof(T), where);
  const blocking_call call(accesses, device_holding(to.data, where), "a fill", where);
  call.wait();
  for (std::size_t row = 0; row < to.rows(); ++row) {
    char* const first = to.row(row);
    for (std::size_t x = 0; x < to.sides.x; ++x) std::memmove(first + (x * sizeof(T)), &value, sizeof(T));
  }
}

/// The type of the value that fills `To`; anything at all if `To` is about to be refused.
struct any_value {
  template <class T>
  any_value(const T& /*value*/) noexcept {}
};
template <class To>
struct fill_value : std::type_identity<any_value> {};
template <contiguous_memory To>
struct fill_value<To> : std::type_identity<value_of<To>> {};

}  // namespace detail

/// Sets every element of an owner, a view or a host range to `value`, and returns when that has finished. It waits and
/// throws as `memcpy` does.
///
///     curail::fill(buffer, 1.5F);
template <class To>
CURAIL_DETAIL_LOCAL void fill(To&& to, const typename detail::fill_value<To>::type& value,
                              source_location where = source_location::current()) {
  if constexpr (!detail::accepts_operands<false, To>) {
    detail::refuse_operands<false, To>();
  } else if constexpr (detail::strided<To>) {
    detail::fill_tensor_view(to, value, nullptr, where);
  } else if constexpr (detail::device_memory<To>) {
    detail::wait_for_own_stream(to, where);
    detail::fill_and_wait(detail::usable_region(to, cudaStreamLegacy, where), &reinterpret_cast<const char&>(value),
                          where);
  } else {
    detail::wait_and_fill_host(detail::usable_region(to, cudaStreamLegacy, where), value, where);
  }
}

/// Queues a fill on the stream, after the earlier work on the memory, and does not wait. The memory is anything but an
/// ordinary host range, and the value has been read when the call returns.
template <detail::stream_like Stream, class To>
CURAIL_DETAIL_LOCAL void fill_async(Stream&& stream, To&& to, const typename detail::fill_value<To>::type& value,
                                    source_location where = source_location::current()) {
  if constexpr (!detail::accepts_operands<true, To>) {
    detail::refuse_operands<true, To>();
  } else if constexpr (detail::strided<To>) {
    const stream_ref queue = stream;
    detail::require_alive(queue, where);
    detail::fill_tensor_view(to, value, &queue, where);
  } else {
    static_assert(detail::device_memory<To>,
                  "curail: a stream cannot fill ordinary host memory; use fill, or a pinned_buffer");
    const stream_ref queue = stream;
    detail::require_alive(queue, where);
    detail::queue_fill(detail::usable_region(to, detail::native(queue), where), &reinterpret_cast<const char&>(value),
                       queue, where);
  }
}

}  // namespace curail::inline CURAIL_DETAIL_ABI
