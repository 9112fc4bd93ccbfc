// Thrust's algorithms, which are CUB's, on enough elements for many blocks to look back at each other.
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/remove.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

#include <cub/device/device_run_length_encode.cuh>
#include <numeric>
#include <random>

#include "emulator/support.cuh"

namespace libraries_test {

struct is_odd {
  __host__ __device__ bool operator()(unsigned value) const { return value % 2 != 0; }
};

struct by_low_byte {
  __host__ __device__ bool operator()(unsigned left, unsigned right) const { return left % 256 < right % 256; }
};

TEST_CASE("a merge sort, whose launches depend on each other") {
  std::vector values = plain::tabulate(20'001, [](int index) { return static_cast<unsigned>(index) * 77; });
  const plain::cells<unsigned> cells(values.size());
  unsigned* const first = cells;
  std::copy(values.begin(), values.end(), first);
  thrust::stable_sort(thrust::device, first, first + values.size(), by_low_byte());
  std::stable_sort(values.begin(), values.end(), by_low_byte());
  CHECK(cells.results() == values);
}

TEST_CASE("a compaction in place, which uses read-only loads") {
  const std::vector values = plain::tabulate(5001, [](int index) { return index / 3; });
  const plain::cells<int> cells(values.size());
  int* const first = cells;
  std::copy(values.begin(), values.end(), first);
  CHECK(thrust::unique(thrust::device, first, first + values.size()) - first == 1667);
  CHECK(cells.results()[1666] == 1666);
}

TEST_CASE("a reduction, a scan, a selection and a sort") {
  constexpr int count = 150'001;
  const std::vector values = plain::tabulate(
      count, [engine = std::mt19937(1)](int /*index*/) mutable { return static_cast<unsigned>(engine()); });
  const plain::cells<unsigned> input(count), output(count);
  unsigned *const in = input, *const out = output;
  std::copy(values.begin(), values.end(), in);
  std::vector wanted = values;

  CHECK(thrust::reduce(thrust::device, in, in + count) == std::reduce(values.begin(), values.end()));

  thrust::inclusive_scan(thrust::device, in, in + count, out);
  std::inclusive_scan(values.begin(), values.end(), wanted.begin());
  CHECK(output.results() == wanted);

  const auto selected = std::copy_if(values.begin(), values.end(), wanted.begin(), is_odd()) - wanted.begin();
  CHECK(thrust::copy_if(thrust::device, in, in + count, out, is_odd()) - out == selected);
  CHECK(output.results() == wanted);

  thrust::sort(thrust::device, in, in + count);
  std::partial_sort_copy(values.begin(), values.end(), wanted.begin(), wanted.end());
  CHECK(input.results() == wanted);
}

// These two have races on purpose, which curail-run must not report.
TEST_CASE("a selection in place, and a search for runs") {
  constexpr int count = 30'000;
  const plain::cells<unsigned> input(count), starts(count), lengths(count), runs(1);
  unsigned* const in = input;
  for (unsigned index = 0; index < count; ++index) in[index] = index / 3;
  CHECK(thrust::remove_if(thrust::device, in, in + count, is_odd()) - in == count / 2);

  const plain::cells<unsigned> scratch(count);
  std::size_t bytes = count * sizeof(unsigned);
  using cells = unsigned*;
  CHECK(cub::DeviceRunLengthEncode::NonTrivialRuns(cells{scratch}, bytes, in, cells{starts}, cells{lengths},
                                                   cells{runs}, count / 2) == cudaSuccess);
  CHECK(runs.results()[0] == count / 6);
}

}  // namespace libraries_test
