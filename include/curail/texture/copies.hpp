// memcpy, memcpy_async and to_vector for textures and their parts.
#pragma once

#include <curail/copy/copy.hpp>
#include <curail/texture/storage.hpp>
#include <curail/view/device_span.hpp>
#include <vector>

namespace curail::inline CURAIL_DETAIL_ABI {

/// A box of a texture's elements, for one side of a copy. It owns nothing. T is const if the texture is.
template <class T>
class texture_part {
 public:
  /// Used by `texture::part`, from which you get one.
  explicit texture_part(const detail::array_box& box) noexcept : box_(box) {}

  /// The number of elements.
  [[nodiscard]] std::size_t size() const noexcept { return box_.sides.x * box_.sides.y * box_.sides.z; }
  [[nodiscard]] texture_part curail_part() const noexcept { return *this; }
  [[nodiscard]] const detail::array_box& curail_box() const noexcept { return box_; }
  using curail_element = T;

 private:
  detail::array_box box_;
};

namespace detail {

template <class T>
concept texels = requires(T& side) { side.curail_part(); };

template <class To, class From>
concept either_has_texels = texels<To> || texels<From>;

template <class Side>
using part_element = typename decltype(std::declval<Side&>().curail_part())::curail_element;

/// The operand checks treat a texture as a device_span.
template <class Side>
struct as_operand : std::type_identity<Side> {};
template <texels Side>
struct as_operand<Side> : std::type_identity<device_span<part_element<Side>>> {};

/// Either an array's box, or memory. Its `rows` give the shape in both cases.
struct texture_side {
  [[nodiscard]] area touched() const noexcept { return box.array != nullptr ? box.touched() : rows.touched(); }

