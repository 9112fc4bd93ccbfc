// Three of cpu_kernels.cu's kernels in OpenCL, on the CPU. Prints the seconds that the named one takes once it is warm.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <map>
#include <string_view>
#include <vector>

int main(int /*count*/, char** arguments) {
  const char* source = R"(
    kernel void add(global const float* a, global float* sum, ulong length) {
      const size_t i = get_global_id(0);
      if (i < length) sum[i] = a[i] + a[i];
    }

    kernel void sum(global const float* values, global float* sums, ulong length) {
      local float partial[256];
      const uint t = get_local_id(0);
      partial[t] = values[get_global_id(0)];
      for (uint active = get_local_size(0) / 2; active > 0; active /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < active) partial[t] += partial[t + active];
      }
      if (t == 0) sums[get_group_id(0)] = partial[0];
    }

    kernel void product(global const float* a, global float* result, ulong side) {
      local float left[16][16], right[16][16];
      const size_t x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
      float sum = 0;
      for (size_t first = 0; first < side; first += 16) {
        left[y][x] = row < side && first + x < side ? a[row * side + first + x] : 0;
        right[y][x] = first + y < side && column < side ? a[(first + y) * side + column] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; ++k) sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
      }
      if (row < side && column < side) result[row * side + column] = sum;
    })";
  const std::string_view name = arguments[1];
  const bool is_square = name == "product";
  const cl_ulong side = is_square ? 512 : 1 << 22;
  const std::array<std::size_t, 2> threads{side, is_square ? side : 1},
      block{is_square ? 16U : 256U, is_square ? 16U : 1U};
  std::vector<float> ones(threads[0] * threads[1], 1), result(name == "sum" ? side / 256 : ones.size());

  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr) != CL_SUCCESS)
    return 2;
  auto* const context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  auto* const queue = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
  auto* const program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  clBuildProgram(program, 1, &device, "", nullptr, nullptr);
  auto* const kernel = clCreateKernel(program, arguments[1], nullptr);
  auto* const from = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, ones.size() * sizeof(float), ones.data(), nullptr);
  auto* const to = clCreateBuffer(context, CL_MEM_READ_WRITE, result.size() * sizeof(float), nullptr, nullptr);
  clSetKernelArg(kernel, 0, sizeof(cl_mem), static_cast<const void*>(&from));
  clSetKernelArg(kernel, 1, sizeof(cl_mem), static_cast<const void*>(&to));
  clSetKernelArg(kernel, 2, sizeof side, &side);

  std::chrono::duration<double> taken{};
  for (int round = 0; round < 2; ++round) {
    const auto start = std::chrono::steady_clock::now();
    clEnqueueNDRangeKernel(queue, kernel, 2, nullptr, threads.data(), block.data(), 0, nullptr, nullptr);
    clFinish(queue);
    taken = std::chrono::steady_clock::now() - start;
  }
  std::printf("%g\n", taken.count());
  clEnqueueReadBuffer(queue, to, CL_TRUE, 0, result.size() * sizeof(float), result.data(), 0, nullptr, nullptr);
  const float wanted = std::map<std::string_view, float>{{"add", 2}, {"sum", 256}, {"product", 512}}.at(name);
  return std::ranges::all_of(result, [=](float each) { return each == wanted; }) ? 0 : 1;
}
