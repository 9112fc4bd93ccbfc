// What a launch needs when it takes the place of <<<>>>.
#include <cmath>

#include "support/support.cuh"

namespace porting_test {

__global__ void count(int* threads) { atomicAdd(threads, 1); }

template <class T>
__global__ void set(T* cell, T value) {
  *cell = value;
}

TEST_CASE("every form of launch names its caller's line") {
  const cr::stream stream;
  cr::device_value<unsigned> gone;
  const cr::device_value<unsigned> taken = std::move(gone);
  // NOLINTBEGIN(bugprone-use-after-move): it makes each launch fail.
  CHECK_REFUSED((cr::launch<1, 1>(set<unsigned>, gone, 1U)), support::at_line(__LINE__));
  CHECK_REFUSED((cr::launch<1, 1>(stream, set<unsigned>, gone, 1U)), support::at_line(__LINE__));
  CHECK_REFUSED((cr::launch<1, 1>(set, gone, 1U)), support::at_line(__LINE__));
  CHECK_REFUSED((cr::launch<1, 1>(stream, set, gone, 1U)), support::at_line(__LINE__));
  // NOLINTEND(bugprone-use-after-move)
}

template <class T>
__global__ void alternate(const T* a, T* b, const T* c, T* d, const T* e, T* f, const T* g) {
  *b = *d = *f = *a + *c + *e + *g;
}

template <class T>
__global__ void sum_all(T* total, const T* a, const T* b, const T* c, const T* d, const T* e, const T* f, const T* g,
                        const T* h, const T* i, const T* j, const T* k, const T* l, const T* m, const T* n,
                        const T* o) {
  *total = *a + *b + *c + *d + *e + *f + *g + *h + *i + *j + *k + *l + *m + *n + *o;
}

template <class T>
__global__ void nine(cr::block<1> /*block*/, cr::device_span<const T> a, cr::device_span<const T> /*b*/,
                     cr::device_span<const T> /*c*/, cr::device_span<const T> /*d*/, cr::device_span<const T> /*e*/,
                     cr::device_span<const T> /*f*/, cr::device_span<const T> /*g*/, int n, cr::device_span<T> /*h*/,
                     cr::device_span<T> out) {
  out[0] = a[0] + n;
}

TEST_CASE("a template kernel takes seven buffers in any mix of const, and more with the inputs on one side") {
  cr::device_buffer<int> in{1}, out(1);
  cr::launch<1, 1>(alternate, in, out, in, out, in, out, in);
  CHECK(out.to_vector()[0] == 4);
  cr::launch<1, 1>(sum_all, out, in, in, in, in, in, in, in, in, in, in, in, in, in, in, in);
  CHECK(out.to_vector()[0] == 15);
  cr::launch<1, 1>(nine, in, in, in, in, in, in, in, 5, out, out);
  CHECK(out.to_vector()[0] == 6);
}

TEST_CASE("one block for each of no rows launches nothing") {
  cr::device_value<int> threads;
  for (const int rows : {0, 3}) {
    cr::launch(cr::one_block_each<32>(rows), count, threads);
    cr::launch(cr::one_block_each({2, rows}, 5), count, threads);
  }
  CHECK(threads.get() == 96 + 30);
  CHECK_REFUSED(cr::launch(cr::one_block_each<32>(-1), count, threads), "grid -1");
  CHECK_REFUSED(cr::launch(cr::one_block_each<32>(3).cluster<2>(), count, threads), "multiple of the cluster");
}

__global__ void row_maximum(cr::device_span<const float> row, float* result) {
  float most = -INFINITY;
  for (std::size_t pack = 0; pack < cr::wide_count<float>(row.size()); ++pack) {
    const auto values = cr::load_wide(row, pack, -INFINITY);
    for (const float value : values.lanes) most = fmaxf(most, value);
  }
  *result = most;
}

TEST_CASE("load_wide pads a partial pack with the given value") {
  const cr::device_buffer<float> row{-5, -4, -3, -6, -7};
  cr::device_value<float> result;
  cr::launch<1, 1>(row_maximum, row, result);
  CHECK(result.get() == -3);
}

struct particle_views {
  cr::device_span<float> position;
  cr::device_span<const float> speed;
};

struct particles {
  cr::device_buffer<float> position, speed;
  operator particle_views() & { return {position, speed}; }
};

__global__ void advance(particle_views all) { all.position[0] += all.speed[0]; }

TEST_CASE("a struct of buffers launches through a conversion operator") {
  particles all{{1}, {2}};
  cr::launch<1, 1>(advance, all);
  CHECK(all.position.to_vector()[0] == 3);
}

TEST_CASE("a resident grid shrinks to the clusters and the shared memory that fit") {
  if (!cr::device::current().properties().cluster_launch) return;
  cr::device_value<int> threads;
  const auto check_fit = [&](const auto& config, std::size_t cluster) {
    threads.set(0);
    cr::launch(config, count, threads);
    CHECK(static_cast<std::size_t>(threads.get()) == config.grid().x * config.block().x);
    CHECK((config.grid().x % cluster == 0 && config.grid().x > cluster));
  };
  check_fit(cr::resident<32>(count).cooperative().cluster<4>(), 4);
  check_fit(cr::resident<256>(count).cluster<3>().cooperative(), 3);
  check_fit(cr::resident(count).cluster<3>(), 3);
  check_fit(cr::resident<32>(count).cooperative().shared<char>(100'000), 1);
  const std::size_t most = cr::resident<32>(count).cluster<4>().grid().x;
  CHECK_REFUSED(cr::launch(cr::config(most + 4, 32).cooperative().cluster<4>(), count, threads), "must be resident");
}

TEST_CASE("attributes reach CUDA") {
  const cr::stream stream;
  cr::device_buffer<int> table(1000);
  cr::device_value<int> threads;
  const auto tuned = cr::cover<32>(32)
                         .with(cr::stream_priority::highest)
                         .with(cr::shared_memory_carveout{25})
                         .with(cr::l2_policy(table, 0.5F));
  cr::launch(stream, tuned, count, threads);
  if (cr::device::current().properties().compute_capability >= 90) {
    cr::launch(stream, tuned.with(cr::overlap_previous), count, threads);
  } else {
    cr::launch(stream, tuned, count, threads);
  }
  CHECK(threads.get() == 64);
  CHECK_REFUSED(cr::launch(tuned.with(cr::shared_memory_carveout{101}), count, threads), "101 is outside 0 to 100");
  CHECK_REFUSED(cr::launch(tuned.with(cr::l2_policy(table, 2)), count, threads), "a fraction from 0 to 1");

#ifndef CURAIL_SIMULATOR  // A graph's node shows what it was given.
  const cr::graph graph = cr::capture([&](cr::stream_ref s) {
    cr::launch(s, tuned.with(cr::stream_priority{-1}), count, threads);
    cr::launch(s, tuned.with(cr::overlap_previous), count, threads);
  });
  cudaGraphNode_t first = nullptr, second = nullptr;
  cudaGraphEdgeData edge{};
  std::size_t edges = 1;
  cudaKernelNodeAttrValue priority{}, policy{};
  cudaFuncAttributes kernel{};
#if CUDART_VERSION >= 13000
  cr::check(cudaGraphGetEdges(graph.get(), &first, &second, &edge, &edges));
#else
  cr::check(cudaGraphGetEdges_v2(graph.get(), &first, &second, &edge, &edges));
#endif
  cr::check(cudaGraphKernelNodeGetAttribute(first, cudaKernelNodeAttributePriority, &priority));
  cr::check(cudaGraphKernelNodeGetAttribute(first, cudaKernelNodeAttributeAccessPolicyWindow, &policy));
  cr::check(cudaFuncGetAttributes(&kernel, count));
  CHECK((priority.priority == -1 && kernel.preferredShmemCarveout == 25));
  CHECK(edge.type == cudaGraphDependencyTypeProgrammatic);
  CHECK((policy.accessPolicyWindow.base_ptr == table.data() && policy.accessPolicyWindow.num_bytes == 4000));
#endif
}

}  // namespace porting_test
