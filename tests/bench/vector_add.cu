#include <thrust/device_vector.h>
#include <thrust/transform.h>

#include <curail/interop/thrust.hpp>

#include "comparison.hpp"
#include "kernels/vector_add.cuh"

namespace {

struct plus {
  __device__ float operator()(float left, float right) const { return left + right; }
};

struct operands {
  explicit operands(std::size_t count)
      : n(count), a(bench::random_values<float>(count, 1)), b(bench::random_values<float>(count, 2)) {}

  void verify(const float* sum) const {
    bool right = true;
    for (std::size_t i = 0; i < n; ++i) right &= sum[i] == a[i] + b[i];
    bench::verify(right);
  }

  void launch_plain(const float* left, const float* right, float* sum) const {
    add_pointers<<<static_cast<unsigned>((n + 255) / 256), 256>>>(left, right, sum, static_cast<int>(n));
    cr::check(cudaGetLastError());
  }

  std::size_t n;
  std::vector<float> a, b;
};

/// Allocation, both uploads, the kernel, the download and the frees. With range(0), the result vector is made as well.
void whole_program(benchmark::State& state) {
  const operands in(1 << 28);
  const std::size_t bytes = in.n * sizeof(float);
  const bool fresh = state.range(0) != 0;
  std::vector<float> out(in.n);
  const auto checked = [&](auto work) {
    return [&, work] {
      fresh ? std::vector<float>().swap(out) : std::fill(out.begin(), out.end(), -1.0F);
      const double seconds = bench::seconds_of(work);
      in.verify(out.data());
      return seconds;
    };
  };
  const auto with_curail = [&] {
    cr::device_buffer<float> a(in.a), b(in.b), sum(in.n, cr::uninitialized);
    cr::launch(cr::cover<256>(in.n), add, a, b, sum);
    fresh ? void(out = sum.to_vector()) : cr::memcpy(out, sum);
  };
  const auto plain = [&] {
    float* memory[3]{};
    for (float*& each : memory) cr::check(cudaMalloc(&each, bytes));
    cr::check(cudaMemcpy(memory[0], in.a.data(), bytes, cudaMemcpyHostToDevice));
    cr::check(cudaMemcpy(memory[1], in.b.data(), bytes, cudaMemcpyHostToDevice));
    in.launch_plain(memory[0], memory[1], memory[2]);
    out.resize(in.n);
    cr::check(cudaMemcpy(out.data(), memory[2], bytes, cudaMemcpyDeviceToHost));
    for (float* each : memory) cr::check(cudaFree(each));
  };
  const auto with_thrust = [&] {
    const thrust::device_vector<float> a(in.a), b(in.b);
    thrust::device_vector<float> sum(in.n);
    thrust::transform(a.begin(), a.end(), b.begin(), sum.begin(), plus());
    out.resize(in.n);
    thrust::copy(sum.begin(), sum.end(), out.begin());
  };
  const auto times = bench::medians(state, {checked(with_curail), checked(plain), checked(with_thrust)});
  const std::string work =
      std::string("Whole vector add, 2^28 floats, ") + (fresh ? "into a new vector" : "into an existing vector");
  bench::report_speed(work, "plain CUDA", times[0], times[1], 4);
  bench::report_speed(work, "`thrust::device_vector`", times[0], times[2], 4);
}
COMPARISON(whole_program, 3)->Arg(0)->Arg(1);

/// From inputs that the host has written to a result that it has read.
void managed(benchmark::State& state) {
  const operands in(1 << 26);
  const cr::stream stream;
  const auto variant = [&](bool prefetch) {
    return [&, prefetch] {
      cr::managed_buffer<float> a(in.n, cr::uninitialized), b(in.n, cr::uninitialized), sum(in.n, cr::uninitialized);
      std::copy(in.a.begin(), in.a.end(), a.begin());
      std::copy(in.b.begin(), in.b.end(), b.begin());
      const double seconds = bench::seconds_of([&] {
        if (prefetch) {
          for (const auto* each : {&a, &b, &sum}) each->prefetch_to_device_async(stream);
          cr::launch(stream, cr::cover<256>(in.n), add, a, b, sum);
          sum.prefetch_to_host();
        } else {
          in.launch_plain(a.data(), b.data(), sum.data());
          cr::check(cudaDeviceSynchronize());
        }
        float total = 0;
        for (std::size_t i = 0; i < in.n; i += 1024) total += sum[i];  // Each page.
        benchmark::DoNotOptimize(total);
      });
      in.verify(sum.data());
      return seconds;
    };
  };
  const auto times = bench::medians(state, {variant(true), variant(false)});
  bench::report_speed("Managed vector add, 2^26 floats, with prefetch", "plain CUDA without", times[0], times[1], 2.5);
}
COMPARISON(managed, 5);

void kernel_alone(benchmark::State& state) {
  const operands in(1 << 28);
  cr::device_buffer<float> a(in.a), b(in.b), sum(in.n);
  const std::function<void()> kernels[] = {
      [&] { cr::launch(cr::cover<256>(cr::wide_count<float>(in.n)), add_wide, a, b, sum); },
      [&] {
        thrust::transform(cr::thrust_on({}), cr::thrust_begin(a), cr::thrust_end(a), cr::thrust_begin(b),
                          cr::thrust_begin(sum), plus());
      },
      [&] { cr::launch(cr::cover<256>(in.n), add, a, b, sum); },
      [&] { in.launch_plain(a.data(), b.data(), sum.data()); }};
  std::vector<bench::side> sides;
  for (const auto& kernel : kernels) {
    cr::fill(sum, -1);
    kernel();
    in.verify(sum.to_vector().data());
    sides.emplace_back([&] { return cr::time_ms(kernel) / 1e3; });
  }
  const auto times = bench::medians(state, sides);
  bench::report_speed("Tuned add kernel, 2^28 floats", "`thrust::transform`", times[0], times[1], 0.99);
  bench::report_time("Textbook add kernel, 2^28 floats", "pointers and an `int`", times[2], times[3]);
}
COMPARISON(kernel_alone, 101);

}  // namespace
