// Conformance of the device language. These run on the GPU too, which is what confirms the expected values.
#include <cooperative_groups.h>

#include <cfenv>
#include <cfloat>
#include <climits>
#include <vector>

#include "support/support.cuh"

namespace intrinsics_test {

namespace cg = cooperative_groups;

struct verdict {
  int checks;
  int failed_line;
};

#define EXPECT(...) (atomicAdd(&result->checks, 1), (__VA_ARGS__) ? 0 : atomicMax(&result->failed_line, __LINE__))

/// The kernel's `one` keeps the compiler from folding what it tests.
void run(const cr::launch_config<>& config, void (*kernel)(verdict*, int)) {
  cr::device_value<verdict> result;
  cr::launch(config, kernel, result, 1);
  CHECK(result.get().checks > 0);
  CHECK(result.get().failed_line == 0);
}

__global__ void bits(verdict* result, int one) {
  const auto u = static_cast<unsigned>(one);
  EXPECT(__popc(0xF0F0 * u) == 8 && __popcll(~0ULL * u) == 64);
  EXPECT(__clz(one) == 31 && __clz(one - 1) == 32 && __clzll(one) == 63);
  EXPECT(__ffs(8 * one) == 4 && __ffs(one - 1) == 0 && __ffsll(1LL * one << 40) == 41);
  EXPECT(__brev(6 * u) == 0x60000000 && __brevll(u) == 1ULL << 63);
  EXPECT(__mulhi(-one, 2) == -1 && __umulhi(~0U * u, 4) == 3 && __umul64hi(~0ULL * u, 4) == 3);
  EXPECT(__mul24(0x1FFFFFF * one, 3) == -3 && __umul24(0x1000002 * u, 3) == 6);
  EXPECT(__funnelshift_l(0x80000000, u, 33) == 3 && __funnelshift_r(2, u, 1) == 0x80000001);
  EXPECT(__byte_perm(0x33221100 * u, 0x77665544, 0x0734) == 0x00773344);
  EXPECT(min(-one, 2) == -1 && max(-one, 2U) == UINT_MAX && min(3LL, 2LL * one) == 2 && abs(-one) == 1);
  EXPECT(sizeof(float3) == 12 && alignof(float4) == 16 && alignof(char2) == 2 && alignof(double2) == 16 &&
         alignof(short4) == 8 && make_int3(1, 2, 3).z == 3 && warpSize == 32);
}

__device__ bool close_to(float value, float wanted) { return fabsf(value - wanted) < 1e-4F; }

__global__ void mathematics(verdict* result, int one) {
  const float f = __int2float_rn(one);
  const double d = __uint2float_rn(static_cast<unsigned>(one));
  const float nan = __int_as_float(0x7FC00000 * one);
  EXPECT(__float_as_int(f) == 0x3F800000 && __float_as_uint(-f) == 0xBF800000 && __uint_as_float(0x40000000) == 2 * f);
  EXPECT(__double_as_longlong(d) == 0x3FF0000000000000 && __longlong_as_double(0x3FF0000000000000 * one) == 1);
  EXPECT(__float2int_rn(2.5F * f) == 2 && __float2int_rz(-2.7F * f) == -2 && __float2int_rd(-2.1F * f) == -3);
  EXPECT(__float2int_ru(2.1F * f) == 3 && __float2int_rz(1e20F * f) == INT_MAX && __float2int_rn(nan) == 0);
  EXPECT(__float2uint_rz(-f) == 0 && __float2uint_rn(3.5F * f) == 4);
  EXPECT(__saturatef(2 * f) == 1 && __saturatef(-f) == 0 && __saturatef(nan) == 0 && min(nan, f) == 1 &&
         max(f, 2.5) == 2.5);
  EXPECT(__fadd_rn(f, 2) == 3 && __fsub_rn(f, 2) == -1 && __fdiv_rn(f, 4) == 0.25F && __frcp_rn(4 * f) == 0.25F);
  EXPECT(__fsqrt_rn(9 * f) == 3 && __frsqrt_rn(4 * f) == 0.5F && __dadd_rn(d, 2) == 3 && __dmul_rn(d, 2) == 2);
  const float near_one = 1.000244140625F * f;  // Its square needs 25 bits.
  EXPECT(__fmaf_rn(near_one, near_one, -__fmul_rn(near_one, near_one)) == 0x1p-24F && __fma_rn(d, 2, 3) == 5);
  EXPECT(close_to(rsqrtf(4 * f), 0.5F) && fabs(rsqrt(4 * d) - 0.5) < 1e-12 && close_to(__fdividef(f, 8), 0.125F));
  EXPECT(close_to(__expf(f), 2.71828F) && close_to(__exp10f(f), 10) && close_to(__powf(2 * f, 3), 8));
  EXPECT(close_to(__logf(2 * f), 0.69315F) && close_to(__log2f(8 * f), 3) && close_to(__log10f(100 * f), 2));
  float sine = 0, cosine = 0;
  __sincosf(f, &sine, &cosine);
  EXPECT(close_to(__sinf(f), 0.84147F) && close_to(__cosf(f), 0.5403F) && close_to(__tanf(f), sine / cosine));
  EXPECT(sizeof(sqrt(f)) == sizeof(float) && isnan(nan));
}

template <class T, class Operation>
__device__ bool turns(T before, T after, Operation operation) {
  __shared__ T cell;
  cell = before;
  const T old = operation(&cell);
  return old == before && cell == after;
}

__global__ void atomics(verdict* result, int one) {
  using wide = unsigned long long;
  EXPECT(turns(INT_MAX, INT_MIN, [=](int* cell) { return atomicAdd(cell, one); }));
  EXPECT(turns(1.5F, 2.0F, [](float* cell) { return atomicAdd(cell, 0.5F); }));
  EXPECT(turns(1.5, 2.0, [](double* cell) { return atomicAdd_block(cell, 0.5); }));
  EXPECT(turns<wide>(1, 1ULL << 40 | 1, [](wide* cell) { return atomicAdd_system(cell, 1ULL << 40); }));
  EXPECT(turns(0U, ~0U, [](unsigned* cell) { return atomicSub(cell, 1U); }));
  EXPECT(turns(1.0F, 4.0F, [](float* cell) { return atomicExch(cell, 4.0F); }));
  EXPECT(turns(3, -2, [](int* cell) { return atomicMin(cell, -2); }));
  EXPECT(turns(3LL, 3LL, [](long long* cell) { return atomicMax(cell, -2LL); }));
  EXPECT(turns(4U, 5U, [](unsigned* cell) { return atomicInc(cell, 5U); }));
  EXPECT(turns(5U, 0U, [](unsigned* cell) { return atomicInc(cell, 5U); }));
  EXPECT(turns(5U, 4U, [](unsigned* cell) { return atomicDec(cell, 5U); }));
  EXPECT(turns(0U, 5U, [](unsigned* cell) { return atomicDec(cell, 5U); }));
  EXPECT(turns(9U, 5U, [](unsigned* cell) { return atomicDec(cell, 5U); }));
  EXPECT(turns(6, 2, [](int* cell) { return atomicAnd(cell, 3); }));
  EXPECT(turns(6, 7, [](int* cell) { return atomicOr(cell, 3); }));
  EXPECT(turns(6, 5, [](int* cell) { return atomicXor(cell, 3); }));
  EXPECT(turns(6, 1, [](int* cell) { return atomicCAS(cell, 6, 1); }));
  EXPECT(turns(6, 6, [](int* cell) { return atomicCAS(cell, 5, 1); }));
  EXPECT(__ldg(&result->failed_line) >= 0);
}

__global__ void barriers(verdict* result, int one) {
  const unsigned t = threadIdx.x;
  EXPECT(__syncthreads_count(t % 3 == 0 ? one : 0) == 24);
  EXPECT(__syncthreads_and(one) != 0 && __syncthreads_and(t != 69 ? one : 0) == 0);
  EXPECT(__syncthreads_or(t == 69 ? one : 0) != 0 && __syncthreads_or(one - 1) == 0);
  if (t >= 64) return;  // Threads that have left count as arrived.
  __shared__ unsigned cells[64];
  cells[t] = t;
  __syncthreads();
  EXPECT(cells[63 - t] == 63 - t);
  __syncthreads();
  cells[t] = 2 * t;
  __syncwarp();
  EXPECT(cells[t ^ 1] == 2 * (t ^ 1));
}

__global__ void warps(verdict* result, int one) {
  const unsigned t = threadIdx.x + (threadIdx.y * blockDim.x);
  const unsigned lane = t % 32;
  EXPECT(__shfl_sync(~0U, t, 3 * one) == t - lane + 3);
  EXPECT(__shfl_sync(~0U, t, 11, 8) == t - (t % 8) + 3);
  EXPECT(__shfl_sync(~0U, t, -one) == t - lane + 31);
  EXPECT(__shfl_up_sync(~0U, t, 2, 16) == (t % 16 < 2 ? t : t - 2));
  EXPECT(__shfl_down_sync(~0U, t + 0.5, 5) == (lane < 27 ? t + 5 : t) + 0.5);
  EXPECT(__shfl_down_sync(~0U, t, 1, 4) == (t % 4 == 3 ? t : t + 1));
  EXPECT(__shfl_xor_sync(~0U, 1ULL * t << 32, 5) == 1ULL * (t ^ 5) << 32);
  EXPECT(__shfl_xor_sync(~0U, t, 8, 8) ==
         ((lane & 8) != 0 ? t - 8 : t));  // Earlier groups can be read, later ones not.
  EXPECT(__ballot_sync(~0U, lane % 4 == 1 ? 1 : 0) == 0x22222222);
  EXPECT(__any_sync(~0U, lane == 31 ? 1 : 0) != 0 && __any_sync(~0U, 0) == 0);
  EXPECT(__all_sync(~0U, one) != 0 && __all_sync(~0U, lane != 7 ? 1 : 0) == 0);
  EXPECT(__match_any_sync(~0U, lane / 16) == (lane < 16 ? 0xFFFFU : 0xFFFF0000U));
  int same = 0;
  EXPECT(__match_all_sync(~0U, one, &same) == ~0U && same != 0 && __match_all_sync(~0U, t, &same) == 0 && same == 0);
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
  EXPECT(__reduce_add_sync(~0U, lane) == 496 && __reduce_min_sync(~0U, 5 - static_cast<int>(lane)) == -26);
  EXPECT(__reduce_max_sync(~0U, lane) == 31 && __reduce_and_sync(~0U, lane | 64) == 64);
  EXPECT(__reduce_or_sync(~0U, lane) == 31 && __reduce_xor_sync(~0U, lane + 1) == 32);
#endif
  const unsigned half = lane % 2 == 0 ? 0x55555555U : 0xAAAAAAAAU;
  EXPECT(__ballot_sync(half, one) == half);
}

__global__ void partial_warp(verdict* result, int one) {
  const unsigned active = __activemask();
  EXPECT(active == (threadIdx.x < 32 ? ~0U : 0x1FU));
  EXPECT(__ballot_sync(~0U, one) == active);
}

__global__ void groups(verdict* result, int one) {
  const cg::thread_block block = cg::this_thread_block();
  const unsigned t = threadIdx.x + (threadIdx.y * 16);
  EXPECT(block.thread_rank() == t && block.size() == 64 && block.dim_threads().y == 4 && block.group_dim().x == 16);
  EXPECT(block.group_index().x == blockIdx.x && block.thread_index().y == threadIdx.y);
  const auto warp = cg::tiled_partition<32>(block);
  const auto eight = cg::tiled_partition<8>(warp);
  EXPECT(warp.meta_group_rank() == t / 32 && warp.meta_group_size() == 2);
  EXPECT(eight.thread_rank() == t % 8 && eight.meta_group_rank() == t % 32 / 8 && eight.size() == 8);
  EXPECT(eight.shfl(t, 2) == t - (t % 8) + 2 && eight.shfl_xor(t, 1) == (t ^ 1));
  EXPECT(eight.shfl_down(t, 1) == (t % 8 == 7 ? t : t + 1));
  EXPECT(eight.ballot(t % 8 < 3 ? one : 0) == 7 && eight.all(one) != 0);
  EXPECT((eight.any(t == 9 ? 1 : 0) != 0) == (t / 8 == 1));
  eight.sync();
  cg::sync(block);
  const cg::grid_group grid = cg::this_grid();
  EXPECT(grid.is_valid() && grid.thread_rank() == (blockIdx.x * 64) + t && grid.size() == 192 &&
         grid.num_blocks() == 3);
}

TEST_CASE("bit intrinsics") { run(cr::config(1, 1), bits); }
TEST_CASE("mathematics") { run(cr::config(1, 1), mathematics); }
TEST_CASE("atomics") { run(cr::config(1, 1), atomics); }
TEST_CASE("barriers") { run(cr::config(2, 70), barriers); }
TEST_CASE("warp operations") { run(cr::config(2, {16, 4}), warps); }
TEST_CASE("a partial warp") { run(cr::config(1, 37), partial_warp); }
TEST_CASE("cooperative groups") { run(cr::config(3, {16, 4}).cooperative(), groups); }

/// Each thread waits for the next higher one, so none can simply run to its end.
__global__ void take_turns(int* turn, cr::device_span<int> order) {
  const int own = static_cast<int>(order.size() - 1 - cr::global_index());
  while (atomicAdd(turn, 0) != own) {
  }
  order[own] = static_cast<int>(cr::global_index());
  __threadfence();
  atomicAdd(turn, 1);
}

TEST_CASE("threads and resident blocks can spin on an atomic") {
  cr::device_value<int> turn;
  cr::device_buffer<int> order(6);
  cr::launch(cr::config<2, 3>().cooperative(), take_turns, turn, order);
  CHECK(order.to_vector() == std::vector{5, 4, 3, 2, 1, 0});
}

__global__ void round_and_overflow(cr::device_span<float> cells) {
  cells[0] += cells[1];
  cells[2] /= cells[3];
  cells[3] /= cells[4];
}

TEST_CASE("the host's rounding mode, flushing and traps do not reach a kernel") {
  cr::device_buffer<float> cells{1, 1e-20F, FLT_MIN, 2, 0};
  std::fenv_t before;
  std::fegetenv(&before);
  std::fesetround(FE_UPWARD);
  feenableexcept(FE_DIVBYZERO);
#ifdef __x86_64__
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#endif
  cr::launch<1, 1>(round_and_overflow, cells);
  const std::vector<float> results = cells.to_vector();
  const int mode = std::fegetround();
  std::fesetenv(&before);
  CHECK(mode == FE_UPWARD);
  CHECK(results == std::vector<float>{1, 1e-20F, FLT_MIN / 2, INFINITY, 0});
}

}  // namespace intrinsics_test
