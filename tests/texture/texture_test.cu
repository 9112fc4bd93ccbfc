#define CURAIL_CHECKED 1

#include <cuda_fp16.h>

#include <cstring>
#include <curail/texture.hpp>
#include <numeric>
#include <random>
#include <vector>

#include "support/order.cuh"

namespace texture_test {

using enum cr::sampling;

template <class T>
std::vector<T> counting(std::size_t count) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), T{1});
  return values;
}

template <class View, class T, class... Coordinates>
__global__ void sample_into(View from, T* found, Coordinates... at) {
  *found = from(at...);
}

template <class Texture, class... Coordinates>
auto sample(const Texture& from, Coordinates... at) {
  using view = typename Texture::view_type;
  using result = typename view::value_type;
  cr::device_value<result> found;
  cr::launch<1, 1>(sample_into<view, result, Coordinates...>, from, found, at...);
  return found.get();
}

TEST_CASE("each way of addressing") {
  const std::vector values = counting<float>(4);
  const cr::shape<1> four(4);
  const cr::texture<float, 1> clamped(four, values);
  CHECK(sample(clamped, 1.99F) == 2);
  CHECK(sample(clamped, -7.0F) == 1);
  CHECK(sample(clamped, 1e20F) == 4);
  CHECK(sample(cr::texture<float, 1, border>(four, values), 4.0F) == 0);
  CHECK(sample(cr::texture<float, 1, border, linear>(four, values), 4.0F) == 2);
  CHECK(sample(cr::texture<float, 1, normalized, wrap>(four, values), -0.1F) == 4);
  CHECK(sample(cr::texture<float, 1, normalized, wrap, linear>(four, values), 2.0F) == 2.5F);
  CHECK(sample(cr::texture<float, 1, normalized, mirror>(four, values), 1.3F) == 3);
}

TEST_CASE("filtering blends in steps of 1/256, on each axis but the layers'") {
  const std::vector values = counting<float>(8);
  CHECK(sample(cr::texture<float, 1, linear>(cr::shape<1>(8), values), 0.8F) == 1 + (77 / 256.0F));
  CHECK(sample(cr::texture<float, 2, linear>({2, 4}, values), 1.0F, 0.75F) == 2);
  CHECK(sample(cr::texture<float, 3, linear>({2, 2, 2}, values), 1.0F, 1.0F, 0.75F) == 3.5F);
  CHECK(sample(cr::texture<float, 2, linear, layered>({2, 4}, values), 1.0F, 3) == 7.5F);
  const cr::texture<float, 3, linear, layered> layers({2, 2, 2}, values);
  CHECK(sample(layers, 1.0F, 1.0F, 1) == 6.5F);
  CHECK_SAYS(cr::kernel_fault, sample(layers, 1.0F, 1.0F, 2), "index 2 is outside extent 2");
}

TEST_CASE("weights and results are rounded as the hardware rounds them") {
  const cr::texture<float, 2, linear> corner({2, 2}, std::vector<float>{256, 0, 0, 0});
  CHECK(sample(corner, 1.0F, 0.5F + (45 / 256.0F)) == 106);
  const cr::texture<float, 3, linear> cube({2, 2, 2}, std::vector<float>{1, 0, 0, 256, 0, 0, 65536, 0});
  CHECK(sample(cube, 0.5F + (93 / 256.0F), 0.5F + (93 / 256.0F), 0.5F + (93 / 256.0F)) * 256 ==
        66 + (21 * 256) + (21 * 65536));
  const cr::shape<1> two(2);
  CHECK(sample(cr::texture<unsigned char, 1, linear, as_float>(two, std::vector<unsigned char>{0, 1}), 0.75F) ==
        64 / 65535.0F);
  CHECK(sample(cr::texture<__half, 1, linear>(two, std::vector<__half>{1024.0F, 1025.0F}), 0.75F) == 1024);
  CHECK(sample(cr::texture<float, 1, normalized, wrap>(cr::shape<1>(1000), counting<float>(1000)), 1.332F) == 332);
}

struct four_halves {
  __half x, y, z, w;
};

