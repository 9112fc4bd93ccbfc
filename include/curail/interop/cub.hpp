// CUB's device-wide algorithms are called twice: once to ask how much scratch memory they need, and once with it.
#pragma once

#include <cstddef>
#include <curail/memory/stream_buffer.hpp>
#include <type_traits>

namespace curail::inline CURAIL_DETAIL_ABI {

/// Hands out device memory in a stream's order, as torch_allocator does.
template <class T>
concept stream_allocator = requires(T& allocator, cudaStream_t stream, void* memory, std::size_t bytes) {
  memory = allocator.allocate(stream, bytes);
  allocator.deallocate(stream, memory, bytes);
};

namespace detail {

/// At least 1, since CUB takes a null pointer for the question again, and does no work.
template <class Call>
std::size_t scratch_bytes(Call& call, source_location where) {
  static_assert(
      std::is_invocable_r_v<cudaError_t, Call&, void*, std::size_t&> && !std::is_invocable_v<Call&, void*, std::size_t>,
      "curail: with_scratch calls (void* scratch, size_t& bytes), which returns the algorithm's cudaError_t");
  std::size_t bytes = 0;
  expect(call(nullptr, bytes), "sizing an algorithm's scratch memory", where);
  return bytes != 0 ? bytes : 1;
}

template <class Call>
void run_with(void* scratch, std::size_t bytes, Call& call, source_location where) {
  expect(call(scratch, bytes), "an algorithm", where);
}

}  // namespace detail

inline namespace CURAIL_DETAIL_MODE {

/// Runs a CUB algorithm with scratch memory from default_pool(), which is freed in the stream's order. The call must
/// give the algorithm that same stream. It does not wait, and throws error for a status other than cudaSuccess.
///
///     curail::with_scratch(stream, [&](void* scratch, std::size_t& bytes) {
///       return cub::DeviceReduce::Sum(scratch, bytes, values.data(), sum.data(), values.size(), stream.get());
///     });
template <class Call>
void with_scratch(stream_ref stream, Call call, source_location where = source_location::current()) {
  const detail::device_scope scope = detail::enter_stream(stream, "an algorithm", where);
  stream_buffer<std::byte> scratch(stream, detail::scratch_bytes(call, where), where);
  detail::run_with(scratch.data(), scratch.size(), call, where);
}

/// Runs a CUB algorithm with scratch memory from a pool of yours. It does not wait, and throws `error` if the call
/// fails.
template <class Call>
void with_scratch(stream_ref stream, const memory_pool& pool, Call call,
                  source_location where = source_location::current()) {
  const detail::device_scope scope = detail::enter_stream(stream, "an algorithm", where);
  stream_buffer<std::byte> scratch(stream, detail::scratch_bytes(call, where), pool, where);
  detail::run_with(scratch.data(), scratch.size(), call, where);
}

/// Runs a CUB algorithm with scratch memory from an allocator, such as `torch_allocator()`. It does not wait, and
/// throws `error` if the call fails. The allocator gets its memory back either way.
template <stream_allocator Allocator, class Call>
void with_scratch(stream_ref stream, Allocator&& allocator, Call call,
                  source_location where = source_location::current()) {
  struct loan {
    ~loan() { lender.deallocate(on, memory, bytes); }
    Allocator& lender;
    cudaStream_t on;
    void* memory;
    std::size_t bytes;
  };
  const detail::device_scope scope = detail::enter_stream(stream, "an algorithm", where);
  const std::size_t bytes = detail::scratch_bytes(call, where);
  void* const memory = allocator.allocate(stream.get(), bytes);
  if (memory == nullptr) {
    detail::fail(cudaErrorMemoryAllocation, detail::text("allocating %zu bytes of scratch memory", bytes).c_str(),
                 "the allocator returned null", where);
  }
  const loan scratch{allocator, stream.get(), memory, bytes};
  detail::run_with(scratch.memory, bytes, call, where);
}

}  // namespace CURAIL_DETAIL_MODE
}  // namespace curail::inline CURAIL_DETAIL_ABI
