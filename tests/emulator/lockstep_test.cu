// The emulator computes a value once for a block where it is uniform or affine. These kernels put such values next to
// every edge of that: wrapping, divergence, partial blocks and odd strides. The host's loop over the threads is the
// oracle.
#include <cstdint>
#include <random>
#include <vector>

#include "emulator/support.cuh"

namespace {

using u32 = std::uint32_t;
using u64 = std::uint64_t;

constexpr unsigned results_each = 12, table_size = 1 << 14;

struct linear {
  __host__ __device__ u64 at(uint3 thread) const { return origin + (x * thread.x) + (y * thread.y) + (z * thread.z); }

  u64 origin, x, y, z;
};

struct draw {
  linear first, second, index;
  u64 bound;
  u32 shift, rounds;
};

template <class Signed, class Unsigned>
__host__ __device__ u64 compare(u64 left, u64 right) {
  return (static_cast<Signed>(left) < static_cast<Signed>(right) ? 1 : 0) +
         (static_cast<Unsigned>(left) >= static_cast<Unsigned>(right) ? 2 : 0);
}

/// On the device, guarded instructions replace values that were uniform, and one of them its own guard.
__host__ __device__ u32 guarded(u32 value, u32 bound) {
#ifdef __CUDA_ARCH__
  u32 result = 0;
  asm("{ .reg .pred low; .reg .u32 kept; setp.ne.u32 low, %2, 0; @low setp.lt.u32 low, %1, %2;"
      "mov.u32 kept, %2; @low add.u32 kept, %1, 7; mov.u32 %0, kept; }"
      : "=r"(result)
      : "r"(value), "r"(bound));
  return result;
#else
  return value < bound ? value + 7 : bound;
#endif
}

template <class Element>
__host__ __device__ void evaluate(const draw& given, uint3 thread, const Element* table, u64* results,
                                  std::size_t apart) {
  const u64 first = given.first.at(thread), second = given.second.at(thread);
  const auto narrow = static_cast<u32>(first);
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): the load is to extend the sign.
  const auto read = [=](u64 index) { return static_cast<u64>(table[index]); };
  const auto widened = static_cast<std::int64_t>(static_cast<std::int32_t>(narrow));
  results[0 * apart] = u64{narrow} * static_cast<u32>(given.bound);
  results[1 * apart] = static_cast<u64>(widened * static_cast<std::int32_t>(given.bound)) + second;
  results[2 * apart] =
      static_cast<u64>(widened) - u64{static_cast<u32>(second)} + guarded(narrow, static_cast<u32>(given.bound));
  results[3 * apart] = (first * second) + (first << given.shift) + (given.bound << (thread.x % 64));
  results[4 * apart] = compare<std::int32_t, u32>(first, given.bound) + (4 * compare<std::int32_t, u32>(first, second));
  results[5 * apart] = compare<std::int64_t, u64>(first, given.bound) + (4 * compare<std::int64_t, u64>(first, second));
  results[6 * apart] = (given.rounds > 2 ? first : ~second) + (narrow < static_cast<u32>(given.bound) ? first : second);
  results[7 * apart] = read(given.index.at(thread));

  // Threads leave the loop at different turns, each with the values of its last.
  u64 last = 0;
  u32 turn = 0;
  for (; turn < given.rounds && narrow + turn < static_cast<u32>(given.bound); ++turn) {
    last = second + (u64{turn} * given.shift);
    if (thread.y > turn) results[8 * apart] += read(given.index.at(thread) + turn);
  }
  results[9 * apart] = last + turn;
  if (thread.x < given.shift && thread.y >= given.rounds) results[10 * apart] = read(given.index.at(thread) + 1);
  if (first < given.bound) return;
  results[11 * apart] = read(given.rounds) + first;
}

template <class Element>
__global__ void evaluate_all(draw given, const Element* table, u64* results) {
  const unsigned threads = blockDim.x * blockDim.y * blockDim.z;
  const unsigned own = threadIdx.x + (blockDim.x * (threadIdx.y + (blockDim.y * threadIdx.z)));
  given.first.origin += u64{blockIdx.x} * given.shift;
  evaluate(given, threadIdx, table, results + own + (std::size_t{blockIdx.x} * threads * results_each), threads);
}

/// Most values lie just beside a power of two at which some type wraps.
draw draw_from(std::mt19937_64& engine) {
  const auto small = [&](u64 most) { return (engine() % ((2 * most) + 1)) - most; };
  const u64 edges[] = {0, u64{1} << 31, u64{1} << 32, u64{1} << 63, engine()};
  const u64 edge = edges[engine() % std::size(edges)];
  const auto stride = [&] { return engine() % 8 == 0 ? engine() >> (engine() % 64) : small(2); };
  const auto near = [&] { return linear{edge + small(engine() % 2 == 0 ? 40 : 3000), stride(), stride(), stride()}; };
  return {near(),
          near(),
          {table_size / 2, small(2), small(40), small(200)},
          edge + small(60),
          static_cast<u32>(engine() % 64),
          static_cast<u32>(engine() % 6)};
}

}  // namespace

TEST_CASE_TEMPLATE("values that are linear in the thread's index are what each thread would compute", Element,
                   std::int8_t, std::uint16_t, u32, u64) {
  constexpr unsigned blocks = 2;
  const dim3 shapes[] = {{64}, {256}, {100}, {16, 16}, {32, 3}, {48, 2, 2}, {8, 4, 4}, {5, 7, 3}, {1, 64}, {16, 3}};
  std::mt19937_64 engine(sizeof(Element));
  const plain::cells<Element> table(table_size);
  std::generate_n(&table[0], table_size, [&] { return static_cast<Element>(engine()); });
  for (unsigned round = 0; round < 300; ++round) {
    const dim3 shape = shapes[round % std::size(shapes)];
    const unsigned threads = shape.x * shape.y * shape.z;
    draw given = draw_from(engine);
    std::vector<u64> wanted(std::size_t{blocks} * threads * results_each);
    const plain::cells<u64> results(wanted.size());
    evaluate_all<<<blocks, shape>>>(given, &table[0], &results[0]);
    for (std::size_t block = 0; block < blocks; ++block, given.first.origin += given.shift) {
      for (unsigned own = 0; own < threads; ++own) {
        const uint3 thread{own % shape.x, own / shape.x % shape.y, own / shape.x / shape.y};
        evaluate(given, thread, &table[0], &wanted[own + (block * threads * results_each)], threads);
      }
    }
    CAPTURE(round);
    REQUIRE(results.results() == wanted);
  }
}
