// Makes each runtime call of a scenario fail in turn.
#include <string>
#include <tuple>
#include <vector>

#include "support/simulator.hpp"
#include "support/staging.hpp"

namespace fault_sweep_test {

namespace sim = cr::sim;
constexpr auto add_to_each = support::add_to_each<int>;

__constant__ int setting;

__global__ void store(int* cell) { *cell = 1; }

__global__ void agree(cr::condition holds) { holds.set(true); }

int use_memory(const cr::device_buffer<int>& existing) {
  cr::device_buffer<int> cells(existing.span()), filled(4, 258);
  cr::managed_buffer<int> managed(4);
  cr::pinned_buffer<int> pinned{1, 2, 3, 4};
  cr::pitched_buffer<int, 3> box({2, 2, 2}, 513);
  cr::device_value<int> value(2);
  std::vector<int> host(4);
  const cr::scoped_pin pin(host);
  managed.advise(cr::advice::none);
  managed.prefetch_to_device();
  cr::memcpy(managed, filled.clone());
  cr::fill(host, 5);
  cr::memcpy(box.subview({0, 0, 1}, {2, 2, 1}), pinned);
  cr::write_symbol(setting, 7);
  return cells.to_vector().back() + managed.to_vector()[0] + box.clone().to_vector()[7] + value.get() +
         cr::read_symbol(setting) + host[0];
}

int use_streams() {
  const cr::stream stream, side(cr::non_blocking, cr::stream_priority::highest);
  const cr::memory_pool pool;
  cr::device_buffer<int> cells(4);
  cr::stream_buffer<int> pooled(stream, 4, pool), shared(stream, 4);
  cr::pinned_buffer<int> first(4), second(4);
  cr::event event;
  cr::fill_async(stream, pooled, 300);
  cr::memcpy_async(stream, cells, pooled);
  event.record(stream);
  side.wait(event);
  pooled.release_after(side);
  side.enqueue([kept = std::string(100, 'x')] {});
  static_cast<void>(side.is_done() && event.is_done());
  side.synchronize();

  const auto work = [&](cr::stream_ref s) {
    const cr::stream_buffer<int> scratch(s, 1);
    cr::launch<1, 4>(s, add_to_each, cells, 1);
    s.enqueue([kept = std::string(100, 'x')] {});
  };
  cr::graph graph = cr::capture(work);
  graph.update(stream, work);
  const cr::graph inner = cr::capture([&](cr::stream_ref s) { cr::memcpy_async(s, second, first); });
  cr::capture([&](cr::stream_ref s) {
    event.record(s);
    inner.launch(s);
    cr::capture_if(
        s, [](cr::stream_ref on, cr::condition holds) { cr::launch<1, 1>(on, agree, holds); },
        [&](cr::stream_ref on) { cr::launch<1, 4>(on, add_to_each, cells, 1); });
  }).launch(stream);
  static_cast<void>(cr::time_ms(stream, [&] { graph.launch(stream); }));
  pool.trim(pool.usage().used_bytes);
  return cells.to_vector()[0];
}

int use_launches() {
  cr::device_buffer<int> cells(4);
  const auto span = cells.span();
  cr::launch<1, 1>(store, cells.data());
  cr::launch(cr::config<2, 2>().shared<char>(100'000).cooperative().cluster<2>(), add_to_each, cells, 1);
  cr::launch(cr::cover(4, add_to_each).with(cr::shared_memory_carveout{50}).with(cr::l2_policy(cells)), add_to_each,
             cells, 1);
  cr::launch(cr::resident<1024>(add_to_each), add_to_each, cells, 1);
  cr::for_each(4, [=](std::size_t i) { ++span[i]; });
  cr::synchronize();
  return cells.to_vector()[0];
}

__global__ void push(cr::append_view<int> out) { out.push_back(6); }

/// A call that fails must leave the buffer as it was.
template <class Buffer>
int grow(Buffer cells) {
  const auto change = [&](auto call) {
    const auto before = std::tuple(cells.data(), cells.size(), cells.capacity());
    try {
      call();
    } catch (const cr::error&) {
      REQUIRE(std::tuple(cells.data(), cells.size(), cells.capacity()) == before);
      throw;
    }
  };
  change([&] { cells.resize(2, 258); });
  change([&] { cells.append({1}); });
  change([&] { cells.append(cells); });
  change([&] { cells.shrink_to_fit(); });
  change([&] { cells.reserve(7); });
  cr::appender to_cells(cells);
  cr::launch<1, 1>(push, to_cells);
  change([&] { to_cells.commit(); });
  const std::vector<int> found = cells.to_vector();
  return found[0] + found[5] + found[6];
}

int use_tensors() {
  const cr::stream stream;
  cr::device_tensor<int, 2> matrix({2, 2}, {1, 2, 3, 4});
  const auto turned = matrix.view().permute({1, 0});
  const std::vector column{5, 6};
  cr::memcpy(turned.select(0, 0), column);
  cr::fill_async(stream, turned.select(0, 1), 7);
  cr::for_each(turned.extents(), [=](std::size_t i, std::size_t j) { ++turned(i, j); });
  return cr::to_vector(turned)[1] + cr::device_tensor(turned).clone().to_vector()[2];
}

/// Every public operation that calls CUDA, on another device than the caller's. Returns a sum of its results.
int scenario(const cr::device_buffer<int>& existing) {
  const cr::device_guard guard(cr::devices().at(1));
  const cr::device gpu = cr::device::current();
  static_cast<void>(gpu.properties().name.size() + gpu.memory().free_bytes);
  gpu.enable_access_to(cr::device(0));
  return use_memory(existing) + use_streams() + use_launches() + grow(cr::device_buffer<int>()) +
         grow(cr::stream_buffer<int>(cr::stream(), 0)) + use_tensors();
}

SIMULATOR_CASE("whichever call fails, the failure is reported once and nothing is lost") {
  const support::eager_staging staging(1);
  const std::vector<int> values(5000, 9);
  const cr::device_buffer<int> existing(values);
  const auto run = [&](std::uint64_t failing_call) {
    cr::release_staging();
    sim::reset();
    sim::set_device_count(2);
    sim::fail_call(failing_call);
    return scenario(existing);
  };
  const auto settled_resources = [] {
    sim::reset();
    cr::release_staging();
    return sim::live_resources();
  };
  constexpr int wanted = 9 + 258 + 4 + 2 + 7 + 5 + 302 + 5 + (2 * 265) + 15;
  REQUIRE(run(0) == wanted);  // Makes what lasts for the process, such as the default pool.
  const sim::resources resources = settled_resources();
  const std::uint64_t start = sim::call_count();
  run(0);
  const std::uint64_t calls = sim::call_count() - start;

  std::size_t thrown = 0, handled = 0;
  for (std::uint64_t failing = 1; failing <= calls; ++failing) {
    CAPTURE(failing);
    const support::failure_log failures;
    std::string message = support::message_of<cr::error>([&] { REQUIRE(run(failing) == wanted); });
    REQUIRE(support::failure_log::seen.size() + (message.empty() ? 0 : 1) <= 1);
    thrown += message.empty() ? 0U : 1U;
    handled += support::failure_log::seen.size();
    if (!support::failure_log::seen.empty()) message = support::failure_log::seen[0];
    if (!message.empty()) REQUIRE_MESSAGE(support::says(message, {" failed: ", "cudaErrorUnknown"}), message);

    REQUIRE(cudaPeekAtLastError() == cudaSuccess);
    REQUIRE(cr::device::current().index() == 0);
    REQUIRE(existing.to_vector() == values);
    REQUIRE(settled_resources() == resources);
  }
  MESSAGE(calls, " calls: ", thrown, " threw, ", handled, " went to the handler, ", calls - thrown - handled,
          " had a fallback that gave the right result");
  CHECK(calls - thrown - handled <= 8);
}

}  // namespace fault_sweep_test
