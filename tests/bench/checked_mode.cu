#include <curail/curail.hpp>

#include "comparison.hpp"
#include "mode_kernels.hpp"

namespace cr = curail;

namespace {

using launcher = void (*)(const float*, const float*, float*, std::size_t);

/// `expected(a, b)` gives the last element of the result.
template <class Expected>
void compare(benchmark::State& state, const char* work, launcher checked, launcher unchecked, std::size_t size,
             std::size_t count, double target, Expected expected) {
  std::vector<float> left = bench::random_values<float>(count, 1), right = bench::random_values<float>(count, 2);
  for (auto* values : {&left, &right}) {
    for (float& value : *values) value = static_cast<float>(static_cast<int>(value) % 16);  // Keeps sums exact.
  }
  cr::device_buffer<float> a(left), b(right), first(count), second(count);
  const auto times = bench::medians(
      state, {[&] { return cr::time_ms([&] { checked(a.data(), b.data(), first.data(), size); }) / 1e3; },
              [&] { return cr::time_ms([&] { unchecked(a.data(), b.data(), second.data(), size); }) / 1e3; }});
  const std::vector<float> result = first.to_vector();
  bench::verify(result == second.to_vector() && result.back() == expected(left, right));
  bench::report_time(work, "unchecked", times[0], times[1], target);
}

void checked_add(benchmark::State& state) {
  compare(state, "Checked vector add, 2^26 floats", mode_kernels<true>::launch_add, mode_kernels<false>::launch_add,
          1 << 26, 1 << 26, 1.15, [](const auto& a, const auto& b) { return a.back() + b.back(); });
}
COMPARISON(checked_add, 15);

template <bool PlainThreadIdx>
void checked_product(benchmark::State& state) {
  constexpr std::size_t side = 2048;
  compare(state,
          PlainThreadIdx ? "Checked tiled product, 2048 x 2048, `threadIdx`"
                         : "Checked tiled product, 2048 x 2048, `thread_index`",
          mode_kernels<true>::launch_multiply<PlainThreadIdx>, mode_kernels<false>::launch_multiply<PlainThreadIdx>,
          side, side * side, 1.5, [](const auto& a, const auto& b) {
            float sum = 0;
            for (std::size_t k = 0; k < side; ++k) sum += a[((side - 1) * side) + k] * b[(k * side) + side - 1];
            return sum;
          });
}
COMPARISON(checked_product<true>, 5);
COMPARISON(checked_product<false>, 5);

}  // namespace
