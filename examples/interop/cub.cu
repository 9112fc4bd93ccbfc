// CUB takes pointers and a native stream; its scratch memory suits a stream_buffer.
#include <cstddef>
#include <cub/device/device_reduce.cuh>
#include <curail/curail.hpp>

#include "show.hpp"

namespace cr = curail;

int main() {
  const cr::stream stream;
  const cr::device_buffer<int> values(1000, 3);
  cr::device_value<int> sum;

  std::size_t bytes = 0;
  cr::check(cub::DeviceReduce::Sum(nullptr, bytes, values.data(), sum.data(), values.size(), stream.get()));
  cr::stream_buffer<std::byte> scratch(stream, bytes);
  cr::check(cub::DeviceReduce::Sum(scratch.data(), bytes, values.data(), sum.data(), values.size(), stream.get()));
  expect<int>("1000 threes", {sum.get()}, {3000});
}
