// Holds a lot of PTX and runs little of it, so it shows what starting on the emulator costs.
#include <thrust/device_vector.h>
#include <thrust/sort.h>

int main() {
  thrust::device_vector<int> values{3, 1, 2};
  thrust::sort(values.begin(), values.end());
  return values[0] == 1 ? 0 : 1;
}
