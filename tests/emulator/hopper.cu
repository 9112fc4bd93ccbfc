// Prints a digest of what each of Hopper's tile copies and warpgroup products gives. hopper.txt holds a GPU's output.
// Given the start of a line, it prints that line's words too.
#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <cstring>
#include <cuda/ptx>
#include <random>
#include <string>
#include <vector>

namespace {

namespace ptx = cuda::ptx;

constexpr unsigned shared_bytes = 32 << 10, shared_words = shared_bytes / 4;
std::minstd_rand engine;
const char* shown = nullptr;
unsigned *input = nullptr, *output = nullptr;

unsigned below(unsigned limit) { return static_cast<unsigned>(engine() >> 4) % limit; }

void report(const std::string& form, const unsigned* words, std::size_t count) {
  const cudaError_t status = cudaDeviceSynchronize();
  unsigned long long digest = 0;
  for (std::size_t i = 0; status == cudaSuccess && i < count; ++i) {
    digest = (digest + words[i] + 1) * 0x9E37'79B9'7F4A'7C15, digest ^= digest >> 31;
    if (shown != nullptr && form.starts_with(shown)) std::printf("%08x%c", words[i], i % 8 == 7 ? '\n' : ' ');
  }
  std::printf("%s: %016llx %s\n", form.c_str(), digest, cudaGetErrorName(status));
}

__device__ unsigned* fill_shared(const unsigned* from) {
  extern __shared__ __align__(1024) unsigned words[];
  for (unsigned i = threadIdx.x; i < shared_words; i += blockDim.x) words[i] = from != nullptr ? from[i] : ~0U;
  ptx::fence_proxy_async();
  __syncthreads();
  return words;
}

struct origin {
  int at[3];
};

/// The cluster's first block loads a tile into the blocks of `ranks`, `offset` words into their shared memory.
__global__ void __cluster_dims__(4, 1, 1)
    load_tile(const __grid_constant__ CUtensorMap map, origin from, unsigned bytes, unsigned offset,
              unsigned short ranks, unsigned* seen) {
  __shared__ std::uint64_t arrival;
  const bool receives = (ranks >> blockIdx.x & 1) != 0;
  if (threadIdx.x == 0) {
    ptx::mbarrier_init(&arrival, 1U);
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &arrival, receives ? bytes : 0);
  }
  unsigned* const words = fill_shared(nullptr);
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  if (threadIdx.x + blockIdx.x == 0)
    ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, words + offset, &map, from.at, &arrival, ranks);
  while (!ptx::mbarrier_try_wait_parity(&arrival, 0)) continue;
  for (unsigned i = threadIdx.x; i < 2048; i += blockDim.x) seen[(blockIdx.x * 2048) + i] = words[i];
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

__global__ void store_tile(const __grid_constant__ CUtensorMap map, origin to, unsigned offset,
                           const unsigned* contents) {
  const unsigned* const words = fill_shared(contents);
  if (threadIdx.x != 0) return;
  ptx::cp_async_bulk_tensor(ptx::space_global, ptx::space_shared, &map, to.at, words + offset);
  ptx::cp_async_bulk_commit_group();
  ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
}

