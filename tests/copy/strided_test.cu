#include <array>
#include <cstdint>
#include <set>
#include <vector>

#include "support/tensor_model.hpp"

namespace strided_test {

struct three_bytes {
  three_bytes() = default;
  explicit three_bytes(std::size_t value) : bytes{static_cast<char>(value), static_cast<char>(value >> 8), 7} {}
  bool operator==(const three_bytes&) const = default;
  char bytes[3];
};

struct alignas(16) sixteen_bytes {
  sixteen_bytes() = default;
  explicit sixteen_bytes(std::size_t value) : low(value), high(~value) {}
  bool operator==(const sixteen_bytes&) const = default;
  std::size_t low, high;
};

/// Neighbours differ in any direction, even as bytes.
template <class T>
std::vector<T> distinct(std::size_t count) {
  std::vector<T> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t number = i + (i / 251) + 1;
    values[i] = static_cast<T>(number);
  }
  return values;
}

template <class T>
std::vector<T> gather(const std::vector<T>& values, const std::vector<std::size_t>& offsets) {
  std::vector<T> found;
  found.reserve(offsets.size());
  for (const std::size_t offset : offsets) found.push_back(values[offset]);
  return found;
}

TEST_CASE_TEMPLATE("random parts are read, written and filled, and nothing else is touched", T, std::uint8_t,
                   std::uint16_t, three_bytes, float) {
  support::generator random(sizeof(T));
  const cr::stream stream;
  for (int round = 0; round < 40; ++round) {
    const std::array sides{random.between(1, 4), random.between(1, 12), random.between(1, 3), 8 * random.between(1, 3)};
    std::vector<T> model = distinct<T>(sides[0] * sides[1] * sides[2] * sides[3]);
    cr::device_buffer<T> cells(model);
    auto part = support::model_of(cells.span(), sides);
    for (std::size_t cuts = random.between(0, 3); cuts > 0; --cuts) part = part.random_slice(random);
    if (round % 4 != 0) part = part.random_permutation(random);
    REQUIRE(cr::to_vector(part.view) == gather(model, part.offsets));

    const std::vector<T> values = distinct<T>(part.offsets.size());
    const cr::pinned_buffer<T> pinned(values);
    const cr::device_tensor<T, 4> dense(part.view.extents(), values);
    switch (round % 5) {
      case 0: cr::memcpy(part.view, values); break;
      case 1: cr::memcpy_async(stream, part.view, pinned); break;
      case 2: cr::memcpy_async(stream, part.view, dense); break;
      case 3: cr::fill(part.view, T(0)); break;
      default: cr::fill_async(stream, part.view, T(0));
    }
    for (std::size_t i = 0; i < values.size(); ++i) model[part.offsets[i]] = round % 5 < 3 ? values[i] : T(0);
    REQUIRE(cells.to_vector() == model);
  }
}

TEST_CASE_TEMPLATE("transposes are right in whole, ragged and unaligned tiles, and with a few channels", T,
                   std::uint8_t, std::uint16_t, float, double, sixteen_bytes) {
  const std::size_t cases[][3] = {{144, 272, 0}, {67, 163, 0}, {16, 33, 1},  {3, 4624, 0},
                                  {4624, 3, 0},  {8, 1328, 0}, {64, 192, 0}, {1031, 45, 1}};
  for (const auto& sides : cases) {
    const std::size_t rows = sides[0], columns = sides[1], skipped = sides[2];
    const std::vector<T> values = distinct<T>(2 * rows * columns);
    const cr::device_tensor<T, 3> in({2, rows, columns}, values);
    const cr::device_tensor out(in.view().slice(2, skipped, columns).permute({0, 2, 1}));
    std::vector<std::size_t> offsets;
    support::modelled_view<T, 3>::for_indices({2, columns - skipped, rows}, [&](const auto& at) {
      offsets.push_back((((at[0] * rows) + at[2]) * columns) + at[1] + skipped);
    });
    CHECK(out.to_vector() == gather(values, offsets));
  }
}

