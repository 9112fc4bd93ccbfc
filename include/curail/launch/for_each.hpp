// Loops that need no named kernel. nvcc wants --extended-lambda for a __device__ lambda; a functor needs no flag.
#pragma once

#include <cstddef>
#include <curail/core/extents.hpp>
#include <curail/kernel/grid_stride.hpp>
#include <curail/launch/launch.hpp>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail::inline CURAIL_DETAIL_MODE {

/// Static, so that each shared library has its own; nvcc 12 warns of hidden visibility on a kernel template.
template <class Size, class Body>
static __global__ void for_each_kernel(Size size, Body body) {
  for (const auto at : grid_stride(size)) body(at);
}

/// `Index` is 32 bits where that is enough, since dividing 64 takes several times as long.
template <class Index, int Rank, class Body, std::size_t... Axis>
__device__ __forceinline__ void call_at(Index place, const extents<Rank>& sides, Body& body,
                                        std::index_sequence<Axis...> /*axes*/) {
  std::size_t at[Rank];
  for (int axis = Rank - 1; axis > 0; --axis) {
    at[axis] = place % static_cast<Index>(sides[axis]);
    place /= static_cast<Index>(sides[axis]);
  }
  at[0] = place;
  body(at[Axis]...);
}

template <int Rank, class Body>
static __global__ void for_each_index_kernel(extents<Rank> sides, Body body) {
  for (const std::size_t place : grid_stride(sides.size())) {
    if (sides.size() <= UINT32_MAX) {
      call_at(static_cast<unsigned>(place), sides, body, std::make_index_sequence<Rank>());
    } else {
      call_at(place, sides, body, std::make_index_sequence<Rank>());
    }
  }
}

template <int Rank, class Body>
CURAIL_DETAIL_LOCAL void launch_for_each_index(const extents<Rank>& sides, stream_ref stream, const Body& body,
                                               source_location where) {
  static_assert(compiles_kernels<Body>, "curail: for_each makes a kernel; call it from a .cu file");
  launch_plan plan = covering({element_count(sides, where), 1, 1}, 1, 256, where);
  plan.grid.x = smaller(plan.grid.x, limits::grid_x);
  plan.stream = stream;
  detail::launch_function<void>(plan, for_each_index_kernel<Rank, Body>, sides, body);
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

/// Queues a kernel that calls `body(i)` for every size_t i below `count`, in no order. It does not wait, and throws as
/// `launch` does. The body is a functor, or a `__device__` lambda if nvcc has `--extended-lambda`.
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

/// Queues body(i, j, ...), with a size_t for each axis, for every element of a tensor of these extents. Neighbouring
/// threads differ in the last index.
///
///     curail::for_each(out.extents(), [=] __device__(std::size_t row, std::size_t column) { out(row, column) = 1; });
template <int Rank, class Body>
CURAIL_DETAIL_LOCAL void for_each(const extents<Rank>& sides, const Body& body,
                                  source_location where = source_location::current()) {
  detail::launch_for_each_index(sides, {}, body, where);
}

/// Queues body(i, j, ...) on a stream, for every element of a tensor of these extents.
template <detail::stream_like Stream, int Rank, class Body>
CURAIL_DETAIL_LOCAL void for_each(Stream&& stream, const extents<Rank>& sides, const Body& body,
                                  source_location where = source_location::current()) {
  detail::launch_for_each_index(sides, stream, body, where);
}

}  // namespace CURAIL_DETAIL_MODE
}  // namespace curail::inline CURAIL_DETAIL_ABI