void copy_tiles() {
  decltype(&cuTensorMapEncodeTiled) encode = nullptr;
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", reinterpret_cast<void**>(&encode), 12000,
                                   cudaEnableDefault);
  constexpr unsigned sizes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4};
  for (unsigned i = 0; i < shared_words; ++i) input[i] = i * 0x10001;
  for (unsigned round = 0; round < 88; ++round) {
    const unsigned type = round % 11, swizzle = round % 4, unit = 16 / sizes[type], fills = type >= 6 ? round / 44 : 0;
    const unsigned chunks = swizzle == 0 || round >= 44 ? 1 + below(swizzle != 0 ? 1 << swizzle : 8) : 1 << swizzle;
    const cuuint64_t extents[] = {1 + below(16 * unit), 1 + below(16), 1 + below(4)}, strides[] = {256, 4096};
    const cuuint32_t sides[] = {chunks * unit, 1 + below(14), 1 + below(3)}, steps[] = {1, 1 + (round % 3), 1};
    const unsigned bytes = chunks * 16 * ((sides[1] + steps[1] - 1) / steps[1]) * sides[2], offset = 32 * below(8);
    const origin to{{static_cast<int>(below(8) * unit), static_cast<int>(below(8)), static_cast<int>(below(2))}};
    const origin from{{to.at[0] - static_cast<int>(unit), to.at[1] - 2, to.at[2] - static_cast<int>(round % 2)}};
    const std::string form = " type " + std::to_string(type) + " swizzle " + std::to_string(swizzle) + " chunks " +
                             std::to_string(chunks) + " step " + std::to_string(steps[1]) + " fill " +
                             std::to_string(fills);
    const auto map_of = [&](unsigned* tensor) {
      CUtensorMap map{};
      encode(&map, static_cast<CUtensorMapDataType>(type), 3, tensor, extents, strides, sides, steps,
             CU_TENSOR_MAP_INTERLEAVE_NONE, static_cast<CUtensorMapSwizzle>(swizzle), CU_TENSOR_MAP_L2_PROMOTION_NONE,
             static_cast<CUtensorMapFloatOOBfill>(fills));
      return map;
    };
    load_tile<<<4, 64, shared_bytes>>>(map_of(input), from, bytes, offset,
                                       static_cast<unsigned short>(1 + (round % 15)), output);
    report("load " + std::to_string(round) + form, output, shared_words);
    std::memset(output, 0xFF, shared_bytes);
    store_tile<<<1, 64, shared_bytes>>>(map_of(output), to, offset, input);
    report("store " + std::to_string(round) + form, output, 4096);
  }
}

struct product {
  unsigned long long a, b;  ///< Descriptors, whose addresses count from the start of shared memory.
  int adds_to_d;
};

#define TWELVE "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11}"
#define SIX "{%0, %1, %2, %3, %4, %5}"
#define A_SHARED ", %12, %13, p"
#define A_HELD ", {%15, %16, %17, %18}, %13, p"

#if defined(__CUDA_ARCH__) && !defined(__CUDA_ARCH_FEAT_SM90_ALL)  // -arch=sm_90a compiles for plain sm_90 too.
#define WGMMA(text) "trap;"
#else
#define WGMMA(text) text
#endif

