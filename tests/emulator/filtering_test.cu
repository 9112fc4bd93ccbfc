// What a texture's filter makes of subnormal numbers, NaNs and zeros.
#include <cstdint>

#include "emulator/support.cuh"

namespace filtering_test {

__global__ void sample(cudaTextureObject_t texture, float x, std::uint32_t* bits) {
  *bits = __float_as_uint(tex2D<float>(texture, x, 0.5F));
}

template <class Bits>
std::uint32_t halfway(Bits left, Bits right, cudaTextureFilterMode filter = cudaFilterModeLinear) {
  const cudaChannelFormatDesc format{8 * sizeof(Bits), 0, 0, 0, cudaChannelFormatKindFloat};
  const Bits texels[] = {left, right};
  cudaResourceDesc memory{};
  cudaArray_t& array = memory.res.array.array;
  CHECK_OK(cudaMallocArray(&array, &format, 2, 1));
  CHECK_OK(cudaMemcpy2DToArray(array, 0, 0, texels, sizeof texels, sizeof texels, 1, cudaMemcpyDefault));
  cudaTextureDesc how{};
  how.filterMode = filter;
  cudaTextureObject_t texture = 0;
  CHECK_OK(cudaCreateTextureObject(&texture, &memory, &how, nullptr));
  const plain::cells<std::uint32_t> bits(1);
  sample<<<1, 1>>>(texture, 1, bits);
  const std::uint32_t result = bits.results()[0];
  CHECK_OK(cudaDestroyTextureObject(texture));
  CHECK_OK(cudaFreeArray(array));
  return result;
}

TEST_CASE("a blend of floats flushes its texels and its result, and keeps signs") {
  CHECK(halfway(0x7F'FFFFU, 0x7F'FFFFU) == 0);
  CHECK(halfway(0x100'0000U, 0x807F'FFFFU) == 0x80'0000);
  CHECK(halfway(0U, 0x8080'0000U) == 0x8000'0000);
  CHECK(halfway(0x8000'0000U, 0x8000'0001U) == 0x8000'0000);
  CHECK(halfway(0U, 0x8000'0001U) == 0);
  CHECK(halfway(0U, 0x8000'0001U, cudaFilterModePoint) == 0x8000'0001);
}

TEST_CASE("a blend that lies between two floats rounds away from zero") {
  CHECK(halfway(0x3F80'0000U, 0x3F80'0001U) == 0x3F80'0001);
  CHECK(halfway(0xBF80'0000U, 0xBF80'0001U) == 0xBF80'0001);
}

TEST_CASE("a blend has one NaN for floats, and one for halves") {
  CHECK(halfway(0U, 0xFFC0'0001U) == 0x7FFF'FFFF);
  CHECK(halfway(0x7F80'0000U, 0xFF80'0000U) == 0x7FFF'FFFF);
  CHECK(halfway<std::uint16_t>(0x3C00, 0xFE01) == 0x7FFF'E000);
  CHECK(halfway<std::uint16_t>(0x8000, 0x8000) == 0x8000'0000);
  CHECK(halfway(0U, 0xFFC0'0001U, cudaFilterModePoint) == 0xFFC0'0001);
}

}  // namespace filtering_test
