// A class with a buffer member, used from a .cpp and a .cu file.
#pragma once

#include <cstddef>
#include <curail/curail.hpp>

struct solver {
  void step();                                    // In kernels.cu.
  [[nodiscard]] static std::size_t size_there();  // Its size as that file sees it.

  curail::stream stream;
  curail::device_buffer<int> cells;
};
