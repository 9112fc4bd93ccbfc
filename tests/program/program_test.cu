#define CURAIL_CHECKED 1
#include <curail/program.hpp>
#include <curail/tile_map.hpp>
#include <thread>

#include "support/order.cuh"

namespace program_test {

struct pair_of {
  int first, second;
};

constexpr const char* source = R"(
  #include <curail/curail.hpp>
  namespace cr = curail;
  template <class T> __global__ void scale(cr::device_span<T> x, T by) {
    for (const auto i : cr::grid_stride(x.size())) x[i] *= by;
  }
  namespace image {
  __global__ void number(cr::block<4, 2>, cr::tensor_view<std::int64_t, 2> out) {
    const cr::index_calculator threads(gridDim, blockDim);
    out.permute({1, 0})(threadIdx.x, threadIdx.y) = threads.flat(blockIdx, threadIdx);
  }
  }
  extern "C" __global__ void poke(cr::device_span<int> x, int at) { x[at] = VALUE; }
  struct pair_of { int first, second, third; };
  __global__ void takes_struct(pair_of) {}
  __global__ void points_to_struct(void*, pair_of*) {}
  __global__ void __cluster_dims__(16) wide_cluster(int* count) { atomicAdd(count, 1); }
  __device__ void helper() {})";

const cr::program& compiled() {
  static const cr::program once(source, {"-DVALUE=7"});
  return once;
}

using scaling = void(cr::device_span<int>, int);

ORDER_CASE("a program's kernels launch like any other") {
  const auto scale = compiled().kernel<scaling>("scale<int>");
  cr::launch<1, 32>(scale, cells, 1);
  write_slowly(cells, 1);
  cr::launch<4, 32>(second, scale, cells, 2);
  cr::launch(cr::cover(count, scale), scale, cells, 3);
  cr::launch(first, cr::resident<32>(scale), scale, cells, 5);
  cr::launch(cr::config(2, 32).shared<char>(100'000).cluster(2), scale, cells, 7);
  CHECK(support::all_are(cells.to_vector(), 210));
  CHECK_REFUSED((cr::launch<1, 32>(scale, cells, 1U << 31)), "cannot launch void scale<int>(", "in argument 2");

  cr::device_value<int> blocks(0);
  cr::launch<16, 1>(compiled().kernel<void(int*)>("wide_cluster"), blocks);
  CHECK(blocks.get() == 16);

  cr::device_tensor<std::int64_t, 2> numbers({2, 4});
  const auto number = compiled().kernel<void(cr::block<4, 2>, cr::tensor_view<std::int64_t, 2>)>("image::number");
  cr::launch<1, dim3{4, 2}>(number, numbers);
  CHECK(numbers.to_vector() == std::vector<std::int64_t>{0, 1, 2, 3, 4, 5, 6, 7});
}

TEST_CASE("checked mode works in the source, with its lines") {
  const auto poke = compiled().kernel<scaling>("poke");
  cr::device_buffer<int> cells(2);
  cr::launch<1, 1>(poke, cells, 2);
  CHECK_SAYS(cr::kernel_fault, cr::synchronize(), "index 2 is outside extent 2 in poke", "program.cu:13");
  std::thread([&] { cr::launch<1, 1>(poke, cells, 1); }).join();
  CHECK(cells.to_vector() == std::vector{0, 7});
}

TEST_CASE("a signature that is not the kernel's is refused") {
  CHECK_REFUSED(compiled().kernel<void(cr::device_span<float>, double)>("scale<float>"),
                "the kernel scale<float> is void(device_span<float>, float), and was declared as "
                "void(device_span<float>, double)");
  CHECK_REFUSED(compiled().kernel<void(int*, int)>("poke"), "declared as void(int*, int)");
  CHECK_REFUSED(compiled().kernel<void(pair_of)>("takes_struct"), "parameter 1 has 12 bytes, and here 8");
  CHECK_REFUSED(compiled().kernel<void(void*, pair_of*)>("points_to_struct"),
                "an element of parameter 2 has 12 bytes, and here 8");
  CHECK_REFUSED(compiled().kernel<void()>("missing"), "finding the kernel missing", "undefined");
  CHECK_REFUSED(compiled().kernel<void()>("helper"), "finding the kernel helper");
}

TEST_CASE("a compile error has NVRTC's log") {
  CHECK_REFUSED(cr::program("\n\n__global__ void broken() { oops; }"), "compiling a program failed",
                "program.cu(3): error", "oops");
  CHECK_REFUSED(cr::program("", {"--no-such-option"}), "--no-such-option");
  CHECK_REFUSED(cr::program(std::string("a\0b", 3)), "a zero at byte 1 of 3");
}

TEST_CASE("kernels and graphs keep their code") {
  const char* const text = "__global__ void add(int* sum, int more) { *sum += more; }";
  cr::device_value<int> sum(0);
  const cr::graph adding = [&] {
    const auto add = cr::program(text).kernel<void(int*, int)>("add");
    cr::launch<1, 1>(add, sum, 1);
    return cr::capture([&](cr::stream_ref on) { cr::launch<1, 1>(on, add, sum, 10); });
  }();
  adding.launch();
  CHECK(sum.get() == 11);
}

TEST_CASE("template kernels share the source's variables") {
  const cr::program counting(R"(
    namespace app::cuda { __device__ int total; }
    template <int N> __global__ void add(int* seen) { *seen = app::cuda::total += N; })");
  const auto one = counting.kernel<void(int*)>("add<1>"), ten = counting.kernel<void(int*)>("add<10>");
  cr::device_value<int> seen(0);
  cr::launch<1, 1>(one, seen);
  cr::launch<1, 1>(ten, seen);
  CHECK(seen.get() == 11);
  CHECK_REFUSED(counting.kernel<void(int*)>("add<100>"), "would not share the program's __device__ variables");
}

TEST_CASE("the source may use tiles, clusters and the toolkit's headers") {
  const cr::program tiled(R"(
    #include <cuda_fp16.h>
    #include <curail/cluster.hpp>
    #include <curail/tile_map.hpp>
    __global__ void twice(const __grid_constant__ curail::tile_map<float, 4> map) {
      __shared__ curail::shared_tile<float, 4> tile;
      tile.load(map, {0});
      tile(threadIdx.x) *= __half2float(__float2half(2));
      tile.store(map, {0});
    })");
  cr::device_tensor<float, 1> values({4});
  cr::fill(values, 3.0F);
  cr::launch<1, 4>(tiled.kernel<void(cr::tile_map<float, 4>)>("twice"), values);
  CHECK(values.to_vector() == std::vector(4, 6.0F));
}

}  // namespace program_test
