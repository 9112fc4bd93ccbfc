// CUB's device-wide algorithms are called twice: once to ask how much scratch memory they need, and once with it.
#pragma once

#include <cstddef>
#include <curail/memory/stream_buffer.hpp>
#include <curail/runtime/stream.hpp>
#include <type_traits>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI {

/// Hands out device memory in a stream's order, as torch_allocator does.
template <class T>
concept stream_allocator = requires(T& allocator, cudaStream_t stream, void* memory, std::size_t bytes) {
  memory = allocator.allocate(stream, bytes);
  allocator.deallocate(stream, memory, bytes);
};

namespace detail {

/// In this scope, data() adds its memory to `accesses` instead of exposing it.
class collecting {
 public:
  explicit collecting(access_list& accesses) noexcept : outer_(std::exchange(this_thread.algorithm, &accesses)) {}
  ~collecting() { this_thread.algorithm = outer_; }
  collecting(const collecting&) = delete;
  collecting& operator=(const collecting&) = delete;

 private:
  access_list* outer_;
};

/// The first call of an algorithm, which says how much scratch it needs and, through data(), what it touches.
class sized_algorithm {
 public:
  template <class Call>
  sized_algorithm(Call& call, source_location where) : where_(where) {
    static_assert(
        std::is_invocable_r_v<cudaError_t, Call&, void*, std::size_t&> &&
            !std::is_invocable_v<Call&, void*, std::size_t>,
        "curail: with_scratch calls (void* scratch, size_t& bytes), which returns the algorithm's cudaError_t");
    {
      const collecting scope(accesses_);
      expect(call(nullptr, bytes_), "sizing an algorithm's scratch memory", where);
    }
    if (accesses_.stale.is_owned())
      refuse(text("a view of the algorithm's %s", outlived_text(accesses_.stale).c_str()), where);
    // The algorithm may also use addresses that were taken earlier.
    const state_lock held;
    if (accesses_.empty() || allocations().exposed_count != 0 || allocations().unseen.uses.size() != 0) {
      accesses_.add_unseen(access_mode::write);
    }
  }

  /// At least 1, since CUB treats null scratch as another size query, and does no work.
  [[nodiscard]] std::size_t bytes() const noexcept { return bytes_ != 0 ? bytes_ : 1; }

  void add_scratch(view_tag tag) { static_cast<void>(accesses_.try_add(tag, area::everything(), access_mode::write)); }

  template <class Call>
  void run(const stream_ref& stream, void* scratch, Call& call) {
    add_indirect_accesses(accesses_);
    ordered_call order(stream, accesses_, ordered_call::copy, "an algorithm", where_);
    access_list again;
    const collecting scope(again);
    std::size_t size = bytes();
    expect(call(scratch, size), "an algorithm", where_);
    order.finish();
  }

 private:
  access_list accesses_;
  std::size_t bytes_ = 0;
  source_location where_;
};

}  // namespace detail

namespace detail::inline CURAIL_DETAIL_MODE {

/// Scratch memory that lasts as long as the graph which this thread is capturing.
struct scratch_of_graph : graph_note {
  [[nodiscard]] static stream_buffer<std::byte>& make(std::size_t bytes, source_location where) {
    auto* const made = new scratch_of_graph;
    this_thread.capture->add(made);
    struct outside_capture {
      ~outside_capture() { this_thread.capture = graph, this_thread.body_id = body; }
      handle_state* graph = std::exchange(this_thread.capture, nullptr);
      unsigned long long body = std::exchange(this_thread.body_id, 0);
    } const paused;
    const relaxed_capture_mode relaxed;
    const stream own(non_blocking, stream_priority::normal, where);
    made->memory = {own, bytes, uninitialized, where};
    expect(reaching(end_of(own, where), cudaStreamSynchronize(native(own))), "allocating scratch memory", where);
    return made->memory;
  }

  stream_buffer<std::byte> memory;
};

}  // namespace detail::inline CURAIL_DETAIL_MODE

inline namespace CURAIL_DETAIL_MODE {

/// Runs a CUB algorithm with scratch memory from default_pool(), which is freed in the stream's order. The call must
/// give the algorithm that same stream. It is ordered by the buffers and views whose `data` the call asks for, which it
/// writes unless they are const. It does not wait, and throws error for a status other than cudaSuccess.
///
///     curail::with_scratch(stream, [&](void* scratch, std::size_t& bytes) {
///       return cub::DeviceReduce::Sum(scratch, bytes, values.data(), sum.data(), values.size(), stream.get());
///     });
template <class Call>
void with_scratch(stream_ref stream, Call call, source_location where = source_location::current()) {
  const detail::device_scope scope = detail::enter_stream(stream, "an algorithm", where);
  detail::sized_algorithm algorithm(call, where);
  stream_buffer<std::byte> scratch(stream, algorithm.bytes(), uninitialized, where);
  algorithm.run(stream, scratch.curail_data(), call);
}

/// Runs a CUB algorithm with scratch memory from a pool of yours. It does not wait, and throws `error` if the call
/// fails.
template <class Call>
void with_scratch(stream_ref stream, const memory_pool& pool, Call call,
                  source_location where = source_location::current()) {
  const detail::device_scope scope = detail::enter_stream(stream, "an algorithm", where);
  detail::sized_algorithm algorithm(call, where);
  stream_buffer<std::byte> scratch(stream, algorithm.bytes(), uninitialized, pool, where);
  algorithm.run(stream, scratch.curail_data(), call);
}

/// Runs a CUB algorithm with scratch memory from an allocator, such as `torch_allocator()`. It does not wait, and
/// throws `error` if the call fails. The allocator gets its memory back either way. Inside `capture` it is not
/// asked, since it would lend that memory again between replays: the graph keeps some from `default_pool()`.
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
  detail::sized_algorithm algorithm(call, where);
  const std::size_t bytes = algorithm.bytes();
  if (detail::this_thread.capture != nullptr) {
    stream_buffer<std::byte>& kept = detail::scratch_of_graph::make(bytes, where);
    algorithm.add_scratch(kept.curail_tag());
    return algorithm.run(stream, kept.curail_data(), call);
  }
  void* const memory = allocator.allocate(stream.get(), bytes);
  if (memory == nullptr) {
    detail::fail(cudaErrorMemoryAllocation, detail::text("allocating %zu bytes of scratch memory", bytes).c_str(),
                 "the allocator returned null", where);
  }
  const loan scratch{allocator, stream.get(), memory, bytes};
  algorithm.run(stream, scratch.memory, call);
}

}  // namespace CURAIL_DETAIL_MODE
}  // namespace curail::inline CURAIL_DETAIL_ABI
