#pragma once

#include <cstddef>
#include <curail/copy/copy.hpp>
#include <curail/copy/fill.hpp>
#include <curail/memory/allocation.hpp>
#include <curail/view/device_view.hpp>
#include <type_traits>
#include <utility>
#include <vector>

namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_MODE {

/// Owns two or three dimensions of device memory in which every row starts aligned. It is made, and freed, as a
/// device_buffer is.
template <class T, int Rank>
class pitched_buffer {
 public:
  using value_type = T;
  static constexpr int rank = Rank;
  static constexpr detail::role curail_role = detail::role::owner;
  static constexpr cudaMemoryType memory_type = cudaMemoryTypeDevice;

  pitched_buffer() noexcept = default;

  pitched_buffer(curail::shape<Rank> sides, uninitialized_t /*tag*/, source_location where = source_location::current())
      : shape_(sides),
        memory_(detail::allocation::pitched(detail::padded(sides, 1), detail::element_layout::of<T>(), pitch_, where)) {
    detail::check_element_type<T>();
    if constexpr (is_checked) memory_.identify();
  }

  /// Every byte is zero.
  explicit pitched_buffer(curail::shape<Rank> sides, source_location where = source_location::current())
      : pitched_buffer(sides, uninitialized, where) {
    detail::zero_and_wait(data(), slice_pitch_bytes() * detail::padded(sides, 1).z, where);
  }

  pitched_buffer(curail::shape<Rank> sides, const T& value, source_location where = source_location::current())
      : pitched_buffer(sides, uninitialized, where) {
    curail::fill(*this, value, where);
  }

  /// Copies anything that memcpy would.
  template <detail::contiguous_memory From>
    requires(!std::is_convertible_v<const From&, T>)
  CURAIL_DETAIL_LOCAL pitched_buffer(curail::shape<Rank> sides, const From& from,
                                     source_location where = source_location::current())
      : pitched_buffer(sides, uninitialized, where) {
    curail::memcpy(*this, from, where);
  }

  pitched_buffer(pitched_buffer&& other) noexcept { swap(other); }
  pitched_buffer& operator=(pitched_buffer&& other) noexcept {
    pitched_buffer(std::move(other)).swap(*this);
    return *this;
  }

  void swap(pitched_buffer& other) noexcept {
    std::swap(shape_, other.shape_);
    std::swap(pitch_, other.pitch_);
    memory_.swap(other.memory_);
  }
  friend void swap(pitched_buffer& left, pitched_buffer& right) noexcept { left.swap(right); }

  /// A copy on the same device.
  [[nodiscard]] pitched_buffer clone(source_location where = source_location::current()) const {
    const detail::device_scope scope(device_index(), where);
    return pitched_buffer(shape_, view(), where);
  }

  [[nodiscard]] T* data() noexcept { return static_cast<T*>(memory_.data()); }
  [[nodiscard]] const T* data() const noexcept { return static_cast<const T*>(memory_.data()); }
  [[nodiscard]] curail::shape<Rank> shape() const noexcept { return shape_; }
  [[nodiscard]] std::size_t size() const noexcept { return memory_.count(); }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  [[nodiscard]] std::size_t pitch_bytes() const noexcept { return pitch_; }
  [[nodiscard]] std::size_t slice_pitch_bytes() const noexcept { return pitch_ * shape_.y; }
  [[nodiscard]] int device_index() const noexcept { return memory_.device(); }
  [[nodiscard]] detail::view_tag curail_tag() const noexcept { return memory_.tag(); }

  [[nodiscard]] device_view<T, Rank> view() & noexcept { return *this; }
  [[nodiscard]] device_view<const T, Rank> view() const& noexcept { return *this; }
  [[nodiscard]] device_view<T, Rank> view() const&& noexcept { return refused(); }

  /// Throws usage_error unless the box fits.
  [[nodiscard]] device_view<T, Rank> subview(coord<Rank> origin, curail::shape<Rank> sides,
                                             source_location where = source_location::current()) & {
    return view().subview(origin, sides, where);
  }
  [[nodiscard]] device_view<const T, Rank> subview(coord<Rank> origin, curail::shape<Rank> sides,
                                                   source_location where = source_location::current()) const& {
    return view().subview(origin, sides, where);
  }
  [[nodiscard]] device_view<T, Rank> subview(coord<Rank> /*origin*/, curail::shape<Rank> /*sides*/) const&& noexcept {
    return refused();
  }

  /// Dense, row after row. Waits, as memcpy does.
  [[nodiscard]] std::vector<T> to_vector(source_location where = source_location::current()) const {
    return curail::to_vector(*this, where);
  }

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

}  // namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_MODE
