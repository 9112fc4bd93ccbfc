#include <cstring>
#include <vector>

#include "sim/planted_bugs.cuh"
#include "support/simulator.hpp"

namespace races_test {

SIMULATOR_CASE("each planted bug is found, and its twin passes, in any order of threads") {
  for (const std::uint64_t seed : {0U, 1U, 2U}) {
    cr::sim::set_seed(seed);
    for (const planted::bug_case& each : planted::cases) {
      INFO(std::string(each.name), ", seed ", seed);
      CHECK_SAYS(cr::error, planted::run(each, true), each.finding, "planted_bugs.cuh:");
      CHECK(support::message_of<cr::error>([&] { planted::run(each, false); }) == "");
    }
  }
}

constexpr int first_line = __LINE__;
__global__ void pass_on(int* cells) {
  if (blockIdx.x == 0 && threadIdx.x == 1) cells[2] = 5;
  if (blockIdx.x == 1 && threadIdx.x == 3) cells[0] = cells[2];
}

SIMULATOR_CASE("a race names both threads, who wrote, the memory, the offset and the lines") {
  cr::sim::set_seed(0);
  cr::device_buffer<int> cells(4);
  cr::launch<2, 4>(pass_on, cells);
  CHECK_SAYS(cr::error, cr::synchronize(),
             "pass_on went wrong: a race on global memory, byte 8 of the 16-byte allocation",
             "block (0, 0, 0), thread (1, 0, 0) wrote it (", support::at_line(first_line + 2),
             "block (1, 0, 0), thread (3, 0, 0) read it (", support::at_line(first_line + 3));
}

__global__ void poke(int* cell) { *cell += 1; }

SIMULATOR_CASE("a stray access does not happen") {
  std::vector<int> host{1};
  cr::launch<1, 1>(poke, cr::unchecked(host.data()));
  CHECK_SAYS(cr::error, cr::synchronize(), "tried to");
  CHECK(host[0] == 1);

  const cr::stream stream;
  int* const freed = cr::stream_buffer<int>(1, stream).data();
  cr::launch<1, 1>(stream, poke, cr::unchecked(freed));
  CHECK_SAYS(cr::error, cr::synchronize(), "not allocated at this point in the stream");

  cr::device_buffer<char> short_one(3);
  cr::launch<1, 1>(poke, reinterpret_cast<int*>(short_one.data()));
  CHECK_SAYS(cr::error, cr::synchronize(), "runs past its end");
}

SIMULATOR_CASE("unwritten memory stays unwritten through a copy") {
  cr::device_buffer<int> fresh(2, cr::uninitialized), copy(2);
  cr::fill(fresh.subspan(0, 1), 1);
  cr::memcpy(copy, fresh);
  cr::launch<1, 1>(poke, copy);
  cr::synchronize();
  cr::launch<1, 1>(poke, copy.subspan(1, 1));
  CHECK_SAYS(cr::error, cr::synchronize(), "byte 4", "nothing had written");
}

struct padded {
  char tag;
  double value;
};

__global__ void move_structs(padded* cells, char* bytes) {
  __shared__ padded staged[8];
  staged[threadIdx.x].tag = 1;
  staged[threadIdx.x].value = threadIdx.x;
  std::memset(bytes + threadIdx.x, 1, blockIdx.x + 1);
  __syncthreads();
  cells[threadIdx.x] = staged[7 - threadIdx.x];
  cells[threadIdx.x].tag = bytes[7 - threadIdx.x];
}

__global__ void hand_over(int* data, volatile int* ready) {
  if (blockIdx.x == 0) {
    data[threadIdx.x] = 4;
    __syncthreads();
    if (threadIdx.x != 0) return;
    __threadfence();
    *ready = 1;
  } else {
    while (*ready == 0) __nanosleep(10);
    data[8 + threadIdx.x] = data[7 - threadIdx.x];
  }
}

SIMULATOR_CASE("padding, neighbouring bytes and a volatile flag are no races") {
  cr::device_buffer<padded> cells(8, cr::uninitialized);
  cr::device_buffer<char> bytes(8, cr::uninitialized);
  cr::launch<1, 8>(move_structs, cells, bytes);
  CHECK(cells.to_vector()[0].value == 7);

  cr::device_buffer<int> data(16, cr::uninitialized);
  cr::device_value<int> ready;
  cr::launch(cr::config<2, 8>().cooperative(), hand_over, data, ready);
  CHECK(data.to_vector() == std::vector(16, 4));
}

}  // namespace races_test
