// Untyped memory that is allocated and freed in a stream's order: what a stream_buffer is made of.
#pragma once

#include <cstddef>
#include <curail/memory/allocation.hpp>
#include <curail/memory/memory_pool.hpp>
#include <curail/order/ordered_call.hpp>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// With no elements, it holds nothing and makes no CUDA call.
class pooled_allocation {
 public:
  pooled_allocation() noexcept = default;

  /// A null pool is the default one of the stream's device.
  [[gnu::noinline]] pooled_allocation(std::size_t count, element_layout element, const stream_ref& on,
                                      const pool_handle* pool, bool is_zeroed, source_location where,
                                      const pooled_allocation* predecessor = nullptr)
      : pooled_allocation(on) {
    if (pool != nullptr) pool_ = *pool;
    const std::size_t bytes = byte_count(count, element.bytes, where);
    if (bytes == 0) return;
    const device_scope scope = enter_stream(on, allocating, where);
    if (pool == nullptr) pool_ = handle_of(default_pool(where));
    cudaMemPool_t source = pool_.require("pool", where);
    if (const int device = current_device(where); device != pool_.device()) {
      refuse(text("a pool of device %d cannot serve a stream of device %d", pool_.device(), device), where);
    }
    watch_for_faults(where);
    belongs_to_graph_ = is_capturing(native(on), where);
    if (belongs_to_graph_) note_illegal_in_conditional("allocate or free memory", where);
    tracked_ = {element.bytes, predecessor != nullptr ? &predecessor->tracked_ : nullptr, where};
    tracked_.record()->belongs_to_graph = belongs_to_graph_;
    allocate(bytes, element, source, is_zeroed, where);
    count_ = capacity_ = count;
  }

  /// Uninitialised memory to replace this, from the same pool and stream. Also makes that stream wait for every use of
  /// the old memory.
  [[nodiscard]] pooled_allocation successor(cudaMemoryType /*type*/, std::size_t count, element_layout element,
                                            source_location where) const {
    if (is_capturing(native(stream_), where) && !is_from_open_capture()) {
      refuse(text("a stream_buffer that was made before a capture cannot move from a capacity of %zu to a capacity of "
                  "%zu inside it; reserve before the capture",
                  capacity_, count),
             where);
    }
    const device_scope scope(pool_.device(), where);
    pooled_allocation next(count, element, stream_, pool_.shared_state() != nullptr ? &pool_ : nullptr, false, where,
                           this);
    if (block_ != nullptr) follow_every_use(where);
    return next;
  }

  /// Makes all later work on other streams, even unordered work, wait for this stream's writes so far.
  [[gnu::noinline]] void note_ready(source_location where) const {
    if (block_ == nullptr) return;
    const device_scope scope(pool_.device(), where);
    ordered_call(stream_, whole(access_mode::allocate), ordered_call::launch, allocating, where).finish();
  }

  pooled_allocation(pooled_allocation&& other) noexcept { swap(other); }
  pooled_allocation& operator=(pooled_allocation&& other) noexcept {
    pooled_allocation(std::move(other)).swap(*this);
    return *this;
  }

  [[gnu::noinline]] ~pooled_allocation() {
    if (block_ != nullptr) release_on(device(), "freeing pool memory", [this] { return free(); });
  }

  void swap(pooled_allocation& other) noexcept {
    std::swap(block_, other.block_);
    std::swap(data_, other.data_);
    std::swap(count_, other.count_);
    std::swap(capacity_, other.capacity_);
    std::swap(stream_, other.stream_);
    std::swap(stream_keeper_, other.stream_keeper_);
    std::swap(pool_, other.pool_);
    std::swap(graph_, other.graph_);
    std::swap(belongs_to_graph_, other.belongs_to_graph_);
    tracked_.swap(other.tracked_);
  }

  void set_count(std::size_t count) noexcept { count_ = count; }

