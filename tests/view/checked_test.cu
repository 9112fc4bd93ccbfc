#define CURAIL_CHECKED 1

#include <cooperative_groups.h>

#include <string>
#include <vector>

#include "support/support.cuh"

namespace checked_test {

constexpr int store_line = __LINE__ + 2;
__global__ void store(cr::device_span<int> cells, int index) {
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == blockDim.x - 1) cells[index] = 9;
}

#define CHECK_FAULT(...) CHECK_SAYS(cr::kernel_fault, cr::synchronize(), __VA_ARGS__)

TEST_CASE("an overrun names its place, changes nothing, and the device goes on") {
  cr::device_buffer<int> cells(8, 1);
  cr::launch<3, 5>(store, cells.subspan(2, 4), 4);
  try {
    cr::synchronize();
    FAIL("nothing was thrown");
  } catch (const cr::kernel_fault& fault) {
    const cr::bad_access& access = fault.access();
    CHECK(std::string(access.function) == "store");
    CHECK(std::string(access.file).ends_with("checked_test.cu"));
    CHECK((access.line == store_line && access.block.x == 2 && access.thread.x == 4));
    CHECK((access.rank == 1 && access.index.x == 4 && access.extent.x == 4));
    CHECK(!fault.is_sticky());
  }
  cr::launch<1, 1>(store, cells.subspan(2, 4), -1);
  CHECK_FAULT("index -1 is outside extent 4 in store", support::at_line(store_line),
              "block (0, 0, 0), thread (0, 0, 0)");
  cr::launch<1, 1>(store, cells, 7);
  CHECK(cells.to_vector() == std::vector{1, 1, 1, 1, 1, 1, 1, 9});
}

TEST_CASE("the first fault is kept, and every kind of wait reports it") {
  cr::device_buffer<int> cells(4);
  const cr::stream stream(cr::non_blocking);
  cr::launch<1, 1>(store, cells, 5);
  cr::launch<1, 1>(store, cells, 6);
  CHECK_SAYS(cr::kernel_fault, cells.to_vector(), "index 5");
  cr::launch<1, 1>(stream, store, cells, 7);
  CHECK_SAYS(cr::kernel_fault, stream.synchronize(), "index 7");

  cr::event done;
  cr::launch<1, 1>(stream, store, cells, 8);
  done.record(stream);
  CHECK_SAYS(cr::kernel_fault, done.synchronize(), "index 8");
  cr::launch<1, 1>(stream, store, cells, 9);
  const auto poll = [&] {
    while (!stream.is_done()) {
    }
  };
  CHECK_SAYS(cr::kernel_fault, poll(), "index 9");

  const cr::graph faulty = cr::capture([&](cr::stream_ref s) { cr::launch<1, 1>(s, store, cells, 10); });
  for (int replay = 0; replay < 2; ++replay) {
    faulty.launch(stream);
    CHECK_SAYS(cr::kernel_fault, stream.synchronize(), "index 10");
  }
  cr::synchronize();
}

enum class target { view, shared, dynamic, subspan, subview, reshape, wide_load, wide_store };

constexpr int overrun_line = __LINE__ + 5;
__global__ void overrun(target which, cr::device_view<int, 3> box, cr::coord<3, int> at, int* seen) {
  __shared__ cr::shared_array<int, 2, 3> tile;
  const cr::device_span<int> row(box.data(), 2);
  switch (which) {
    case target::view: *seen = box[at]++; break;
    case target::shared: tile[{at.x, at.y}] = 1; break;
    case target::dynamic: atomicAdd(&cr::dynamic_shared<int>()[at.x], 1); break;
    case target::subspan: row.subspan(1, at.x)[0] = 5; break;
    case target::subview: box.subview({at.x, 0, 0}, {1, 1, 1})[{0, 0, 0}] = 5; break;
    case target::reshape: cr::device_view<int, 2>(row, {at.x, at.y})[{0, 0}] = 5; break;
    case target::wide_load: *seen = cr::load_wide(row, at.x)[0]; break;
    case target::wide_store: cr::store_wide(row, at.x, cr::wide<int>{}); break;
  }
}

__global__ void mark_own_cell() {
  __shared__ cr::shared_array<int, 4, 3, 2> cells;
  cells[{threadIdx.x, threadIdx.y, threadIdx.z}] = 1;
}

