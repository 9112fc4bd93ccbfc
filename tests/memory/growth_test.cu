#include <algorithm>
#include <cstdint>
#include <numeric>
#include <tuple>
#include <vector>

#include "support/support.cuh"

namespace growth_test {

#define LINEAR_OWNERS cr::device_buffer<int>, cr::managed_buffer<int>, cr::pinned_buffer<int>, cr::stream_buffer<int>

template <class Buffer>
Buffer empty_buffer() {
  if constexpr (requires(Buffer& buffer) { buffer.stream(); }) {
    return Buffer(cr::stream(cr::non_blocking), 0);
  } else {
    return {};
  }
}

template <class Buffer>
cr::stream_ref stream_of([[maybe_unused]] const Buffer& buffer) {
  if constexpr (requires { buffer.stream(); }) {
    return buffer.stream();
  } else {
    return {};
  }
}

TEST_CASE_TEMPLATE("a buffer changes size as a vector does", Buffer, LINEAR_OWNERS) {
  auto cells = empty_buffer<Buffer>();
  cells.resize(2, 7);
  cells.resize(3);
  cells.append({8, 9});
  cells.append(std::vector{1});
  CHECK(cells.to_vector() == std::vector{7, 7, 0, 8, 9, 1});

  cells.reserve(100);
  const int* const place = cells.data();
  cells.reserve(5);
  cells.resize(1);
  cells.resize(3);
  CHECK(cells.to_vector() == std::vector{7, 0, 0});
  cells.resize(100, cr::uninitialized);
  cells.clear();
  CHECK((cells.empty() && cells.capacity() == 100 && cells.data() == place && cells.device_index() == 0));

  cells.append(cr::device_buffer<int>{4, 5});
  cells.shrink_to_fit();
  CHECK((cells.capacity() == 2 && cells.to_vector() == std::vector{4, 5}));
  const Buffer taken = std::move(cells);
  CHECK((taken.capacity() == 2 && cells.capacity() == 0));  // NOLINT(bugprone-use-after-move)
  cells = empty_buffer<Buffer>();
  cells.reserve(9);
  cells.shrink_to_fit();
  CHECK((cells.data() == nullptr && cells.device_index() == -1));
}

TEST_CASE_TEMPLATE("a buffer appends its own elements, whether or not they move", Buffer, LINEAR_OWNERS) {
  auto cells = empty_buffer<Buffer>();
  cells.append({1, 2, 3});
  cells.append(cells);
  cells.append(cells.subspan(4, 1));
  REQUIRE(cells.capacity() >= 9);
  cells.append(cells.subspan(0, 2));
  CHECK(cells.to_vector() == std::vector{1, 2, 3, 1, 2, 3, 2, 1, 2});
  if constexpr (requires { cells.begin(); }) {
    cells.resize(1000, cells[2]);
    CHECK(cells[999] == 3);
  }
}

TEST_CASE_TEMPLATE("growth is amortised, and a refusal changes nothing", Buffer, LINEAR_OWNERS) {
  auto cells = empty_buffer<Buffer>();
  std::vector<int> model;
  int moves = 0;
  for (int i = 0; i < 300; ++i) {
    const std::size_t before = cells.capacity();
    cells.append({i});
    model.push_back(i);
    moves += cells.capacity() != before ? 1 : 0;
  }
  CHECK(moves == 10);
  const int* const place = cells.data();
  CHECK_REFUSED(cells.resize(-1), "a count of -1");
  CHECK_REFUSED(cells.reserve(1ULL << 62), "a count of 4611686018427387904");
  if (Buffer::memory_type == cudaMemoryTypeDevice) CHECK_SAYS(cr::out_of_memory, cells.resize(1ULL << 42));
  CHECK((cells.data() == place && cells.capacity() == 512 && cells.to_vector() == model));
}

TEST_CASE("grown elements keep their alignment, and adopted memory grows") {
  struct alignas(1024) page {
    int first;
  };
  cr::device_buffer<page> pages(1, page{5});
  pages.resize(3, page{6});
  CHECK((reinterpret_cast<std::uintptr_t>(pages.data()) % 1024 == 0 && pages.to_vector()[0].first == 5 &&
         pages.to_vector()[2].first == 6));

  auto adopted = cr::device_buffer<int>::adopt(cr::device_buffer<int>{1, 2}.release(), 2);
  adopted.append(cr::pitched_buffer<int, 2>({2, 2}, 3));
  CHECK(adopted.to_vector() == std::vector{1, 2, 3, 3, 3, 3});
}

TEST_CASE("a move keeps what a non-blocking stream is still writing") {
  const cr::stream side(cr::non_blocking);
  cr::device_buffer<int> cells(4);
  cr::launch<1, 4>(side, support::slow_fill<int>, cells, 3);
  cells.resize(5);
  CHECK(cells.to_vector() == std::vector{3, 3, 3, 3, 0});
}

TEST_CASE("a stream_buffer grows in its stream's order, from its pool, and waits for nothing") {
  const cr::stream stream(cr::non_blocking), other(cr::non_blocking);
  const cr::memory_pool pool;
  const cr::require_streams strict;
  const auto grow = [&](cr::stream_buffer<int>& cells) {
    cells.resize(2);
    cr::launch<1, 2>(stream, support::slow_fill<int>, cells, 3);
    cells.resize(3, 258);
    std::vector fleeting{4};
    cells.append(fleeting);
    fleeting[0] = -1;
    cr::stream_buffer<int> late(other, 1, pool);
    cr::launch<1, 1>(other, support::slow_fill<int>, late, 5);
    cells.append(late);
  };
  cr::stream_buffer<int> first(stream, 0, pool), cells(stream, 0, pool);
  grow(first);  // Loading a kernel, and a pool's first allocation, may wait.
  stream.synchronize();
  cr::event done;
  grow(cells);
  done.record(stream);
  CHECK(cudaEventQuery(done.get()) == cudaErrorNotReady);
  std::vector<int> found(5);
  cr::memcpy_async(stream, found, cells);
  stream.synchronize();
  CHECK(found == std::vector{3, 3, 258, 4, 5});
  CHECK((cells.stream().get() == stream.get() && pool.usage().used_bytes >= 2 * cells.capacity() * sizeof(int)));
}

TEST_CASE("inside a capture, only a stream_buffer that was made there can move") {
  const cr::stream stream(cr::non_blocking);
  cr::device_buffer<int> result(4), plain(1);
  cr::stream_buffer<int> older(stream, 1), older_and_empty(stream, 0);
  const cr::graph graph = cr::capture(stream, [&] {
    CHECK_REFUSED(plain.resize(2), "cannot be captured");
    CHECK_REFUSED(older.resize(2), "made before a capture", "capacity of 2");
    CHECK_REFUSED(older_and_empty.resize(2), "made before a capture");
    cr::stream_buffer<int> inner(stream, 0);
    inner.resize(1, 7);
    inner.append({8});
    inner.append(inner);
    cr::memcpy_async(stream, result, inner);
  });
  for (int replay = 0; replay < 2; ++replay) {
    cr::fill(result, 0);
    graph.launch(stream);
    stream.synchronize();
    CHECK(result.to_vector() == std::vector{7, 8, 7, 8});
  }
  CHECK((plain.size() == 1 && older.size() == 1));
}

/// Thread i adds i to one side as many times as i % 4 says, so warps arrive in parts, and with both views at once.
__global__ void scatter(std::size_t count, cr::append_view<int> even, cr::append_view<int> odd) {
  for (const auto i : cr::grid_stride(count)) {
    for (std::size_t copy = 0; copy < i % 4; ++copy) (i % 2 == 0 ? even : odd).push_back(static_cast<int>(i));
  }
}

template <class T>
__global__ void push_ranks(cr::append_view<T> out, unsigned* refused) {
  if (!out.push_back(static_cast<T>(cr::global_index<3>()))) atomicAdd(refused, 1U);
}

template <class Buffer>
std::vector<int> sorted(const Buffer& cells) {
  std::vector<int> values = cells.to_vector();
  std::sort(values.begin(), values.end());
  return values;
}

TEST_CASE_TEMPLATE("kernels append each element once", Buffer, LINEAR_OWNERS) {
  auto even = empty_buffer<Buffer>();
  cr::device_buffer<int> odd;
  even.append({-1});
  even.reserve(600);
  odd.reserve(1200);
  cr::appender to_even(even);
  cr::appender to_odd(odd);
  std::vector<int> wanted[] = {{-1}, {}};
  for (const std::size_t count : {301U, 77U}) {
    cr::launch<2, 100>(stream_of(even), scatter, count, to_even, to_odd);
    for (std::size_t i = 0; i < count; ++i) wanted[i % 2].insert(wanted[i % 2].end(), i % 4, static_cast<int>(i));
  }
  CHECK(to_even.commit() == wanted[0].size() - 1);
  CHECK(to_odd.commit(stream_of(even)) == wanted[1].size());
  CHECK(to_even.commit() == 0);
  for (auto& each : wanted) std::sort(each.begin(), each.end());
  CHECK((sorted(even) == wanted[0] && sorted(odd) == wanted[1]));
}

TEST_CASE("an overflow writes nothing past the capacity, and says what was needed") {
  int* block = cr::device_buffer<int>(100, -1).release();
  const cr::device_span<int> beyond(block + 20, 80);
  auto cells = cr::device_buffer<int>::adopt(block, 20);
  cells.resize(2);
  cr::device_value<unsigned> refused;
  cr::appender to_cells(cells);
  const auto push_sixty = [&] { cr::launch<1, dim3{5, 4, 3}>(push_ranks, to_cells, refused); };
  push_sixty();
  try {
    to_cells.commit();
    FAIL("nothing was thrown");
  } catch (const cr::capacity_error& full) {
    CHECK(support::says(full.what(), {"appended 60 elements to 2", "capacity is 20", "reserve 62"}));
    CHECK((cells.size() == 2 && refused.get() == 42 && cr::to_vector(beyond) == std::vector(80, -1)));
    cells.reserve(full.needed());
  }
  push_sixty();
  CHECK(to_cells.commit() == 60);
  std::vector<int> wanted(62, -1);
  std::iota(wanted.begin() + 2, wanted.end(), 0);
  CHECK(sorted(cells) == wanted);
}

TEST_CASE("an append_view outlasts a commit, and is found out once it is stale") {
  cr::device_buffer<int> cells;
  cr::device_value<unsigned> refused;
  cells.reserve(8);
  cr::appender to_cells(cells);
  const cr::append_view<int> kept = to_cells.view();
  cr::launch<1, 3>(push_ranks<int>, kept, refused);
  to_cells.commit();
  cr::launch<1, 2>(push_ranks<int>, kept, refused);
  cr::launch<1, 1>(push_ranks<int>, to_cells, refused);
  CHECK((to_cells.commit() == 3 && sorted(cells) == std::vector{0, 0, 0, 1, 1, 2}));

  cells.resize(1);
  for (const bool has_new_view : {false, true}) {
    if (has_new_view) cr::launch<1, 1>(push_ranks<int>, to_cells, refused);
    cr::launch<1, 1>(push_ranks<int>, kept, refused);
    CHECK_REFUSED(to_cells.commit(), "take a new view");
    CHECK(cells.size() == 1);
  }
}

TEST_CASE("a commit waits for a kernel on a non-blocking stream") {
  const cr::stream side(cr::non_blocking);
  cr::device_buffer<int> cells(4);
  cr::device_value<unsigned> refused;
  cells.clear();
  cr::appender to_cells(cells);
  for (const bool names_stream : {true, false, true}) {
    cr::launch<1, 1>(side, support::slow_fill<int>, cr::device_span<int>(), 0);
    cr::launch<1, 1>(side, push_ranks<int>, to_cells, refused);
    CHECK((names_stream ? to_cells.commit(side) : to_cells.commit()) == 1);
  }
}

TEST_CASE("an appender notices a changed buffer and a missing commit, and serves a graph") {
  const support::failure_log failures;
  cr::device_buffer<int> cells;
  cr::device_value<unsigned> refused;
  cells.reserve(8);
  {
    cr::appender to_cells(cells);
    cr::launch<1, 2>(push_ranks<int>, to_cells, refused);
    cells.resize(1);
    CHECK_REFUSED((cr::launch<1, 2>(push_ranks<int>, to_cells, refused)), "size 1 and capacity 8");
    CHECK_REFUSED(to_cells.commit(), "commit before a change");

    cells.clear();
    const cr::graph graph =
        cr::capture([&](cr::stream_ref s) { cr::launch<1, 3>(s, push_ranks<int>, to_cells, refused); });
    for (int replay = 0; replay < 2; ++replay) {
      if (replay != 0) to_cells.clear();
      graph.launch();
      CHECK(to_cells.commit() == 3);
    }
    CHECK((sorted(cells) == std::vector{0, 1, 2} && support::failure_log::seen.empty()));
    cr::launch<1, 2>(push_ranks<int>, to_cells, refused);
  }
  REQUIRE(support::failure_log::seen.size() == 1);
  CHECK(support::says(support::failure_log::seen[0], {"without a commit"}));
}

__global__ void push_rows(cr::append_view<int, double, char> rows, cr::device_span<std::size_t> places) {
  const auto i = cr::global_index();
  const auto added = rows.push_back(static_cast<int>(i), 0.5 * static_cast<double>(i), static_cast<char>(i % 100));
  const std::size_t index = added;
  places[i] = added ? index : *added;
}

TEST_CASE("one appender keeps the rows of several columns together, and says where each went") {
  constexpr std::size_t count = 640;
  const cr::stream stream;
  cr::device_buffer<int> keys{-1};
  cr::stream_buffer<double> halves(stream, 1);
  cr::managed_buffer<char> letters(1);
  cr::device_buffer<std::size_t> places(count);
  keys.reserve(2 * count);
  halves.reserve(count + 1);
  letters.reserve(count);
  cr::appender to_rows(keys, halves, letters);
  cr::launch<count / 64, 64>(push_rows, to_rows, places);
  CHECK_SAYS(cr::capacity_error, to_rows.commit(), "the capacity is 640");
  CHECK(std::ranges::count(places.to_vector(), SIZE_MAX) == 1);

  letters.reserve(count + 1);
  cr::launch<count / 64, 64>(push_rows, to_rows, places);
  REQUIRE(to_rows.commit() == count);
  const auto found_keys = keys.to_vector();
  const auto found_halves = halves.to_vector();
  const auto found_places = places.to_vector();
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t row = found_places[i];
    REQUIRE(std::tuple(found_keys.at(row), found_halves.at(row), letters[row]) ==
            std::tuple(static_cast<int>(i), 0.5 * static_cast<double>(i), static_cast<char>(i % 100)));
  }
  to_rows.clear();
  CHECK((keys.empty() && halves.empty() && letters.empty()));
  keys.resize(1);
  CHECK_REFUSED(to_rows.view(), "one size, and have 1 and 0");
  CHECK_REFUSED(cr::appender(keys, keys), "one buffer for two columns");
}

TEST_CASE("with no handler, the next wait throws for elements that were never committed") {
  cr::device_buffer<int> cells;
  cr::device_value<unsigned> refused;
  cells.reserve(8);
  for (const bool is_replayed : {false, true}) {
    {
      cr::appender to_cells(cells);
      const cr::graph graph =
          cr::capture([&](cr::stream_ref on) { cr::launch<1, 2>(on, push_ranks<int>, to_cells, refused); });
      if (is_replayed) to_cells.commit(), graph.launch();
    }
    CHECK_REFUSED(cells.to_vector(), "without a commit");
    CHECK_NOTHROW(cr::synchronize());
  }
}

}  // namespace growth_test
