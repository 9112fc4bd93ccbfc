// Owners in other people's containers, memory from elsewhere, and borrowers that outlive what they borrow.
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "support/support.cuh"

namespace lifetime_test {

template <class Owner, class... Arguments>
void check_emplacing(std::size_t size, const Arguments&... arguments) {
  std::vector<Owner> owners;
  owners.emplace_back(arguments...);
  owners.emplace_back(arguments...);
  CHECK(owners[0].size() == size);
  CHECK(std::make_optional<Owner>(arguments...)->size() == size);
  CHECK(std::make_unique<Owner>(arguments...)->size() == size);
  CHECK(std::optional<Owner>().emplace(arguments...).size() == size);
}

TEST_CASE_TEMPLATE("a buffer works in optional, make_unique and emplace_back", Buffer, cr::device_buffer<int>,
                   cr::managed_buffer<int>, cr::pinned_buffer<int>) {
  check_emplacing<Buffer>(0);
  check_emplacing<Buffer>(100, 100);
  check_emplacing<Buffer>(3, 3U, 7);
  check_emplacing<Buffer>(4, 4, cr::uninitialized);
  check_emplacing<Buffer>(5, std::vector<int>(5));
}

TEST_CASE("so does every other owner") {
  const cr::stream stream;
  check_emplacing<cr::device_value<int>>(1, 5);
  check_emplacing<cr::pitched_buffer<int, 2>>(6, cr::shape{2, 3});
  check_emplacing<cr::stream_buffer<int>>(7, stream, 7);
  check_emplacing<cr::stream_buffer<int>>(8, stream, 8, cr::uninitialized);
  CHECK(std::make_optional<cr::stream>(cr::non_blocking)->get() != nullptr);
  CHECK(std::make_optional<cr::event>(cr::no_timing)->get() != nullptr);
  CHECK(std::make_optional<cr::memory_pool>()->get() != nullptr);
}

struct alignas(4096) page {
  int value;
};

TEST_CASE("owners align their elements beyond what CUDA does") {
  const cr::stream stream;
  const auto is_aligned = [](const auto& owner) { return reinterpret_cast<std::uintptr_t>(owner.data()) % 4096 == 0; };
  std::vector<cr::device_buffer<char>> spacers;
  for (int round = 0; round < 4; ++round) {
    spacers.emplace_back(300);
    const cr::stream_buffer<char> pool_spacer(stream, 300);
    const cr::pinned_buffer<char> pinned_spacer(300);
    const cr::managed_buffer<char> managed_spacer(300);
    const cr::device_buffer<page> device(2, page{round});
    const cr::pitched_buffer<page, 2> pitched({1, 2}, device);
    CHECK((is_aligned(device) && is_aligned(pitched) && pitched.pitch_bytes() % 4096 == 0));
    CHECK((is_aligned(cr::pinned_buffer<page>(1)) && is_aligned(cr::managed_buffer<page>(1))));
    CHECK((is_aligned(cr::stream_buffer<page>(stream, 1)) && is_aligned(cr::device_value<page>())));
    CHECK(pitched.to_vector()[1].value == round);
  }
}

TEST_CASE("adopted memory from cudaMallocAsync is freed only after the kernels that use it") {
  const cr::stream stream(cr::non_blocking);
  cr::pinned_buffer<int> finished(1);
  int* memory = nullptr;
  cr::check(cudaMallocAsync(&memory, sizeof(int), stream.get()));
  {
    auto adopted = cr::device_buffer<int>::adopt(memory, 1);
    cr::launch<1, 1>(stream, support::slow_fill<int>, adopted, 1);
    cr::memcpy_async(stream, finished, adopted);
  }
  CHECK(finished[0] == 1);
}

TEST_CASE("adopt refuses a part of an allocation, and more than all of it") {
  cr::device_buffer<int> cells(8);
  CHECK_REFUSED(cr::device_buffer<int>::adopt(cells.data() + 1, 1), "adopt takes a whole allocation");
  CHECK_REFUSED(cr::device_buffer<int>::adopt(cells.data(), 9), "36 bytes", "has 32 bytes");
}

TEST_CASE("a stream_buffer that does not fit leaves its pool empty") {
  const cr::stream stream;
  const cr::memory_pool pool;
  const std::size_t too_much = cr::device::current().memory().total_bytes / 4 * 5;
  CHECK_SAYS(cr::out_of_memory, cr::stream_buffer<char>(stream, too_much, pool), "allocating");
  CHECK(pool.usage().reserved_bytes == 0);
}

__global__ void store(int* cell) { *cell = 1; }

TEST_CASE("a device_value that was moved from is refused as an argument") {
  cr::device_value<int> value;
  const cr::device_value<int> taken = std::move(value);
  // NOLINTNEXTLINE(bugprone-use-after-move): that is the point.
  CHECK_REFUSED((cr::launch<1, 1>(store, value)), "store", "argument 1 is a device_value that was moved from");
}

TEST_CASE("a stream_ref works after its stream is released or moved") {
  cr::stream first, second;
  const cr::stream_ref to_first = first, to_second = second;
  cudaStream_t handle = first.release();
  const cr::stream moved = std::move(second);
  const cr::stream later;  // It takes over what the first one left.
  for (const cr::stream_ref borrowed : {to_first, to_second}) {
    cr::stream_buffer<int> cell(borrowed, 1);
    cr::launch<1, 1>(borrowed, store, cell);
    CHECK(cell.to_vector()[0] == 1);
  }
  CHECK(cudaStreamDestroy(handle) == cudaSuccess);
}

TEST_CASE("a stream_ref is refused once its stream is destroyed or replaced") {
  cr::device_buffer<int> cell(1);
  cr::pinned_buffer<int> pinned(1);
  cr::stream owner;
  cr::event event;
  const cr::stream_ref stale = owner;
  owner = cr::stream();
  const cr::stream later;
  CHECK_REFUSED(stale.synchronize(), "has been destroyed", support::at_line(__LINE__));
  CHECK_REFUSED(stale.is_done(), "has been destroyed");
  CHECK_REFUSED(stale.wait(event), "has been destroyed");
  CHECK_REFUSED(later.wait(stale), "has been destroyed");
  CHECK_REFUSED(stale.enqueue([] {}), "has been destroyed");
  CHECK_REFUSED(event.record(stale), "has been destroyed");
  CHECK_REFUSED(cr::launch(stale, cr::config<1, 1>(), store, cell), "has been destroyed");
  CHECK_REFUSED(cr::memcpy_async(stale, cell.span(), pinned), "has been destroyed");
  CHECK_REFUSED(cr::fill_async(stale, cell, 0), "has been destroyed");
  CHECK_REFUSED(cr::stream_buffer<int>(stale, 1), "has been destroyed");

  cr::stream_ref of_capture;
  const cr::graph empty = cr::capture([&](cr::stream_ref s) { of_capture = s; });
  CHECK_REFUSED(empty.launch(of_capture), "has been destroyed");
}

}  // namespace lifetime_test
