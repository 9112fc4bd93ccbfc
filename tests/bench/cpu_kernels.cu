// Built for the simulator and by nvcc. Prints the seconds that the named kernel takes once it is warm, and the most
// memory that the process has held, in bytes.
#include <sys/resource.h>

#include <chrono>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/matrix_product.cuh"
#include "kernels/vector_add.cuh"

namespace {

__global__ void sum_blocks(cr::device_span<const float> values, cr::device_span<float> sums) {
  __shared__ cr::shared_array<float, 256> partial;
  partial[threadIdx.x] = values[cr::global_index()];
  for (unsigned active = blockDim.x / 2; active > 0; active /= 2) {
    __syncthreads();
    if (threadIdx.x < active) partial[threadIdx.x] += partial[threadIdx.x + active];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

// Cell 0 is a counter or a lock, and ends as 0.
__global__ void last_block(cr::device_span<unsigned> cells, cr::device_span<float> total) {
  if (threadIdx.x != 0) return;
  cells[1 + blockIdx.x] = 1;
  __threadfence();
  if (atomicInc(cells.data(), gridDim.x - 1) != gridDim.x - 1) return;
  __threadfence();
  total[0] = 0;
  for (unsigned block = 0; block < gridDim.x; ++block) total[0] += static_cast<float>(cells[1 + block]);
}

__global__ void lock(cr::device_span<unsigned> cells, cr::device_span<float> total) {
  if (threadIdx.x != 0) return;
  while (atomicCAS(cells.data(), 0, 1) != 0) continue;
  __threadfence();
  total[0] = static_cast<float>((cells[1]++ % gridDim.x) + 1);
  __threadfence();
  atomicExch(cells.data(), 0);
}

template <class Launch>
int report(Launch launch, const cr::device_buffer<float>& result, float wanted) {
  std::chrono::duration<double> taken{};
  for (int round = 0; round < 2; ++round) {
    const auto start = std::chrono::steady_clock::now();
    launch();
    cr::synchronize();
    taken = std::chrono::steady_clock::now() - start;
  }
  rusage used{};
  getrusage(RUSAGE_SELF, &used);
  std::printf("%g %ld\n", taken.count(), used.ru_maxrss * 1024);
  return result.to_vector() == std::vector<float>(result.size(), wanted) ? 0 : 1;
}

}  // namespace

int main(int count, char** arguments) {
  const std::string_view name = arguments[1];
  if (count == 3) {
    const auto blocks = static_cast<unsigned>(std::stoul(arguments[2]));
    cr::device_buffer<unsigned> cells(std::vector<unsigned>(blocks + 1));
    cr::device_buffer<float> total(1);
    const auto launch = [&] { cr::launch(cr::config(blocks, 32), name == "lock" ? lock : last_block, cells, total); };
    return report(launch, total, static_cast<float>(blocks));
  }
  constexpr std::size_t side = 512, length = 1 << 22;
  const cr::device_buffer<float> ones(std::vector<float>(name == "product" ? side * side : length, 1));
  cr::device_buffer<float> result(name == "sum" ? length / 256 : ones.size());
  if (name == "add") return report([&] { cr::launch(cr::cover<256>(length), add, ones, ones, result); }, result, 2);
  if (name == "sum") return report([&] { cr::launch(cr::cover<256>(length), sum_blocks, ones, result); }, result, 256);
  const cr::shape<2> square{side, side};
  const cr::device_view<const float, 2> factor(ones.span(), square);
  const cr::device_view<float, 2> product(result.span(), square);
  return report([&] { cr::launch(cr::cover<dim3{16, 16}>(square), multiply<true>, factor, factor, product); }, result,
                side);
}
