// A nanobind module that takes PyTorch's and CuPy's arrays, with any strides, and returns tensors that both adopt.
#include <cstddef>
#include <curail/curail.hpp>
#include <curail/interop/nanobind.hpp>

namespace cr = curail;

cr::device_tensor<float, 2> add(cr::tensor_view<const float, 2> left, cr::tensor_view<const float, 2> right) {
  if (left.extents() != right.extents()) throw nanobind::value_error("the shapes differ");
  cr::device_tensor<float, 2> sum(left.extents(), cr::uninitialized);
  const auto out = sum.view();
  cr::for_each(out.extents(), [=] __device__(std::size_t i, std::size_t j) { out(i, j) = left(i, j) + right(i, j); });
  return sum;
}

/// Work on a stream of your own is ordered after the producer's too, and before the caller goes on.
void twice(cr::tensor_view<float, 2> values) {
  const cr::stream stream(cr::non_blocking);
  cr::for_each(stream, values.extents(), [=] __device__(std::size_t i, std::size_t j) { values(i, j) *= 2; });
}

/// Takes no array, so nothing waits for its kernel: the consumer's stream is ordered after it.
cr::device_tensor<float, 2> hilbert(std::size_t rows, std::size_t columns) {
  cr::device_tensor<float, 2> matrix({rows, columns}, cr::uninitialized);
  const auto out = matrix.view();
  cr::for_each(out.extents(),
               [=] __device__(std::size_t i, std::size_t j) { out(i, j) = 1 / static_cast<float>(i + j + 1); });
  return matrix;
}

/// In a checked build, a bad index raises an exception.
__global__ void set(cr::tensor_view<float, 2> to, long row, long column, float value) { to(row, column) = value; }

NB_MODULE(arrays, m) {
  m.attr("is_checked") = cr::is_checked;
  m.def("add", add);
  m.def("twice", twice);
  m.def("hilbert", hilbert);
  m.def("fill", [](cr::tensor_view<float, 2> to, float value) { cr::fill(to, value); });
  m.def("set", [](cr::tensor_view<float, 2> to, long row, long column, float value) {
    cr::launch<1, 1>(set, to, row, column, value);
  });
  m.def("at", [](cr::tensor_view<const float, 2> from, std::size_t row, std::size_t column) {
    return cr::to_vector(from.select(0, row).slice(0, column, column + 1))[0];
  });
}