TEST_CASE("a thread's own index is checked once the block outgrows a shared array on any axis") {
  cr::launch<1, dim3{4, 3, 2}>(mark_own_cell);
  CHECK_NOTHROW(cr::synchronize());
  cr::launch<1, dim3{5, 1, 1}>(mark_own_cell);
  CHECK_FAULT("index (4, 0, 0) is outside extent 4 x 3 x 2");
  cr::launch<1, dim3{1, 4, 1}>(mark_own_cell);
  CHECK_FAULT("index (0, 3, 0) is outside extent 4 x 3 x 2");
  cr::launch<1, dim3{1, 1, 3}>(mark_own_cell);
  CHECK_FAULT("index (0, 0, 2) is outside extent 4 x 3 x 2");
}

TEST_CASE("every kind of view is checked on each axis") {
  cr::device_buffer<int> cells(24, 3);
  cr::device_value<int> seen(1);
  const auto attempt = [&](target which, cr::coord<3, int> at) {
    cr::launch(cr::config<1, 1>().shared<int>(5), overrun, which, cr::device_view(cells, cr::shape{2, 3, 4}), at, seen);
  };
  const auto line = [](target which) { return support::at_line(overrun_line + static_cast<int>(which)); };
  attempt(target::view, {2, 0, 0});
  CHECK_FAULT("index (2, 0, 0) is outside extent 2 x 3 x 4 in overrun", line(target::view));
  attempt(target::view, {0, 3, 0});
  CHECK_FAULT("index (0, 3, 0)");
  attempt(target::view, {0, 0, -1});
  CHECK_FAULT("index (0, 0, -1)");
  CHECK(seen.get() == 0);
  attempt(target::shared, {2, 0, 0});
  CHECK_FAULT("index (2, 0) is outside extent 2 x 3", line(target::shared));
  attempt(target::dynamic, {5, 0, 0});
  CHECK_FAULT("index 5 is outside extent 5", line(target::dynamic));
  attempt(target::subspan, {2, 0, 0});
  CHECK_FAULT("index 2 is outside extent 2", line(target::subspan));
  attempt(target::subview, {3, 0, 0});
  CHECK_FAULT("index (3, 0, 0)", line(target::subview));
  attempt(target::reshape, {2, 2, 0});
  CHECK_FAULT("index 3 is outside extent 2", line(target::reshape));
  attempt(target::wide_load, {1, 0, 0});
  CHECK_FAULT("index 4 is outside extent 2", line(target::wide_load));
  attempt(target::wide_store, {1, 0, 0});
  CHECK_FAULT("index 4 is outside extent 2");
  CHECK(cells.to_vector() == std::vector(24, 3));
}

__global__ void fault_then_meet(cr::device_span<int> cells, int* arrivals) {
  int value = threadIdx.x % 3 == 0 ? cells[cells.size()] : 1;
  __syncthreads();
  value = __shfl_xor_sync(~0U, value, 1);
  cooperative_groups::this_grid().sync();
  atomicAdd(arrivals, value >= 0 ? 1 : 0);
}

__global__ void search_for_seven(cr::device_span<const int> cells, std::size_t* found) {
  std::size_t i = 0;
  while (threadIdx.x == 1 && cells[i] != 7) ++i;
  __syncthreads();
  if (threadIdx.x == 0) *found = 1;
}

TEST_CASE("nothing hangs after a fault") {
  cr::device_buffer<int> cells(4);
  cr::device_value<int> arrivals;
  cr::launch(cr::config<4, 64>().cooperative(), fault_then_meet, cells, arrivals);
  CHECK_FAULT("fault_then_meet");
  CHECK(arrivals.get() == 256);

  cr::device_value<std::size_t> finished;
  cr::launch<1, 2>(search_for_seven, cells, finished);
  CHECK_FAULT("index 4", "search_for_seven");
  CHECK(finished.get() == 1);
}

TEST_CASE("the host's access to managed memory is checked too") {
  cr::managed_buffer<int> cells(2);
  CHECK_REFUSED(cells[2], "index 2 is outside extent 2", support::at_line(__LINE__));
}

}  // namespace checked_test
