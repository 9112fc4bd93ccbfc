// A plug-in that stages a copy, and shares a buffer. plugins_test.cpp loads two builds of it.
#include <curail/curail.hpp>

extern "C" __attribute__((visibility("default"))) bool round_trip(bool sets_options) {
  if (sets_options) curail::set_staging({3, 65536, 65536, 0});
  const std::vector<char> bytes(1 << 20, 'p');
  return curail::device_buffer<char>(bytes).to_vector() == bytes;
}

static __global__ void slow_store(curail::device_span<int> cells, int value) {
  for (int i = 0; i < 300; ++i) __nanosleep(100'000);
  cells[0] = value;
}

/// Returns a buffer that a kernel is still writing.
extern "C" __attribute__((visibility("default"))) void* start_writing(int value) {
  auto* const cells = new curail::device_buffer<int>(1);
  const curail::stream stream(curail::non_blocking);
  curail::launch<1, 1>(stream, slow_store, *cells, value);
  return cells;
}

extern "C" __attribute__((visibility("default"))) int read_and_free(void* buffer) {
  const curail::device_buffer<int>* const cells = static_cast<curail::device_buffer<int>*>(buffer);
  const int value = curail::to_vector(cells->span())[0];
  delete cells;
  return value;
}
