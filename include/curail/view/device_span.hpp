#pragma once

#include <cstddef>
#include <curail/order/host_access.hpp>
#include <curail/view/bounds.hpp>
#include <type_traits>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {

template <class Owner>
constexpr void refuse_temporary_owner() noexcept {
  static_assert(!owner<Owner> || std::is_lvalue_reference_v<Owner>,
                "curail: a temporary owner gives no view, because its memory is about to be freed; name the owner");
}

/// Throws usage_error unless `count` elements can lie at `data`.
inline void require_addressable(const volatile void* data, std::size_t count, std::size_t element_bytes,
                                source_location where) {
  if (byte_count(count, element_bytes, where) != 0 && data == nullptr) {
    refuse(text("a null pointer cannot hold %zu elements", count), where);
  }
}

/// What a view's data() returns.
template <class View>
__host__ __device__ constexpr auto* data_of_view(const View& view) noexcept {
  if (!__builtin_is_constant_evaluated()) CURAIL_DETAIL_ON_DEVICE_ELSE(void(), detail::give_out(view));
  return view.curail_data();
}

inline namespace CURAIL_DETAIL_MODE {

/// The tag for a view of the elements that begin at a pointer.
template <class T>
__host__ __device__ view_tag tag_for([[maybe_unused]] T* data, [[maybe_unused]] bool is_empty) noexcept {
  return CURAIL_DETAIL_ON_DEVICE_ELSE(view_tag(), is_empty ? view_tag() : tag_at(data, sizeof(T), is_checked));
}

}  // namespace CURAIL_DETAIL_MODE
}  // namespace detail

inline namespace CURAIL_DETAIL_TYPES {

/// A pointer and a count in memory that a kernel can reach. It owns nothing, and only device code may touch the
/// elements. Make it a kernel's parameter, and give `launch` a buffer.
///
///     __global__ void twice(curail::device_span<float> values) { values[threadIdx.x] *= 2; }
template <class T>
class device_span {
 public:
  using element_type = T;                  ///< T, with its const.
  using value_type = std::remove_cv_t<T>;  ///< T, without const.
  static constexpr detail::role curail_role = detail::role::view;

  /// An empty span.
  constexpr device_span() noexcept = default;

  /// Borrows memory that curail did not allocate. On the host, throws `usage_error` for a negative or overflowing
  /// count, or for elements at a null pointer.
  __host__ __device__ device_span(T* data, detail::any_count count,
                                  [[maybe_unused]] source_location where = source_location::current())
      : device_span(detail::tag_for(data, count.value == 0), data, count.value) {
    CURAIL_DETAIL_ON_DEVICE_ELSE(void(), detail::require_addressable(data, count.value, sizeof(T), where));
  }

  /// Used by curail's other views, to pass on which allocation they belong to.
  __host__ __device__ constexpr device_span(detail::view_tag tag, T* data, std::size_t count) noexcept
      : tag_(tag.for_view<T>(detail::view_form::span)), data_(data), size_(count) {}

  /// Makes a span of const elements from a span of writable ones.
  template <detail::viewable_as<T> Element>
  __host__ __device__ constexpr device_span(const device_span<Element>& other) noexcept
      : device_span(other.curail_tag(), other.curail_data(), other.size()) {}

  /// Borrows all of a buffer, which must outlive the span. A temporary buffer does not compile.
  template <detail::owner Owner>
    requires(!detail::pitched<Owner> && detail::viewable_as<detail::element_of<Owner>, T>)
  device_span(Owner&& memory) noexcept : device_span(memory.curail_tag(), memory.curail_data(), memory.size()) {
    detail::refuse_temporary_owner<Owner>();
  }

  /// The address of the first element. Accesses through it are not checked. On the host it does what the owner's `data`
  /// does.
  [[nodiscard]] __host__ __device__ constexpr T* data() const noexcept { return detail::data_of_view(*this); }
  /// The number of elements.
  [[nodiscard]] __host__ __device__ constexpr std::size_t size() const noexcept { return size_; }
  /// The size of all the elements, in bytes.
  [[nodiscard]] __host__ __device__ constexpr std::size_t size_bytes() const noexcept { return size_ * sizeof(T); }
  /// Whether there are no elements.
  [[nodiscard]] __host__ __device__ constexpr bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] __host__ __device__ constexpr detail::view_tag curail_tag() const noexcept { return tag_; }
  [[nodiscard]] __host__ __device__ constexpr T* curail_data() const noexcept { return data_; }
  [[nodiscard]] device_span curail_with(detail::view_tag tag) const noexcept { return {tag, data_, size_}; }

  /// The `count` elements that begin at `offset`. On the host, throws `usage_error` unless they fit. In a kernel the
  /// range is checked like an index.
  [[nodiscard]] __host__ __device__ device_span subspan(detail::any_count offset, detail::any_count count,
                                                        source_location where = source_location::current()) const {
    device_span part;
    if (detail::may_take_part<1>(offset.value, shape<1>(count.value), shape<1>(size_), where)) {
      part.tag_ = tag_;
      part.data_ = data_ + offset.value;
      part.size_ = count.value;
    }
    return part;
  }

  /// The element at an index of any integer type. Checked mode reports an index that is out of bounds.
  __device__ T& operator[](detail::subscript<1> at) const noexcept {
    detail::before_access<T>();
    if (!detail::in_bounds(at, shape<1>(size_))) return *detail::spare_cell<T>();
    return data_[at.position.x];
  }

  /// The first element's address, for a range-for loop in a kernel.
  [[nodiscard]] __device__ T* begin() const noexcept {
    detail::require_device_code<T>();
    return data_;
  }
  /// The address after the last element.
  [[nodiscard]] __device__ T* end() const noexcept { return begin() + size_; }

 private:
  detail::view_tag tag_ = detail::view_tag::of_empty(detail::view_form::span);
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

/// Takes the element type from the owner.
template <detail::owner Owner>
device_span(Owner&&) -> device_span<detail::element_of<Owner>>;

}  // namespace CURAIL_DETAIL_TYPES
}  // namespace curail::inline CURAIL_DETAIL_ABI
