#pragma once

#include <cstdint>
#include <curail/copy/operand.hpp>
#include <curail/texture/storage.hpp>
#include <curail/texture/views.hpp>
#include <curail/view/device_span.hpp>
#include <curail/view/device_view.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {

/// `rows` has one dimension or two. Throws usage_error for what CUDA would call an invalid argument.
inline cudaResourceDesc texture_resource(const region& rows, const cudaChannelFormatDesc& format,
                                         source_location where) {
  const auto require_multiple = [&](const char* what, std::size_t value, cudaDeviceAttr unit) {
    const auto wanted = static_cast<std::size_t>(device_attribute(unit, current_device(where), where));
    if (value % wanted == 0) return;
    refuse(text("a texture's %s must be a multiple of %zu bytes, and %#zx is not; use a whole device_buffer or "
                "pitched_buffer",
                what, wanted, value),
           where);
  };
  if (rows.rank == 1) {
    std::size_t most = 0;
    expect(cudaDeviceGetTexture1DLinearMaxWidth(&most, &format, current_device(where)), making_texture, where);
    require_side(rows.sides, 1, rows.sides.x, most, where);
  } else {
    require_sides(rows.sides, 2, {cudaDevAttrMaxTexture2DLinearWidth, cudaDevAttrMaxTexture2DLinearHeight}, where);
    const int most = device_attribute(cudaDevAttrMaxTexture2DLinearPitch, current_device(where), where);
    if (rows.pitch > static_cast<std::size_t>(most))
      refuse(text("a texture's pitch of %zu bytes is more than %d", rows.pitch, most), where);
  }
  require_multiple("address", reinterpret_cast<std::uintptr_t>(rows.data), cudaDevAttrTextureAlignment);
  cudaResourceDesc memory{};
  if (rows.rank == 1) {
    memory.resType = cudaResourceTypeLinear;
    memory.res.linear = {rows.data, format, rows.bytes()};
  } else {
    require_multiple("pitch", rows.pitch, cudaDevAttrTexturePitchAlignment);
    memory.resType = cudaResourceTypePitch2D;
    memory.res.pitch2D = {rows.data, format, rows.sides.x, rows.sides.y, rows.pitch};
  }
  return memory;
}

}  // namespace detail

inline namespace CURAIL_DETAIL_TYPES {

/// Reads a span, or a view of two dimensions, as a texture, without a copy. A launch refuses it once that memory is
/// gone. There it becomes a texture_view, which for a span is texture_layout::indexed. Its destructor waits for the
/// device.
///
///     const curail::borrowed_texture<float, 2, curail::sampling::linear> picture(pitched);
template <class T, int Rank, sampling... Options>
class borrowed_texture {
  using rules = detail::texture_rules<T, Rank, Options...>;
  static_assert(
      Rank <= 2 && rules::layout == texture_layout::plain,
      "curail: CUDA samples existing memory in one or two dimensions, without layers; copy it into a texture");
  static_assert(Rank != 1 || ((Options == sampling::as_float) && ...),
                "curail: linear memory is read by index, and CUDA ignores every option but sampling::as_float; use a "
                "texture");

 public:
  /// What it can borrow: a span, or a view of two dimensions.
  using memory_view = std::conditional_t<Rank == 1, device_span<const T>, device_view<const T, 2>>;
  /// The parameter type with which a kernel reads it.
  using view_type =
      texture_view<typename rules::sample, Rank, Rank == 1 ? texture_layout::indexed : texture_layout::plain>;

  /// Borrows nothing, and makes no CUDA call.
  borrowed_texture() noexcept = default;

  /// Throws usage_error if the memory is empty, too large, or not aligned as the device needs: on an H100 its address
  /// to 512 bytes and its pitch to 32. It does not wait.
  CURAIL_DETAIL_LOCAL explicit borrowed_texture(memory_view memory,
                                                source_location where = source_location::current()) {
    const detail::region rows = detail::usable_region(memory, cudaStreamLegacy, where);
    const detail::device_scope scope(detail::device_holding(rows.data, where), where);
    storage_ = detail::texture_storage::over(rows, detail::texture_resource(rows, detail::format_of<T>(), where),
                                             rules::description(), where);
    shape_.x = rows.sides.x;
    if constexpr (Rank > 1) shape_.y = rows.sides.y;
  }

  /// A view for a struct or a lambda's captures. Throws `usage_error` if this borrows nothing.
  [[nodiscard]] view_type view(source_location where = source_location::current()) const& {
    return {storage_.tag(), storage_.texture(where), shape_};
  }
  /// Converts to `view()`, which is how it reaches a kernel.
  operator view_type() const& { return view({}); }

  /// A temporary gives no view, which would outlive it.
  view_type view() const&& = delete;
  /// A temporary gives no view, which would outlive it.
  operator view_type() const&& = delete;

 private:
  shape<Rank> shape_;
  detail::texture_storage storage_;
};

}  // namespace CURAIL_DETAIL_TYPES
}  // namespace curail::inline CURAIL_DETAIL_ABI
