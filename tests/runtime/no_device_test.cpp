// The real runtime with no device to see: there is no driver, or CTest has hidden the devices.
#include <doctest/doctest.h>

#include <curail/curail.hpp>
#include <string>

namespace cr = curail;

TEST_CASE("with no driver or device the count is 0, and the rest says which is missing") {
  int driver = 0;
  static_cast<void>(cudaDriverGetVersion(&driver));
  CHECK(cr::device_count() == 0);
  CHECK(cr::devices().empty());
  CHECK(cr::device_buffer<int>(0).to_vector().empty());
  CHECK_THROWS_AS(cr::device_buffer<int>(-1), cr::usage_error);
  std::string message;
  try {
    const cr::device_buffer<int> cells(1);
  } catch (const cr::error& failure) {
    message = failure.what();
  }
  CHECK_MESSAGE(message.find(driver == 0 ? "no CUDA driver" : "no CUDA device") != std::string::npos, message);
}
