#pragma once

#include <cstddef>
#include <curail/memory/device_buffer.hpp>
#include <curail/memory/stream_buffer.hpp>
#include <curail/runtime/device.hpp>
#include <curail/view/append_view.hpp>
#include <exception>
#include <type_traits>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_TYPES {

/// Lets kernels add elements to the spare capacity of a linear buffer, or rows to that of several, which must outlive
/// it. It reaches a kernel as an append_view. Any number of launches may share it before a commit, and it can be used
/// again after one.
///
///     kept.reserve(in.size());
///     curail::appender to_kept(kept);
///     curail::launch(curail::cover<256>(in.size()), keep_even, in, to_kept);
///     to_kept.commit();
template <class Buffer, class... Others>
class appender {
 public:
  /// The type of the first buffer's elements.
  using value_type = typename Buffer::value_type;
  using curail_parameter = append_view<value_type, typename Others::value_type...>;

  /// Allocates a counter on the buffer's device, and waits for that. Throws usage_error if a buffer is given twice.
  explicit appender(Buffer& buffer, Others&... others, source_location where = source_location::current())
      : buffer_(buffer), columns_{&buffer, &others...} {
    for (std::size_t later = 1; later < width; ++later) {
      for (std::size_t earlier = 0; earlier < later; ++earlier) {
        if (columns_[earlier] == columns_[later])
          detail::refuse("an appender was given one buffer for two columns", where);
      }
    }
    detail::require_no_capture("making an appender", where);
    const detail::device_scope scope(buffer.device_index(), where);
    if constexpr (is_stream_ordered) counters_ = counter_buffer(buffer.stream(), 0, where);
    counters_.resize(2, uninitialized, where);
    transfer(counters_, seen_, where);
  }

  /// If kernels have been given a view since the last commit, their elements are lost. That is a usage_error, which
  /// goes to the failure handler or to the next wait.
  ~appender() {
    if ((!is_pending_ && !has_new_launch()) || std::uncaught_exceptions() != 0) return;
    detail::report(
        usage_error("curail: an appender was destroyed without a commit, so what kernels gave it is lost", {}));
  }

  appender(const appender&) = delete;
  appender& operator=(const appender&) = delete;

  /// A view for a lambda to capture. It stays valid through commits and `clear`, until one fails or the buffer is
  /// changed in another way. Throws usage_error if that happened while an earlier view's elements were uncommitted, or
  /// if the buffers differ in size.
  [[nodiscard]] curail_parameter view(source_location where = source_location::current()) {
    detail::give_out(counters_);
    may_have_raw_kernels_ = true;
    return curail_view(where);
  }

  [[nodiscard]] curail_parameter curail_view(source_location where) {
    if (state() != expected_) {
      if (is_pending_) refuse_change(where);
      current_ = 1 - current_;
      expected_ = state();
    }
    const std::size_t size = common_size(where), capacity = least_capacity();
    is_pending_ = true;
    return with_columns([&](auto&... column) {
      return curail_parameter({column.curail_tag(), column.curail_data(), capacity}..., counters_.subspan(current_, 1),
                              size - seen_[current_]);
    });
  }

  /// Converts to `view()`, which is how it reaches a kernel.
  operator curail_parameter() & { return view({}); }

  /// Waits for the kernels that were given a view, as `memcpy` would, and for the whole device if only raw launches
  /// can have had one. Then it makes their elements part of the buffer,
  /// and returns how many they were. Throws capacity_error if they did not all fit, and usage_error if the buffer was
  /// changed meanwhile. After those, or a kernel_fault, it has added none and is ready for another try.
  std::size_t commit(source_location where = source_location::current()) { return commit_after(nullptr, where); }

  /// Commits after waiting for the stream that raw launches used, and never for the whole device.
  std::size_t commit(stream_ref stream, source_location where = source_location::current()) {
    return commit_after(&stream, where);
  }

  /// Commits, and then empties the buffer in a way that keeps the views valid, such as one in a graph.
  void clear(source_location where = source_location::current()) {
    commit(where);
    if (state() == expected_) {
      unsigned long long rewound[] = {seen_[0], seen_[1]};
      rewound[current_] -= buffer_.size();
      transfer(counters_, rewound, where);
      seen_[current_] = rewound[current_];
      for (column_state& column : expected_.columns) column.size = 0;
    }
    with_columns([](auto&... column) { (column.clear(), ...); });
  }

 private:
  static constexpr bool is_stream_ordered = requires(Buffer& buffer) { buffer.stream(); };
  using counter_buffer =
      std::conditional_t<is_stream_ordered, stream_buffer<unsigned long long>, device_buffer<unsigned long long>>;

