// Whether a strided copy would write an element twice, or one that it also reads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/copy/strided_region.hpp>
#include <initializer_list>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// A bounded subset-sum solver: the sums made by taking each step up to a given number of times.
class step_sums {
 public:
  static constexpr std::size_t most_tries = 1 << 20;

  void add(std::size_t step, std::size_t times) noexcept {
    if (step == 0 || times == 0) return;
    int place = 0;
    while (place < count_ && terms_[place].step > step) ++place;
    if (place == count_ || terms_[place].step != step) {
      for (int at = count_++; at > place; --at) terms_[at] = terms_[at - 1];
      terms_[place] = {step, 0, terms_[place].reach};
    }
    terms_[place].times += times;
    for (int at = 0; at <= place; ++at) terms_[at].reach += step * times;
  }

  /// Whether `sum` can be made; true on giving up. Slices of one tensor take a few tries per axis: their steps nest.
  // NOLINTNEXTLINE(misc-no-recursion): one level for each step.
  bool may_include(std::size_t sum, int first = 0) noexcept {
    if (first == count_) return sum == 0;
    // The longer steps add only multiples of their common divisor, so the shorter ones must supply the remainder.
    std::size_t divisor = 0;
    for (int at = first; at < count_; ++at) {
      divisor = common_divisor(divisor, terms_[at].step);
      if (sum % divisor > terms_[at + 1].reach) return false;
    }
    const term& longest = terms_[first];
    const std::size_t rest = terms_[first + 1].reach;
    const std::size_t most = smaller(longest.times, sum / longest.step);
    for (std::size_t times = sum > rest ? divide_rounding_up(sum - rest, longest.step) : 0; times <= most; ++times) {
      if (++tries_ > most_tries || may_include(sum - (times * longest.step), first + 1)) return true;
    }
    return false;
  }

  [[nodiscard]] bool has_given_up() const noexcept { return tries_ > most_tries; }

  static constexpr std::size_t common_divisor(std::size_t left, std::size_t right) noexcept {
    while (right != 0) left = std::exchange(right, left % right);
    return left;
  }

 private:
  struct term {
    std::size_t step, times;
    std::size_t reach;  ///< The largest sum of this step and the shorter ones.
  };

  term terms_[(2 * most_axes) + 2]{};  ///< Longest first.
  int count_ = 0;
  std::size_t tries_ = 0;
};

/// An axis whose step is less than the span of the shorter steps, or -1, in which case no two elements share a byte.
inline int aliasing_axis(const strided_region& memory) noexcept {
  for (int axis = 0; axis < memory.rank; ++axis) {
    const std::size_t step = magnitude(memory.steps[axis]);
    std::size_t reach = memory.element_bytes;
    for (int other = 0; other < memory.rank; ++other) {
      const std::size_t shorter = magnitude(memory.steps[other]);
      if (other != axis && shorter <= step) reach += (memory.sides[other] - 1) * shorter;
    }
    if (memory.sides[axis] > 1 && step < reach) return axis;
  }
  return -1;
}

/// Throws usage_error if two elements of a region that is not empty may share a byte.
inline void require_distinct_elements(const strided_region& memory, source_location where) {
  const int axis = aliasing_axis(memory);
  if (axis < 0) return;
  std::ptrdiff_t strides[most_axes]{};
  for (int at = 0; at < memory.rank; ++at) strides[at] = memory.steps[at] / to_signed(memory.element_bytes);
  refuse(text("the elements of a destination with extents %s and strides %s may alias along axis %d; select one index "
              "of that axis",
              list_text(memory.sides, memory.rank).c_str(), list_text(strides, memory.rank).c_str(), axis),
         where);
}

/// Throws usage_error if the regions, which are not empty, share a byte: if steps up from the lowest byte of one and
/// down from the highest of the other can meet.
inline void require_disjoint(const strided_region& to, const strided_region& from, source_location where) {
  auto lowest = reinterpret_cast<std::uintptr_t>(to.data);
  auto end = reinterpret_cast<std::uintptr_t>(from.data) + from.element_bytes;
  std::size_t unit = step_sums::common_divisor(to.element_bytes, lowest < end ? end - lowest : lowest - end);
  step_sums sums;
  for (int axis = 0; axis < to.rank; ++axis) {
    const std::size_t times = to.sides[axis] - 1;
    if (to.steps[axis] < 0) lowest -= times * magnitude(to.steps[axis]);
    if (from.steps[axis] > 0) end += times * magnitude(from.steps[axis]);
    for (const std::ptrdiff_t step : {to.steps[axis], from.steps[axis]}) {
      sums.add(magnitude(step), times);
      unit = step_sums::common_divisor(unit, magnitude(step));
    }
  }
  sums.add(unit, 2 * ((to.element_bytes / unit) - 1));  // Within the elements, if they can overlap in part.
  if (end <= lowest || !sums.may_include(end - unit - lowest)) return;
  refuse(text("cannot copy extents %s into elements that %s them; go through a second tensor",
              list_text(to.sides, to.rank).c_str(),
              sums.has_given_up() ? "are too intricately interleaved with" : "overlap"),
         where);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