TEST_CASE("channels keep their values, or become floats") {
  const cr::shape<1> one(1);
  CHECK(sample(cr::texture<signed char, 1>(one, std::vector<signed char>{-3}), 0.0F) == -3);
  CHECK(sample(cr::texture<ushort2, 1>(one, std::vector{ushort2{1, 65535}}), 0.0F).y == 65535);
  CHECK(sample(cr::texture<int4, 1>(one, std::vector{int4{1, 2, 3, -4}}), 0.0F).w == -4);
  CHECK(sample(cr::texture<uchar4, 1, as_float>(one, std::vector{uchar4{0, 51, 0, 0}}), 0.0F).y == 0.2F);
  CHECK(sample(cr::texture<short, 1, as_float>(one, std::vector<short>{-32768}), 0.0F) == -1);
  CHECK(sample(cr::texture<__half, 1>(one, std::vector{__half(1.5F)}), 0.0F) == 1.5F);
  CHECK(sample(cr::texture<__half2, 1, linear>(one, std::vector{__half2(1.0F, -2.0F)}), 0.0F).y == -2);
  CHECK(sample(cr::texture<four_halves, 1>(one, std::vector{four_halves{1.0F, 2.0F, 3.0F, 4.0F}}), 0.0F).w == 4);
}

template <class Surface>
__global__ void copy_elements(Surface from, Surface to) {
  const auto at = cr::coord<3>(threadIdx.x, threadIdx.y, threadIdx.z);
  if constexpr (requires { from.shape().z; }) {
    to.write(at, from.read(at));
  } else if constexpr (requires { from.shape().y; }) {
    to.write({at.x, at.y}, from.read({at.x, at.y}));
  } else {
    to.write(at.x, from.read(at.x));
  }
}

template <class Texture, class... Sides>
bool survives_surfaces(Sides... sides) {
  std::vector<typename Texture::value_type> values((sides * ...));
  const std::vector bytes = counting<unsigned char>(values.size() * sizeof values[0]);
  std::memcpy(static_cast<void*>(values.data()), bytes.data(), bytes.size());
  Texture from(cr::shape(sides...), values), to(from.shape());
  cr::launch(cr::config(1, dim3(sides...)), copy_elements<typename Texture::surface_type>, from, to);
  return std::memcmp(to.to_vector().data(), bytes.data(), bytes.size()) == 0;
}

TEST_CASE("surfaces count elements, whatever their size") {
  CHECK(survives_surfaces<cr::texture<unsigned char, 1>>(7U));
  CHECK(survives_surfaces<cr::texture<__half, 2>>(5U, 3U));
  CHECK(survives_surfaces<cr::texture<uchar4, 2, layered>>(5U, 3U));
  CHECK(survives_surfaces<cr::texture<float2, 3>>(3U, 2U, 4U));
  CHECK(survives_surfaces<cr::texture<int4, 3, layered>>(3U, 2U, 2U));

  cr::texture<float, 2> small({2, 2}), large({3, 2});
  cr::launch(cr::config(1, dim3(3, 1)), copy_elements<cr::surface_view<float, 2>>, large, small);
  CHECK_SAYS(cr::kernel_fault, cr::synchronize(), "(2, 0)", "texture_test.cu");
}

template <class Texture>
void copy_random_parts(std::minstd_rand& engine) {
  const auto below = [&](std::size_t limit) { return engine() % limit; };
  const cr::shape<3> all(1 + below(9), 1 + below(5), 1 + below(4));
  const cr::coord<3> origin(below(all.x), below(all.y), below(all.z));
  const cr::shape<3> sides(1 + below(all.x - origin.x), 1 + below(all.y - origin.y), 1 + below(all.z - origin.z));
  const std::vector values = counting<int>(sides.size());
  std::vector<int> wanted(all.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    wanted[((((origin.z + (i / sides.x / sides.y)) * all.y) + origin.y + (i / sides.x % sides.y)) * all.x) + origin.x +
           (i % sides.x)] = values[i];
  }
  Texture whole(all);
  const cr::pitched_buffer<int, 3> pitched(sides, values);
  const cr::stream stream;
  cr::memcpy_async(stream, whole.part(origin, sides), pitched);
  CHECK(whole.to_vector() == wanted);
  CHECK(Texture(sides, whole.part(origin, sides)).to_vector() == values);
  cr::device_buffer<int> dense(values.size());
  cr::capture([&](cr::stream_ref on) { cr::memcpy_async(on, dense, whole.part(origin, sides)); }).launch();
  CHECK(dense.to_vector() == values);
}

