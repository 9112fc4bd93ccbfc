#pragma once

#include <curail/memory/device_buffer.hpp>
#include <curail/texture/copies.hpp>
#include <curail/texture/views.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_TYPES {

/// Owns a texture of one to three dimensions, in memory that is laid out for sampling. In a launch it becomes a
/// texture_view or a surface_view. It is made on the current device, and its destructor waits for that device.
/// Options that CUDA would refuse or ignore do not compile.
///
///     const curail::texture<float, 2, curail::sampling::linear> picture({width, height}, pixels);
template <class T, int Rank, sampling... Options>
class texture {
  using rules = detail::texture_rules<T, Rank, Options...>;

 public:
  /// The type of a texel as it is stored.
  using value_type = T;
  /// The parameter type with which a kernel samples it.
  using view_type = texture_view<typename rules::sample, Rank, rules::layout>;
  /// The parameter type with which a kernel reads and writes its elements.
  using surface_type = surface_view<T, Rank, rules::layout>;

  /// Holds nothing, and makes no CUDA call.
  texture() noexcept = default;

  /// Leaves the texels unwritten, and waits for nothing. Throws `usage_error` for a side of 0 or above the device's
  /// limit, or inside a capture, and `out_of_memory` if the texture does not fit.
  texture(curail::shape<Rank> sides, uninitialized_t /*tag*/, source_location where = source_location::current())
      : shape_(sides),
        storage_(detail::texture_storage::with_array(detail::format_of<T>(), detail::padded(sides, 1), Rank, is_layered,
                                                     rules::description(), where)) {}

  /// Sets every byte to zero, and waits for that.
  explicit texture(curail::shape<Rank> sides, source_location where = source_location::current())
      : texture(sides, uninitialized, where) {
    zero(where);
  }

  /// Copies a host range, a view, an owner or a texture, and waits for that. Throws `usage_error` as `memcpy` does.
  template <class From>
    requires detail::contiguous_memory<From> || detail::texels<From>
  CURAIL_DETAIL_LOCAL texture(curail::shape<Rank> sides, const From& from,
                              source_location where = source_location::current())
      : texture(sides, uninitialized, where) {
    curail::memcpy(*this, from, where);
  }

  /// Takes the other's texels, and leaves it empty.
  texture(texture&& other) noexcept : shape_(std::exchange(other.shape_, {})), storage_(std::move(other.storage_)) {}
  /// Frees this texture, which waits for the device, and takes the other's texels.
  texture& operator=(texture&& other) noexcept {
    storage_ = std::move(other.storage_);
    shape_ = std::exchange(other.shape_, {});
    return *this;
  }

  /// The number of texels along each axis.
  [[nodiscard]] curail::shape<Rank> shape() const noexcept { return shape_; }
  /// The number of texels.
  [[nodiscard]] std::size_t size() const noexcept { return shape_.size(); }
  /// Whether it holds nothing, as after a move.
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  /// The device that holds the texels, or -1 if there are none.
  [[nodiscard]] int device_index() const noexcept { return storage_.device(); }

  /// CUDA's array, which this still owns.
  [[nodiscard]] cudaArray_t array() const noexcept {
    detail::give_out(storage_.tag(), detail::area::everything(), true);
    return storage_.array();
  }

  /// A view for sampling, for a struct or a lambda's captures. Throws `usage_error` if the texture is empty.
  [[nodiscard]] view_type view(source_location where = source_location::current()) const& {
    return {storage_.tag(), storage_.texture(where), shape_};
  }
  /// A view for reading and writing elements. Throws `usage_error` if the texture is empty.
  [[nodiscard]] surface_type surface(source_location where = source_location::current()) & {
    return {storage_.tag(), storage_.surface(where), shape_};
  }
  /// Converts to `view()`, which is how it reaches a kernel.
  operator view_type() const& { return view({}); }
  /// Converts to `surface()`, which is how it reaches a kernel that writes.
  operator surface_type() & { return surface({}); }

  /// A temporary gives no view, which would outlive it.
  view_type view() const&& = delete;
  /// A temporary gives no view, which would outlive it.
  operator view_type() const&& = delete;

  /// The box of these sides that begins at `origin`, as one side of a copy. Throws `usage_error` unless it fits.
  [[nodiscard]] texture_part<T> part(coord<Rank> origin, curail::shape<Rank> sides,
                                     source_location where = source_location::current()) & {
    return texture_part<T>(box(origin, sides, where));
  }
  /// The box of these sides that begins at `origin`, as the source of a copy. Throws `usage_error` unless it fits.
  [[nodiscard]] texture_part<const T> part(coord<Rank> origin, curail::shape<Rank> sides,
                                           source_location where = source_location::current()) const& {
    return texture_part<const T>(box(origin, sides, where));
  }
  /// A temporary gives no part, which would outlive it.
  texture_part<const T> part(coord<Rank> origin, curail::shape<Rank> sides) const&& = delete;

  /// Downloads the texels into a new vector, row after row. It waits as `memcpy` does.
  [[nodiscard]] std::vector<T> to_vector(source_location where = source_location::current()) const {
    return curail::to_vector(*this, where);
  }

  [[nodiscard]] texture_part<T> curail_part() { return part({}, shape_); }
  [[nodiscard]] texture_part<const T> curail_part() const { return part({}, shape_); }

 private:
  static constexpr bool is_layered = rules::layout == texture_layout::layered;

  [[nodiscard]] detail::array_box box(coord<Rank> origin, curail::shape<Rank> sides, source_location where) const {
    detail::require_part(origin, sides, shape_, where);
    return {storage_.array(),          device_index(),           Rank,           is_layered && Rank == 2,
            detail::padded(origin, 0), detail::padded(sides, 1), storage_.tag(), detail::padded(shape_, 1)};
  }

  /// CUDA has no memset for arrays, so this copies from a few megabytes of zeros.
  void zero(source_location where) {
    const detail::triple all = detail::padded(shape_, 1);
    const auto fitting = [](std::size_t count, std::size_t each) {
      const std::size_t most = detail::divide_rounding_up(std::size_t{4} << 20, each * sizeof(T));
      return count < most ? count : most;
    };
    const std::size_t rows = fitting(all.y, all.x), slices = fitting(all.z, all.x * all.y);
    // A buffer's destructor would wait for the device.
    const detail::scratch_memory zeros(all.x * rows * slices * sizeof(T), cudaStreamLegacy, where);
    detail::zero_and_wait(zeros.data(), all.x * rows * slices * sizeof(T), where);
    detail::array_box piece = box({}, shape_, where);
    for (piece.origin.z = 0; piece.origin.z < all.z; piece.origin.z += slices) {
      for (piece.origin.y = 0; piece.origin.y < all.y; piece.origin.y += rows) {
        piece.sides.y = all.y - piece.origin.y < rows ? all.y - piece.origin.y : rows;
        piece.sides.z = all.z - piece.origin.z < slices ? all.z - piece.origin.z : slices;
        const texture_part<T> target(piece);
        curail::memcpy(target, device_span<T>(detail::view_tag(), reinterpret_cast<T*>(zeros.data()), target.size()),
                       where);
      }
    }
  }

  curail::shape<Rank> shape_;
  detail::texture_storage storage_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_TYPES
