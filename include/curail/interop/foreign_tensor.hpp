// Another library's tensor, as plain data in DLPack's numbering, and the checks that turn it into a view. The adapters
// share it, and it needs none of their headers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/copy/strided_overlap.hpp>
#include <curail/runtime/current_device.hpp>
#include <curail/view/tensor_view.hpp>
#include <type_traits>

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's names, declared here to spare three large headers.
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
// NOLINTEND(bugprone-reserved-identifier)

namespace curail::inline CURAIL_DETAIL_ABI::detail {

struct element_code {
  enum kind : std::uint8_t {
    signed_integer = 0,
    unsigned_integer = 1,
    floating = 2,
    brain_floating = 4,
    complex = 5,
    boolean = 6,
    fp8_e4m3 = 10,
    fp8_e5m2 = 12,
  };

  bool operator==(const element_code&) const = default;

  std::uint8_t code;
  std::uint8_t bits;
  std::uint16_t lanes = 1;
};

template <class T>
constexpr element_code code_of() noexcept {
  using value = std::remove_cv_t<T>;
  constexpr auto bits = static_cast<std::uint8_t>(8 * sizeof(T));
  if constexpr (std::is_same_v<value, bool>) {
    return {element_code::boolean, bits};
  } else if constexpr (std::is_integral_v<value>) {
    return {std::is_signed_v<value> ? element_code::signed_integer : element_code::unsigned_integer, bits};
  } else if constexpr (std::is_same_v<value, float> || std::is_same_v<value, double> || std::is_same_v<value, __half>) {
    return {element_code::floating, bits};
  } else if constexpr (std::is_same_v<value, __nv_bfloat16>) {
    return {element_code::brain_floating, bits};
  } else if constexpr (std::is_same_v<value, __nv_fp8_e4m3>) {
    return {element_code::fp8_e4m3, bits};
  } else {
    static_assert(std::is_same_v<value, __nv_fp8_e5m2>,
                  "curail: tensors are exchanged with elements of bool, an integer type, float, double, __half, "
                  "__nv_bfloat16, __nv_fp8_e4m3 or __nv_fp8_e5m2");
    return {element_code::fp8_e5m2, bits};
  }
}

/// "float16", as NumPy and PyTorch spell it.
[[gnu::cold]] inline text code_text(element_code element) {
  switch (element.code) {
    case element_code::signed_integer: return text("int%d", element.bits);
    case element_code::unsigned_integer: return text("uint%d", element.bits);
    case element_code::floating: return text("float%d", element.bits);
    case element_code::brain_floating: return text("bfloat%d", element.bits);
    case element_code::complex: return text("complex%d", element.bits);
    case element_code::boolean: return element.bits == 8 ? "bool" : text("bool%d", element.bits);
    case element_code::fp8_e4m3: return "float8_e4m3fn";
    case element_code::fp8_e5m2: return "float8_e5m2";
    default: return text("DLPack type %d of %d bits", element.code, element.bits);
  }
}

struct foreign_tensor {
  enum place : int { host = 1, cuda = 2, pinned = 3, managed = 13 };

  void* data;
  int device_type;
  int device_index;
  element_code element;
  std::int64_t rank;
  const std::int64_t* extents;
  const std::int64_t* strides;  ///< Null for row-major.
  bool is_read_only = false;
  bool is_copy = false;  ///< The producer exported a copy, so writes would not reach the original.
};

[[noreturn, gnu::cold]] inline void refuse_tensor(const text& found, const text& wanted, source_location where) {
  refuse(text("the tensor %s, and the view wants %s", found.c_str(), wanted.c_str()), where);
}

inline void require_current_device(int device, source_location where) {
  if (const int current = current_device(where); device != current) {
    refuse_tensor(text("is on CUDA device %d", device), text("the current one, device %d; use a device_guard", current),
                  where);
  }
}

inline void require_rank(std::int64_t found, int wanted, source_location where) {
  if (found != wanted) refuse_tensor(text("has rank %td", found), text("rank %d", wanted), where);
}

/// PyTorch's pinned tensors say that they are on the CPU.
inline bool is_reachable_host_memory(const void* data, source_location where) {
  const cudaMemoryType type = data != nullptr ? attributes_of(data, where).type : cudaMemoryTypeUnregistered;
  return type == cudaMemoryTypeHost || type == cudaMemoryTypeManaged;
}

/// Restores a negative stride from CuPy, which converts bytes to elements by unsigned division.
inline std::ptrdiff_t signed_stride(std::int64_t given, std::size_t element_bytes) noexcept {
  const auto bytes = static_cast<std::size_t>(given) * element_bytes;
  return bytes / element_bytes == static_cast<std::size_t>(given) ? to_signed(bytes) / to_signed(element_bytes) : given;
}

inline void require_match(const foreign_tensor& given, element_code element, int rank, bool writes,
                          source_location where) {
  if (given.device_type == foreign_tensor::host) {
    if (!is_reachable_host_memory(given.data, where))
      refuse_tensor("is on the CPU", "a CUDA device or pinned memory", where);
  } else if (given.device_type != foreign_tensor::cuda && given.device_type != foreign_tensor::pinned &&
             given.device_type != foreign_tensor::managed) {
    refuse_tensor(text("is on DLPack device type %d", given.device_type), "a CUDA device", where);
  }
  if (given.device_type == foreign_tensor::cuda) require_current_device(given.device_index, where);
  if (given.element.lanes != 1) refuse_tensor(text("has %d lanes", given.element.lanes), "1 lane", where);
  if (given.element != element) {
    refuse_tensor(text("has elements of %s", code_text(given.element).c_str()), code_text(element), where);
  }
  require_rank(given.rank, rank, where);
  if (given.extents == nullptr) refuse_tensor("has a null shape", text("%d extents", rank), where);
  if (writes && given.is_read_only) refuse_tensor("is read-only", "a writable one; make its elements const", where);
  if (writes && given.is_copy)
    refuse_tensor("is a copy, so its owner would see no write", "the original; make its elements const", where);
}

/// The same view, whose calls run on PyTorch's current stream unless they name another.
template <class View>
View with_framework_tag(const View& view, bool is_pinned) noexcept {
  const view_tag tag = view.curail_tag();
  return tag.is_owned() ? view
                        : view.curail_with(
                              {view_tag::origin::framework, 0, is_pinned ? view_tag::pinned_tensor : tag.generation()});
}

inline namespace CURAIL_DETAIL_MODE {

template <class T, int Rank>
tensor_view<T, Rank> view_at(T* data, const std::int64_t* lengths, const std::int64_t* steps, source_location where) {
  extents<Rank> sides;
  for (int axis = 0; axis < Rank; ++axis) sides[axis] = static_cast<std::size_t>(lengths[axis]);
  const auto dense = tensor_layout<Rank>::dense(sides);
  axis_values<Rank, std::ptrdiff_t> strides;
  for (int axis = 0; axis < Rank; ++axis)
    strides[axis] = steps != nullptr ? signed_stride(steps[axis], sizeof(T)) : dense.axes[axis].stride;
  const tensor_view<T, Rank> view(data, sides, strides, where);
  if (!std::is_const_v<T> && !view.empty())
    require_distinct_elements(strided_region_of(view, region_of(view), sides), where);
  return view;
}

template <class T, int Rank>
tensor_view<T, Rank> view_of(const foreign_tensor& given, source_location where) {
  require_match(given, code_of<T>(), Rank, !std::is_const_v<T>, where);
  return view_at<T, Rank>(static_cast<T*>(given.data), given.extents, given.strides, where);
}

}  // namespace CURAIL_DETAIL_MODE
}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