TEST_CASE("parts are copied to and from any memory") {
  std::minstd_rand engine(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int round = 0; round < 10; ++round) {
    copy_random_parts<cr::texture<int, 3>>(engine);
    copy_random_parts<cr::texture<int, 3, layered>>(engine);
  }
  const cr::texture<int, 2, layered> rows({3, 4}, counting<int>(12));
  CHECK(cr::to_vector(rows.part({1, 2}, {2, 2})) == std::vector{8, 9, 11, 12});
  CHECK(cr::texture<short, 2>({3000, 1000}).to_vector() == std::vector<short>(3'000'000));
}

__global__ void fetch(cr::texture_view<float, 1, cr::texture_layout::indexed> from, int index, float* found) {
  *found = from[index];
}

TEST_CASE("existing memory is read in place") {
  cr::device_buffer<unsigned char> bytes{0, 255};
  const cr::borrowed_texture<unsigned char, 1, as_float> row(bytes);
  cr::device_value<float> found;
  cr::launch<1, 1>(fetch, row, 1, found);
  CHECK(found.get() == 1);
  cr::launch<1, 1>(fetch, row, 2, found);
  CHECK_SAYS(cr::kernel_fault, cr::synchronize(), "index 2 is outside extent 2");

  cr::pitched_buffer<float, 2> pitched({3, 2}, counting<float>(6));
  const cr::borrowed_texture<float, 2, linear> picture(pitched);
  CHECK(sample(picture, 2.0F, 1.0F) == 4);
  cr::fill(pitched, 9.0F);
  CHECK(sample(picture, 2.0F, 1.0F) == 9);
}

TEST_CASE("what cannot be done is refused with its reason") {
  using picture = cr::texture<float, 2>;
  CHECK_REFUSED(picture({0, 4}), "0 x 4", "from 1 to");
  CHECK_REFUSED(picture({4, 1 << 20}), "a side of 1048576", "65536");
  CHECK_REFUSED(picture({2, 2}, counting<float>(5)), "5 elements into 2 x 2");
  CHECK_REFUSED(cr::capture([](cr::stream_ref) { picture({2, 2}); }), "cannot be captured");
  picture own({4, 4});
  CHECK_REFUSED(own.part({3, 0}, {2, 1}), "do not fit");
  CHECK_REFUSED(cr::memcpy(own.part({0, 0}, {2, 2}), own.part({1, 1}, {2, 2})), "overlap");
  CHECK_REFUSED(cr::memcpy(own.part({0, 0}, {4, 1}), own.part({0, 2}, {2, 2})), "2 x 2 elements into 4 x 1");
  CHECK_REFUSED(sample(picture(), 0.0F, 0.0F), "is empty");
  CHECK(picture().to_vector().empty());

  const cr::device_buffer<float> cells(64);
  CHECK_REFUSED((cr::borrowed_texture<float, 1>(cells.subspan(1, 8))), "address must be a multiple of 512");
  CHECK_REFUSED((cr::borrowed_texture<float, 2>(cr::device_view(cells.subspan(0, 6), cr::shape{3, 2}))),
                "pitch must be a multiple of 32");
}