  region rows;
  array_box box{};
};

inline namespace CURAIL_DETAIL_MODE {

template <class Side>
CURAIL_DETAIL_LOCAL texture_side side_of(Side& side, cudaStream_t stream, source_location where) {
  if constexpr (texels<Side>) {
    const array_box box = side.curail_part().curail_box();
    return {{nullptr, sizeof(part_element<Side>), box.rank, box.sides, 0, 0, {box.tag}}, box};
  } else {
    static_assert(!tensor<Side>,
                  "curail: a texture is copied to and from spans, views and buffers; pass a tensor's span()");
    return {usable_region(side, stream, where)};
  }
}

}  // namespace CURAIL_DETAIL_MODE

inline bool overlap(const array_box& left, const array_box& right) noexcept {
  const auto meet = [&](std::size_t triple::* axis) {
    return left.origin.*axis < right.origin.*axis + right.sides.*axis &&
           right.origin.*axis < left.origin.*axis + left.sides.*axis;
  };
  return left.array == right.array && meet(&triple::x) && meet(&triple::y) && meet(&triple::z);
}

/// Throws usage_error unless the two can be copied. Returns whether there is anything to copy.
inline bool match_sides(const texture_side& to, const texture_side& from, source_location where) {
  const auto is_shaped = [](const texture_side& side) { return side.rows.rank > 1 || side.box.array != nullptr; };
  if (is_shaped(to) && is_shaped(from) ? !same(to.rows.sides, from.rows.sides) : to.rows.count() != from.rows.count()) {
    refuse(text("cannot copy %s elements into %s: the sizes must be equal; take a part of the larger",
                shape_text(from.rows.sides, from.rows.rank).c_str(), shape_text(to.rows.sides, to.rows.rank).c_str()),
           where);
  }
  if (to.box.array == nullptr || from.box.array == nullptr) return to.rows.count() != 0;
  if (overlap(to.box, from.box))
    refuse("cannot copy between parts of a texture that overlap; go through a buffer", where);
  if (to.box.has_rows_as_layers != from.box.has_rows_as_layers) {
    refuse("cannot copy between a texture's rows and another's layers; go through a buffer", where);
  }
  return to.rows.count() != 0;
}

inline cudaError_t copy_in_one_call(const texture_side& to, const texture_side& from, cudaStream_t stream,
                                    source_location where) {
  const array_box& box = to.box.array != nullptr ? to.box : from.box;
  const auto position = [](const array_box& of) {
    const triple at = of.as_cuda_counts(of.origin);
    return cudaPos{at.x, at.y, at.z};
  };
  const auto pointer = [&](const texture_side& side) {
    if (side.box.array != nullptr) return cudaPitchedPtr{};
    const region rows = side.rows.rank == 1 ? side.rows.reshaped(box.sides) : side.rows;
    if (rows.sides.z > 1 && rows.slice_pitch % rows.pitch != 0) {
      refuse(text("cannot copy a texture with slices %zu bytes apart, which is no multiple of the %zu between rows",
                  rows.slice_pitch, rows.pitch),
             where);
    }
    const std::size_t rows_in_slice = rows.sides.z > 1 ? rows.slice_pitch / rows.pitch : rows.sides.y;
    return cudaPitchedPtr{rows.data, rows.pitch, rows.row_bytes(), box.has_rows_as_layers ? 1 : rows_in_slice};
  };
  const triple sides = box.as_cuda_counts(box.sides);
  const cudaMemcpy3DParms copy{
      from.box.array, position(from.box),          pointer(from),    to.box.array, position(to.box),
      pointer(to),    {sides.x, sides.y, sides.z}, cudaMemcpyDefault};
  return cudaMemcpy3DAsync(&copy, stream);
}

/// CUDA refuses a host range that begins in pinned memory and runs past it, so such a copy is cut in two until its
/// parts do not.
// NOLINTNEXTLINE(misc-no-recursion): each level halves the texels.
inline void enqueue_copy(texture_side to, texture_side from, cudaStream_t stream, source_location where) {
  const cudaError_t status = copy_in_one_call(to, from, stream, where);
  if (succeeded(status)) return;
  array_box& box = to.box.array != nullptr ? to.box : from.box;
  texture_side& memory = to.box.array != nullptr ? from : to;
  if (status != cudaErrorInvalidValue || memory.box.array != nullptr || memory.rows.count() == 1 ||
      bytes_of_first_kind(memory.rows, where) == memory.rows.span_bytes()) {
    fail(status, "a copy", where);
  }
  if (memory.rows.rank == 1) memory.rows = memory.rows.reshaped(box.sides);
  memory.rows.rank = 3;
  auto axis = box.sides.y > 1 ? &triple::y : &triple::x;
  if (box.sides.z > 1) axis = &triple::z;
  const std::size_t all = box.sides.*axis;
  region rest = memory.rows;
  memory.rows = rest.take_front(axis, box.sides.*axis = all / 2);
  enqueue_copy(to, from, stream, where);
  memory.rows = rest;
  box.origin.*axis += all / 2;
  box.sides.*axis = all - (all / 2);
  enqueue_copy(to, from, stream, where);
}

/// Blocks if `stream` is null.
inline void copy_texels(const texture_side& to, const texture_side& from, const stream_ref* stream,
                        source_location where) {
  if (!match_sides(to, from, where)) return;
  if (stream != nullptr && is_recording()) note_illegal_in_conditional("copy a texture", where);
  const relaxed_capture_mode relaxed;
  queue_or_block(copy_accesses(to.rows.kind, to.touched(), from.rows, from.touched(), where), stream,
                 to.box.array != nullptr ? to.box.device : from.box.device, "a copy", where,
                 [&](cudaStream_t queue, const blocking_call* call) {
                   if (call != nullptr && from.box.array == nullptr)
                     call->wait();  // The driver may read host memory at once.
                   enqueue_copy(to, from, queue, where);
                 });
}

}  // namespace detail

/// Copies to or from a texture, or a part of one, and waits as memcpy does for buffers. The other side is such a one, a
/// view of the same shape, or as many elements in a row. Throws usage_error if the sizes differ or the sides overlap.
template <class To, class From>
  requires detail::either_has_texels<To, From>
CURAIL_DETAIL_LOCAL void memcpy(To&& to, From&& from, source_location where = source_location::current()) {
  using written = typename detail::as_operand<To>::type;
  using read = typename detail::as_operand<From>::type;
  if constexpr (detail::accepts_operands<false, written, read>) {
    detail::wait_for_own_stream(to, where);
    detail::wait_for_own_stream(from, where);
    detail::copy_texels(detail::side_of(to, cudaStreamLegacy, where), detail::side_of(from, cudaStreamLegacy, where),
                        nullptr, where);
  } else {
    detail::refuse_operands<false, written, read>();
  }
}

/// Queues a copy to or from a texture on the stream. It is ordered as `memcpy_async` is for buffers, and takes and
/// refuses what `memcpy` does.
template <detail::stream_like Stream, class To, class From>
  requires detail::either_has_texels<To, From>
CURAIL_DETAIL_LOCAL void memcpy_async(Stream&& stream, To&& to, From&& from,
                                      source_location where = source_location::current()) {
  using written = typename detail::as_operand<To>::type;
  using read = typename detail::as_operand<From>::type;
  if constexpr (detail::accepts_operands<true, written, read>) {
    const stream_ref queue = stream;
    detail::require_alive(queue, where);
    detail::copy_texels(detail::side_of(to, detail::native(queue), where),
                        detail::side_of(from, detail::native(queue), where), &queue, where);
  } else {
    detail::refuse_operands<true, written, read>();
  }
}

/// Downloads a texture or a part of one, row after row, as memcpy does.
template <detail::texels Texels>
[[nodiscard]] auto to_vector(const Texels& from, source_location where = source_location::current()) {
  std::vector<std::remove_const_t<detail::part_element<const Texels>>> values(from.size());
  curail::memcpy(values, from, where);
  return values;
}

}  // namespace curail::inline CURAIL_DETAIL_ABI
