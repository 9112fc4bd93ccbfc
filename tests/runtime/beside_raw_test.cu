// curail among a project's own streams and launches. Some cases need a process with one thread, so no file shares it.
#include <thread>
#include <vector>

#include "support/support.cuh"

namespace beside_raw_test {

constexpr auto add_to_each = support::add_to_each<int>;

__global__ void increment(int* cell) { ++*cell; }

TEST_CASE("raw work on a default stream is reported by capture, and does not run") {
  cr::device_value<int> count;
  for (cudaStream_t escape : {cudaStreamLegacy, cudaStreamPerThread}) {
    const auto work = [&](cr::stream_ref s) {
      cr::launch<1, 1>(s, increment, count);
      const cudaLaunchConfig_t config{1, 1, 0, escape, nullptr, 0};
      static_cast<void>(cudaLaunchKernelEx(&config, increment, count.data()));
    };
    CHECK_REFUSED(cr::capture(work), "a raw launch or copy went to the default stream", support::at_line(__LINE__));
  }
  CHECK(count.get() == 0);
  CHECK(cudaPeekAtLastError() == cudaSuccess);
}

TEST_CASE("the threads of a staged copy do not keep capture from seeing raw work") {
  const cr::staging_options before = cr::get_staging();
  cr::set_staging({3, 4096, 10'000, 0});
  const cr::device_buffer<char> staged(std::vector<char>(100'000));
  cr::device_value<int> count;
  const auto work = [&](cr::stream_ref s) {
    cr::launch<1, 1>(s, increment, count);
    static_cast<void>(cudaMemsetAsync(count.data(), 1, 1, cudaStreamLegacy));
  };
  CHECK_REFUSED(cr::capture(work), "a raw launch or copy went to the default stream");
  CHECK(count.get() == 0);
  cr::set_staging(before);
}

TEST_CASE("a thread that is started inside a capture may use the default stream") {
  cr::device_value<int> count, other;
  const cr::graph graph = cr::capture([&](cr::stream_ref s) {
    cr::launch<1, 1>(s, increment, count);
    std::thread([&] {
      cr::launch<1, 1>(increment, other);
      CHECK(other.get() == 1);
    }).join();
  });
  graph.launch();
  CHECK(count.get() == 1);
}

/// As PyTorch's and RMM's stream classes are.
struct framework_stream {
  operator cudaStream_t() const { return handle; }
  cudaStream_t handle;
};

struct add_index {
  cr::device_span<int> cells;
  __device__ void operator()(std::size_t i) const { cells[i] += static_cast<int>(i); }
  __device__ void operator()(cr::coord<2> at) const { cells[at.x] += 10; }
};

template <class Stream>
void check_stream_first(const Stream& stream) {
  cr::pinned_buffer<int> result(2);
  const cr::require_streams strict;
  cr::stream_buffer<int> cells(stream, 2);
  cr::event event;
  cr::fill_async(stream, cells, 300);
  cr::launch<1, 2>(stream, add_to_each, cells, 1);
  cr::launch(stream, cr::cover<32>(2), support::add_to_each, cells, 1);
  cr::launch(stream, cr::config(1, 2), add_to_each, cells, 1);
  cr::for_each(stream, 2, add_index{cells});
  cr::for_each(stream, cr::shape{2, 1}, add_index{cells});
  cr::capture([&](cr::stream_ref s) { cr::launch<1, 2>(s, add_to_each, cells, 100); }).launch(stream);
  CHECK(cr::time_ms(stream, [&] { cr::memcpy_async(stream, result, cells); }) >= 0);
  event.record(stream);
  cr::stream_ref(stream).wait(stream);
  cr::stream_ref(stream).synchronize();
  CHECK((result[0] == 413 && result[1] == 414));
}

TEST_CASE("a stream comes first, and may be anything that converts to a cudaStream_t") {
  const cr::stream stream(cr::non_blocking);
  check_stream_first(stream);
  check_stream_first(stream.get());
  check_stream_first(framework_stream{stream.get()});
  check_stream_first(framework_stream{nullptr});  // A framework's default stream, by name.
}

TEST_CASE("require_streams refuses what names no stream, for its scope") {
  cr::device_buffer<int> cells(2);
  cr::managed_buffer<int> managed(1);
  std::vector<int> host(2);
  cr::event event;
  const cr::graph graph = cr::capture([](cr::stream_ref) {});
  {
    const cr::require_streams strict;
    CHECK_REFUSED((cr::launch<1, 1>(add_to_each, cells, 1)), "require_streams", support::at_line(__LINE__));
    CHECK_REFUSED(cr::launch(cr::cover<32>(2), add_to_each, cells, 1), "needs a stream");
    CHECK_REFUSED(cr::for_each(2, add_index{cells}), "needs a stream");
    CHECK_REFUSED(cr::memcpy(cells, host), "a copy without a stream is refused inside require_streams");
    CHECK_REFUSED(cells.to_vector(), "a copy");
    CHECK_REFUSED(cr::fill(cells, 1), "a fill");
    CHECK_REFUSED(cr::device_buffer<int>(1, cr::uninitialized), "an allocation");
    CHECK_REFUSED(cr::stream_buffer<int>(cr::stream_ref(), 1), "an allocation");
    CHECK_REFUSED(managed.prefetch_to_device(), "a prefetch");
    CHECK_REFUSED(event.record(), "recording an event");
    CHECK_REFUSED(graph.launch(), "replaying a graph");
    cr::synchronize();
  }
  CHECK(cells.to_vector() == std::vector{0, 0});
}

}  // namespace beside_raw_test
