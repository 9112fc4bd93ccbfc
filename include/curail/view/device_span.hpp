#pragma once

#include <cstddef>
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

}  // namespace detail

inline namespace CURAIL_DETAIL_MODE {

/// A pointer and a count in memory that a kernel can reach. Only device code touches the elements.
template <class T>
class device_span {
 public:
  using element_type = T;
  using value_type = std::remove_cv_t<T>;
  static constexpr detail::role curail_role = detail::role::view;

  constexpr device_span() noexcept = default;

  /// The door for memory that curail did not allocate. On the host, throws usage_error for a negative or overflowing
  /// count, or for elements at a null pointer.
  __host__ __device__ device_span(T* data, detail::any_count count,
                                  [[maybe_unused]] source_location where = source_location::current())
      : data_(data), size_(count.value) {
    CURAIL_DETAIL_ON_DEVICE_ELSE(void(), detail::require_addressable(data, count.value, sizeof(T), where));
    if (size_ != 0) CURAIL_DETAIL_ON_DEVICE_ELSE(void(), void(tag_ = detail::view_tag::of(data)));
  }

  /// For curail's other views, whose tag it keeps.
  __host__ __device__ constexpr device_span(detail::view_tag tag, T* data, std::size_t count) noexcept
      : tag_(tag), data_(data), size_(count) {}

  template <detail::viewable_as<T> Element>
  __host__ __device__ constexpr device_span(const device_span<Element>& other) noexcept
      : tag_(other.curail_tag()), data_(other.data()), size_(other.size()) {}

  template <detail::owner Owner>
    requires(!detail::pitched<Owner> && detail::viewable_as<detail::element_of<Owner>, T>)
  device_span(Owner&& memory) noexcept : tag_(memory.curail_tag()), data_(memory.data()), size_(memory.size()) {
    detail::refuse_temporary_owner<Owner>();
  }

  [[nodiscard]] __host__ __device__ constexpr T* data() const noexcept { return data_; }
  [[nodiscard]] __host__ __device__ constexpr std::size_t size() const noexcept { return size_; }
  [[nodiscard]] __host__ __device__ constexpr std::size_t size_bytes() const noexcept { return size_ * sizeof(T); }
  [[nodiscard]] __host__ __device__ constexpr bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] __host__ __device__ constexpr detail::view_tag curail_tag() const noexcept { return tag_; }

  /// On the host, throws usage_error unless the range fits. In a kernel it is checked like an access.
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

  __device__ T& operator[](detail::subscript<1> at) const noexcept {
    detail::before_access<T>();
    if (!detail::in_bounds(at, shape<1>(size_), tag_)) return *detail::spare_cell<T>();
    return data_[at.position.x];
  }

  [[nodiscard]] __device__ T* begin() const noexcept {
    detail::require_device_code<T>();
    return data_;
  }
  [[nodiscard]] __device__ T* end() const noexcept { return begin() + size_; }

 private:
  [[no_unique_address]] detail::view_tag tag_;
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

template <detail::owner Owner>
device_span(Owner&&) -> device_span<detail::element_of<Owner>>;

}  // namespace CURAIL_DETAIL_MODE
}  // namespace curail::inline CURAIL_DETAIL_ABI
