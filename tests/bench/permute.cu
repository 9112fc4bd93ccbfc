// The shared library that permute.py times.
#include <cstddef>
#include <cstdint>
#include <curail/curail.hpp>

namespace {

template <std::size_t Bytes>
struct alignas(Bytes) element {
  char bytes[Bytes];
};

template <std::size_t Bytes>
void copy_as(void* to, const void* from, const std::int64_t* n, const std::int64_t* s) {
  const curail::extents<6> sides{n[0], n[1], n[2], n[3], n[4], n[5]};
  const curail::tensor_view<const element<Bytes>, 6> source(static_cast<const element<Bytes>*>(from), sides,
                                                            {s[0], s[1], s[2], s[3], s[4], s[5]});
  curail::memcpy_async(curail::stream_ref(), curail::device_span(static_cast<element<Bytes>*>(to), source.size()),
                       source);
}

}  // namespace

/// Queues a copy of a tensor with six axes into dense memory, on the default stream.
extern "C" void make_contiguous(void* to, const void* from, std::size_t element_bytes, const std::int64_t* sides,
                                const std::int64_t* strides) {
  if (element_bytes == 1) copy_as<1>(to, from, sides, strides);
  if (element_bytes == 2) copy_as<2>(to, from, sides, strides);
  if (element_bytes == 4) copy_as<4>(to, from, sides, strides);
  if (element_bytes == 8) copy_as<8>(to, from, sides, strides);
  if (element_bytes == 16) copy_as<16>(to, from, sides, strides);
}