  static constexpr std::size_t width = 1 + sizeof...(Others);

  struct column_state {
    bool operator==(const column_state&) const = default;

    const void* data;
    std::size_t size, capacity;
  };

  struct buffer_state {
    bool operator==(const buffer_state&) const = default;

    column_state columns[width];
    bool has_valid_views = true;
  };

  template <class Work>
  auto with_columns(Work work) const {
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      return work(buffer_, *static_cast<Others*>(columns_[1 + Index])...);
    }(std::index_sequence_for<Others...>());
  }

  [[nodiscard]] buffer_state state() const noexcept {
    return with_columns(
        [](auto&... column) { return buffer_state{{{column.curail_data(), column.size(), column.capacity()}...}}; });
  }

  [[nodiscard]] std::size_t least_capacity() const noexcept {
    std::size_t least = buffer_.capacity();
    for (const column_state& column : state().columns) least = detail::smaller(least, column.capacity);
    return least;
  }

  [[nodiscard]] std::size_t common_size(source_location where) const {
    for (const column_state& column : state().columns) {
      if (column.size == buffer_.size()) continue;
      detail::refuse(
          detail::text("an appender's buffers must have one size, and have %zu and %zu", buffer_.size(), column.size),
          where);
    }
    return buffer_.size();
  }

  [[noreturn]] void refuse_change(source_location where) const {
    detail::refuse(
        detail::text(
            "kernels were given an append_view from before a failed commit or a change of the buffer, which now has "
            "size %zu and capacity %zu; commit before a change, and take a new view after it",
            buffer_.size(), buffer_.capacity()),
        where);
  }

  std::size_t commit_after(const stream_ref* stream, source_location where) {
    detail::require_no_capture("committing an appender", where);
    const bool is_unchanged = state() == expected_;
    const unsigned long long before[] = {seen_[0], seen_[1]};
    is_pending_ = expected_.has_valid_views = false;  // Views are invalid until the commit succeeds.
    read_counters(stream, where);

    const std::size_t added = seen_[current_] - before[current_];
    if (seen_[1 - current_] != before[1 - current_] || (added != 0 && !is_unchanged)) refuse_change(where);
    const std::size_t needed = buffer_.size() + added;
    if (needed > least_capacity()) {
      const detail::text problem(
          "kernels appended %zu elements to %zu, and the capacity is %zu; reserve %zu and run them again", added,
          buffer_.size(), least_capacity(), needed);
      throw capacity_error(needed, detail::sentence(problem, where).c_str(), where);
    }
    with_columns([&](auto&... column) { (column.resize(column.size() + added, uninitialized, where), ...); });
    if (is_unchanged) expected_ = state();
    return added;
  }

  /// Reads the counters even if the wait throws kernel_fault, so that the next commit skips that kernel's elements.
  void read_counters(const stream_ref* stream, source_location where) {
    try {
      if (stream != nullptr) {
        stream->synchronize(where);
      } else if (!is_stream_ordered && may_have_raw_kernels_ && !has_new_launch()) {
        const detail::device_scope scope(counters_.device_index(), where);
        curail::synchronize(where);
      }
      transfer(seen_, counters_, where);
    } catch (const kernel_fault& fault) {
      if (!fault.is_sticky()) transfer(seen_, counters_, where);
      throw;
    }
  }

  [[nodiscard]] bool has_new_launch() const noexcept {
    return detail::last_use_of(counters_.curail_tag()) > last_transfer_;
  }

  /// A stream_buffer's counters stay on a stream, so that this works inside require_streams.
  template <class To, class From>
  void transfer(To& to, const From& from, source_location where) {
    if constexpr (is_stream_ordered) curail::memcpy_async(counters_.stream(), to, from, where);
    last_transfer_ = detail::last_use_of(counters_.curail_tag());
    if constexpr (is_stream_ordered) {
      counters_.stream().synchronize(where);
    } else {
      curail::memcpy(to, from, where);
    }
  }

  Buffer& buffer_;
  void* columns_[width];
  /// Two running counters. Valid views use the current one, so a change in the other reveals a stale view.
  counter_buffer counters_;
  unsigned long long seen_[2]{};
  unsigned current_ = 0;
  buffer_state expected_ = state();
  detail::tick last_transfer_ = 0;
  bool is_pending_ = false;
  bool may_have_raw_kernels_ = false;
};

/// Takes the types from the buffers.
template <detail::owner... Buffers>
appender(Buffers&...) -> appender<Buffers...>;

}  // namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_TYPES
