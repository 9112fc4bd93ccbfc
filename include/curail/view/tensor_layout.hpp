// The arithmetic of extents and strides. An axis is found by comparing, never by indexing, so that a kernel keeps a
// view in registers even when the axis is known only at run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/core/extents.hpp>
#include <curail/core/tensor_problem.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// How many elements lie below and above a view's first one.
struct tensor_reach {
  std::size_t below = 0;
  std::size_t above = 0;
};

__host__ __device__ constexpr std::size_t magnitude(std::ptrdiff_t value) noexcept {
  return value < 0 ? 0 - static_cast<std::size_t>(value) : static_cast<std::size_t>(value);
}

struct tensor_axis {
  std::ptrdiff_t extent = 0;
  std::ptrdiff_t stride = 0;
};

template <int Rank>
struct tensor_layout {
  using axis = tensor_axis;

  /// Row-major.
  [[nodiscard]] __host__ __device__ static constexpr tensor_layout dense(const extents<Rank>& sides) noexcept {
    tensor_layout made;
    std::size_t stride = 1;
    for (int at = Rank - 1; at >= 0; --at) {
      made.axes[at] = {static_cast<std::ptrdiff_t>(sides[at]), static_cast<std::ptrdiff_t>(stride)};
      if (sides[at] != 0) stride *= sides[at];
    }
    return made;
  }

  [[nodiscard]] __host__ __device__ constexpr axis operator[](std::size_t wanted) const noexcept {
    axis found;
    for (std::size_t at = 0; at < Rank; ++at) {
      if (at == wanted) found = axes[at];
    }
    return found;
  }

  __host__ __device__ constexpr void set(std::size_t wanted, axis value) noexcept {
    for (std::size_t at = 0; at < Rank; ++at) {
      if (at == wanted) axes[at] = value;
    }
  }

  [[nodiscard]] __host__ __device__ constexpr extents<Rank> sides() const noexcept {
    extents<Rank> all;
    for (int at = 0; at < Rank; ++at) all[at] = static_cast<std::size_t>(axes[at].extent);
    return all;
  }

  /// For a layout that is not empty.
  [[nodiscard]] __host__ __device__ constexpr tensor_reach reach() const noexcept {
    tensor_reach total;
    for (const axis& each : axes) {
      const std::size_t length = static_cast<std::size_t>(each.extent - 1) * magnitude(each.stride);
      total.below += each.stride < 0 ? length : 0;
      total.above += each.stride < 0 ? 0 : length;
    }
    return total;
  }

  [[nodiscard]] __host__ __device__ constexpr bool is_dense() const noexcept {
    const tensor_layout wanted = dense(sides());
    bool same = true;
    for (int at = 0; at < Rank; ++at) same &= axes[at].extent == 1 || axes[at].stride == wanted.axes[at].stride;
    return same || sides().size() == 0;
  }

  [[nodiscard]] __host__ __device__ constexpr tensor_problem row_problem() const noexcept {
    const axis last = axes[Rank - 1];
    if (last.stride == 1 || last.extent == 1 || sides().size() == 0) return {};
    return {tensor_problem::not_rows, Rank - 1, last.stride};
  }

  [[nodiscard]] __host__ __device__ constexpr tensor_problem narrowing_problem() const noexcept {
    const tensor_reach offsets = sides().size() != 0 ? reach() : tensor_reach();
    auto most = static_cast<std::ptrdiff_t>(offsets.below < offsets.above ? offsets.above : offsets.below);
    for (const axis& each : axes) most = most < each.extent ? each.extent : most;
    return most <= INT32_MAX ? tensor_problem() : tensor_problem{tensor_problem::too_far, -1, most, INT32_MAX};
  }

  /// Fills `result` with strides that visit the same elements in the same order. Each new axis, from the last, takes
  /// its length out of a run of evenly spaced elements, and older axes may join the run only if they continue it.
  template <int NewRank>
  __host__ __device__ constexpr tensor_problem reshape(const extents<NewRank>& wanted,
                                                       tensor_layout<NewRank>& result) const noexcept {
    result = tensor_layout<NewRank>::dense(wanted);
    const tensor_problem problem = size_problem(wanted, sides().size());
    if (problem.what != tensor_problem::none || sides().size() == 0) return problem;
    axis run{1, 1};
    int next = Rank;
    for (int at = NewRank - 1; at >= 0; --at) {
      const std::ptrdiff_t length = result.axes[at].extent;
      while (run.extent % length != 0) {
        const axis older = (*this)[static_cast<std::size_t>(--next)];
        if (older.extent == 1) continue;
        if (run.extent == 1) run.stride = older.stride;
        const std::ptrdiff_t continuing = run.stride * run.extent;
        if (older.stride != continuing) return {tensor_problem::needs_copy, next, older.stride, continuing};
        run.extent *= older.extent;
      }
      result.axes[at].stride = run.stride;
      run = {run.extent / length, run.stride * length};
    }
    return {};
  }

  template <int NewRank>
  [[nodiscard]] __host__ __device__ static constexpr tensor_problem size_problem(const extents<NewRank>& wanted,
                                                                                 std::size_t count) noexcept {
    for (int at = 0; at < NewRank; ++at) {
      if (wanted[at] > largest_count) return {tensor_problem::bad_extent, at, static_cast<std::ptrdiff_t>(wanted[at])};
    }
    const std::size_t product = checked_product(wanted);
    if (product == count) return {};
    return {tensor_problem::other_size, -1, static_cast<std::ptrdiff_t>(product), static_cast<std::ptrdiff_t>(count)};
  }

  axis axes[Rank > 0 ? Rank : 1];
};

/// The indices that Python's range(begin, end, step) has.
struct index_range {
  /// Going down, the end may be -1, the place before the first element.
  [[nodiscard]] __host__ __device__ constexpr bool fits(std::ptrdiff_t extent) const noexcept {
    if (step >= 0) return step != 0 && begin >= 0 && begin <= extent && end >= 0 && end <= extent;
    const bool starts_inside = begin >= 0 && (begin < extent || (begin == extent && end == extent));
    return end >= -1 && end <= extent && (starts_inside || (extent == 0 && begin == -1));
  }

  [[nodiscard]] __host__ __device__ constexpr std::ptrdiff_t size() const noexcept {
    const std::ptrdiff_t distance = step > 0 ? end - begin : begin - end;
    return distance <= 0 ? 0
                         : static_cast<std::ptrdiff_t>(static_cast<std::size_t>(distance - 1) / magnitude(step)) + 1;
  }

  std::ptrdiff_t begin, end, step;
};

/// Throws usage_error if the layout overflows, or if it has elements and `data` is null or misaligned.
template <class T, int Rank>
void require_layout(T* data, const tensor_layout<Rank>& layout, source_location where) {
  if (element_count(layout.sides(), where) == 0) return;
  std::size_t room = largest_count / sizeof(T);
  for (const auto [extent, stride] : layout.axes) {
    if (product_exceeds(static_cast<std::size_t>(extent - 1), magnitude(stride), room)) {
      refuse(text("a stride of %td on an extent of %td takes the view past %zu bytes", stride, extent, largest_count),
             where);
    }
    room -= static_cast<std::size_t>(extent - 1) * magnitude(stride);
  }
  if (data == nullptr) refuse(text("a null pointer cannot hold %zu elements", layout.sides().size()), where);
  if (const auto address = reinterpret_cast<std::uintptr_t>(data); address % alignof(T) != 0) {
    refuse(text("the tensor at %#zx is aligned to %zu bytes, and its elements need %zu", address, address & -address,
                alignof(T)),
           where);
  }
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
