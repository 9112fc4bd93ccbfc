#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "support/support.cuh"

namespace copy_test {

TEST_CASE("random sub-range copies and fills match a std::vector model") {
  constexpr std::size_t size = 200;
  support::generator random(20);
  cr::device_buffer<int> device(size);
  cr::managed_buffer<int> managed(size);
  cr::pinned_buffer<int> pinned(size);
  std::vector<int> host = random.values<int>(size);
  const std::array spans{device.span(), managed.span(), pinned.span()};
  std::array models{std::vector<int>(size), std::vector<int>(size), std::vector<int>(size), host};
  const auto with_part = [&](std::size_t kind, std::size_t first, std::size_t count, auto use) {
    kind < 3 ? use(spans[kind].subspan(first, count)) : use(std::span(host).subspan(first, count));
  };

  for (int round = 0; round < 600; ++round) {
    const std::size_t to = random.between(0, 3), from = random.between(0, 3), count = random.between(0, size / 2);
    const std::size_t to_first = random.between(0, size - count), from_first = random.between(0, size - count);
    const auto target = std::span(models[to]).subspan(to_first, count);
    const auto copy = [&] {
      with_part(to, to_first, count, [&](auto destination) {
        with_part(from, from_first, count, [&](auto source) { cr::memcpy(destination, source); });
      });
    };
    if (round % 4 == 0) {
      with_part(to, to_first, count, [&](auto destination) { cr::fill(destination, round * 1001); });
      std::fill(target.begin(), target.end(), round * 1001);
    } else if (to == from && to_first < from_first + count && from_first < to_first + count) {
      CHECK_REFUSED(copy(), "overlap");
    } else {
      copy();
      std::copy_n(models[from].data() + from_first, count, target.begin());
    }
    REQUIRE((to < 3 ? cr::to_vector(spans[to]) : host) == models[to]);
  }
}

TEST_CASE("a refused copy names both sizes and the line, and changes nothing") {
  cr::device_buffer<int> four(4, 1);
  std::vector<int> five(5, 2);
  CHECK_REFUSED(cr::memcpy(four, five), "5 elements into 4", support::at_line(__LINE__));
  CHECK_REFUSED(cr::memcpy(five, four), "4 elements into 5", support::at_line(__LINE__));
  CHECK_REFUSED(cr::memcpy_async(cr::stream_ref(), five, four), "4 elements into 5", support::at_line(__LINE__));
  CHECK_REFUSED(cr::memcpy(four.subspan(1, 3), four.subspan(0, 3)), "3 elements into 3", support::at_line(__LINE__));
  CHECK_REFUSED(cr::memcpy(four, four), "overlap");
  CHECK((four.to_vector() == std::vector(4, 1) && five == std::vector(5, 2)));
}

template <std::size_t Size>
using bytes = std::array<std::uint8_t, Size>;

TEST_CASE("a value that repeats every 2 or 4 bytes fills its range at any address") {
  using eight = std::array<char, 8>;
  for (const eight value :
       {eight{1, 2, 1, 2, 1, 2, 1, 2}, eight{1, 2, 3, 4, 1, 2, 3, 4}, eight{1, 2, 3, 4, 1, 2, 3, 5}}) {
    for (std::size_t offset = 0; offset < 4; ++offset) {
      cr::device_buffer<char> cells(32);
      cr::fill(cr::device_span(reinterpret_cast<eight*>(cells.data() + offset), 3), value);
      std::vector<char> wanted(32);
      for (std::size_t at = 0; at < 24; ++at) wanted[offset + at] = value[at % 8];
      CHECK(cells.to_vector() == wanted);
    }
  }
}

TEST_CASE_TEMPLATE("fill works for any element size", T, bytes<1>, bytes<3>, bytes<4>, bytes<12>, bytes<301>) {
  T value{};
  for (std::size_t i = 0; i < value.size(); ++i) value[i] = static_cast<std::uint8_t>(1 + (i / 2));
  const cr::stream stream;
  for (const std::size_t count : {1U, 2U, 1000U, 1024U, 1025U, 7001U}) {
    cr::device_buffer<T> cells(count + 2);
    cr::fill_async(stream, cells.subspan(1, count), value);
    std::vector<T> wanted(count + 2, value);
    wanted.front() = wanted.back() = T{};
    CHECK(cells.to_vector() == wanted);
  }
  CHECK(cr::pitched_buffer<T, 3>({5, 3, 7}, value).to_vector() == std::vector(105, value));
}

TEST_CASE("random boxes move among pitched, dense and host layouts") {
  using element = bytes<3>;
  const cr::shape<3> whole{7, 6, 5};
  support::generator random(21);
  cr::pitched_buffer<element, 3> pitched(whole);
  cr::device_buffer<element> dense(whole.size());
  std::vector<element> host(whole.size());
  const std::array views{pitched.view(), cr::device_view(dense, whole)};
  std::array models{host, host, host};
  const auto flat = [&](cr::coord<3> origin, cr::shape<3> box, std::size_t i) {
    return origin.x + (i % box.x) +
           (whole.x * (origin.y + (i / box.x % box.y) + (whole.y * (origin.z + (i / box.x / box.y)))));
  };

  for (int round = 0; round < 500; ++round) {
    const cr::shape<3> box{random.between(1, whole.x), random.between(1, whole.y), random.between(1, whole.z)};
    const auto place = [&] {
      return cr::coord<3>{random.between(0, whole.x - box.x), random.between(0, whole.y - box.y),
                          random.between(0, whole.z - box.z)};
    };
    const auto with_box = [&](std::size_t kind, cr::coord<3> origin, auto use) {
      kind < 2 ? use(views[kind].subview(origin, box)) : use(cr::host_view(host, whole).subview(origin, box));
    };
    const auto meet = [](std::size_t left, std::size_t right, std::size_t side) {
      return left < right + side && right < left + side;
    };
    const std::size_t to = random.between(0, 2), from = random.between(0, 2);
    const cr::coord<3> at = place(), source_at = place();
    const auto copy = [&] {
      with_box(to, at, [&](auto destination) {
        with_box(from, source_at, [&](auto source) { cr::memcpy(destination, source); });
      });
    };
    if (round % 3 == 0) {
      const element value{static_cast<std::uint8_t>(round), 1, 2};
      with_box(to, at, [&](auto destination) { cr::fill(destination, value); });
      for (std::size_t i = 0; i < box.size(); ++i) models[to][flat(at, box, i)] = value;
    } else if (to == from && meet(at.x, source_at.x, box.x) && meet(at.y, source_at.y, box.y) &&
               meet(at.z, source_at.z, box.z)) {
      CHECK_REFUSED(copy(), "overlap");
    } else {
      copy();
      for (std::size_t i = 0; i < box.size(); ++i) models[to][flat(at, box, i)] = models[from][flat(source_at, box, i)];
    }
    REQUIRE((to < 2 ? cr::to_vector(views[to]) : host) == models[to]);
  }
}

TEST_CASE("a foreign span may lie on the device, and a temporary span may be given a shape") {
  cr::device_buffer<int> cells(2);
  cr::fill(std::span(cells.data(), 2), 300);
  std::vector<int> host(4);
  cr::memcpy(cr::host_view(std::span(host), cr::shape{2, 2}).subview({1, 0}, {1, 2}), cells);
  CHECK(host == std::vector{0, 300, 0, 300});
}

TEST_CASE("a pitched buffer") {
  cr::pitched_buffer<short, 2> image({3, 2}, std::vector<short>{1, 2, 3, 4, 5, 6});
  CHECK((image.shape() == cr::shape{3, 2} && image.pitch_bytes() >= 256));
  CHECK(cr::to_vector(std::as_const(image).subview({1, 0}, {2, 2})) == std::vector<short>{2, 3, 5, 6});
  cr::pitched_buffer<short, 2> turned({2, 3});
  CHECK(turned.to_vector() == std::vector<short>(6));
  CHECK_REFUSED(cr::memcpy(turned, image), "3 x 2 elements into 2 x 3");
  CHECK_REFUSED(cr::memcpy(turned, std::vector<short>(5)), "5 elements into 2 x 3");

  turned = image.clone();
  const auto moved = std::move(image);
  CHECK(turned.to_vector() == moved.to_vector());
  CHECK((image.empty() && image.shape() == cr::shape<2>()));  // NOLINT(bugprone-use-after-move): that is the promise.
  CHECK(cr::pitched_buffer<short, 2>({0, 9}).to_vector().empty());
  CHECK_REFUSED((cr::pitched_buffer<short, 2>({-1, 0})), "-1 x 0");
  CHECK_REFUSED((cr::pitched_buffer<short, 3>({1ULL << 32, 1ULL << 32, 1})), "4294967296 x 4294967296");
}

TEST_CASE("asynchronous copies and fills keep their stream's order") {
  const cr::stream stream(cr::non_blocking);
  cr::pinned_buffer<int> in(100'000, cr::uninitialized), out(100'000);
  cr::device_buffer<int> cells(in.size());
  cr::fill_async(stream, in, 300);
  cr::memcpy_async(stream, cells, in);
  cr::launch<8, 64>(stream, support::add_to_each<int>, cells, 1);
  cr::memcpy_async(stream, out, cells);
  stream.synchronize();
  CHECK(std::all_of(out.begin(), out.end(), [](int value) { return value == 301; }));
}

}  // namespace copy_test
