// Copies and fills with a tensor_view in them. A kernel does what CUDA's copies cannot, and memory that the kernel
// should not touch goes through a dense buffer on the device.
#pragma once

#include <cstddef>
#include <curail/copy/operand.hpp>
#include <curail/copy/strided_overlap.hpp>
#include <curail/copy/strided_walk.hpp>
#include <curail/copy/transfer.hpp>

#if CURAIL_DETAIL_COMPILES_KERNELS
#include <curail/copy/strided_launch.hpp>
#endif

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Stream-ordered scratch from CUDA's default pool, which returns it to the device at the next wait.
class scratch_memory {
 public:
  static constexpr std::size_t most_bytes = std::size_t{16} << 20;

  scratch_memory(std::size_t bytes, cudaStream_t stream, source_location where) : stream_(stream) {
    if (is_recording())
      note_illegal_in_conditional("allocate or free memory, as a strided copy with the host does", where);
    expect(cudaMallocAsync(&data_, bytes, stream), "allocating a copy's buffer", where);
  }
  ~scratch_memory() { expect_in_destructor(cudaFreeAsync(data_, stream_), "freeing a copy's buffer"); }
  scratch_memory(const scratch_memory&) = delete;
  scratch_memory& operator=(const scratch_memory&) = delete;

  [[nodiscard]] char* data() const noexcept { return static_cast<char*>(data_); }

 private:
  void* data_ = nullptr;
  cudaStream_t stream_;
};

/// Throws usage_error for memory of a device that the current one cannot reach.
inline void require_reachable(const cudaPointerAttributes& memory, source_location where) {
  const int device = current_device(where);
  if (memory.type != cudaMemoryTypeDevice || memory.device == device || memory.devicePointer != nullptr) return;
  refuse(text("a kernel on device %d cannot reach a tensor_view on device %d; go through a device_tensor, or use a "
              "stream of that device",
              device, memory.device),
         where);
}

/// Whether a kernel on the current device should access this side in place. It must, if CUDA cannot copy the side.
inline bool suits_kernel(const strided_region& side, source_location where) {
  const cudaPointerAttributes found = attributes_of(side.data, where);
  if (!side.is_regular()) {
    require_reachable(found, where);
    return true;
  }
  switch (found.type) {
    case cudaMemoryTypeDevice: return found.device == current_device(where);
    case cudaMemoryTypeUnregistered: return !side.kind.is_host_range;  // A graph's memory, until it is replayed.
    default: return found.type == cudaMemoryTypeManaged;
  }
}

using copy_kernels = cudaError_t (*)(const strided_walk&, cudaStream_t);

/// For a copy in which at least one side has strides that cudaMemcpy cannot express.
CURAIL_DETAIL_LOCAL inline void copy_with_kernels(cudaStream_t stream, const blocking_call* call,
                                                  const strided_region& to, const strided_region& from,
                                                  copy_kernels kernels, source_location where) {
  const bool reaches_to = suits_kernel(to, where);
  const bool reaches_from = suits_kernel(from, where);
  wait_for_device_holding(to.is_regular() ? to.data : from.data, call, where);
  const auto by_kernel = [&](const strided_region& into, const strided_region& out_of) {
    expect(kernels(strided_walk(into, out_of), stream), "a copy", where);
  };
  const auto by_cuda = [&](const strided_region& into, const strided_region& out_of) {
    region to_rows = into.as_rows(), from_rows = out_of.as_rows();
    if (!match_sides(to_rows, from_rows, where)) return;
    call != nullptr ? copy_in(*call, to_rows, from_rows, where)
                    : enqueue_copy_without_blocking(to_rows, from_rows, stream, where);
  };
  if (reaches_to && reaches_from) {
    in_pieces(to, from, strided_walk::most_bytes, by_kernel);
    return;
  }
  const std::size_t bytes = to.count() * to.element_bytes;
  const scratch_memory scratch(smaller(bytes, scratch_memory::most_bytes + to.element_bytes), stream, where);
  in_pieces(to, from, scratch_memory::most_bytes, [&](const strided_region& into, const strided_region& out_of) {
    const strided_region between = into.dense_at(scratch.data());
    reaches_from ? by_kernel(between, out_of) : by_cuda(between, out_of);
    reaches_from ? by_cuda(into, between) : by_kernel(into, between);
  });
}

