// PyTorch's tensors, stream and allocator, for a CUDA extension.
#pragma once

#include <ATen/core/TensorBase.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAStream.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cstddef>
#include <curail/interop/foreign_tensor.hpp>
#include <curail/runtime/stream_ref.hpp>
#include <type_traits>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {

/// PyTorch's name for an element type. Its own half and fp8 types are laid out as CUDA's are.
template <class T>
constexpr c10::ScalarType torch_type_of() noexcept {
  using value = std::remove_cv_t<T>;
  if constexpr (std::is_same_v<value, __half>) {
    return c10::ScalarType::Half;
  } else if constexpr (std::is_same_v<value, __nv_bfloat16>) {
    return c10::ScalarType::BFloat16;
  } else if constexpr (std::is_same_v<value, __nv_fp8_e4m3>) {
    return c10::ScalarType::Float8_e4m3fn;
  } else if constexpr (std::is_same_v<value, __nv_fp8_e5m2>) {
    return c10::ScalarType::Float8_e5m2;
  } else if constexpr (std::is_same_v<value, long long>) {
    return c10::ScalarType::Long;
  } else if constexpr (std::is_same_v<value, unsigned long long>) {
    return c10::ScalarType::UInt64;
  } else {
    return c10::CppTypeToScalarType<value>::value;
  }
}

inline void require_torch_match(const at::TensorBase& given, c10::ScalarType element, int rank, source_location where) {
  if (!given.defined()) refuse_tensor("is undefined", "a CUDA tensor", where);
  if (given.layout() != c10::kStrided || given.is_nested())
    refuse_tensor("is sparse or nested", "a strided one", where);
  if (given.is_cuda()) {
    require_current_device(given.get_device(), where);
  } else if (!given.is_cpu() || !is_reachable_host_memory(given.const_data_ptr(), where)) {
    refuse_tensor(text("is on %s", given.device().str().c_str()), "a CUDA device or pinned memory", where);
  }
  if (given.is_neg() || given.is_conj()) {
    refuse_tensor("is negated or conjugated lazily", "its stored values; call resolve_neg or resolve_conj", where);
  }
  if (given.scalar_type() != element) {
    refuse_tensor(text("has elements of %s", c10::toString(given.scalar_type())), text("%s", c10::toString(element)),
                  where);
  }
  require_rank(given.dim(), rank, where);
}

template <class Result, class T, class Work>
Result call_with_type(Work& work) {
  return work.template operator()<T>();
}

}  // namespace detail

/// PyTorch's current stream on the current device, which may be capturing. In a checked build each launch on it waits,
/// except during a capture, so that a bad access throws kernel_fault there and reaches Python as an exception.
[[nodiscard]] inline stream_ref torch_stream() {
  return detail::with_checked_waits(c10::cuda::getCurrentCUDAStream().stream());
}

/// PyTorch's caching allocator, for with_scratch. What curail's own pool has freed stays out of PyTorch's reach.
struct torch_allocator {
  /// Throws what PyTorch throws when it has no memory.
  [[nodiscard]] static void* allocate(cudaStream_t stream, std::size_t bytes) {
    // PyTorch keeps memory apart by stream, and knows the default one as null.
    return c10::cuda::CUDACachingAllocator::raw_alloc_with_stream(bytes, stream != cudaStreamLegacy ? stream : nullptr);
  }

  /// Lets later work on the same stream have the memory.
  static void deallocate(cudaStream_t /*stream*/, void* memory, std::size_t /*bytes*/) noexcept {
    c10::cuda::CUDACachingAllocator::raw_delete(memory);
  }
};

/// Calls `work.operator()<T>()` with the one of Types that the tensor's elements have, and returns its result. Throws
/// `usage_error` if they have none of them. nvcc allows no `__device__` lambda inside `work`; call a function template.
template <class First, class... Types, class Work>
decltype(auto) with_element_type(const at::TensorBase& tensor, Work&& work,
                                 source_location where = source_location::current()) {
  const c10::ScalarType found = tensor.scalar_type();
  using result = decltype(work.template operator()<First>());
  const c10::ScalarType accepted[] = {detail::torch_type_of<First>(), detail::torch_type_of<Types>()...};
  result (*const calls[])(Work&) = {detail::call_with_type<result, First, Work>,
                                    detail::call_with_type<result, Types, Work>...};
  for (std::size_t at = 0; at <= sizeof...(Types); ++at) {
    if (accepted[at] == found) return calls[at](work);
  }
  detail::text names("%s", c10::toString(accepted[0]));
  for (std::size_t at = 1; at <= sizeof...(Types); ++at)
    names = detail::text("%s or %s", names.c_str(), c10::toString(accepted[at]));
  detail::refuse(
      detail::text("the tensor has elements of %s, and this call wants %s", c10::toString(found), names.c_str()),
      where);
}

inline namespace CURAIL_DETAIL_MODE {

/// A view of the tensor, with its strides and without a copy. The tensor must live until the work has been queued.
/// A call that is given the view and names no stream runs on PyTorch's current one.
/// T may be CUDA's half or fp8 type or PyTorch's own.
/// Throws usage_error, with what it found and what it wanted, for another element type or rank, for a tensor that is
/// neither pinned nor on the current CUDA device, for one that is sparse, nested or lazily negated, and for a writable
/// view of elements that overlap. A writable view counts as a change for autograd. A call that is given a pinned tensor
/// waits.
template <class T, int Rank>
[[nodiscard]] tensor_view<T, Rank> to_tensor_view(const at::TensorBase& tensor,
                                                  source_location where = source_location::current()) {
  detail::require_torch_match(tensor, detail::torch_type_of<T>(), Rank, where);
  detail::allocations().framework_stream.store([] { return c10::cuda::getCurrentCUDAStream().stream(); });
  T* data = nullptr;
  if constexpr (std::is_const_v<T>) {
    data = static_cast<T*>(tensor.const_data_ptr());
  } else {
    data = static_cast<T*>(tensor.mutable_data_ptr());
  }
  const auto view = detail::view_at<T, Rank>(data, tensor.sizes().data(), tensor.strides().data(), where);
  if (!std::is_const_v<T> && !tensor.is_inference()) tensor.unsafeGetTensorImpl()->bump_version();
  return detail::with_framework_tag(view, tensor.is_cpu());
}

}  // namespace CURAIL_DETAIL_MODE
}  // namespace curail::inline CURAIL_DETAIL_ABI
