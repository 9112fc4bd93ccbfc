// mode_kernels.cu is compiled twice, checked and unchecked, and each time defines one of these.
#pragma once

#include <cstddef>

template <bool Checked>
struct mode_kernels {
  static void launch_add(const float* a, const float* b, float* sum, std::size_t count);
  template <bool PlainThreadIdx>
  static void launch_multiply(const float* a, const float* b, float* c, std::size_t side);
};
