#pragma once

#include <cstddef>
#include <curail/memory/device_buffer.hpp>
#include <curail/memory/stream_buffer.hpp>
#include <curail/runtime/device.hpp>
#include <curail/view/append_view.hpp>
#include <exception>
#include <type_traits>

namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_MODE {

/// Lets kernels add elements to the spare capacity of a linear buffer, which must outlive it. It reaches a kernel as an
/// append_view. Any number of launches may share it before a commit, and it can be used again after one.
///
///     kept.reserve(in.size());
///     curail::appender to_kept(kept);
///     curail::launch(curail::cover<256>(in.size()), keep_even, in, to_kept);
///     to_kept.commit();
template <class Buffer>
class appender {
 public:
  using value_type = typename Buffer::value_type;
  using curail_parameter = append_view<value_type>;

  /// Allocates a counter on the buffer's device. It waits, unless the buffer is a stream_buffer.
  explicit appender(Buffer& buffer, source_location where = source_location::current()) : buffer_(buffer) {
    const detail::device_scope scope(buffer.device_index(), where);
    if constexpr (is_stream_ordered) count_ = counter(buffer.stream(), 0, where);
    count_.resize(1, where);
  }

  /// Tells the failure handler if a view has been taken since the last commit, since its elements are then lost.
  ~appender() {
    if (!is_pending_ || std::uncaught_exceptions() != 0) return;
    detail::hand_to_failure_handler(
        usage_error("curail: an appender was destroyed without a commit, so what kernels gave it is lost", {}));
  }

  appender(const appender&) = delete;
  appender& operator=(const appender&) = delete;

  /// Throws usage_error if the buffer has changed since a view was taken that has not been committed.
  [[nodiscard]] append_view<value_type> view(source_location where = source_location::current()) {
    if (is_pending_) require_unchanged(where);
    const device_span<value_type> room(buffer_.data() + buffer_.size(), buffer_.capacity() - buffer_.size(), where);
    viewed_ = state();
    is_pending_ = true;
    return {room, count_.span()};
  }

  operator append_view<value_type>() & { return view({}); }

  /// Waits for the device, or for a stream_buffer's own stream. Then it makes the kernels' elements part of the buffer,
  /// and returns how many they were. Throws capacity_error if they did not all fit, and usage_error if the buffer was
  /// changed meanwhile. After those, or a kernel_fault, it has added none and is ready for another try.
  std::size_t commit(source_location where = source_location::current()) { return commit_after(nullptr, where); }

  /// The same, but it waits for the stream that the kernels are on, and not for the whole device.
  std::size_t commit(stream_ref stream, source_location where = source_location::current()) {
    return commit_after(&stream, where);
  }

 private:
  static constexpr bool is_stream_ordered = requires(Buffer& buffer) { buffer.stream(); };
  using counter =
      std::conditional_t<is_stream_ordered, stream_buffer<unsigned long long>, device_buffer<unsigned long long>>;

  std::size_t commit_after(const stream_ref* stream, source_location where) {
    detail::require_no_capture("committing an appender", where);
    is_pending_ = false;
    const std::size_t added = take_count(stream, where);
    if (added == 0) return 0;
    require_unchanged(where);
    const std::size_t needed = buffer_.size() + added;
    if (needed > buffer_.capacity()) {
      const detail::text problem(
          "kernels appended %zu elements to %zu, and the capacity is %zu; reserve %zu and run them again", added,
          buffer_.size(), buffer_.capacity(), needed);
      throw capacity_error(needed, detail::sentence(problem, where).c_str(), where);
    }
    buffer_.resize(needed, uninitialized, where);
    return added;
  }

  struct buffer_state {
    const value_type* data;
    std::size_t size, capacity;
    bool operator==(const buffer_state&) const = default;
  };

  [[nodiscard]] buffer_state state() const noexcept { return {buffer_.data(), buffer_.size(), buffer_.capacity()}; }

  void require_unchanged(source_location where) const {
    if (state() == viewed_) return;
    detail::refuse(
        detail::text("the buffer had size %zu and capacity %zu when kernels were given its appender, and has "
                     "been changed to %zu and %zu; commit before changing it",
                     viewed_.size, viewed_.capacity, buffer_.size(), buffer_.capacity()),
        where);
  }

  /// Leaves the counter at 0, also when the wait throws a kernel's fault.
  std::size_t take_count(const stream_ref* stream, source_location where) {
    unsigned long long count[1] = {};
    try {
      if (stream != nullptr) {
        stream->synchronize(where);
      } else if (!is_stream_ordered) {
        const detail::device_scope scope(count_.device_index(), where);
        curail::synchronize(where);
      }
      copy_count(count, count_, where);
    } catch (const kernel_fault& fault) {
      if (!fault.is_sticky()) reset_count(where);
      throw;
    }
    if (count[0] != 0) reset_count(where);
    return count[0];
  }

  void reset_count(source_location where) {
    const unsigned long long zero[1] = {};
    copy_count(count_, zero, where);
  }

  /// A stream_buffer's counter stays on its stream, so that this works inside require_streams.
  template <class To, class From>
  void copy_count(To& to, const From& from, source_location where) const {
    if constexpr (is_stream_ordered) {
      curail::memcpy_async(count_.stream(), to, from, where);
      count_.stream().synchronize(where);
    } else {
      curail::memcpy(to, from, where);
    }
  }

  Buffer& buffer_;
  counter count_;
  buffer_state viewed_{};
  bool is_pending_ = false;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_MODE
