// The layer norm of the PyTorch example, apart from its binding.
#include <cmath>
#include <vector>

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

#include "kernels/layer_norm.cuh"
#include "support/support.cuh"

namespace layer_norm_test {

/// The largest error, against doubles, on every other row of a matrix whose rows are not all aligned.
template <class T>
double largest_error(std::size_t width) {
  constexpr std::size_t count = 3;
  support::generator random(width);
  const auto values = [&](std::size_t length) {
    std::vector<T> made;
    for (const float whole : random.values<float>(length)) made.push_back(static_cast<T>(whole / 64));
    return made;
  };
  const auto wide = [](T value) { return static_cast<double>(static_cast<float>(value)); };
  const std::vector<T> in = values(count * 2 * width), weight = values(width), bias = values(width);
  const cr::device_tensor<T, 2> matrix({count * 2, width}, in);
  const cr::device_tensor<T, 1> weights({width}, weight), biases({width}, bias);
  cr::device_tensor<T, 2> out({count, width}, cr::uninitialized);
  cr::launch(cr::one_block_each<256>(count), layer_norm<T>, matrix.view().slice(0, 0, count * 2, 2), weights, biases,
             1e-5F, out);

  const std::vector<T> found = out.to_vector();
  double largest = 0;
  for (std::size_t row = 0; row < count; ++row) {
    const T* const x = &in[2 * row * width];
    double mean = 0, variance = 0;
    for (std::size_t i = 0; i < width; ++i) mean += wide(x[i]) / static_cast<double>(width);
    for (std::size_t i = 0; i < width; ++i) variance += std::pow(wide(x[i]) - mean, 2) / static_cast<double>(width);
    for (std::size_t i = 0; i < width; ++i) {
      const double wanted = ((wide(x[i]) - mean) / std::sqrt(variance + 1e-5) * wide(weight[i])) + wide(bias[i]);
      const double error = std::abs(wide(found[(row * width) + i]) - wanted);
      if (!(error <= largest)) largest = std::isnan(error) ? INFINITY : error;
    }
  }
  return largest;
}

TEST_CASE("the layer norm is as exact as its type") {
  for (const std::size_t width : {1U, 7U, 1024U, 2051U}) {
    CAPTURE(width);
    CHECK(largest_error<float>(width) < 1e-5);
#ifdef __CUDACC__
    CHECK(largest_error<__half>(width) < 2e-3);
    CHECK(largest_error<__nv_bfloat16>(width) < 1.6e-2);
#endif
  }
}

}  // namespace layer_norm_test