__global__ void write_slowly_to(cr::surface_view<int, 2> picture, int value) {
  for (int i = 0; i < 300; ++i) __nanosleep(100'000);
  picture.write({threadIdx.x % 8, threadIdx.x / 8}, value);
}
__global__ void sample_all(cr::texture_view<int, 2> picture, cr::device_span<int> to) {
  to[threadIdx.x] = picture(static_cast<float>(threadIdx.x % 8), static_cast<float>(threadIdx.x >> 3));
}
__global__ void fetch_all(cr::texture_view<int, 1, cr::texture_layout::indexed> row, cr::device_span<int> to) {
  to[threadIdx.x] = row[threadIdx.x];
}

ORDER_CASE("textures are ordered, and refused once they are gone") {
  load(write_slowly_to, sample_all, fetch_all);
  cr::texture<int, 2> picture({8, 8});
  cr::launch<1, count>(first, write_slowly_to, picture, 1);
  cr::launch<1, count>(second, sample_all, picture, result);
  CHECK(support::all_are(result.to_vector(), 1));
  cr::launch<1, count>(first, write_slowly_to, picture, 2);
  CHECK(support::all_are(cr::to_vector(picture.part({2, 2}, {3, 3})), 2));
  write_slowly(cells, 3);
  cr::memcpy_async(second, picture, cells);
  CHECK(support::all_are(picture.to_vector(), 3));

  const cr::borrowed_texture<int, 1> row(cells);
  write_slowly(cells, 4);
  cr::launch<1, count>(second, fetch_all, row, result);
  CHECK(support::all_are(result.to_vector(), 4));

  const auto view = picture.view();
  picture = {};
  cells = {};
  CHECK_REFUSED((cr::launch<1, count>(sample_all, view, result)), "argument 1", "made at", "texture_test.cu");
  CHECK_REFUSED((cr::launch<1, count>(fetch_all, row, result)), "argument 1", "made at", "order.cuh");
}

TEST_CASE("a range that is pinned only in part is copied whole") {
  const std::vector values = counting<int>(5 * 700);
  std::vector<int> host = values;
  const std::span front(host.data(), 1500);
  const cr::scoped_pin pin(front);
  const cr::texture<int, 2> picture({700, 5}, host);
  const cr::texture<int, 3> volume({70, 10, 5}, host);
  const cr::texture<int, 1> line(cr::shape<1>(host.size()), host);
  CHECK((picture.to_vector() == values && volume.to_vector() == values && line.to_vector() == values));
  host.assign(host.size(), 0);
  cr::memcpy(host, volume);
  CHECK(host == values);
}

__global__ void fetch_last(cr::texture_view<unsigned char, 1, cr::texture_layout::indexed> row, int* found) {
  *found = row[row.shape().x - 1];
}

TEST_CASE("borrowed memory may be as wide as CUDA allows, and its pitch no wider") {
  cr::device_buffer<unsigned char> bytes((1 << 28) + 512, cr::uninitialized);
  cr::fill(bytes.subspan(bytes.size() - 1, 1), 9);
  const cr::borrowed_texture<unsigned char, 1> row(bytes);
  cr::device_value<int> found;
  cr::launch<1, 1>(fetch_last, row, found);
  CHECK(found.get() == 9);
  const cr::device_view<unsigned char, 2> far_apart(bytes.data(), {8, 2}, 1 << 21);
  CHECK_REFUSED((cr::borrowed_texture<unsigned char, 2>(far_apart)), "pitch of 2097152 bytes is more than 2097120");
}

__global__ void decline(cr::condition again) { again.set(false); }

TEST_CASE("the body of a loop cannot copy a texture") {
  cr::texture<int, 2> picture({8, 8});
  const cr::device_buffer<int> cells(64);
  const auto test = [](cr::stream_ref on, cr::condition again) { cr::launch<1, 1>(on, decline, again); };
  const auto body = [&](cr::stream_ref on) { cr::memcpy_async(on, picture, cells); };
  CHECK_REFUSED(cr::capture([&](cr::stream_ref on) { cr::capture_while(on, test, body); }), "cannot copy a texture");
}

TEST_CASE("other_device" * doctest::skip()) {
  const cr::texture<int, 2> picture({8, 8});
  const cr::device_guard guard(1);
  cr::device_buffer<int> cells(64);
  CHECK_REFUSED((cr::launch<1, 64>(sample_all, picture, cells)), "a texture of device 0, and runs on device 1");
}

}  // namespace texture_test
