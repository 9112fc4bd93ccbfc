// Built twice, checked and unchecked, into one program.
#include <curail/curail.hpp>

namespace cr = curail;

__global__ void store(cr::device_span<int> cells, int index) { cells[index] = 1; }

#ifdef CURAIL_CHECKED
void store_checked(int* cells, int index, cr::stream_ref stream) {
  cr::launch<1, 1>(stream, store, cr::device_span(cells, 2), index);
}
#else
void store_checked(int* cells, int index, cr::stream_ref stream);

int main() {
  const cr::stream stream;
  cr::device_buffer<int> cells(4);
  cr::launch<1, 1>(stream, store, cells.subspan(0, 2), 2);  // Unchecked, so it lands on the neighbour.
  stream.synchronize();
  store_checked(cells.data(), 3, stream);
  try {
    stream.synchronize();
  } catch (const cr::kernel_fault& fault) {
    return fault.access().index.x == 3 && cells.to_vector() == std::vector{0, 0, 1, 0} ? 0 : 1;
  }
  return 2;
}
#endif