/// Blocks if `stream` is null.
CURAIL_DETAIL_LOCAL inline void copy_strided(const strided_region& to, const strided_region& from,
                                             const stream_ref* stream, copy_kernels kernels, source_location where) {
  if (byte_count(to.count(), to.element_bytes, where) == 0) return;
  require_distinct_elements(to, where);
  require_disjoint(to, from, where);
  if (to.is_regular() && from.is_regular()) {
    stream != nullptr ? copy_async(to.as_rows(), from.as_rows(), *stream, where)
                      : copy_and_wait(to.as_rows(), from.as_rows(), where);
    return;
  }
  const relaxed_capture_mode relaxed;
  const region source =
      from.is_regular() ? from.as_rows() : region{from.data, from.element_bytes, 1, {1, 1, 1}, 0, 0, from.kind};
  queue_or_block(
      copy_accesses(to.kind, to.touched(), source, from.touched(), where), stream,
      device_holding(to.is_regular() ? from.data : to.data, where), "a copy", where,
      [&](cudaStream_t queue, const blocking_call* call) { copy_with_kernels(queue, call, to, from, kernels, where); });
}

template <class T>
constexpr void require_kernels() noexcept {
  static_assert(compiles_kernels<T>, "curail: a copy or fill of a tensor_view needs a kernel; call it from a .cu file");
}

inline namespace CURAIL_DETAIL_MODE {

/// Throws usage_error unless the memory is there, and is aligned as a kernel needs it.
template <class Memory, int Rank>
CURAIL_DETAIL_LOCAL strided_region usable_strided_region(Memory& memory, const extents<Rank>& sides,
                                                         const stream_ref* stream, source_location where) {
  const region checked = usable_region(memory, stream != nullptr ? native(*stream) : cudaStreamLegacy, where);
  if (checked.count() != 0 && reinterpret_cast<std::uintptr_t>(checked.data) % alignof(element_of<Memory>) != 0) {
    refuse(text("the view at %p is not aligned to the %zu bytes that its elements need",
                static_cast<void*>(checked.data), alignof(element_of<Memory>)),
           where);
  }
  return strided_region_of(memory, checked, sides);
}

template <class To, class From>
CURAIL_DETAIL_LOCAL void copy_tensor_view(To& to, From& from, const stream_ref* stream, source_location where) {
  require_kernels<To>();
  if constexpr (compiles_kernels<To>) {
    const auto sides = common_extents(to, from, where);
    copy_strided(usable_strided_region(to, sides, stream, where), usable_strided_region(from, sides, stream, where),
                 stream, copy_kernels_for(type_tag<value_of<To>>()), where);
  }
}

template <class To>
CURAIL_DETAIL_LOCAL void fill_tensor_view(To& to, const value_of<To>& value, const stream_ref* stream,
                                          source_location where) {
  require_kernels<To>();
  if constexpr (compiles_kernels<To>) {
    const char* const action = "a fill";
    const strided_region target = usable_strided_region(to, to.extents(), stream, where);
    if (target.count() == 0) return;
    require_distinct_elements(target, where);
    const relaxed_capture_mode relaxed;
    const auto fill = [&](cudaStream_t queue, const blocking_call* /*call*/) {
      require_reachable(attributes_of(target.data, where), where);
      in_pieces(target, target, strided_walk::most_bytes,
                [&](const strided_region& part, const strided_region& /*same*/) {
                  expect(launch_fill(type_tag<value_of<To>>(), strided_walk(part, part), value, queue), action, where);
                });
    };
    queue_or_block(
        copy_accesses(target.kind, target.touched(), &reinterpret_cast<const char&>(value), sizeof value, where),
        stream, device_holding(target.data, where), action, where, fill);
  }
}

}  // namespace CURAIL_DETAIL_MODE
}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
