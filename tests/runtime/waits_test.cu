// Each row of the manual's table of waits, beside a kernel on a non-blocking stream that waits for the host.
#include <curail/texture.hpp>
#include <optional>

#include "support/order.cuh"

namespace waits_test {

__global__ void await_host(const volatile int* flag) {
  for (const long long start = clock64(); *flag == 0 && clock64() - start < 4'000'000'000;) __nanosleep(10'000);
}

__global__ void decline(cr::condition again) { again.set(false); }

struct beside_poller : support::two_streams {
  beside_poller() : flag(1), pinned(count), managed(count) { load(await_host, decline); }

  /// Calls it twice: the first use of a kernel, CUDA's own too, loads it, and that may wait.
  template <class Call>
  void check_does_not_wait(Call call) {
    call();
    check_does_not_wait_once(call);
  }

  template <class Call>
  void check_does_not_wait_once(Call call) {
    flag[0] = 0;
    cr::launch<1, 1>(first, await_host, flag);
    call();
    CHECK(!first.is_done());
    int& word = flag[0];
    __atomic_store_n(&word, 1, __ATOMIC_RELEASE);
    cr::synchronize();
  }

  template <class Call>
  void check_waits_for_device(Call call) {
    write_slowly(result, 1);
    call();
    CHECK(first.is_done());
  }

  [[nodiscard]] auto loop(int launches) {
    return [this, launches](cr::stream_ref outer) {
      cr::capture_while(
          outer, [](cr::stream_ref on, cr::condition again) { cr::launch<1, 1>(on, decline, again); },
          [&](cr::stream_ref on) {
            for (int i = 0; i < launches; ++i) cr::launch<1, 32>(on, support::add_to_each<int>, cells, 1);
          });
    };
  }

  cr::pinned_buffer<int> flag, pinned;
  cr::managed_buffer<int> managed;
};

TEST_CASE_FIXTURE(beside_poller, "queued work does not wait") {
  const cr::graph graph = cr::capture(loop(1));
  check_does_not_wait([&] {
    cr::launch<1, 32>(second, support::add_to_each<int>, cells, 1);
    cr::memcpy_async(second, pinned, cells);
    cr::fill_async(second, cells, 258);
    managed.prefetch_to_device_async(second);
    graph.launch(second);
  });
}

TEST_CASE_FIXTURE(beside_poller, "a blocking call waits for no other non-blocking stream") {
  check_does_not_wait([&] {
    cr::memcpy(result, cells);
    cr::fill(cells, 258);
    managed.prefetch_to_host();
    pinned[0] = managed[0] + cr::to_vector(cr::tensor_view<int, 2>(cells, {8, 8}).permute({1, 0}))[0];
  });
}

TEST_CASE_FIXTURE(beside_poller, "nor does a staged copy, even while its ring grows") {
  cr::set_staging({2, 1 << 20, 1 << 20, 0});
  std::vector<char> host(32 << 20, 7);
  cr::device_buffer<char> device(host.size());
  check_does_not_wait_once([&] {
    cr::memcpy(device, host);
    cr::memcpy(host, device);
  });
  CHECK(host.back() == 7);
  cr::set_staging({});
}

TEST_CASE_FIXTURE(beside_poller, "nor does making an owner") {
  std::optional<cr::device_buffer<int>> on_device[2];
  std::optional<cr::pinned_buffer<int>> on_host[2];
  std::optional<cr::managed_buffer<int>> shared[2];
  std::optional<cr::texture<int, 2>> picture[2];
  std::optional<cr::texture<int, 3>> volume[2];
  std::optional<cr::texture<int, 3, cr::sampling::layered>> layers[2];
  std::optional<cr::borrowed_texture<int, 1>> row[2];
  int round = 0;
  check_does_not_wait([&] {
    on_device[round].emplace(count), on_host[round].emplace(count), shared[round].emplace(count);
    picture[round].emplace(cr::shape{8, 8}, cells), volume[round].emplace(cr::shape{64, 64, 64});
    layers[round].emplace(cr::shape{8, 8, 8}, cr::uninitialized), row[round].emplace(cells);
    ++round;
  });
}

TEST_CASE_FIXTURE(beside_poller, "nor does a stream_buffer, or the end of a stream, an event or a graph") {
  check_does_not_wait([&] {
    const cr::stream brief(cr::non_blocking);
    cr::event event;
    cr::stream_buffer<int> growing(brief, count);
    growing.resize(4 * count);
    event.record(brief);
    cr::graph graph = cr::capture(loop(1));
    graph.launch(brief);
    CHECK(graph.update(loop(1)));
    CHECK(!graph.update(loop(2)));
    graph.launch(brief);
  });
}

TEST_CASE_FIXTURE(beside_poller, "freeing, moving and unpinning wait for the whole device") {
  std::vector<int> host(count);
  std::optional<cr::scoped_pin> pin(std::in_place, host);
  cr::texture<int, 2> picture({8, 8});
  check_waits_for_device([&] { cells.reserve(2 * count); });
  check_waits_for_device([&] { cells = {}; });
  check_waits_for_device([&] { pinned = {}; });
  check_waits_for_device([&] { managed = {}; });
  check_waits_for_device([&] { picture = {}; });
  check_waits_for_device([&] { pin.reset(); });
}

}  // namespace waits_test
