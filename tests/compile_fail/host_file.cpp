// In a file that nvcc does not compile, all code is host code.
#include <curail/curail.hpp>

float first(curail::device_span<float> values) {
#ifdef MISTAKE
  return values[0];
#else
  return curail::to_vector(values)[0];
#endif
}

std::vector<float> elements(const curail::device_tensor<float, 2>& matrix) {
#ifdef MISTAKE_STRIDED
  return curail::to_vector(matrix.view());
#else
  return matrix.to_vector();
#endif
}
