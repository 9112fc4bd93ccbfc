// Operands that are not what their types say: device variables, dangling views, and partly pinned ranges.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "support/support.cuh"

namespace operands_test {

struct settings {
  char tag;
  int weights[3];
};

__constant__ int table[2][3];
__constant__ settings tuning;
__device__ int large[1 << 20];
int on_host[4];

__global__ void gather(cr::device_span<int> seen) {
  seen[0] = table[0][1];
  seen[1] = table[1][2];
  seen[2] = tuning.weights[2];
  seen[3] = large[1'000'001];
}

std::vector<int> seen_by_kernel() {
  cr::device_buffer<int> seen(4);
  cr::launch<1, 1>(gather, seen);
  return seen.to_vector();
}

namespace {
struct unnamed_point {
  int x, y;
};
}  // namespace

TEST_CASE("an element type of an unnamed namespace compiles without a warning") {
  cr::device_buffer<unnamed_point> points{{1, 2}, {3, 4}};
  const unnamed_point last = points.to_vector().back();
  CHECK((last.x == 3 && last.y == 4));
}

TEST_CASE("a device variable, or a part of one, needs no symbol()") {
  cr::memcpy(table, std::array{1, 2, 3, 4, 5, 6});
  cr::memcpy(tuning.weights, std::array{7, 8, 9});
  cr::fill(std::span(large).subspan(1'000'000, 5), 10);
  CHECK(seen_by_kernel() == std::vector{2, 6, 9, 10});

  const cr::stream stream;
  const cr::pinned_buffer<int> row{11, 12, 13};
  cr::memcpy_async(stream, table[1], row);
  cr::fill(cr::host_view(table, cr::shape{3, 2}).subview({1, 0}, {1, 1}), 14);
  CHECK(seen_by_kernel() == std::vector{14, 13, 9, 10});
  cr::device_buffer<int> copy(6);  // Zeroed, since initcheck does not count a copy from constant memory as a write.
  cr::memcpy(copy, table);
  CHECK(copy.to_vector() == std::vector{1, 14, 3, 11, 12, 13});
}

__device__ char huge[20 << 20];
char huge_on_host[20 << 20];

TEST_CASE("so does a part far into one, which is found without a search") {
  constexpr std::size_t far = (19 << 20) + 3;
  const cr::device_buffer<char> cells{1, 2};
  cr::memcpy(std::span(huge).subspan(far, 2), cells);
  CHECK(cr::to_vector(cr::symbol(huge).subspan(far, 2)) == std::vector<char>{1, 2});
  cr::memcpy(std::span(huge_on_host).subspan(far, 2), cells);
  CHECK(huge_on_host[far + 1] == 2);
  const cr::detail::area found = cr::detail::object_at(reinterpret_cast<std::uintptr_t>(&huge_on_host[far]));
  CHECK(found.covers(cr::detail::area::from(huge_on_host, sizeof huge_on_host)));
}

TEST_CASE("a host variable stays the host's, and somebody else's error stays in its slot") {
  const cr::device_buffer<int> cells{1, 2, 3, 4};
  REQUIRE(cudaSetDevice(1000) == cudaErrorInvalidDevice);
  cr::memcpy(on_host, cells);
  CHECK(on_host[3] == 4);
  CHECK(cudaGetLastError() == cudaErrorInvalidDevice);
}

TEST_CASE_TEMPLATE("a view of freed memory is refused by every copy and fill", Buffer, cr::device_buffer<int>,
                   cr::managed_buffer<int>, cr::pinned_buffer<int>) {
  const cr::stream stream;
  std::vector<int> host(1 << 20);
  Buffer owner(host.size());
  const cr::device_span<int> span = owner;
  const cr::device_view view(span, cr::shape{1 << 10, 1 << 10});
  owner = {};
  CHECK_REFUSED(cr::to_vector(span), "the buffer made at", "freed", support::at_line(__LINE__));
  CHECK_REFUSED(cr::memcpy(view, host), "freed");
  CHECK_REFUSED(cr::memcpy_async(stream, span, host), "freed");
  CHECK_REFUSED(cr::fill(view.subview({1, 1}, {2, 2}), 1), "freed");
  CHECK_REFUSED(cr::fill_async(stream, span, 1), "freed");
  CHECK(cr::to_vector(span.subspan(0, 0)).empty());
}

TEST_CASE("so is one of a pool's memory, a host_view of pinned memory, and one that is too long") {
  const cr::stream stream;
  cr::stream_buffer<int> pooled(stream, 8);
  cr::pinned_buffer<int> pinned(4);
  const cr::device_span<int> span = pooled;
  const cr::host_view rows(pinned, cr::shape{2, 2});
  CHECK_REFUSED(cr::fill(cr::device_span(pooled.data() + 1, 8), 0), "spans 32 bytes", "ends after 28");
  pooled = {};
  pinned = {};
  CHECK_REFUSED(cr::fill(span, 1), "freed");
  CHECK_REFUSED(cr::fill(rows, 1), "freed");
}

TEST_CASE("a view outlives a move, a swap and a release of its owner") {
  cr::device_buffer<int> first{1}, second{2};
  const cr::device_span<int> span = first;
  swap(first, second);
  cr::device_buffer<int> third = std::move(second);
  const auto fourth = cr::device_buffer<int>::adopt(third.release(), 1);
  CHECK(cr::to_vector(span) == std::vector{1});
}

TEST_CASE("any parts of a range may be pinned") {
  support::generator random(50);
  constexpr std::size_t page = 1024, size = 16 * page;
  const cr::stream stream;
  cr::device_buffer<int> device(size);
  for (int round = 0; round < 12; ++round) {
    std::vector<int> source = random.values<int>(size), back(size), other(size);
    const std::size_t cut = random.between(1, 7) * page, second_cut = random.between(9, 15) * page;
    const cr::scoped_pin front(std::span<int>(source).first(cut));
    const cr::scoped_pin next(std::span<int>(source).subspan(cut, round % 2 == 0 ? page : 0));
    const cr::scoped_pin other_front(std::span<int>(back).first(second_cut));
    cr::memcpy(device, source);
    cr::memcpy_async(stream, back, device);
    stream.synchronize();
    REQUIRE(back == source);

    const auto columns = [](auto& cells) {
      return cr::host_view(cells, cr::shape{64, size / 64}).subview({1, 0}, {9, 250});
    };
    cr::fill(back, 300);
    cr::memcpy(device.subspan(0, 9 * 250), columns(source));
    cr::memcpy(columns(back), device.subspan(0, 9 * 250));
    REQUIRE((back[0] == 300 && back[(249 * 64) + 9] == source[(249 * 64) + 9] && back.back() == 300));
  }
}

TEST_CASE("a file that is mapped read-only can be pinned") {
  const int file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
  void* const mapped = mmap(nullptr, 65536, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  REQUIRE(mapped != MAP_FAILED);
  const std::span bytes(static_cast<const char*>(mapped), 65536);
  {
    const cr::scoped_pin pin(bytes);
    cudaPointerAttributes found{};
    cr::check(cudaPointerGetAttributes(&found, mapped));
    CHECK(found.type == cudaMemoryTypeHost);
    CHECK(cr::device_buffer<char>(bytes).to_vector() == std::vector(bytes.begin(), bytes.end()));
  }
  munmap(mapped, 65536);
}

TEST_CASE("asynchronous work on pinned memory does not hold up the host") {
  const cr::stream stream(cr::non_blocking);
  cr::pinned_buffer<int> gate(1), first(5000), second(5000);
  const auto rows = [](auto& cells) { return cr::device_view(cells, cr::shape{50, 100}).subview({1, 1}, {2, 98}); };
  cr::launch<1, 1>(stream, support::slow_fill<int>, gate, 1);
  cr::fill_async(stream, first, 300);
  cr::memcpy_async(stream, second, first);
  cr::fill_async(stream, rows(first), 0);
  cr::memcpy_async(stream, rows(second), rows(first));
  CHECK(support::peek(gate) == 0);
  stream.synchronize();
  CHECK(std::count(second.begin(), second.end(), 300) == 5000 - (2 * 98));
  CHECK((second[51] == 0 && second[53] == 300));
}

}  // namespace operands_test
