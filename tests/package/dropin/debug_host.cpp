#include <curail/curail.hpp>

void store_on_device(curail::managed_buffer<int>& cells, int index);

int main() {
  curail::managed_buffer<int> cells(2);
  store_on_device(cells, 0);
  if (cells[0] != 1 || cells[1] != 2) return 1;
  store_on_device(cells, 2);
  try {
    curail::synchronize();
  } catch (const curail::kernel_fault& fault) {
    return fault.access().index.x == 2 ? 0 : 2;
  }
  return 3;
}
