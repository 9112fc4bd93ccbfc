// ranges <seed> launches a drawn kernel whose accesses are linear in the thread's index, and prints whether it races,
// by trying every pair of them.
#include <algorithm>
#include <array>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

namespace {

constexpr int cells = 1024, blocks = 64;

struct use {
  __host__ __device__ bool is_by(int x, int y) const { return x >= first_x && x < end_x && y < end_y; }
  __host__ __device__ int cell(int x, int y) const { return origin + (along_x * x) + (along_y * y); }

  int origin, along_x, along_y, first_x, end_x, end_y;
};

/// A read, a write, a read and a write. A barrier comes before the one that `barrier` numbers.
struct draw {
  use uses[4];
  int barrier;
  int apart;  ///< The cells between one block's part of global memory and the next one's.
};

__device__ void follow(const draw& given, const int* from, int* to, int* sums) {
  const auto x = static_cast<int>(threadIdx.x), y = static_cast<int>(threadIdx.y);
  const auto own = static_cast<int>(threadIdx.x + (blockDim.x * (threadIdx.y + (blockDim.y * blockIdx.x))));
#pragma unroll
  for (int index = 0; index < 4; ++index) {
    if (given.barrier == index) __syncthreads();
    if (!given.uses[index].is_by(x, y)) continue;
    if (index % 2 == 0) sums[own] += from[given.uses[index].cell(x, y)];
    if (index % 2 == 1) to[given.uses[index].cell(x, y)] = (4 * own) + index;
  }
  __syncthreads();
  if (given.apart < 0) sums[own] = to[x];  // Never, but it keeps the stores.
}

__global__ void in_shared(draw given, int* sums) {
  __shared__ int memory[cells];
  follow(given, memory, memory, sums);
}

__global__ void in_global(draw given, const int* from, int* to, int* sums) {
  const int first = static_cast<int>(blockIdx.x) * given.apart;
  follow(given, from + first, to + first, sums);
}

bool has_race(const draw& given, dim3 block, bool reads_meet_writes) {
  struct access {
    int block, thread;
    bool is_late, writes;
  };
  std::vector<std::vector<access>> all(std::size_t{cells} * blocks);
  const auto width = static_cast<int>(block.x), threads = static_cast<int>(block.x * block.y);
  for (int index = 0; index < 4; ++index) {
    for (int own = 0; own < blocks * threads && (reads_meet_writes || index % 2 == 1); ++own) {
      const access made{own / threads, own % threads, index >= given.barrier, index % 2 == 1};
      if (!given.uses[index].is_by(made.thread % width, made.thread / width)) continue;
      const int cell = (made.block * given.apart) + given.uses[index].cell(made.thread % width, made.thread / width);
      std::vector<access>& earlier = all[static_cast<std::size_t>(cell)];
      const auto races = [&](const access& other) {
        return (made.writes || other.writes) &&
               (made.block != other.block || (made.thread != other.thread && made.is_late == other.is_late));
      };
      if (std::ranges::any_of(earlier, races)) return true;
      earlier.push_back(made);
    }
  }
  return false;
}

}  // namespace

int main(int /*count*/, char** arguments) {
  std::mt19937 engine(static_cast<unsigned>(std::stoul(arguments[1])));
  const auto pick = [&](std::initializer_list<int> some) { return some.begin()[engine() % some.size()]; };
  const int width = pick({16, 32, 64}), height = 64 / width * pick({1, 2});
  const int where = pick({0, 0, 1, 2});  // Shared memory, one allocation, or two.
  draw given{{}, pick({0, 1, 2, 3}), where == 0 ? cells : pick({cells, cells, width * height, 100})};
  // Each use mostly repeats the one before, so that many draws are one step from being clean.
  use next{400, 1, width, 0, width, height};
  for (use& each : given.uses) {
    if (engine() % 4 == 0) next.origin = 400 + pick({0, 1, width / 2, width, -128, 128, 127});
    if (engine() % 8 == 0) next.along_x = pick({0, 1, -1, 2});
    if (engine() % 8 == 0) next.along_y = pick({0, 1, width - 1, width, 2 * width});
    if (engine() % 4 == 0) next.end_x = pick({1, width / 2, width - 1, width});
    if (engine() % 8 == 0) next.first_x = pick({0, 1, width / 2});
    if (engine() % 4 == 0) next.end_y = pick({1, height});
    each = next;
  }

  std::array<int*, 3> memory{};
  for (int*& each : memory) cudaMalloc(&each, sizeof(int) * cells * blocks);
  const dim3 block(static_cast<unsigned>(width), static_cast<unsigned>(height));
  if (where == 0) in_shared<<<blocks, block>>>(given, memory[0]);
  if (where != 0) in_global<<<blocks, block>>>(given, memory[static_cast<std::size_t>(where)], memory[1], memory[0]);
  std::puts(has_race(given, block, where != 2) ? "racy" : "clean");
  return cudaDeviceSynchronize();
}
