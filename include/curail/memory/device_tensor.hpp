#pragma once

#include <cstddef>
#include <curail/memory/device_buffer.hpp>
#include <curail/view/tensor_view.hpp>
#include <initializer_list>
#include <span>
#include <type_traits>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_TYPES {

/// Owns a dense, row-major tensor of 1 to 8 axes in device memory. It reaches a kernel as a tensor_view, a span or a
/// pointer. Constructors allocate on the current device, and throw usage_error for a negative or overflowing extent and
/// out_of_memory for a tensor that does not fit. The destructor waits for the device.
///
///     curail::device_tensor<__half, 4> q({batch, heads, length, depth}, host_values);
template <class T, int Rank>
class device_tensor : public detail::CURAIL_DETAIL_TYPES::linear_owner<device_tensor<T, Rank>, T> {
 public:
  static constexpr int rank = Rank;  ///< The number of axes.
  static constexpr cudaMemoryType memory_type = cudaMemoryTypeDevice;
  template <class Element>
  using curail_view_of = tensor_view<Element, Rank>;

  /// Every extent is 0. It makes no CUDA call.
  device_tensor() noexcept = default;

  /// Leaves the elements unwritten, and waits for nothing.
  device_tensor(const curail::extents<Rank>& sides, uninitialized_t /*tag*/,
                source_location where = source_location::current())
      : extents_(sides), elements_(detail::element_count(sides, where), uninitialized, where) {}

  /// Sets every byte to zero, and waits for that.
  explicit device_tensor(const curail::extents<Rank>& sides, source_location where = source_location::current())
      : extents_(sides), elements_(detail::element_count(sides, where), where) {}

  /// Makes a zeroed tensor of rank 1 from `({length})`, which C++ could otherwise read as a copy.
  template <detail::integer_like Length>
  explicit device_tensor(const Length (&length)[1], source_location where = source_location::current())
      : device_tensor(curail::extents<Rank>(length[0]), where) {}

  /// Copies a host range, a view or an owner in row-major order, and waits for that. Throws usage_error as memcpy does.
  template <detail::contiguous_memory From>
  CURAIL_DETAIL_LOCAL device_tensor(const curail::extents<Rank>& sides, const From& from,
                                    source_location where = source_location::current())
      : device_tensor(sides, uninitialized, where) {
    curail::memcpy(*this, from, where);
  }

  /// Copies the values in row-major order, and waits for that. Throws usage_error for another number of them.
  device_tensor(const curail::extents<Rank>& sides, std::initializer_list<std::type_identity_t<T>> values,
                source_location where = source_location::current())
      : device_tensor(sides, std::span<const T>(values.begin(), values.size()), where) {}

  /// A contiguous copy of a view with any strides. It waits for the copy.
  template <detail::strided From>
  CURAIL_DETAIL_LOCAL explicit device_tensor(const From& from, source_location where = source_location::current())
      : device_tensor(from.extents(), from, where) {}

  /// Takes the other's memory, and leaves it with every extent 0.
  device_tensor(device_tensor&& other) noexcept { swap(other); }
  /// Frees this tensor's memory, which waits for the device, and takes the other's.
  device_tensor& operator=(device_tensor&& other) noexcept {
    device_tensor(std::move(other)).swap(*this);
    return *this;
  }

  /// Exchanges memory and extents with the other tensor. It makes no CUDA call.
  void swap(device_tensor& other) noexcept {
    std::swap(extents_, other.extents_);
    elements_.swap(other.elements_);
  }
  /// Exchanges the memory and extents of two tensors. It makes no CUDA call.
  friend void swap(device_tensor& left, device_tensor& right) noexcept { left.swap(right); }

  /// Returns a copy on the same device, and waits for it as `memcpy` does.
  [[nodiscard]] device_tensor clone(source_location where = source_location::current()) const {
    const detail::device_scope scope(device_index(), where);
    return {extents_, elements_, where};
  }

  /// The whole tensor, from which select, slice, permute and reshape take parts.
  [[nodiscard]] tensor_view<T, Rank> view() & { return {this->span(), extents_}; }
  /// The whole tensor, for reading.
  [[nodiscard]] tensor_view<const T, Rank> view() const& { return {this->span(), extents_}; }
  /// Does not compile, because a temporary's memory is about to be freed.
  [[nodiscard]] tensor_view<T, Rank> view() const&& noexcept {
    detail::refuse_temporary_owner<device_tensor>();
    return {};
  }

  /// The length of every axis.
  [[nodiscard]] curail::extents<Rank> extents() const noexcept { return extents_; }

  /// The length of an axis. Throws usage_error for one that the tensor does not have.
  [[nodiscard]] std::size_t extent(detail::any_count axis, source_location where = source_location::current()) const {
    return view().extent(axis, where);
  }

  /// The device address of the first element.
  [[nodiscard]] T* data() noexcept { return elements_.data(); }
  /// The device address of the first element, for reading.
  [[nodiscard]] const T* data() const noexcept { return elements_.data(); }
  /// The product of the extents.
  [[nodiscard]] std::size_t size() const noexcept { return elements_.size(); }
  /// The device that holds the memory, or -1 if there is none.
  [[nodiscard]] int device_index() const noexcept { return elements_.device_index(); }
  [[nodiscard]] detail::view_tag curail_tag() const noexcept { return elements_.curail_tag(); }
  [[nodiscard]] T* curail_data() noexcept { return elements_.curail_data(); }
  [[nodiscard]] const T* curail_data() const noexcept { return elements_.curail_data(); }

 private:
  curail::extents<Rank> extents_;
  device_buffer<T> elements_;
};

/// Takes the element type and the rank from a tensor_view.
template <detail::strided From>
device_tensor(const From&) -> device_tensor<detail::value_of<From>, From::rank>;

}  // namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_TYPES
