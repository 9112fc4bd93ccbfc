// Prints a digest of each form's results, so that two machines can be compared. Given the start of some
// forms, it prints their operands and results.
#include <cuda_runtime.h>

#include <cinttypes>
#include <cstdio>
#include <string_view>

#include "emulator/forms.hpp"
#include "emulator/operands.hpp"

namespace {

using operands::bits, operands::triple;

#define FORM(text) text,
constexpr std::string_view forms[] = {ALL_FORMS};  // NOLINT(bugprone-suspicious-missing-comma)
#undef FORM

/// A row of blocks for each form. The operands of 16, 32 and 64 bits follow each other.
// NOLINTNEXTLINE(readability-function-size)
__global__ void run_forms(const triple* given, bits* results, uint4* cells) {
  __shared__ uint4 shared_cells[256];
  const unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x, place = (blockIdx.y * operands::count) + i;
  const triple x = given[i], y = given[operands::count + i], z = given[(2 * operands::count) + i];
  asm volatile(
      ".reg .b16 a16, b16, c16, d16; .reg .b32 a32, b32, c32, d32; .reg .b64 a64, b64, c64, d64; .reg .pred p, q;"
      "cvt.u16.u64 a16, %0; cvt.u16.u64 b16, %1; cvt.u16.u64 c16, %2; cvt.u32.u64 a32, %3; cvt.u32.u64 b32, %4;"
      "cvt.u32.u64 c32, %5; mov.b64 a64, %6; mov.b64 b64, %7; mov.b64 c64, %8; setp.lt.s32 q, c32, 0;"
      "mov.b16 d16, 0; mov.b32 d32, 0; mov.b64 d64, 0; mov.pred p, 0;" ::"l"(x.a),
      "l"(x.b), "l"(x.c), "l"(y.a), "l"(y.b), "l"(y.c), "l"(z.a), "l"(z.b), "l"(z.c));
  asm volatile(".reg .b64 g; .reg .b32 s, x<4>; mov.b64 g, %0; cvt.u32.u64 s, %1;" ::"l"(cells + place),
               "l"(__cvta_generic_to_shared(shared_cells + threadIdx.x)));
  constexpr unsigned first = __COUNTER__ + 1;
#define FORM(text) \
  case __COUNTER__ - first: asm volatile(text ";"); break;
  switch (blockIdx.y) {
    ALL_FORMS
    default: break;
  }
#undef FORM
  unsigned short small = 0;
  unsigned medium = 0, flag = 0;
  bits large = 0;
  asm volatile("mov.b16 %0, d16; mov.b32 %1, d32; mov.b64 %2, d64; selp.b32 %3, 1, 0, p;"
               : "=h"(small), "=r"(medium), "=l"(large), "=r"(flag));
  results[place] = large + medium + small + flag;
}

bool failed(cudaError_t status) {
  if (status != cudaSuccess) std::puts(cudaGetErrorString(status));
  return status != cudaSuccess;
}

}  // namespace

int main(int count, char** arguments) {
  triple* given = nullptr;
  bits* results = nullptr;
  uint4* cells = nullptr;
  if (failed(cudaMalloc(&cells, std::size(forms) * operands::count * sizeof(uint4))) ||
      failed(cudaMallocManaged(&given, 3 * operands::count * sizeof(triple))) ||
      failed(cudaMallocManaged(&results, std::size(forms) * operands::count * sizeof(bits)))) {
    return 1;
  }
  triple* next = given;
  for (const auto& width : {operands::triples(16, 10), operands::triples(32, 23), operands::triples(64, 52)}) {
    next = std::copy(width.begin(), width.end(), next);
  }
  run_forms<<<dim3(operands::count / 256, std::size(forms)), 256>>>(given, results, cells);
  if (failed(cudaGetLastError()) || failed(cudaDeviceSynchronize())) return 1;

  const bits* result = results;
  for (const std::string_view form : forms) {
    bits digest = 0;
    for (unsigned i = 0; i < operands::count; ++i, ++result) {
      digest = ((digest ^ (digest >> 29)) * 0x9E3779B97F4A7C15) + *result;
      if (count == 1 || !form.starts_with(arguments[1])) continue;
      for (const triple& each : {given[i], given[operands::count + i], given[(2 * operands::count) + i]}) {
        std::printf("%" PRIx64 " %" PRIx64 " %" PRIx64 " | ", each.a, each.b, each.c);
      }
      std::printf("%" PRIx64 "\n", *result);
    }
    if (count == 1) std::printf("%016" PRIx64 " %.*s\n", digest, static_cast<int>(form.size()), form.data());
  }
  return failed(cudaFree(cells)) || failed(cudaFree(given)) || failed(cudaFree(results)) ? 1 : 0;
}
