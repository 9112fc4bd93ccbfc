// Thrust sorts a curail buffer on a curail stream.
#include <thrust/sort.h>

#include <curail/curail.hpp>
#include <curail/interop/thrust.hpp>

#include "show.hpp"

namespace cr = curail;

int main() {
  const cr::stream stream;
  cr::device_buffer<int> values{3, 1, 4, 1, 5, 9, 2, 6};
  thrust::sort(cr::thrust_on(stream), cr::thrust_begin(values), cr::thrust_end(values));
  expect("sorted", values.to_vector(), {1, 1, 2, 3, 4, 5, 6, 9});
}
