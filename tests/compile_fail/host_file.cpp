// In a file that nvcc does not compile, all code is host code.
#include <curail/curail.hpp>

float first(curail::device_span<float> values) {
#ifdef MISTAKE
  return values[0];
#else
  return curail::to_vector(values)[0];
#endif
}
