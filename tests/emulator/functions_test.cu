// Calls, pointers to functions, and each kind of memory.
#include "emulator/support.cuh"

namespace functions_test {

using plain::cells, plain::tabulate;

// NOLINTNEXTLINE(misc-no-recursion)
__host__ __device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__global__ void recurse(int* out) { out[threadIdx.x] = fibonacci(static_cast<int>(threadIdx.x % 13)); }

TEST_CASE("lanes recurse to different depths") {
  const cells<int> out(50);
  recurse<<<1, 50>>>(out);
  CHECK(out.results() == tabulate(50, [](int i) { return fibonacci(i % 13); }));
}

struct step {
  __device__ virtual ~step() {}  // NOLINT(modernize-use-equals-default): a defaulted one takes no __device__.
  __device__ virtual int next(int value) const = 0;
};

template <int Factor>
struct scaling final : step {
  __device__ int next(int value) const override { return value * Factor; }
};

__global__ void make_steps(step** steps) {
  steps[threadIdx.x] = threadIdx.x % 3 == 0 ? static_cast<step*>(new scaling<2>) : new scaling<-5>;
}

__global__ void take_steps(step** steps, int* out, int count) {
  if (static_cast<int>(threadIdx.x) >= count) return;
  out[threadIdx.x] = steps[threadIdx.x]->next(static_cast<int>(threadIdx.x));
  delete steps[threadIdx.x];
}

TEST_CASE("one kernel calls the virtual functions of objects that another made") {
  const cells<step*> steps(40);
  const cells<int> out(40);
  take_steps<<<1, 1>>>(steps, out, 0);  // It is linked before any object exists.
  make_steps<<<1, 40>>>(steps);
  take_steps<<<1, 40>>>(steps, out, 40);
  CHECK(out.results() == tabulate(40, [](int i) { return i * (i % 3 == 0 ? 2 : -5); }));
}

__global__ void exhaust_heap(int* out) {
  void* const whole = malloc(std::size_t{1} << 30);
  *out = whole == nullptr ? 1 : 2;
  free(whole);
}

TEST_CASE("a kernel's malloc gives null past the heap's size") {
  const cells<int> out(1);
  exhaust_heap<<<1, 1>>>(out);
  CHECK(out.results()[0] == 1);
}

__device__ int negated(int value) { return -value; }
__constant__ int constants[] = {10, 20, 30};
__device__ int globals[] = {1, 2, 3};
__device__ int* middle = &globals[1];
__device__ int (*function)(int) = negated;

struct record {
  char letter;
  double number;
  int values[3];
};

__device__ __noinline__ record read_through(const int* pointer, record given) {
  given.values[given.letter] = *pointer;
  return given;
}

__global__ void use_every_space(record given, int* out) {
  extern __shared__ int dynamic[];
  __shared__ int fixed;
  int own[] = {7, 8};
  fixed = 40;
  dynamic[4] = 50;
  __syncthreads();
  const int* const places[] = {&own[given.letter], &fixed, &dynamic[4], &constants[2], middle, &given.values[2]};
  const record got = read_through(places[threadIdx.x], given);
  out[threadIdx.x] = function(got.values[1]) + static_cast<int>(got.number);
}

TEST_CASE("a generic address reaches every space") {
  const cells<int> out(6);
  use_every_space<<<1, 6, 20>>>({1, 100.5, {0, 0, 60}}, out);
  CHECK(out.results() == std::vector{92, 60, 50, 70, 98, 40});
}

template <class T>
__global__ void gather(const T* in, T* out, unsigned stride, unsigned count) {
  __shared__ T staged[64];
  if (threadIdx.x < count) staged[threadIdx.x] = in[(threadIdx.x / 16 * 5) + (threadIdx.x % 16 * stride)];
  __syncthreads();
  if (threadIdx.x < count) out[threadIdx.x] = staged[threadIdx.x / 16 * 16 + (threadIdx.x % 16 * stride % 16)];
}

TEST_CASE_TEMPLATE("whole and partial warps read rows, single elements and scattered ones", T, signed char, short,
                   float, double) {
  const cells<T> in(100);
  for (int i = 0; i < 100; ++i) in[i] = static_cast<T>(i - 50);
  for (const int stride : {0, 1, 3}) {
    for (const int count : {48, 64}) {
      const cells<T> out(static_cast<std::size_t>(count));
      gather<T><<<1, 64>>>(in, out, static_cast<unsigned>(stride), static_cast<unsigned>(count));
      CHECK(out.results() ==
            tabulate(count, [&](int i) { return in[(i / 16 * 5) + (i % 16 * stride % 16 * stride)]; }));
    }
  }
}

}  // namespace functions_test
