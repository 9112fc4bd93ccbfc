// What becomes of a bad use of a tensor view: on the host, in a checked kernel and in an unchecked one.
#pragma once

#include <cstddef>
#include <curail/core/tensor_problem.hpp>
#include <curail/view/bounds.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_MODE {

/// An unchecked kernel trusts indices, as in an access, and traps on other misuses, which have no valid result.
enum class if_unchecked { trust, trap };

/// The first of several indices. Captures the caller's source location for a function that ends in a pack.
struct located_index {
  template <integer_like Index>
  __host__ __device__ constexpr located_index(Index index, source_location here = source_location::current()) noexcept
      : value(static_cast<std::size_t>(index)), where(here) {}

  std::size_t value;
  source_location where;
};

template <class Site>
__device__ void report_in_kernel(const tensor_problem& problem, Site site) noexcept {
  const auto as_size = [](std::ptrdiff_t value) { return static_cast<std::size_t>(value); };
  fault(site, 1, triple{as_size(problem.found), as_size(problem.end), as_size(problem.step)},
        triple{as_size(problem.limit), 1, 1}, problem.axis, problem.what);
}

template <if_unchecked Rule, class Site>
__device__ bool is_allowed_in_kernel(const tensor_problem& problem, [[maybe_unused]] Site site) noexcept {
  if (problem.what == tensor_problem::none) return true;
  if constexpr (is_checked && compiles_kernels<Site>) {
    report_in_kernel(problem, site);
    return false;
  } else {
    if constexpr (Rule == if_unchecked::trap) CURAIL_DETAIL_ON_DEVICE_ELSE(__trap(), void());
    return true;
  }
}

/// True if there is no problem. On the host, a problem throws usage_error.
template <if_unchecked Rule>
__host__ __device__ bool is_allowed(const tensor_problem& problem, source_location where) {
  return CURAIL_DETAIL_ON_DEVICE_ELSE(
      is_allowed_in_kernel<Rule>(problem, where),
      problem.what == tensor_problem::none || (refuse(problem_text(problem), where), false));
}

/// The first of the indices that is outside its axis.
template <std::size_t Count, class Layout>
__host__ __device__ constexpr tensor_problem index_problem(const std::size_t (&at)[Count],
                                                           const Layout& layout) noexcept {
  tensor_problem first;
  for (int axis = int{Count} - 1; axis >= 0; --axis) {
    const std::ptrdiff_t extent = layout.axes[axis].extent;
    if (at[axis] >= static_cast<std::size_t>(extent)) {
      first = {tensor_problem::bad_index, axis, static_cast<std::ptrdiff_t>(at[axis]), extent};
    }
  }
  return first;
}

/// Whether the access may go ahead. Always true, at no cost, unless accesses are checked.
template <std::size_t Count, class Layout>
__device__ __forceinline__ bool in_tensor([[maybe_unused]] const std::size_t (&at)[Count],
                                          [[maybe_unused]] const Layout& layout,
                                          [[maybe_unused]] access_site site) noexcept {
  require_device_code<Layout>();
  if constexpr (is_checked && compiles_kernels<Layout>) {
    bool is_inside = true;
    for (std::size_t axis = 0; axis < Count; ++axis)
      is_inside &= at[axis] < static_cast<std::size_t>(layout.axes[axis].extent);
    if (!is_inside) [[unlikely]] {
      report_in_kernel(index_problem(at, layout), site);
      return false;
    }
  }
  return true;
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_MODE