/// A box of these sides in a longer array, whose axes lie in a random order and may be padded or reversed.
struct random_box {
  random_box(const std::array<std::size_t, 5>& sides, support::generator& random) : first(random.between(0, 9)) {
    std::array<std::size_t, 5> order{0, 1, 2, 3, 4};
    for (std::size_t at = 1; at < order.size(); ++at) std::swap(order[at], order[random.between(0, at)]);
    std::size_t step = 1;
    for (const std::size_t axis : order) {
      const bool is_reversed = random.between(0, 19) == 0;
      strides[axis] = is_reversed ? -static_cast<long>(step) : static_cast<long>(step);
      if (is_reversed) first += (sides[axis] - 1) * step;
      step *= sides[axis] + (random.between(0, 11) == 0 ? 1 : 0);
    }
    length = step + 9;
    offsets = {first};
    for (std::size_t axis = 0; axis < sides.size(); ++axis) {
      const std::size_t known = offsets.size(), stride = static_cast<std::size_t>(strides[axis]);
      for (std::size_t at = known; at < known * sides[axis]; ++at) offsets.push_back(offsets[at - known] + stride);
    }
  }

  template <class T>
  cr::tensor_view<T, 5> in(cr::device_buffer<T>& cells, const std::array<std::size_t, 5>& sides) const {
    return {cells.data() + first,
            support::modelled_view<T, 5>::as_extents(sides),
            {strides[0], strides[1], strides[2], strides[3], strides[4]}};
  }

  std::size_t first, length;
  std::array<long, 5> strides{};
  std::vector<std::size_t> offsets;
};

TEST_CASE_TEMPLATE("permutations of several tiles are right, and touch nothing else", T, std::uint8_t, std::uint16_t,
                   three_bytes, float, double, sixteen_bytes) {
  support::generator random(30 + sizeof(T));
  for (std::size_t round = 0; round < 15; ++round) {
    std::array<std::size_t, 5> sides{1, 1, 1, 1, 1};
    for (std::size_t bytes = sizeof(T); bytes < 40'000;) {
      std::size_t& side = sides[random.between(0, round % 5)];
      const std::size_t longer = side + random.between(1, side);
      bytes = bytes / side * longer;
      side = longer;
    }
    const random_box to(sides, random), from(sides, random);
    const std::vector<T> values = distinct<T>(from.length);
    std::vector<T> model(to.length, T(0));
    cr::device_buffer<T> in(values), out(model);
    cr::memcpy(to.in(out, sides), from.in(in, sides));
    for (std::size_t at = 0; at < to.offsets.size(); ++at) model[to.offsets[at]] = values[from.offsets[at]];
    CAPTURE(round);
    REQUIRE(out.to_vector() == model);
  }
}

TEST_CASE("a copy within one tensor is refused exactly when its sides share an element") {
  support::generator random(3);
  int copied = 0, refused = 0;
  for (int round = 0; round < 1500; ++round) {
    const std::array sides{random.between(2, 9), random.between(2, 9), random.between(2, 9)};
    std::vector<int> model = distinct<int>(sides[0] * sides[1] * sides[2]);
    cr::device_buffer<int> cells(model);
    auto to = support::model_of(cells.span(), sides), from = to.random_permutation(random);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::size_t length = random.between(1, std::min(to.sides[axis], from.sides[axis]));
      for (auto* const side : {&to, &from}) {
        const std::size_t step = random.between(1, length == 1 ? 1 : (side->sides[axis] - 1) / (length - 1));
        const auto low = static_cast<long>(random.between(0, side->sides[axis] - 1 - ((length - 1) * step)));
        const long high = low + static_cast<long>((length - 1) * step);
        *side = random.between(0, 1) == 0 ? side->slice(axis, low, high + 1, static_cast<long>(step))
                                          : side->slice(axis, high, low - 1, -static_cast<long>(step));
      }
    }
    std::set<std::size_t> all(to.offsets.begin(), to.offsets.end());
    all.insert(from.offsets.begin(), from.offsets.end());
    const std::string said = support::message_of<cr::usage_error>([&] { cr::memcpy(to.view, from.view); });
    REQUIRE_MESSAGE((all.size() == 2 * to.offsets.size() ? said.empty() : support::says(said, {"overlap"})), said);
    ++(said.empty() ? copied : refused);
    for (std::size_t i = 0; said.empty() && i < to.offsets.size(); ++i) model[to.offsets[i]] = model[from.offsets[i]];
    REQUIRE(cells.to_vector() == model);
  }
  CHECK((copied > 300 && refused > 300));
}

TEST_CASE("interleaved parts are told apart without a search, however long they are") {
  char start[64]{};  // Only its address is used.
  const auto verdict = [&](std::ptrdiff_t offset, std::ptrdiff_t step, std::size_t bytes) {
    const auto part = [&](std::ptrdiff_t first, std::ptrdiff_t pitch) {
      return cr::detail::strided_region{start + first, bytes, 2, {1ULL << 30, 4}, {pitch, 4}};
    };
    return support::message_of<cr::usage_error>(
        [&] { cr::detail::require_disjoint(part(0, 2 * 44), part(offset, step * 44), {}); });
  };
  CHECK((verdict(16, 3, 4).empty() && verdict(44, 2, 4).empty() && verdict(2, 2, 2).empty()));
  CHECK((support::says(verdict(12, 3, 4), {"overlap"}) && support::says(verdict(15, 2, 4), {"overlap"})));
}

