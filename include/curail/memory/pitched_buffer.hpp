#pragma once

#include <cstddef>
#include <curail/copy/copy.hpp>
#include <curail/copy/fill.hpp>
#include <curail/memory/allocation.hpp>
#include <curail/view/device_view.hpp>
#include <type_traits>
#include <utility>
#include <vector>

namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_TYPES {

/// Owns an image or a volume in device memory, whose rows are padded so that each starts aligned. `launch` gives it to
/// a kernel as a device_view.
/// Constructors allocate on the current device. They throw `usage_error` for a negative or overflowing side, and
/// `out_of_memory` for a shape that does not fit. The destructor waits for the device.
///
///     curail::pitched_buffer<float, 2> image({width, height}, pixels);
template <class T, int Rank>
class pitched_buffer {
 public:
  using value_type = T;              ///< The type of the elements.
  static constexpr int rank = Rank;  ///< The number of dimensions: 2 or 3.
  static constexpr detail::role curail_role = detail::role::owner;
  static constexpr cudaMemoryType memory_type = cudaMemoryTypeDevice;

  /// Holds nothing, and makes no CUDA call.
  pitched_buffer() noexcept = default;

  /// Leaves the elements unwritten, and waits for nothing.
  pitched_buffer(curail::shape<Rank> sides, uninitialized_t /*tag*/, source_location where = source_location::current())
      : shape_(sides),
        memory_(detail::allocation::pitched(detail::padded(sides, 1), detail::element_layout::of<T>(), pitch_, where)) {
    detail::check_element_type<T>();
  }

  /// Sets every byte to zero, and waits for that.
  explicit pitched_buffer(curail::shape<Rank> sides, source_location where = source_location::current())
      : pitched_buffer(sides, uninitialized, where) {
    detail::zero_and_wait(curail_data(), slice_pitch_bytes() * detail::padded(sides, 1).z, where);
  }

  /// Sets every element to `value`, and waits for that.
  pitched_buffer(curail::shape<Rank> sides, const T& value, source_location where = source_location::current())
      : pitched_buffer(sides, uninitialized, where) {
    curail::fill(*this, value, where);
  }

  /// Copies a host range, a view or an owner, row after row, and waits for that. Throws `usage_error` as `memcpy` does.
  template <detail::contiguous_memory From>
    requires(!std::is_convertible_v<const From&, T>)
  CURAIL_DETAIL_LOCAL pitched_buffer(curail::shape<Rank> sides, const From& from,
                                     source_location where = source_location::current())
      : pitched_buffer(sides, uninitialized, where) {
    curail::memcpy(*this, from, where);
  }

  /// Takes the other's memory, and leaves it empty.
  pitched_buffer(pitched_buffer&& other) noexcept { swap(other); }
  /// Frees this buffer's memory, which waits for the device, and takes the other's.
  pitched_buffer& operator=(pitched_buffer&& other) noexcept {
    pitched_buffer(std::move(other)).swap(*this);
    return *this;
  }

  /// Exchanges memory and shape with the other buffer. It makes no CUDA call.
  void swap(pitched_buffer& other) noexcept {
    std::swap(shape_, other.shape_);
    std::swap(pitch_, other.pitch_);
    memory_.swap(other.memory_);
  }
  /// Exchanges the memory and shapes of two buffers. It makes no CUDA call.
  friend void swap(pitched_buffer& left, pitched_buffer& right) noexcept { left.swap(right); }

  /// Returns a copy on the same device, and waits for it as `memcpy` does.
  [[nodiscard]] pitched_buffer clone(source_location where = source_location::current()) const {
    const detail::device_scope scope(device_index(), where);
    return pitched_buffer(shape_, view(), where);
  }

  /// The device address of the first element.
  [[nodiscard]] T* data() noexcept { return detail::given_out(*this); }
  /// The device address of the first element, for reading.
  [[nodiscard]] const T* data() const noexcept { return detail::given_out(*this); }
  /// The number of elements along each axis.
  [[nodiscard]] curail::shape<Rank> shape() const noexcept { return shape_; }
  /// The number of elements, without the padding.
  [[nodiscard]] std::size_t size() const noexcept { return memory_.count(); }
  /// Whether there are no elements.
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  /// The distance from one row to the next, in bytes.
  [[nodiscard]] std::size_t pitch_bytes() const noexcept { return pitch_; }
  /// The distance from one z to the next, in bytes.
  [[nodiscard]] std::size_t slice_pitch_bytes() const noexcept { return pitch_ * shape_.y; }
  /// The device that holds the memory, or -1 if there is none.
  [[nodiscard]] int device_index() const noexcept { return memory_.device(); }
  [[nodiscard]] detail::view_tag curail_tag() const noexcept { return memory_.tracked().tag(); }
  [[nodiscard]] T* curail_data() noexcept { return static_cast<T*>(memory_.data()); }
  [[nodiscard]] const T* curail_data() const noexcept { return static_cast<const T*>(memory_.data()); }

  /// A view of all the elements, for a struct or a lambda's captures.
  [[nodiscard]] device_view<T, Rank> view() & noexcept { return *this; }
  /// A view of all the elements, for reading.
  [[nodiscard]] device_view<const T, Rank> view() const& noexcept { return *this; }
  /// Does not compile, because a temporary's memory is about to be freed.
  [[nodiscard]] device_view<T, Rank> view() const&& noexcept { return refused(); }

  /// A view of the box of these sides that begins at `origin`. Throws `usage_error` unless it fits.
  [[nodiscard]] device_view<T, Rank> subview(coord<Rank> origin, curail::shape<Rank> sides,
                                             source_location where = source_location::current()) & {
    return view().subview(origin, sides, where);
  }
  /// A view of the box of these sides that begins at `origin`, for reading. Throws `usage_error` unless it fits.
  [[nodiscard]] device_view<const T, Rank> subview(coord<Rank> origin, curail::shape<Rank> sides,
                                                   source_location where = source_location::current()) const& {
    return view().subview(origin, sides, where);
  }
  /// Does not compile, because a temporary's memory is about to be freed.
  [[nodiscard]] device_view<T, Rank> subview(coord<Rank> /*origin*/, curail::shape<Rank> /*sides*/) const&& noexcept {
    return refused();
  }

  /// Downloads the elements into a new vector, row after row and without the padding. It waits as `memcpy` does.
  [[nodiscard]] std::vector<T> to_vector(source_location where = source_location::current()) const {
    return curail::to_vector(*this, where);
  }

  /// Does not compile, because the host cannot index device memory. Use `to_vector` or `memcpy`.
  T& operator[](coord<Rank> /*position*/) const noexcept {
    detail::refuse_host_access<T>();
    return *static_cast<T*>(memory_.data());
  }

 private:
  static device_view<T, Rank> refused() noexcept {
    detail::refuse_temporary_owner<pitched_buffer>();
    return {};
  }

  curail::shape<Rank> shape_;
  std::size_t pitch_ = 0;
  detail::allocation memory_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_TYPES
