#include <cstdint>
#include <type_traits>
#include <vector>

#include "support/support.cuh"

namespace view_test {

using buffer = cr::device_buffer<int>;
static_assert(std::is_trivially_copyable_v<cr::device_span<int>> &&
              std::is_trivially_copyable_v<cr::device_view<int, 3>>);
static_assert(std::is_convertible_v<cr::device_span<int>, cr::device_span<const int>>);
static_assert(!std::is_convertible_v<cr::device_span<const int>, cr::device_span<int>>);
static_assert(!std::is_convertible_v<const buffer&, cr::device_span<int>>);
static_assert(!std::is_convertible_v<std::vector<int>&, cr::device_span<int>>);
static_assert(!std::is_convertible_v<cr::pitched_buffer<int, 2>&, cr::device_span<int>>);
static_assert(!std::is_convertible_v<cr::pitched_buffer<int, 2>&, cr::device_view<int, 3>>);

TEST_CASE("a subspan must fit") {
  buffer cells(10);
  CHECK(cells.subspan(3, 7).data() == cells.data() + 3);
  CHECK(cells.subspan(3, 7).size_bytes() == 28);
  CHECK(cells.subspan(10, 0).empty());
  CHECK_REFUSED(cells.subspan(3, 8), "8 elements from offset 3 do not fit in 10", support::at_line(__LINE__));
  CHECK_REFUSED(cells.subspan(11, 0), "offset 11");
  CHECK_REFUSED(cells.span().subspan(2, SIZE_MAX), "-1 elements");
  CHECK_REFUSED(std::as_const(cells).subspan(-1, 2), "offset -1");
}

TEST_CASE("foreign memory comes in through a span or a view") {
  int* foreign = nullptr;
  cr::check(cudaMalloc(&foreign, 6 * sizeof(int)));
  const cr::device_span<int> span(foreign, 6);
  cr::fill(span, 1);
  cr::fill(cr::device_view<int, 2>(foreign, {2, 2}, 3 * sizeof(int)), 2);
  CHECK(cr::to_vector(span) == std::vector{2, 2, 1, 2, 2, 1});

  CHECK_REFUSED(cr::device_span<int>(foreign, -1), "a count of -1");
  CHECK_REFUSED(cr::device_span<int>(nullptr, 3), "null pointer");
  CHECK_REFUSED((cr::device_view<int, 2>(foreign, {2, 2}, 4)), "a pitch of 4 bytes", "row of 8");
  CHECK_REFUSED((cr::device_view<int, 2>(foreign, {2, 2}, 9)), "multiple of 4");
  CHECK_REFUSED((cr::device_view<int, 2>(foreign, {2, 2}, -4)), "outside");
  cr::check(cudaFree(foreign));
}

TEST_CASE("a dense view has its span's size, and a subview must fit on every axis") {
  buffer cells(24);
  const cr::device_view<int, 3> box(cells, {2, 3, 4});
  CHECK((box.size() == 24 && box.pitch_bytes() == 8 && box.slice_pitch_bytes() == 24 && !box.empty()));
  CHECK(box.subview({1, 2, 3}, {1, 1, 1}).data() == cells.data() + 23);
  CHECK_REFUSED(cr::device_view(cells, cr::shape{5, 5}), "5 x 5 has 25 elements", "has 24");
  CHECK_REFUSED(cr::device_view(cells, cr::shape{4, 5}), "has 20 elements");
  CHECK_REFUSED(cr::device_view(cells, cr::shape{-4, -6}), "-4 x -6");
  CHECK_REFUSED(box.subview({1, 0, 0}, {2, 1, 1}), "2 x 1 x 1 elements from offset 1, 0, 0 do not fit in 2 x 3 x 4");
  CHECK_REFUSED(box.subview({0, 3, 0}, {1, 1, 1}), "offset 0, 3, 0");
  CHECK_REFUSED(box.subview({0, 0, 1}, {1, 1, 4}), "offset 0, 0, 1");

  std::vector<int> host(6);
  CHECK_REFUSED(cr::host_view(host, cr::shape{2, 2}), "has 4 elements", "has 6");
  CHECK_REFUSED(cr::host_view(host, cr::shape{2, 3}).subview({1, 0}, {2, 1}), "do not fit in 2 x 3");
}

}  // namespace view_test
