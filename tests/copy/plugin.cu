// A plug-in that stages a copy. plugins_test.cpp loads two builds of it.
#include <curail/curail.hpp>

extern "C" __attribute__((visibility("default"))) bool round_trip(bool sets_options) {
  if (sets_options) curail::set_staging({3, 65536, 65536, 0});
  const std::vector<char> bytes(1 << 20, 'p');
  return curail::device_buffer<char>(bytes).to_vector() == bytes;
}