TEST_CASE("a destination that may alias, and other extents, are refused; a source may alias") {
  cr::device_tensor<int, 2> matrix({2, 3}, {1, 2, 3, 4, 5, 6}), other({3, 2});
  const cr::tensor_view<int, 2> repeated(matrix.data(), {3, 2}, {0, 1}), windows(matrix.data(), {3, 2}, {1, 1});
  CHECK_REFUSED(cr::memcpy(repeated, other), "extents (3, 2) and strides (0, 1) may alias along axis 0");
  CHECK_REFUSED(cr::fill(windows, 0), "strides (1, 1) may alias");
  CHECK_REFUSED(cr::memcpy(matrix, other), "extents (3, 2) into extents (2, 3)");
  CHECK_REFUSED(cr::memcpy_async(cr::stream_ref(), matrix.view(), other.view()), "extents (3, 2) into extents (2, 3)");
  CHECK_REFUSED(cr::memcpy(matrix.view(), std::vector<int>(5)), "5 elements into extents (2, 3)");
  CHECK_REFUSED(cr::memcpy(matrix.view(), matrix), "overlap");
  CHECK((cr::to_vector(repeated) == std::vector{1, 2, 1, 2, 1, 2} &&
         cr::to_vector(windows) == std::vector{1, 2, 2, 3, 3, 4}));
  cr::memcpy(matrix.view().select(1, 0), matrix.view().select(1, 2));
  CHECK(matrix.to_vector() == std::vector{3, 2, 3, 6, 5, 6});
}

TEST_CASE("images, host boxes, and pinned and managed memory can be the other side") {
  const cr::device_tensor<int, 2> matrix({2, 3}, {1, 2, 3, 4, 5, 6});
  const auto turned = matrix.view().permute({1, 0});
  const std::vector wanted{1, 4, 2, 5, 3, 6};
  cr::pitched_buffer<int, 2> image({2, 3});
  cr::memcpy(image, turned);
  CHECK(image.to_vector() == wanted);
  cr::device_tensor<int, 2> wrong({2, 3});
  CHECK_REFUSED(cr::memcpy(wrong, image), "extents (3, 2) into extents (2, 3)");

  std::vector<int> host(9);
  const auto box = cr::host_view(host, cr::shape{3, 3}).subview({1, 0}, {2, 3});
  cr::memcpy(box, turned);
  CHECK(host == std::vector{0, 1, 4, 0, 2, 5, 0, 3, 6});
  cr::pinned_buffer<int> pinned(6);
  cr::memcpy(cr::tensor_view(pinned, {2, 3}).permute({1, 0}), box);
  CHECK(pinned.to_vector() == matrix.to_vector());
  cr::managed_buffer<int> managed(turned);
  managed.append(turned.select(0, 2));
  CHECK(managed.to_vector() == std::vector{1, 4, 2, 5, 3, 6, 3, 6});
}

TEST_CASE("strided copies and fills wait, or are captured") {
  cr::device_tensor<int, 2> matrix({2, 2});
  cr::managed_buffer<int> copied(2);
  cr::pinned_buffer<int> column(2);
  const cr::stream stream;
  cr::launch<1, 4>(stream, support::slow_fill<int>, matrix, 3);
  cr::memcpy(copied, matrix.view().select(1, 0));
  CHECK(copied[1] == 3);
  cr::launch<1, 4>(stream, support::slow_fill<int>, copied, 4);
  cr::fill(cr::tensor_view(copied, {2}).slice(0, 1, -1, -1), 5);
  CHECK(copied[1] == 5);

  const cr::graph graph = cr::capture([&](cr::stream_ref s) {
    CHECK_REFUSED(cr::memcpy(column, matrix.view().select(1, 0)), "cannot be captured");
    cr::stream_buffer<int> inner(s, 4);
    cr::fill_async(s, matrix.view().select(0, 1), 7);
    cr::memcpy_async(s, inner, matrix.view().permute({1, 0}));
    cr::memcpy_async(s, column, cr::tensor_view(inner, {4}).slice(0, 0, 4, 3));
  });
  graph.launch(stream);
  stream.synchronize();
  CHECK((column[0] == 3 && column[1] == 7));
}

}  // namespace strided_test
