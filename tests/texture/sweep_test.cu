// Makes each runtime call that only textures use fail in turn. The simulator's sweep cannot, since it has none.
#include <cuda_runtime.h>

namespace sweep_test {

inline int calls_until_failure = 0, live_objects = 0;

/// A release that fails has still happened.
template <class Call>
cudaError_t perhaps(int made, Call call) {
  const bool fails = --calls_until_failure == 0;
  if (fails && made >= 0) return cudaErrorUnknown;
  live_objects += made;
  const cudaError_t status = call();
  return fails ? cudaErrorUnknown : status;
}

}  // namespace sweep_test

#define PERHAPS(made, call) sweep_test::perhaps(made, [&] { return call; })
#define cudaMalloc3DArray(...) PERHAPS(1, cudaMalloc3DArray(__VA_ARGS__))
#define cudaCreateTextureObject(...) PERHAPS(1, cudaCreateTextureObject(__VA_ARGS__))
#define cudaCreateSurfaceObject(...) PERHAPS(1, cudaCreateSurfaceObject(__VA_ARGS__))
#define cudaMemcpy3DAsync(...) PERHAPS(0, cudaMemcpy3DAsync(__VA_ARGS__))
#define cudaFreeArray(...) PERHAPS(-1, cudaFreeArray(__VA_ARGS__))
#define cudaDestroyTextureObject(...) PERHAPS(-1, cudaDestroyTextureObject(__VA_ARGS__))
#define cudaDestroySurfaceObject(...) PERHAPS(-1, cudaDestroySurfaceObject(__VA_ARGS__))

#include <curail/texture.hpp>

#include "support/support.cuh"

namespace sweep_test {

int scenario() {
  const cr::device_buffer<int> cells{1, 2};
  const cr::borrowed_texture<int, 1> borrowed(cells);
  const cr::stream stream;
  cr::texture<int, 2> picture({2, 2});
  cr::memcpy_async(stream, picture.part({0, 1}, {2, 1}), cells);
  return picture.to_vector()[3];
}

TEST_CASE("whichever call fails, the failure is reported once and nothing is left") {
  calls_until_failure = 0;
  REQUIRE(scenario() == 2);
  const int calls = -calls_until_failure;
  CHECK(calls == 11);
  for (int failing = 1; failing <= calls; ++failing) {
    CAPTURE(failing);
    calls_until_failure = failing;
    const support::failure_log failures;
    int result = 2;
    const std::string thrown = support::message_of<cr::error>([&] { result = scenario(); });
    CHECK(result == 2);
    REQUIRE(support::failure_log::seen.size() + (thrown.empty() ? 0 : 1) == 1);
    CHECK(support::says(thrown.empty() ? support::failure_log::seen[0] : thrown, {"cudaErrorUnknown"}));
    CHECK(live_objects == 0);
  }
}

}  // namespace sweep_test
