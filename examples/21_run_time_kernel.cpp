// Compiles a kernel as the program runs. This file needs no nvcc, only NVRTC.
#include <curail/program.hpp>

#include "show.hpp"

int main() {
  const curail::program program(R"(
    #include <curail/curail.hpp>
    template <class T> __global__ void scale(curail::device_span<T> x, T by) {
      for (const auto i : curail::grid_stride(x.size())) x[i] *= by;
    })");
  const auto scale = program.kernel<void(curail::device_span<float>, float)>("scale<float>");
  curail::device_buffer<float> values{1, 2, 3};
  curail::launch<4, 256>(scale, values, 2.0F);
  expect("doubled", values.to_vector(), {2, 4, 6});
}
