#include <climits>
#include <numeric>
#include <vector>

#include "support/tensor_model.hpp"

namespace tensor_test {

std::vector<int> counting(std::size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

static_assert(std::is_trivially_copyable_v<cr::tensor_view<int, 8>>);

TEST_CASE("a device_tensor is a dense owner") {
  cr::device_tensor<int, 3> box({2, 3U, std::size_t{4}}, counting(24));
  CHECK((box.size() == 24 && box.extent(1) == 3 && box.extents() == cr::extents{2, 3, 4} && box.span().size() == 24));
  CHECK((box.view().stride(0) == 12 && box.view().stride(2) == 1 && box.view().is_contiguous()));
  const auto copy = box.clone();
  const auto taken = std::move(box);
  CHECK((box.view().empty() && box.extent(0) == 0));  // NOLINT(bugprone-use-after-move)
  CHECK((copy.data() != taken.data() && copy.to_vector() == counting(24) && taken.extent(2) == 4));

  CHECK(cr::device_tensor<int, 1>({3}).to_vector() == std::vector{0, 0, 0});
  CHECK(cr::device_tensor<int, 2>({1, 2}, {5, 6}).to_vector() == std::vector{5, 6});
  const cr::device_tensor<int, 8> none({1, 2, 3, 0, 5, 6, 7, 8}, cr::uninitialized);
  CHECK((none.data() == nullptr && none.extent(7) == 8 && cr::to_vector(none.view().select(7, 7)).empty()));

  CHECK_REFUSED((cr::device_tensor<int, 2>({2, -3})), "extents (2, -3) are outside");
  CHECK_REFUSED((cr::device_tensor<int, 3>({1ULL << 32, 1ULL << 32, 0})), "extents (4294967296, 4294967296, 0)");
  CHECK_REFUSED((cr::device_tensor<int, 2>({2, 3}, counting(5))), "5 elements into extents (2, 3)");
}

TEST_CASE("what NumPy would wrap, clamp or copy is refused with the values") {
  cr::device_tensor<int, 2> matrix({3, 4});
  const auto t = matrix.view();
  CHECK_REFUSED(t.extent(2), "axis 2 is outside 0 to 1", support::at_line(__LINE__));
  CHECK_REFUSED(t.stride(-1), "axis -1 is outside 0 to 1");
  CHECK_REFUSED(t.select(2, 0), "axis 2");
  CHECK_REFUSED(t.select(1, 4), "index 4 is outside extent 4 of axis 1");
  CHECK_REFUSED(t.select(0, -1), "index -1 is outside extent 3 of axis 0");
  CHECK_REFUSED(t.slice(1, 0, 5), "slice 0:5:1 does not fit in extent 4 of axis 1");
  CHECK_REFUSED(t.slice(1, -2, 4), "slice -2:4:1");
  CHECK_REFUSED(t.slice(1, 0, -1), "slice 0:-1:1");
  CHECK_REFUSED(t.slice(1, 4, 0, -1), "slice 4:0:-1");
  CHECK_REFUSED(t.slice(1, -1, -1, -1), "slice -1:-1:-1");
  CHECK_REFUSED(t.slice(1, 3, -2, -1), "slice 3:-2:-1");
  CHECK_REFUSED(t.slice(1, 0, 4, 0), "step of 0");
  CHECK_REFUSED(t.permute({1, 1}), "names axis 1 twice");
  CHECK_REFUSED(t.permute({0, 64}), "axis 64");
  CHECK_REFUSED(t.reshape<2>({5, 2}), "have 10 elements, and the memory has 12");
  CHECK_REFUSED(t.reshape<2>({-1, 2}), "extent -1 of axis 0 is negative");
  CHECK_REFUSED(t.reshape<2>({(1ULL << 62) + 3, 4}), "too many elements");
  CHECK_REFUSED(t.permute({1, 0}).reshape<1>({12}), "would need a copy", "axis 0 has stride 1 and not 12");
  CHECK(
      (t.slice(1, 3, 1).empty() && t.slice(1, 1, 2, LLONG_MAX).size() == 3 && t.slice(1, 1, 0, LLONG_MIN).size() == 3));

  using view = cr::tensor_view<int, 2>;
  CHECK_REFUSED(view(matrix.span(), {2, 2}), "have 4 elements, and the memory has 12");
  CHECK_REFUSED(view(nullptr, {2, 2}, {2, 1}), "a null pointer cannot hold 4");
  CHECK_REFUSED(view(t.data(), {2, -2}, {2, 1}), "extents (2, -2)");
  CHECK_REFUSED(view(t.data(), {3, 2}, {1LL << 61, 1}), "a stride of 2305843009213693952 on an extent of 3");
  CHECK_REFUSED(view(reinterpret_cast<int*>(reinterpret_cast<char*>(t.data()) + 2), {1, 1}, {1, 1}),
                "aligned to 2 bytes", "need 4");
}

class random_chains {
 public:
  void run() {
    const std::array sides{random_.between(1, 6), random_.between(1, 6), random_.between(1, 6)};
    follow(support::model_of(cells_.subspan(0, sides[0] * sides[1] * sides[2]), sides), 6);
  }

  int reshaped = 0, refused = 0;

 private:
  template <int Rank>
  void follow(const support::modelled_view<int, Rank>& now, int steps) {  // NOLINT(misc-no-recursion)
    REQUIRE(now.view.extents() == now.as_extents(now.sides));
    std::size_t place = 0;
    bool is_right = true, is_dense = true;
    now.for_indices(now.sides, [&](const auto& at) {
      const int* element = now.view.data();
      for (std::size_t axis = 0; axis < Rank; ++axis) element += static_cast<long>(at[axis]) * now.view.stride(axis);
      is_right = is_right && element == cells_.data() + now.offsets[place];
      is_dense = is_dense && now.offsets[place] == now.offsets[0] + place;
      ++place;
    });
    REQUIRE((is_right && now.view.is_contiguous() == is_dense));
    if (steps == 0) return;

    const std::size_t choice = random_.between(0, 9), axis = random_.between(0, Rank - 1);
    if (choice < 3) return follow(now.random_slice(random_), steps - 1);
    if (choice < 5) return follow(now.random_permutation(random_), steps - 1);
    if constexpr (Rank > 1) {
      if (choice == 5 && now.sides[axis] > 0)
        return follow(now.select(axis, random_.between(0, now.sides[axis] - 1)), steps - 1);
    }
    choice % 2 == 0 ? reshape<2>(now, steps) : reshape<4>(now, steps);
  }

  template <int NewRank, int Rank>
  void reshape(const support::modelled_view<int, Rank>& now, int steps) {  // NOLINT(misc-no-recursion)
    support::modelled_view<int, NewRank> next{{}, {}, now.offsets};
    next.sides.fill(1);
    if (now.offsets.empty()) next.sides[random_.between(0, NewRank - 1)] = 0;
    for (std::size_t rest = now.offsets.size(), factor = 2; rest > 1; ++factor) {
      for (; rest % factor == 0; rest /= factor) next.sides[random_.between(0, NewRank - 1)] *= factor;
    }
    const auto call = [&] { next.view = now.view.reshape(next.as_extents(next.sides)); };
    const bool is_possible = support::message_of<cr::usage_error>(call).empty();
    REQUIRE(is_possible == next.is_affine());
    ++(is_possible ? reshaped : refused);
    if (is_possible) follow(next, steps - 1);
  }

  support::generator random_{15};
  cr::device_buffer<int> cells_{216, cr::uninitialized};
};

TEST_CASE("random chains of select, slice, permute and reshape agree with a plain model") {
  random_chains chains;
  for (int chain = 0; chain < 1500; ++chain) chains.run();
  CHECK((chains.reshaped > 1000 && chains.refused > 300));
}

template <class View>
__host__ __device__ auto chain(View whole, int axis) {
  return whole.permute({2, 0, 1}).slice(axis, 3, -1, -2).select(1, 1).template reshape<3>({2, 1, 3});
}

template <class Offset>
__global__ void chain_in_kernel(cr::tensor_view<const int, 3, cr::any_strides, Offset> whole, int axis,
                                cr::tensor_view<int, 3> out) {
  out(threadIdx.y, 0, threadIdx.x) = chain(whole, axis)(threadIdx.y, 0, threadIdx.x);
}

TEST_CASE("a kernel takes the same parts as the host") {
  const cr::device_tensor<int, 3> whole({2, 3, 4}, counting(24));
  cr::device_tensor<int, 3> wide({2, 1, 3}), narrow({2, 1, 3});
  cr::launch<1, dim3{3, 2}>(chain_in_kernel<std::ptrdiff_t>, whole, 0, wide);
  cr::launch<1, dim3{3, 2}>(chain_in_kernel<int>, whole, 0, narrow);
  const std::vector wanted{15, 19, 23, 13, 17, 21};
  CHECK(
      (wide.to_vector() == wanted && narrow.to_vector() == wanted && cr::to_vector(chain(whole.view(), 0)) == wanted));
}

template <class T>
__global__ void transpose(cr::tensor_view<const T, 2> in, cr::tensor_view<T, 2> out) {
  const auto at = cr::global_coord<2>();
  if (at.y < in.extent(0) && at.x < in.extent(1)) out(at.x, at.y) = in(at.y, at.x);
}

TEST_CASE("tensors, views of any strides and images reach a template kernel by its bare name") {
  cr::device_tensor<int, 2> in({2, 3}, counting(6)), out({3, 2});
  cr::launch<1, dim3{4, 4}>(transpose, in, out);
  CHECK(out.to_vector() == std::vector{0, 3, 1, 4, 2, 5});
  cr::launch<1, dim3{4, 4}>(transpose, cr::tensor_view<int, 2>(in.data() + 2, {2, 3}, {0, -1}), out.view());
  CHECK(out.to_vector() == std::vector{2, 2, 1, 1, 0, 0});
  cr::launch<1, 6>(support::add_to_each<int>, out, 1);
  CHECK(out.to_vector()[5] == 1);

  cr::pitched_buffer<int, 2> image({3, 2}, counting(6));
  cr::launch<1, dim3{4, 4}>(transpose<int>, image, out);
  CHECK(out.to_vector() == std::vector{0, 3, 1, 4, 2, 5});
  const cr::pitched_buffer<int, 3> box({4, 3, 2}, counting(24));
  const cr::tensor_view part = box.subview({1, 1, 0}, {2, 1, 2});
  CHECK((part.extents() == cr::extents{2, 1, 2} && cr::to_vector(part) == std::vector{5, 6, 17, 18}));
  cr::pitched_buffer<char3, 2> odd({2, 2});
  CHECK_REFUSED(cr::tensor_view(odd), "no multiple of 3");
  CHECK(cr::tensor_view(in, {1, 6U, 1}).extent(1) == 6);
  CHECK(cr::tensor_view(in.span(), out.extents()).stride(0) == cr::tensor_view(in.data(), {1, 1U}, {2, -1}).stride(0));
}

__global__ void first_packs(cr::tensor_view<const int, 3, cr::contiguous_rows, int> in,
                            cr::tensor_view<int, 1, cr::contiguous_rows> out) {
  cr::store_wide(out.row(), threadIdx.x, cr::load_wide(in.row(1, threadIdx.x), 0, -1));
}

TEST_CASE("the launch verifies contiguous rows and 32-bit offsets") {
  const cr::device_tensor<int, 3> in({2, 2, 4}, counting(16));
  cr::device_tensor<int, 1> out({8});
  const auto run = [&](cr::tensor_view<const int, 3> given) { cr::launch<1, 2>(first_packs, given, out); };
  run(in.view().slice(2, 1, 4));
  CHECK(out.to_vector() == std::vector{9, 10, 11, -1, 13, 14, 15, -1});
  run(in.view().slice(2, 3, 2, -1));  // A single column is contiguous.
  CHECK(out.to_vector() == std::vector{11, -1, -1, -1, 15, -1, -1, -1});
  CHECK_REFUSED(run(in.view().slice(2, 0, 4, 2)), "first_packs", "in argument 1, contiguous_rows",
                "axis 2 has stride 2");
  CHECK_REFUSED(run({in.data(), {1LL << 31, 2, 4}, {0, 4, 1}}), "in argument 1, 32-bit offsets reach 2147483647",
                "2147483648");

  using narrow = cr::tensor_view<const int, 2, cr::any_strides, int>;
  CHECK(narrow(in.data(), {2, 2}, {-INT_MAX, INT_MAX}).stride(0) == -INT_MAX);
  CHECK_REFUSED(narrow(in.data(), {2, 2}, {-INT_MAX, -1}), "needs 2147483648");
  const cr::tensor_view<const int, 3, cr::contiguous_rows> rows = in;
  CHECK(cr::to_vector(rows.row(1, 0)) == std::vector{8, 9, 10, 11});
  CHECK_REFUSED(rows.row(1, 2), "index 2 is outside extent 2 of axis 1");
}

struct number_cells {
  __device__ void operator()(std::size_t i, std::size_t j, std::size_t k) const {
    cells(i, j, k) += static_cast<int>((100 * i) + (10 * j) + k);
  }
  cr::tensor_view<int, 3> cells;
};

TEST_CASE("for_each visits each index of some extents once") {
  cr::device_tensor<int, 3> box({2, 2, 3});
  const cr::stream stream;
  cr::for_each(box.extents(), number_cells{box});
  cr::for_each(stream, cr::extents{1, 1, 3}, number_cells{box.view().slice(0, 1, 2)});
  cr::for_each(cr::extents{5, 0, 5}, number_cells{box});
  CHECK(box.to_vector() == std::vector{0, 1, 2, 10, 11, 12, 100, 102, 104, 110, 111, 112});
  CHECK_REFUSED(cr::for_each(cr::extents{1, -1, 1}, number_cells{box}), "extents (1, -1, 1)");
}

}  // namespace tensor_test
