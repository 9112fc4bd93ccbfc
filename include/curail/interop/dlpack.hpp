// Tensors to and from any library that speaks DLPack. It needs DLPack's own header, version 1.0 or later.
#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>
#include <curail/interop/foreign_tensor.hpp>
#include <curail/memory/device_tensor.hpp>
#include <utility>

#ifndef DLPACK_MAJOR_VERSION
#error "curail: interop/dlpack.hpp needs DLPack 1.0 or later, and <dlpack/dlpack.h> is older"
#endif

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {

inline foreign_tensor foreign_tensor_of(const DLTensor& given, std::uint64_t flags) noexcept {
  void* const data = given.data != nullptr ? static_cast<char*>(given.data) + given.byte_offset : nullptr;
  return {data,
          given.device.device_type,
          given.device.device_id,
          {given.dtype.code, given.dtype.bits, given.dtype.lanes},
          given.ndim,
          given.shape,
          given.strides,
          (flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0,
          (flags & DLPACK_FLAG_BITMASK_IS_COPIED) != 0};
}

}  // namespace detail

inline namespace CURAIL_DETAIL_MODE {

/// A view of the tensor, which must outlive it. It waits for nothing: ordering work after the producer's is up to you.
/// Throws usage_error, with what it found and what it wanted, for another element type, lane count or rank, for
/// misaligned elements, for overlapping ones unless T is const, and for memory that is not the current device's, pinned
/// or managed.
template <class T, int Rank>
[[nodiscard]] tensor_view<T, Rank> from_dlpack(const DLTensor& given,
                                               source_location where = source_location::current()) {
  return detail::view_of<T, Rank>(detail::foreign_tensor_of(given, 0), where);
}

/// A view of a tensor in the struct that DLPack had before version 1. It refuses what the DLTensor form does, and the
/// caller still calls the deleter.
template <class T, int Rank>
[[nodiscard]] tensor_view<T, Rank> from_dlpack(const DLManagedTensor& given,
                                               source_location where = source_location::current()) {
  return from_dlpack<T, Rank>(given.dl_tensor, where);
}

/// A view of a versioned tensor. Besides what the DLTensor form refuses, it refuses another major version, and a
/// read-only or copied tensor unless T is const. The caller still calls the deleter.
template <class T, int Rank>
[[nodiscard]] tensor_view<T, Rank> from_dlpack(const DLManagedTensorVersioned& given,
                                               source_location where = source_location::current()) {
  if (given.version.major != DLPACK_MAJOR_VERSION) {
    detail::refuse_tensor(detail::text("has DLPack version %u.%u", given.version.major, given.version.minor),
                          detail::text("version %d", DLPACK_MAJOR_VERSION), where);
  }
  return detail::view_of<T, Rank>(detail::foreign_tensor_of(given.dl_tensor, given.flags), where);
}

/// Gives the tensor to a consumer, whose call of the deleter waits for the device and frees it. It first waits for
/// the work on the tensor, since it does not know the consumer's stream. If it throws, the tensor is still yours.
template <class T, int Rank>
[[nodiscard]] DLManagedTensorVersioned* to_dlpack(device_tensor<T, Rank>&& tensor,
                                                  source_location where = source_location::current()) {
  struct holder {
    device_tensor<T, Rank> owned;
    std::int64_t lengths[Rank]{};
    std::int64_t strides[Rank]{};
    DLManagedTensorVersioned managed{};
  };
  constexpr detail::element_code element = detail::code_of<T>();
  const int device = tensor.empty() ? detail::current_device(where) : tensor.device_index();
  detail::access_list accesses;
  accesses.add(tensor.curail_tag(), detail::area_of(tensor), true, false, where);
  detail::wait_on_host(accesses, accesses.has_exposed, detail::any_device, "handing over a tensor", where);
  auto* const held = new holder{std::move(tensor)};
  for (int axis = 0; axis < Rank; ++axis) {
    held->lengths[axis] = static_cast<std::int64_t>(held->owned.extent(axis));
    held->strides[axis] = held->owned.view().stride(axis);
  }
  held->managed = {{DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
                   held,
                   [](DLManagedTensorVersioned* self) { delete static_cast<holder*>(self->manager_ctx); },
                   0,
                   {held->owned.data(),
                    {kDLCUDA, device},
                    Rank,
                    {element.code, element.bits, element.lanes},
                    held->lengths,
                    held->strides,
                    0}};
  return &held->managed;
}

}  // namespace CURAIL_DETAIL_MODE
}  // namespace curail::inline CURAIL_DETAIL_ABI
