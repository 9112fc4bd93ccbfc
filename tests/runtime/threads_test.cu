#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "support/staging.hpp"
#include "support/threads.hpp"

namespace threads_test {

using support::run_together;

TEST_CASE("16 threads share pools, staged copies, kernels and captures") {
  const support::eager_staging staging(4);
  const cr::memory_pool pool;
  const cr::stream shared_stream;
  std::atomic<int> wrong{0};
  std::atomic<int> callbacks{0};
  constexpr int rounds = cr::is_simulated ? 6 : 100;
  const std::string failures = run_together(16, [&](int index) {
    support::generator random(static_cast<std::uint64_t>(index));
    const cr::stream stream(cr::non_blocking);
    for (int round = 0; round < rounds; ++round) {
      std::vector<int> values = random.values<int>(random.between(1, 20'000));
      cr::device_buffer<int> cells(values);
      cr::stream_buffer<int> scratch = round % 2 == 0 ? cr::stream_buffer<int>(stream, cells.size(), pool)
                                                      : cr::stream_buffer<int>(stream, cells.size());
      const cr::graph work = cr::capture([&](cr::stream_ref s) {
        cr::memcpy_async(s, scratch, cells);
        cr::launch<2, 32>(s, support::add_to_each<int>, scratch, index);
      });
      work.launch(stream);
      cr::launch(stream, cr::config<2, 32>().shared<char>(index % 2 == 0 ? 60'000 : 64'000), support::add_to_each<int>,
                 scratch, 1);
      shared_stream.enqueue([&] { ++callbacks; });
      if (round % 5 == index % 5) cr::synchronize();
      if (round % 3 == 0 && index == 0) cr::release_staging();
      for (int& value : values) value += index + 1;
      if (scratch.to_vector() != values) ++wrong;
    }
  });
  shared_stream.synchronize();
  CHECK(failures == "");
  CHECK(wrong == 0);
  CHECK(callbacks == 16 * rounds);
}

__global__ void measure_shared(std::size_t* bytes) { *bytes = cr::dynamic_shared<char>().size(); }

TEST_CASE("two threads ask one kernel for 60 and 100 KB of shared memory") {
  const std::size_t most = cr::device::current().properties().shared_bytes_per_block;
  std::atomic<int> wrong{0};
  const std::string failures = run_together(2, [&](int index) {
    const std::size_t bytes = index == 0 ? 60'000 : std::min<std::size_t>(100'000, most);
    cr::device_value<std::size_t> seen;
    for (int round = 0; round < 200; ++round) cr::launch(cr::config<1, 1>().shared<char>(bytes), measure_shared, seen);
    if (seen.get() != bytes) ++wrong;
  });
  CHECK(failures == "");
  CHECK(wrong == 0);
}

TEST_CASE("captures that always overlap let a synchronize through, and the other way round") {
  for (const bool many_capture : {true, false}) {
    std::atomic<bool> done{false};
    std::atomic<int> turns{0};
    const auto take_turn = [](bool captures) {
      const auto linger = [] { std::this_thread::sleep_for(std::chrono::milliseconds(2)); };
      if (captures) {
        static_cast<void>(cr::capture([&](cr::stream_ref) { linger(); }));
      } else {
        cr::stream_ref().enqueue(linger);
        cr::synchronize();
      }
    };
    // The crowd gives up after this many turns each, which it reaches only if the lone thread is starved.
    constexpr int most_turns = 2000;
    const std::string failures = run_together(5, [&](int index) {
      for (int turn = 0; turn < (index == 0 ? 10 : most_turns) && !done; ++turn, ++turns) {
        take_turn(index == 0 ? !many_capture : many_capture);
      }
      if (index == 0) done = true;
    });
    CHECK(failures == "");
    CHECK(turns < most_turns);
  }
}

}  // namespace threads_test
