// Loops that need no named kernel. nvcc wants --extended-lambda for a __device__ lambda; a functor needs no flag.
#pragma once

#include <cstddef>
#include <curail/kernel/grid_stride.hpp>
#include <curail/launch/launch.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail::inline CURAIL_DETAIL_MODE {

/// Static, so that each shared library has its own; nvcc 12 warns of hidden visibility on a kernel template.
template <class Size, class Body>
static __global__ void for_each_kernel(Size size, Body body) {
  for (const auto at : grid_stride(size)) body(at);
}

template <int Rank, class Size, class Body>
CURAIL_DETAIL_LOCAL void launch_for_each(Size size, stream_ref stream, const Body& body, source_location where) {
  static_assert(compiles_kernels<Body>, "curail: for_each makes a kernel; call it from a .cu file");
  const triple sides = padded(shape<Rank>(size), 1);
  static_cast<void>(element_count(sides, where));
  launch_plan plan = covering(sides, Rank, Rank == 1 ? launch_shape(256) : launch_shape(32, 8), where);
  plan.grid = {smaller(plan.grid.x, limits::grid_x), smaller(plan.grid.y, limits::grid_yz),
               smaller(plan.grid.z, limits::grid_yz)};
  plan.stream = stream;
  detail::launch_function<void>(plan, for_each_kernel<Size, Body>, size, body);
}

}  // namespace detail::inline CURAIL_DETAIL_MODE

inline namespace CURAIL_DETAIL_MODE {

/// Queues body(i) for every size_t i below `count`, in no order. It is a launch: it does not wait.
///
///     curail::for_each(values.size(), [=] __device__(std::size_t i) { values[i] *= 2; });
template <class Body>
CURAIL_DETAIL_LOCAL void for_each(detail::any_count count, const Body& body,
                                  source_location where = source_location::current()) {
  detail::launch_for_each<1>(count.value, {}, body, where);
}

/// Queues body(coord<Rank>) for every position in `size`.
template <int Rank, class Body>
CURAIL_DETAIL_LOCAL void for_each(const shape<Rank>& size, const Body& body,
                                  source_location where = source_location::current()) {
  detail::launch_for_each<Rank>(size, {}, body, where);
}

/// Queues body(i) on a stream, for every size_t i below `count`.
template <detail::stream_like Stream, class Body>
CURAIL_DETAIL_LOCAL void for_each(Stream&& stream, detail::any_count count, const Body& body,
                                  source_location where = source_location::current()) {
  detail::launch_for_each<1>(count.value, stream, body, where);
}

/// Queues body(coord<Rank>) on a stream, for every position in `size`.
template <detail::stream_like Stream, int Rank, class Body>
CURAIL_DETAIL_LOCAL void for_each(Stream&& stream, const shape<Rank>& size, const Body& body,
                                  source_location where = source_location::current()) {
  detail::launch_for_each<Rank>(size, stream, body, where);
}

/// The same as for_each(stream, count, body).
template <class Body>
CURAIL_DETAIL_LOCAL void for_each(detail::any_count count, stream_ref stream, const Body& body,
                                  source_location where = source_location::current()) {
  detail::launch_for_each<1>(count.value, stream, body, where);
}

/// The same as for_each(stream, size, body).
template <int Rank, class Body>
CURAIL_DETAIL_LOCAL void for_each(const shape<Rank>& size, stream_ref stream, const Body& body,
                                  source_location where = source_location::current()) {
  detail::launch_for_each<Rank>(size, stream, body, where);
}

}  // namespace CURAIL_DETAIL_MODE
}  // namespace curail::inline CURAIL_DETAIL_ABI
