#include <optional>
#include <stdexcept>
#include <vector>

#include "support/support.cuh"

namespace graph_test {

constexpr auto add_to_each = support::add_to_each<int>;

TEST_CASE("a capture runs nothing, and each replay runs everything") {
  cr::device_buffer<int> cells(5);
  cr::pinned_buffer<int> out(5);
  std::vector<int> seen;
  const cr::graph work = cr::capture([&](cr::stream_ref s) {
    cr::stream_buffer<int> scratch(s, 5);
    cr::fill_async(s, scratch, 1000);
    cr::launch(s, cr::config<1, 5>().shared<char>(70'000), add_to_each, scratch, 1);
    cr::launch<1, 5>(s, add_to_each, cells, 2);
    cr::memcpy_async(s, cells.subspan(4, 1), scratch.subspan(0, 1));
    cr::memcpy_async(s, out, cells);
    s.enqueue([&, kept = std::vector{10}] { seen.push_back(out[0] + kept[0]); });
  });
  CHECK(cells.to_vector() == std::vector(5, 0));
  const cr::stream stream;
  for (int replay = 0; replay < 3; ++replay) work.launch(stream);
  stream.synchronize();
  CHECK(out.to_vector() == std::vector{6, 6, 6, 6, 1001});
  CHECK(seen == std::vector{12, 14, 16});
}

__global__ void copy_one(const int* from, int* to) { *to = *from; }

TEST_CASE("a raw pointer to a graph's own memory passes the pointer check") {
  cr::device_value<int> result;
  cr::capture([&](cr::stream_ref s) {
    cr::stream_buffer<int> scratch(s, 1);
    cr::fill_async(s, scratch, 8);
    cr::launch<1, 1>(s, copy_one, scratch.data(), result);
  }).launch();
  CHECK(result.get() == 8);
}

TEST_CASE("a capture can fork and join") {
  cr::device_buffer<int> cells(2);
  const cr::stream side(cr::non_blocking);
  const auto forked = [&](bool join) {
    return cr::capture([&](cr::stream_ref s) {
      side.wait(s);
      cr::launch<1, 1>(side, add_to_each, cells.subspan(0, 1), 1);
      cr::launch<1, 1>(s, add_to_each, cells.subspan(1, 1), 2);
      if (join) s.wait(side);
    });
  };
  forked(true).launch();
  CHECK(cells.to_vector() == std::vector{1, 2});
  CHECK_SAYS(cr::error, forked(false), "cudaErrorStreamCaptureUnjoined");
}

TEST_CASE("update patches a graph of the same form, and rebuilds any other") {
  cr::device_buffer<int> cell(1);
  const auto adding = [&](int value, int times) {
    return [&cell, value, times](cr::stream_ref s) {
      for (int i = 0; i < times; ++i) cr::launch<1, 1>(s, add_to_each, cell, value);
    };
  };
  cr::graph work = cr::capture(adding(1, 1));
  work.launch();
  CHECK(work.update(adding(10, 1)));
  work.launch();
  CHECK(!work.update(adding(100, 2)));
  work.launch();
  CHECK_THROWS_AS(work.update([](cr::stream_ref) { throw std::range_error(""); }), std::range_error);
  work.launch();
  CHECK(cell.to_vector()[0] == 411);
  CHECK(cudaPeekAtLastError() == cudaSuccess);
  CHECK_REFUSED(cr::graph().launch(), "graph is empty");
}

TEST_CASE("inside capture, whatever waits or would run at once is refused") {
  cr::device_buffer<int> cells(2);
  cr::managed_buffer<int> managed(1);
  std::vector<int> host(2);
  cr::event event;
  const cr::stream outer;
  const cr::graph other = cr::capture([](cr::stream_ref) {});
  const cr::graph work = cr::capture([&](cr::stream_ref s) {
    CHECK_REFUSED((cr::launch<1, 1>(add_to_each, cells, 1)), "add_to_each", "that stream first");
    CHECK_REFUSED(cr::memcpy(cells, host), "a copy without a stream cannot be captured");
    CHECK_REFUSED(cr::memcpy_async(nullptr, cells, host), "a copy cannot be captured");
    CHECK_REFUSED((cr::launch<1, 1>(outer, add_to_each, cells, 1)), "needs the capture's stream");
    CHECK_REFUSED(cr::fill_async(outer, cells, 1), "a fill cannot be captured");
    CHECK_REFUSED(cr::fill(cells, 1), "a fill");
    CHECK_REFUSED(cr::fill(host, 1), "a fill");
    CHECK_REFUSED(cr::device_buffer<int>(1, cr::uninitialized), "an allocation");
    CHECK_REFUSED(cr::scoped_pin(host), "pinning");
    CHECK_REFUSED(managed.prefetch_to_device(), "a prefetch");
    CHECK_REFUSED(managed.advise(cr::advice::none), "advice");
    CHECK_REFUSED(event.record(), "recording an event");
    CHECK_REFUSED(event.synchronize(), "waiting");
    CHECK_REFUSED(s.synchronize(), "waiting");
    CHECK_REFUSED(cr::synchronize(), "waiting");
    CHECK_REFUSED(other.launch(), "replaying");
    CHECK_REFUSED(other.launch(outer), "replaying");
    CHECK_REFUSED(cr::default_pool().trim(), "trimming");
    CHECK_REFUSED(cr::time_ms(s, [] {}), "timing");
    CHECK_REFUSED(outer.is_done(), "polling");
    CHECK_REFUSED(cr::stream_buffer<int>(outer, 1), "an allocation");
    CHECK_REFUSED(cr::capture([](cr::stream_ref) {}), "a capture");
    cr::launch<1, 2>(s, add_to_each, cells, 5);
  });
  work.launch();
  CHECK(cells.to_vector() == std::vector{5, 5});
}

TEST_CASE("an exception ends the capture, and its streams are usable") {
  const support::failure_log failures;
  cr::device_buffer<int> cell(1);
  const cr::stream side;
  const auto failing = [&](cr::stream_ref s) {
    const cr::stream_buffer<int> scratch(s, 1);
    side.wait(s);
    cr::launch<1, 1>(side, add_to_each, cell, 1);
    throw std::range_error("");
  };
  CHECK_THROWS_AS(static_cast<void>(cr::capture(failing)), std::range_error);
  cr::launch<1, 1>(side, add_to_each, cell, 2);
  CHECK(cell.to_vector()[0] == 2);
  CHECK(support::failure_log::seen.empty());
}

struct bystanders {
  cr::stream stream;
  cr::event event;
  cr::memory_pool pool;
  cr::device_buffer<int> device{1};
  cr::managed_buffer<int> managed{1};
  cr::pinned_buffer<int> pinned{1};
  cr::stream_buffer<int> pooled{stream, 1, pool};
  cr::graph graph = cr::capture([](cr::stream_ref) {});
  std::vector<int> host{1};
  cr::scoped_pin pin{host};
};

TEST_CASE("unrelated destructors break neither our capture nor a raw one") {
  const support::failure_log failures;
  cr::device_buffer<int> cell(1);
  std::optional<bystanders> doomed;
  const auto work = [&](cr::stream_ref s) {
    doomed.reset();
    cr::launch<1, 1>(s, add_to_each, cell, 1);
  };
  doomed.emplace();
  cr::capture(work).launch();

  doomed.emplace();
  const cr::stream stream;
  cudaGraph_t raw = nullptr;
  cr::check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
  work(stream);
  cr::check(cudaStreamEndCapture(stream.get(), &raw));
  const cr::graph adopted = cr::graph::adopt(raw);
  CHECK(adopted.get() == raw);
  adopted.launch();
  CHECK(cell.to_vector()[0] == 2);
  CHECK(support::failure_log::seen.empty());
}

}  // namespace graph_test
