// The bookkeeping behind the ordering rule, with no kernel.
#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "support/support.cuh"

namespace records_test {

namespace detail = cr::detail;
using detail::access_mode;
using detail::area;

alignas(64) char memory[4096];

struct tile {
  area bytes;
  std::set<std::size_t> exact;
};

tile draw_tile(support::generator& random, std::size_t pitch) {
  const std::size_t width = random.between(1, pitch), rows = random.between(1, 5), first = random.between(0, 200);
  tile made{detail::rows_area(memory + first, 1, {width, rows, 1}, pitch, 0), {}};
  for (std::size_t at = 0; at < width * rows; ++at) made.exact.insert(first + (at / width * pitch) + (at % width));
  return made;
}

TEST_CASE("areas that share a byte meet, and tiles of one image meet only then") {
  support::generator random(1);
  for (int round = 0; round < 4000; ++round) {
    const std::size_t pitch = random.between(2, 24), other_pitch = round % 2 == 0 ? pitch : random.between(2, 24);
    const tile left = draw_tile(random, pitch), right = draw_tile(random, other_pitch);
    std::size_t shared = 0;
    for (const std::size_t byte : left.exact) shared += right.exact.count(byte);
    CAPTURE(round);
    REQUIRE(left.bytes.may_overlap(right.bytes) == right.bytes.may_overlap(left.bytes));
    if (shared != 0 || pitch == other_pitch) REQUIRE(left.bytes.may_overlap(right.bytes) == (shared != 0));
    if (left.bytes.covers(right.bytes)) REQUIRE(shared == right.exact.size());
  }
}

TEST_CASE("a list of uses stays short, and forgets no conflict") {
  detail::device_progress progress;
  std::array<detail::timeline, 3> lines;
  for (detail::timeline& line : lines) line.progress = &progress;
  support::generator random(2);
  detail::use_list list;
  std::vector<detail::use> all;
  for (detail::tick now = 1; now <= 20'000; ++now) {
    const std::uintptr_t first = 16 * now;
    const auto mode = random.between(0, 1) == 0 ? access_mode::read : access_mode::write;
    all.push_back({{first, first + 8}, {&lines.at(random.between(0, 2)), now}, mode});
    list.add(all.back());
    REQUIRE(list.size() <= 2 * detail::use_list::most_exact);
  }
  for (std::size_t index = 0; index < all.size(); index += 7) {
    const detail::use& made = all[index];
    REQUIRE(std::any_of(list.begin(), list.end(), [&](const detail::use& kept) {
      return kept.bytes.covers(made.bytes) && kept.mode == made.mode && kept.queued.on == made.queued.on &&
             kept.queued.at >= made.queued.at;
    }));
  }
}

TEST_CASE("a stream follows what its predecessors had waited for by then, and nothing later") {
  detail::device_progress progress;
  std::array<detail::timeline, 4> lines;
  for (detail::timeline& line : lines) line.progress = &progress;
  auto& [a, b, c, d] = lines;
  const detail::state_lock held;
  const auto end_of = [](detail::timeline& line) { return detail::point{&line, detail::next_tick()}; };
  const detail::point on_a = end_of(a), early_on_b = end_of(b);
  detail::note_wait(b, on_a);
  const detail::point late_on_b = end_of(b);
  detail::note_wait(c, late_on_b);
  detail::note_wait(d, early_on_b);
  CHECK((c.follows(on_a) && c.follows(early_on_b) && !c.follows(end_of(a))));
  CHECK((d.follows(early_on_b) && !d.follows(late_on_b) && !d.follows(on_a)));
  detail::note_finished(early_on_b);
  CHECK(!a.has_finished(on_a.at));
  detail::note_finished(late_on_b);
  CHECK(a.has_finished(on_a.at));
}

TEST_CASE("an address leads to its record, and a tag is stale once that has gone") {
  support::generator random(3);
  std::map<std::size_t, detail::tracked_memory> live;
  std::vector<detail::view_tag> gone;
  for (int round = 0; round < 5000; ++round) {
    const std::size_t place = 16 * random.between(0, 255);
    if (const auto found = live.find(place); found != live.end()) {
      gone.push_back(found->second.tag());
      live.erase(found);
    } else {
      (live[place] = {1, nullptr, {}}).place(memory + place, 8, false, false);
    }
    const std::size_t asked = random.between(0, 4095);
    const auto holder = asked % 16 < 8 ? live.find(asked / 16 * 16) : live.end();
    const detail::state_lock held;
    REQUIRE(detail::allocations().holding(reinterpret_cast<std::uintptr_t>(memory + asked)) ==
            (holder != live.end() ? holder->second.record() : nullptr));
  }
  CHECK(std::all_of(gone.begin(), gone.end(), detail::is_stale));
  for (const auto& [place, tracked] : live) REQUIRE(!detail::is_stale(tracked.tag()));
}

template <class View>
void check_is_found(const View& view) {
  const struct {
    double before;
    View view;
    std::size_t after;
  } holder{-1.0, view, 7};
  detail::address_scan found(&holder, sizeof holder);
  REQUIRE(found.advance());
  CHECK(found.bytes == detail::area_of(view));
  CHECK(found.tag.writes() == !std::is_const_v<typename View::element_type>);
  CHECK(!found.advance());
}

TEST_CASE("each kind of view is found in a struct, with its exact bytes") {
  cr::device_buffer<short> cells(720);
  check_is_found(cells.subspan(3, 9));
  check_is_found(cr::device_span<const short>(cells.span()));
  check_is_found(cr::device_span<short>(reinterpret_cast<short*>(memory), 5));
  check_is_found(cr::device_span<const short>());
  check_is_found(cr::device_view(cells, cr::shape{24, 30}).subview({2, 3}, {4, 5}));
  check_is_found(cr::device_view(cells, cr::shape{8, 9, 10}).subview({1, 2, 3}, {4, 5, 6}));
  const cr::tensor_view<short, 3> box(cells, {8, 9, 10});
  check_is_found(box.slice(1, 7, 1, -2));
  check_is_found(box.select(0, 2).select(1, 3));
  check_is_found(cr::tensor_view<const short, 3, cr::contiguous_rows, int>(box).slice(0, 1, 3));
  check_is_found(cr::tensor_view<short, 2, cr::any_strides, int>(box.select(2, 4)));
  check_is_found(cr::tensor_view<short, 8>(cells, {1, 2, 3, 4, 5, 6, 1, 1}));
}

TEST_CASE("numbers are not taken for views") {
  support::generator random(4);
  const cr::device_buffer<int> some(1);
  std::vector<double> numbers(100'000);
  for (double& number : numbers) number = (static_cast<double>(random.between(0, 1 << 30)) - (1 << 29)) * 1e299;
  CHECK(!detail::address_scan(numbers.data(), numbers.size() * sizeof(double)).advance());
  std::vector<long long> integers(100'000);
  for (long long& integer : integers) integer = static_cast<long long>(random.between(0, 1ULL << 40)) - (1LL << 39);
  CHECK(!detail::address_scan(integers.data(), integers.size() * sizeof(long long)).advance());
}

}  // namespace records_test
