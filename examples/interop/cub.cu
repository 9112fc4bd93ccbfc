// CUB takes pointers and a native stream; with_scratch gives it its scratch memory.
#include <cstddef>
#include <cub/device/device_reduce.cuh>
#include <curail/curail.hpp>
#include <curail/interop/cub.hpp>

#include "show.hpp"

namespace cr = curail;

int main() {
  const cr::stream stream;
  const cr::device_buffer<int> values(1000, 3);
  cr::device_value<int> sum;

  cr::with_scratch(stream, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::Sum(scratch, bytes, values.data(), sum.data(), values.size(), stream.get());
  });
  expect<int>("1000 threes", {sum.get()}, {3000});
}