  [[nodiscard]] void* data() const noexcept { return data_; }
  [[nodiscard]] std::size_t count() const noexcept { return count_; }
  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }
  [[nodiscard]] int device() const noexcept { return block_ != nullptr ? pool_.device() : any_device; }
  [[nodiscard]] const stream_ref& stream() const noexcept { return stream_; }
  [[nodiscard]] const tracked_memory& tracked() const noexcept { return tracked_; }

 private:
  static constexpr const char* allocating = "an allocation";

  /// Delegating to this makes the destructor run even if the delegating constructor throws.
  explicit pooled_allocation(const stream_ref& on) noexcept
      : stream_(on), stream_keeper_(keep_alive(on)), graph_(this_thread.capture) {}

  struct whole_access : access_list {
    whole_access(view_tag tag, access_mode mode) { static_cast<void>(try_add(tag, area::everything(), mode)); }
  };

  [[nodiscard]] whole_access whole(access_mode mode) const { return {tracked_.tag(), mode}; }

  void allocate(std::size_t bytes, element_layout element, cudaMemPool_t source, bool is_zeroed,
                source_location where) {
    const relaxed_capture_mode relaxed;
    const whole_access accesses = whole(access_mode::allocate);
    ordered_call call(stream_, accesses, ordered_call::launch, allocating, where);
    void* block = nullptr;
    const cudaError_t status = cudaMallocFromPoolAsync(&block, bytes + element.padding(), source, native(stream_));
    // A failed allocation leaves the pool holding all free device memory, so trim it.
    if (status == cudaErrorMemoryAllocation) static_cast<void>(succeeded(cudaMemPoolTrimTo(source, 0)));
    expect_allocated(status, bytes, cudaMemoryTypeDevice, where);
    block_ = block;
    data_ = element.first_in(block);
    tracked_.place(data_, bytes, false, false);
    if (is_zeroed) expect(cudaMemsetAsync(data_, 0, bytes, native(stream_)), "a fill", where);
    call.finish();
  }

  [[gnu::noinline]] void follow_every_use(source_location where) const {
    ordered_call(stream_, whole(access_mode::release), ordered_call::release, "freeing pool memory", where).dismiss();
  }

  /// Frees on the stream, after every use. If the stream cannot be made to wait, the host waits instead.
  [[nodiscard]] cudaError_t free_in_order() noexcept {
    cudaError_t ordered = cudaSuccess;
    const deferred_failures::unthrown here;
    try {
      follow_every_use({});
    } catch (const error& failure) {
      ordered = failure.code();
      tracked_.wait_for_other_devices();
      static_cast<void>(succeeded(wait_by_freeing()));
    }
    tracked_ = {};
    const cudaError_t freed = cudaFreeAsync(block_, native(stream_));
    return freed != cudaSuccess ? freed : ordered;
  }

  /// Whether this was made in the capture in progress. In a foreign capture, an empty buffer is assumed to be.
  [[nodiscard]] bool is_from_open_capture() const noexcept {
    return graph_.shared_state() == this_thread.capture &&
           (block_ == nullptr || (belongs_to_graph_ && facts_of(block_).bytes == 0));
  }

  /// A capturing stream can free only graph memory, and graph memory that outlives the capture is used on the streams
  /// of its replays. In both cases the free must wait for the whole device.
  [[nodiscard]] cudaError_t free() noexcept {
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    const cudaError_t asked = cudaStreamIsCapturing(native(stream_), &capture);
    const bool is_closed = !succeeded(asked) && asked == cudaErrorStreamCaptureImplicit;
    const bool is_recording = is_closed || capture != cudaStreamCaptureStatusNone;
    const bool is_unallocated = belongs_to_graph_ && facts_of(block_).bytes == 0;
    if (is_unallocated && is_recording) {
      return capture == cudaStreamCaptureStatusActive ? free_in_order() : cudaSuccess;
    }
    if (!is_recording && (!belongs_to_graph_ || asked != cudaSuccess)) {
      const cudaError_t freed = free_in_order();
      return freed != cudaSuccess ? freed : asked;
    }
    const bool capture_failed = graph_.shared_state() != nullptr && graph_.get() == nullptr;
    if (is_unallocated || capture_failed) return cudaSuccess;  // The graph never allocated it.
    tracked_.wait_for_other_devices();
    tracked_ = {};
    const cudaError_t waited = wait_by_freeing();
    const cudaError_t freed = free_on_new_stream();
    return freed != cudaSuccess ? freed : waited;
  }

  /// cudaFree would do, but a pool goes on counting what that frees as used.
  [[nodiscard]] cudaError_t free_on_new_stream() const noexcept {
    cudaStream_t stream = nullptr;
    if (!succeeded(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking))) return cudaFree(block_);
    const cudaError_t freed = cudaFreeAsync(block_, stream);
    const cudaError_t destroyed = cudaStreamDestroy(stream);
    return freed != cudaSuccess ? freed : destroyed;
  }

  void* block_ = nullptr;
  void* data_ = nullptr;
  std::size_t count_ = 0;
  std::size_t capacity_ = 0;
  stream_ref stream_;
  stream_handle stream_keeper_;
  pool_handle pool_;
  shared_handle<cudaGraph_t> graph_;  ///< Kept alive so that no other graph is given this address.
  bool belongs_to_graph_ = false;
  tracked_memory tracked_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
