// A tensor view beside the list of the offsets that it should select, worked out with no strides at all.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>
#include <vector>

#include "support/support.cuh"

namespace support {

template <class T, int Rank>
struct modelled_view {
  using index = std::array<std::size_t, Rank>;

  /// Calls visit(index) in row-major order.
  template <class Visit>
  static void for_indices(const index& sides, Visit visit) {
    const std::size_t count = std::accumulate(sides.begin(), sides.end(), std::size_t{1}, std::multiplies());
    for (std::size_t place = 0; place < count; ++place) {
      index at{};
      for (std::size_t rest = place, axis = Rank; axis-- > 0; rest /= sides[axis]) at[axis] = rest % sides[axis];
      visit(at);
    }
  }

  template <std::size_t Count>
  static cr::extents<int{Count}> as_extents(const std::array<std::size_t, Count>& values) {
    return std::apply([](auto... each) { return cr::extents<int{Count}>(each...); }, values);
  }

  [[nodiscard]] std::size_t offset_at(const index& at) const {
    std::size_t place = 0;
    for (std::size_t axis = 0; axis < Rank; ++axis) place = (place * sides[axis]) + at[axis];
    return offsets[place];
  }

  [[nodiscard]] modelled_view slice(std::size_t axis, long begin, long end, long step) const {
    std::vector<std::size_t> picked;
    for (long i = begin; step > 0 ? i < end : i > end; i += step) picked.push_back(static_cast<std::size_t>(i));
    modelled_view part{view.slice(axis, begin, end, step), sides, {}};
    part.sides[axis] = picked.size();
    for_indices(part.sides, [&](index at) {
      at[axis] = picked[at[axis]];
      part.offsets.push_back(offset_at(at));
    });
    return part;
  }

  [[nodiscard]] modelled_view random_slice(generator& random) const {
    const std::size_t axis = random.between(0, Rank - 1);
    if (sides[axis] == 0) return slice(axis, -1, -1, -1);
    const auto low = static_cast<long>(random.between(0, sides[axis] / 3));
    const auto high =
        static_cast<long>(random.between(random.between(0, 30) == 0 ? 0 : (2 * sides[axis] + 2) / 3, sides[axis]));
    const auto step = static_cast<long>(std::max<std::size_t>(random.between(0, 3), 1));
    return random.between(0, 2) == 0 && high > 0 ? slice(axis, high - 1, low - 1, -step) : slice(axis, low, high, step);
  }

  [[nodiscard]] modelled_view random_permutation(generator& random) const {
    index axes{};
    std::iota(axes.begin(), axes.end(), 0);
    for (std::size_t axis = 1; axis < Rank; ++axis) std::swap(axes[axis], axes[random.between(0, axis)]);
    modelled_view moved{view.permute(as_extents(axes)), {}, {}};
    for (std::size_t axis = 0; axis < Rank; ++axis) moved.sides[axis] = sides[axes[axis]];
    for_indices(moved.sides, [&](const index& at) {
      index old{};
      for (std::size_t axis = 0; axis < Rank; ++axis) old[axes[axis]] = at[axis];
      moved.offsets.push_back(offset_at(old));
    });
    return moved;
  }

  [[nodiscard]] auto select(std::size_t axis, std::size_t at) const {
    modelled_view<T, Rank - 1> part{
        view.select(axis, at), {}, slice(axis, static_cast<long>(at), static_cast<long>(at) + 1, 1).offsets};
    for (std::size_t kept = 0; kept + 1 < Rank; ++kept) part.sides[kept] = sides[kept < axis ? kept : kept + 1];
    return part;
  }

  /// Whether some strides give the offsets: whether a step along an axis always moves by the same distance.
  [[nodiscard]] bool is_affine() const {
    bool all = true;
    for_indices(sides, [&](const index& at) {
      std::size_t sum = offsets[0];
      for (std::size_t axis = 0; axis < Rank; ++axis) {
        index unit{};
        unit[axis] = std::min<std::size_t>(at[axis], 1);
        sum += at[axis] * (offset_at(unit) - offsets[0]);
      }
      all = all && sum == offset_at(at);
    });
    return all;
  }

  cr::tensor_view<T, Rank> view;
  index sides;
  std::vector<std::size_t> offsets;
};

template <class T, std::size_t Rank>
modelled_view<T, int{Rank}> model_of(cr::device_span<T> memory, const std::array<std::size_t, Rank>& sides) {
  modelled_view<T, int{Rank}> whole{
      {memory, modelled_view<T, 1>::as_extents(sides)}, sides, std::vector<std::size_t>(memory.size())};
  std::iota(whole.offsets.begin(), whole.offsets.end(), 0);
  return whole;
}

}  // namespace support
