// Misuses of a tensor view, as plain data, so that kernel and host report them with the same message.
#pragma once

#include <cstddef>
#include <curail/core/message.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

struct tensor_problem {
  enum kind : int {
    none,
    bad_index,
    bad_axis,
    repeated_axis,
    bad_slice,
    bad_extent,
    other_size,
    needs_copy,
    not_rows,
    too_far,
    not_shared,
    copied_map,
    misaligned_tile,
    tile_before_start,
  };

  kind what = none;
  int axis = -1;
  std::ptrdiff_t found = 0;
  std::ptrdiff_t limit = 0;
  std::ptrdiff_t end = 0;   ///< Of a slice that begins at `found`.
  std::ptrdiff_t step = 0;  ///< Of that slice.
};

[[gnu::cold, gnu::noinline]] inline text problem_text(const tensor_problem& problem) noexcept {
  const auto [what, axis, found, limit, end, step] = problem;
  switch (what) {
    case tensor_problem::bad_axis: return text("axis %td is outside 0 to %td", found, limit - 1);
    case tensor_problem::repeated_axis: return text("a permutation names axis %d twice", axis);
    case tensor_problem::bad_slice:
      return text("slice %td:%td:%td %s extent %td of axis %d", found, end, step,
                  step == 0 ? "has a step of 0 in" : "does not fit in", limit, axis);
    case tensor_problem::bad_extent: return text("extent %td of axis %d is negative", found, axis);
    case tensor_problem::other_size:
      if (found < 0) return text("the extents have too many elements to count, and the memory has %td", limit);
      return text("the extents have %td elements, and the memory has %td", found, limit);
    case tensor_problem::needs_copy:
      return text("the reshape would need a copy, since axis %d has stride %td and not %td", axis, found, limit);
    case tensor_problem::not_rows:
      return text("contiguous_rows needs stride 1 on the last axis, and axis %d has stride %td", axis, found);
    case tensor_problem::too_far:
      return text("32-bit offsets reach %td elements, and the view needs %td", limit, found);
    case tensor_problem::not_shared: return "a tile or a cluster_view needs memory that is __shared__";
    case tensor_problem::copied_map:
      return "a tile_map was copied; declare the kernel's parameter const __grid_constant__, and pass it on by "
             "reference";
    case tensor_problem::misaligned_tile:
      return text("a tile begins at %td on axis %d, and must begin at a multiple of %td, which is 16 bytes", found,
                  axis, limit);
    case tensor_problem::tile_before_start:
      return text("a tile is stored from %td on axis %d, and only a load may begin below 0", found, axis);
    default: return text("index %td is outside extent %td of axis %d", found, limit, axis);
  }
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