// The accumulators are read from the words after shared memory's.
#define GROUP_PRODUCT(name, form)                                                                                      \
  __global__ void name(product given, const unsigned* contents, unsigned* seen) {                                      \
    const unsigned long long start = (__cvta_generic_to_shared(fill_shared(contents)) & 0x3'FFFF) >> 4;                \
    const unsigned* const a = contents + (4 * threadIdx.x);                                                            \
    unsigned d[12];                                                                                                    \
    for (unsigned i = 0; i < 12; ++i) d[i] = contents[shared_words + (12 * threadIdx.x) + i];                          \
    asm volatile(                                                                                                      \
        WGMMA("{ .reg .pred p; setp.ne.b32 p, %14, 0; wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned." form    \
              "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; }")                                 \
        : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]), "+r"(d[4]), "+r"(d[5]), "+r"(d[6]), "+r"(d[7]), "+r"(d[8]),  \
          "+r"(d[9]), "+r"(d[10]), "+r"(d[11])                                                                         \
        : "l"(given.a + start), "l"(given.b + start), "r"(given.adds_to_d), "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]) \
        : "memory");                                                                                                   \
    for (unsigned i = 0; i < 12; ++i) seen[(12 * threadIdx.x) + i] = d[i];                                             \
  }

GROUP_PRODUCT(halves, "m64n24k16.f32.f16.f16 " TWELVE A_SHARED ", 1, 1, 0, 0")
GROUP_PRODUCT(halves_turned, "m64n24k16.f32.f16.f16 " TWELVE A_SHARED ", -1, 1, 1, 1")
GROUP_PRODUCT(halves_into_halves, "m64n24k16.f16.f16.f16 " SIX A_HELD ", 1, -1, 1")
GROUP_PRODUCT(brain_floats, "m64n24k16.f32.bf16.bf16 " TWELVE A_SHARED ", -1, -1, 1, 0")
GROUP_PRODUCT(tensor_floats, "m64n24k8.f32.tf32.tf32 " TWELVE A_SHARED ", 1, 1")
GROUP_PRODUCT(tensor_floats_held, "m64n24k8.f32.tf32.tf32 " TWELVE A_HELD ", 1, 1")
GROUP_PRODUCT(quarters, "m64n24k32.f32.e4m3.e5m2 " TWELVE A_HELD ", 1, 1")
GROUP_PRODUCT(bytes, "m64n24k32.s32.s8.u8 " TWELVE A_SHARED)
GROUP_PRODUCT(bytes_saturated, "m64n24k32.s32.u8.s8.satfinite " TWELVE A_HELD)

/// Each element is one of a few small numbers, so that every sum is exact. With none given, it is any bits.
unsigned word_of(const std::vector<unsigned>& elements, unsigned bits) {
  unsigned word = 0;
  for (unsigned shift = 0; shift < 32; shift += bits)
    word |= (elements.empty() ? below(256) : elements[below(static_cast<unsigned>(elements.size()))]) << shift;
  return word;
}

void multiply(const char* name, void (*kernel)(product, const unsigned*, unsigned*),
              const std::vector<unsigned>& elements, unsigned bits, const std::vector<unsigned>& sums) {
  for (unsigned round = 0; round < 8; ++round) {
    for (unsigned i = 0; i < shared_words; ++i) input[i] = word_of(elements, bits);
    for (unsigned i = 0; i < 12 * 256; ++i) input[shared_words + i] = word_of(sums, 32);
    const auto descriptor = [&](unsigned long long mode) {
      const unsigned long long line = round >= 4 ? below(8) : 0,
                               start = (below(4) * 1024) + (line * 128) + (mode == 1 && round >= 4 ? 32 : 0);
      return (start >> 4) | ((1ULL + below(2)) << 22) | ((1ULL + below(2)) << 38) |
             ((mode != 0 && round >= 6 ? line : 0) << 49) | (mode << 62);
    };
    const product given{descriptor(round % 4), descriptor((round + 1) % 4), round != 1 ? 1 : 0};
    kernel<<<1, 256, shared_bytes>>>(given, input, output);
    report(name + (' ' + std::to_string(round)), output, 12 * 256);
  }
}

}  // namespace

int main(int count, char** arguments) {
  if (count > 1) shown = arguments[1];
  if (cudaMallocManaged(&input, 2 * shared_bytes) != cudaSuccess ||
      cudaMallocManaged(&output, shared_bytes) != cudaSuccess)
    return 1;
  const std::vector<unsigned> f16{0x3C00, 0x4000, 0x4200, 0xBC00, 0xC000}, f32{0x3F80'0000, 0x4040'0000, 0xC000'0000},
      odd{0x3F00'0000, 0xBFC0'0000};
  multiply("halves", halves, f16, 16, odd);
  multiply("halves_turned", halves_turned, f16, 16, odd);
  multiply("brain_floats", brain_floats, {0x3F80, 0x4040, 0xC000}, 16, odd);
  multiply("halves_into_halves", halves_into_halves, f16, 16, {0x3800'BE00, 0xBE00'3800});
  multiply("tensor_floats", tensor_floats, f32, 32, odd);
  multiply("tensor_floats_held", tensor_floats_held, f32, 32, odd);
  multiply("quarters", quarters, {0x3C, 0x40, 0xC0, 0x44}, 8, odd);
  multiply("bytes", bytes, {}, 8, {0x7FFF'FF00, 0x8000'0100, 5});
  multiply("bytes_saturated", bytes_saturated, {}, 8, {0x7FFF'FF00, 0x8000'0100, 5});
  copy_tiles();
  cudaFree(input);
  cudaFree(output);
}
