#include <curail/sim/trace.hpp>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "kernels/reverse.cuh"
#include "kernels/shared_atomic_add.cuh"
#include "kernels/vector_add.cuh"
#include "support/simulator.hpp"

namespace trace_test {

namespace sim = cr::sim;
using sim::access_kind;
using cells = std::vector<std::optional<long double>>;
using steps = std::multiset<std::tuple<access_kind, std::string, std::size_t, long double>>;

steps steps_of(const sim::traced_phase& phase, unsigned x, unsigned y = 0) {
  steps found;
  for (const sim::traced_access& access : phase.accesses) {
    if (access.thread.x == x && access.thread.y == y)
      found.emplace(access.kind, access.memory, access.index, access.value.value_or(-1));
  }
  return found;
}

SIMULATOR_CASE("the trace of vector add") {
  cr::device_buffer<float> a{10, 20, 30, 40}, b{1, 2, 3, 4.5}, sum(4, cr::uninitialized);
  const sim::trace trace = sim::record(sim::trace_options().name("a", a).name("b", b).name("sum", sum),
                                       [&] { cr::launch<2, 2>(add, a, b, sum); });
  REQUIRE((trace.blocks.size() == 2 && !trace.cut));
  const long double right[] = {1, 2, 3, 4.5};
  for (const sim::traced_block& block : trace.blocks) {
    REQUIRE((block.kernel == "add" && block.phases.size() == 1));
    for (unsigned t = 0; t < 2; ++t) {
      const std::size_t i = (2 * block.index.x) + t;
      const long double left = 10 * (i + 1);
      CHECK(steps_of(block.phases[0], t) == steps{{access_kind::read, "a", i, left},
                                                  {access_kind::read, "b", i, right[i]},
                                                  {access_kind::write, "sum", i, left + right[i]}});
    }
  }
  CHECK(trace.blocks[0].phases[0].before.at("sum").cells == cells(4));
  CHECK(trace.blocks[1].phases[0].after.at("sum").cells == cells{11, 22, 33, 44.5});
  CHECK(support::contains(trace.blocks[0].phases[0].accesses[0].line, "vector_add.cuh:"));
  CHECK(support::contains(sim::to_table(trace), "sum[3] = 44.5"));
}

SIMULATOR_CASE("the trace of reverse") {
  cr::device_buffer<int> d{10, 20, 30, 40};
  const sim::trace trace = sim::record(sim::trace_options().name("d", d), [&] { cr::launch<1, 4>(reverse, d); });
  const auto& phases = trace.blocks.at(0).phases;
  REQUIRE((phases.size() == 2 && !trace.cut));
  for (unsigned t = 0; t < 4; ++t) {
    CHECK(steps_of(phases[0], t) ==
          steps{{access_kind::read, "d", t, 10 * (t + 1)}, {access_kind::write, "s", t, 10 * (t + 1)}});
    CHECK(steps_of(phases[1], t) ==
          steps{{access_kind::read, "s", 3 - t, 40 - (10 * t)}, {access_kind::write, "d", t, 40 - (10 * t)}});
  }
  cells staged{10, 20, 30, 40};
  staged.resize(64);
  CHECK(phases[0].before.at("s").cells == cells(64));
  CHECK((phases[0].after.at("s").cells == staged && phases[1].before.at("s").cells == staged));
  CHECK((phases[0].after.at("s").shared && !phases[0].after.at("d").shared));
  CHECK(phases[1].before.at("d").cells == cells{10, 20, 30, 40});
  CHECK(phases[1].after.at("d").cells == cells{40, 30, 20, 10});
  CHECK(support::contains(sim::to_table(trace),
                          "  3      | s[0] = 10 | d[3] = 10\n  after   global d = [40, 30, 20, 10]\n"));
}

SIMULATOR_CASE("the trace of the shared atomic add") {
  const auto values = support::generator(50).values<std::uint32_t>(32);
  cr::device_buffer<std::uint32_t> grid(values);
  const sim::trace trace = sim::record(sim::trace_options().name("grid", grid), [&] {
    cr::launch<1, dim3{4, 8}>(increment_cells, cr::device_view(grid, cr::shape{4, 8}));
  });
  const auto& phases = trace.blocks.at(0).phases;
  REQUIRE((phases.size() == 3 && phases[0].after.at("staged").cells.size() == 32));
  for (unsigned i = 0; i < 32; ++i) {
    const long double old = values[i];
    CHECK(steps_of(phases[0], i % 4, i / 4) ==
          steps{{access_kind::read, "grid", i, old}, {access_kind::write, "staged", i, old}});
    CHECK(steps_of(phases[1], i % 4, i / 4) == steps{{access_kind::atomic, "staged", i, old + 1}});
    CHECK(steps_of(phases[2], i % 4, i / 4) ==
          steps{{access_kind::read, "staged", i, old + 1}, {access_kind::write, "grid", i, old + 1}});
    CHECK((phases[1].before.at("staged").cells[i] == old && phases[1].after.at("staged").cells[i] == old + 1));
    CHECK((phases[1].after.at("grid").cells[i] == old && phases[2].after.at("grid").cells[i] == old + 1));
  }
  CHECK(support::contains(sim::to_svg(trace), "thread (3, 7, 0)"));
}

SIMULATOR_CASE("a trace keeps to the chosen blocks and its bounds") {
  cr::device_buffer<float> a(1000, 1.0F), sum(1000);
  const auto traced = [&](const sim::trace_options& options) {
    return sim::record(options, [&] { cr::launch(cr::cover<8>(250), add_wide, a, a, sum); });
  };
  const sim::trace chosen = traced(sim::trace_options().name("sum", sum).block(3).max_cells(1000));
  REQUIRE((chosen.blocks.size() == 1 && chosen.blocks[0].index.x == 3 && !chosen.cut));
  CHECK(chosen.blocks[0].phases[0].accesses.size() == 8 * 12);
  CHECK(chosen.blocks[0].phases[0].after.contains("buffer 1"));

  const sim::trace windowed = traced(sim::trace_options().name("sum", sum).block(3));
  CHECK((windowed.cut && windowed.blocks[0].phases[0].after.at("sum").first == 96));
  CHECK(support::contains(sim::to_table(windowed), "sum from 96 = [2, 2"));

  const sim::trace brief = traced(sim::trace_options().max_events(10).max_cells(1000));
  CHECK((brief.cut && brief.blocks.size() == 1 && brief.blocks[0].phases[0].accesses.size() == 9));
  CHECK((support::contains(sim::to_table(brief), "was cut") && support::contains(sim::to_svg(brief), "was cut")));
  CHECK_THROWS_AS(sim::trace_options().name("a", a).name("a", sum), std::invalid_argument);
}

__global__ void halve(float* cell) {
  const auto s = cr::dynamic_shared<float>();
  s[0] = *cell / 2;
  *cell = s[0] + static_cast<float>(threadIdx.x);
}

SIMULATOR_CASE("a faulty kernel can be traced, and names stay text in the picture") {
  cr::device_value<float> cell(1);  // Its shared copy is typed as a vector, which is shown by components.
  const sim::trace trace =
      sim::record(sim::trace_options().name("<b x=\"1\">&\x01\xFF\xC3\xA9", cell).type<float1>("dynamic shared"),
                  [&] { cr::launch(cr::config<1, 2>().shared<float>(1), halve, cell); });
  CHECK(trace.blocks[0].phases[0].after.at("dynamic shared").cells == cells{0.25});
  CHECK(support::contains(sim::to_svg(trace), "&#60;b x=&#34;1&#34;&#62;&#38;&#65533;&#65533;\xC3\xA9</text>"));
  CHECK_SAYS(cr::error, cr::synchronize(), "a race");
}

}  // namespace trace_test
