// with_scratch, on an algorithm that behaves as CUB's do. The examples give it the real ones.
#include <curail/interop/cub.hpp>
#include <vector>

#include "support/support.cuh"

namespace scratch_test {

struct algorithm {
  cudaError_t operator()(void* scratch, std::size_t& bytes) const {
    if (scratch == nullptr) bytes = wanted;
    if (scratch == nullptr) return cudaSuccess;
    cr::fill_async(stream, cr::device_span<char>(static_cast<char*>(scratch), bytes), 1);
    given->push_back(bytes);
    return result;
  }

  cr::stream_ref stream;
  std::size_t wanted;
  std::vector<std::size_t>* given;
  cudaError_t result = cudaSuccess;
};

struct counting_allocator {
  void* allocate(cudaStream_t stream, std::size_t bytes) {
    void* memory = nullptr;
    cr::check(cudaMallocAsync(&memory, bytes, stream));
    lent += bytes;
    return memory;
  }
  void deallocate(cudaStream_t stream, void* memory, std::size_t bytes) {
    cr::check(cudaFreeAsync(memory, stream));
    returned += bytes;
  }

  std::size_t lent = 0, returned = 0;
};

TEST_CASE("an algorithm runs once, with memory from where the caller says, which goes back") {
  const cr::stream stream;
  const cr::memory_pool pool;
  counting_allocator allocator;
  std::vector<std::size_t> given;
  cr::with_scratch(stream, algorithm{stream, 0, &given});
  cr::with_scratch(stream, pool, algorithm{stream, 5000, &given});
  cr::with_scratch(stream, allocator, algorithm{stream, 30, &given});
  CHECK_SAYS(cr::error, cr::with_scratch(stream, allocator, algorithm{stream, 4, &given, cudaErrorInvalidValue}),
             "an algorithm failed");
  stream.synchronize();
  CHECK(given == std::vector<std::size_t>{1, 5000, 30, 4});
  CHECK((pool.usage().peak_used_bytes >= 5000 && pool.usage().used_bytes == 0 && allocator.lent == 34 &&
         allocator.returned == 34));
}

TEST_CASE("inside a capture the graph keeps the memory, and no allocator lends it again") {
  counting_allocator allocator;
  std::vector<std::size_t> given;
  const auto in_use = [] { return cr::synchronize(), cr::default_pool().usage().used_bytes; };
  const std::size_t before = in_use();
  cr::graph graph =
      cr::capture([&](cr::stream_ref on) { cr::with_scratch(on, allocator, algorithm{on, 3000, &given}); });
  graph.launch();
  graph.launch();
  CHECK((allocator.lent == 0 && in_use() >= before + 3000));
  graph.launch();
  graph = {};
  CHECK(in_use() == before);
}

}  // namespace scratch_test
