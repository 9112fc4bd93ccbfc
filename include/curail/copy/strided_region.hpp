// Either side of a copy that has a tensor in it, as untyped axes.
#pragma once

#include <cstddef>
#include <curail/copy/region.hpp>
#include <curail/view/tensor_layout.hpp>
#include <type_traits>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

struct strided_region {
  [[nodiscard]] std::size_t count() const noexcept {
    std::size_t product = 1;
    for (int axis = 0; axis < rank; ++axis) product *= sides[axis];
    return product;
  }

  /// The same extents in row-major order, in memory that a kernel can reach.
  [[nodiscard]] strided_region dense_at(char* first) const noexcept {
    strided_region made{first, element_bytes, rank};
    std::size_t step = element_bytes;
    for (int axis = rank - 1; axis >= 0; step *= sides[axis--]) {
      made.sides[axis] = sides[axis];
      made.steps[axis] = static_cast<std::ptrdiff_t>(step);
    }
    return made;
  }

  /// Whether CUDA can copy it without a kernel.
  [[nodiscard]] bool is_regular() const noexcept {
    const strided_region wanted = dense_at(data);
    bool is_dense = true;
    for (int axis = 0; axis < rank; ++axis) is_dense &= sides[axis] == 1 || steps[axis] == wanted.steps[axis];
    return is_dense || is_image;
  }

  /// Requires is_regular().
  [[nodiscard]] region as_rows() const noexcept {
    if (!is_image) return region{data, element_bytes, 1, {}, 0, 0, kind}.reshaped({count(), 1, 1});
    const auto pitch = static_cast<std::size_t>(steps[rank - 2]);
    return {data,  element_bytes,
            rank,  {sides[rank - 1], sides[rank - 2], rank == 3 ? sides[0] : 1},
            pitch, rank == 3 ? static_cast<std::size_t>(steps[0]) : pitch * sides[0],
            kind};
  }

  [[nodiscard]] area touched() const noexcept {
    area_axis axes[most_axes];
    for (int axis = 0; axis < rank; ++axis) axes[axis] = {sides[axis], steps[axis]};
    return strided_area(data, element_bytes, axes, rank);
  }

  /// Splits off and returns the first `length` along an axis.
  strided_region take_front(int axis, std::size_t length) noexcept {
    strided_region front = *this;
    front.sides[axis] = length;
    sides[axis] -= length;
    data += static_cast<std::ptrdiff_t>(length) * steps[axis];
    return front;
  }

  char* data;
  std::size_t element_bytes;
  int rank;
  std::size_t sides[most_axes]{};
  std::ptrdiff_t steps[most_axes]{};  ///< In bytes.
  bool is_image = false;              ///< Rows at a pitch, from a view or buffer that has a shape.
  operand_kind kind{};
};

/// The rank of a tensor or an image, and 0 for flat memory.
template <class Memory>
constexpr int rank_of = 0;
template <class Memory>
  requires(tensor<Memory> || pitched<Memory>)
constexpr int rank_of<Memory> = std::remove_cvref_t<Memory>::rank;

/// An image's extents are in the order z, y, x.
template <class Memory>
extents<rank_of<Memory>> extents_of(const Memory& memory) noexcept {
  if constexpr (tensor<Memory>) {
    return memory.extents();
  } else if constexpr (Memory::rank == 2) {
    return {memory.shape().y, memory.shape().x};
  } else {
    return {memory.shape().z, memory.shape().y, memory.shape().x};
  }
}

/// The extents of a copy with a tensor on one side. Throws usage_error unless the other side has them too, or is flat
/// and has as many elements.
template <class To, class From>
auto common_extents(const To& to, const From& from, source_location where) {
  const auto describe = []<class Memory>(const Memory& memory) {
    if constexpr (rank_of<Memory> == 0) {
      return text("%td elements", to_signed(detail::size_of(memory)));
    } else {
      return text("extents %s", list_text(extents_of(memory).values, rank_of<Memory>).c_str());
    }
  };
  bool is_same = detail::size_of(to) == detail::size_of(from);
  if constexpr (rank_of<To> != 0 && rank_of<From> != 0) is_same = extents_of(to) == extents_of(from);
  if (!is_same) {
    refuse(text("cannot copy %s into %s: they must be equal; slice, permute or reshape one side",
                describe(from).c_str(), describe(to).c_str()),
           where);
  }
  if constexpr (rank_of<To> != 0) {
    return extents_of(to);
  } else {
    return extents_of(from);
  }
}

/// `checked` comes from usable_region, which has resolved a __device__ variable to its device address.
template <class Memory, int Rank>
strided_region strided_region_of([[maybe_unused]] const Memory& memory, const region& checked,
                                 const extents<Rank>& sides) noexcept {
  strided_region made{checked.data, checked.element_bytes, Rank};
  for (int axis = 0; axis < Rank; ++axis) made.sides[axis] = sides[axis];
  made = made.dense_at(made.data);
  if constexpr (strided<Memory>) {
    for (int axis = 0; axis < Rank; ++axis) {  // The stride of an axis with one element may be anything.
      if (sides[axis] > 1 && checked.count() != 0)
        made.steps[axis] = memory.stride(axis) * to_signed(made.element_bytes);
    }
  } else if constexpr (pitched<Memory>) {
    made.steps[0] = to_signed(checked.slice_pitch);
    made.steps[Rank - 2] = to_signed(checked.pitch);
    made.is_image = true;
  }
  made.kind = checked.kind;
  return made;
}

/// Calls work(to, from) on parts of at most `most_bytes`, or of one element. Parts of a regular side are regular.
template <class Work>
// NOLINTNEXTLINE(misc-no-recursion): each level halves the elements.
void in_pieces(strided_region to, strided_region from, std::size_t most_bytes, const Work& work) {
  while (to.count() > 1 && product_exceeds(to.count(), to.element_bytes, most_bytes)) {
    int axis = 0;
    while (to.sides[axis] == 1) ++axis;
    const std::size_t half = to.sides[axis] / 2;
    const std::size_t length = half < 128 ? half : half / 128 * 128;  // Keeps the second part as aligned as the first.
    in_pieces(to.take_front(axis, length), from.take_front(axis, length), most_bytes, work);
  }
  work(to, from);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
