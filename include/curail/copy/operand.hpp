// Checks on the operands of owners, copies and fills: types at compile time, memory at run time.
#pragma once

#include <curail/copy/bare_symbol.hpp>
#include <curail/copy/strided_region.hpp>
#include <curail/core/traits.hpp>
#include <curail/order/memory_checks.hpp>
#include <curail/order/variables.hpp>
#include <span>
#include <type_traits>

#if CURAIL_DETAIL_CHECKED
#include <curail/checked/checked_graph.hpp>
#endif

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Instantiated once for each T, so one bad element type is one error however many functions meet it.
template <class T>
void check_element_type() noexcept {
  static_assert(device_copyable<T>,
                "curail: elements are copied as bytes, so they must be trivially copyable; use a plain struct, or "
                "specialise curail::is_device_copyable");
  static_assert(!device_copyable<T> || std::is_same_v<T, std::remove_cv_t<T>>,
                "curail: an owner's elements are not const; make the owner const instead");
}

template <class T>
constexpr void refuse_host_access() noexcept {
  static_assert(never<T>,
                "curail: the host cannot index device memory; use to_vector() or memcpy, or a managed_buffer");
}

/// The memory outlives the expression that names it.
template <class Operand>
concept lasting = std::is_lvalue_reference_v<Operand> || (has_role<Operand> && !owner<Operand>) ||
                  std::ranges::enable_borrowed_range<std::remove_cvref_t<Operand>>;

enum class operand_problem {
  none,
  not_memory,
  different_types,
  different_ranks,
  const_destination,
  not_copyable,
  temporary
};

template <bool Async, class To, class From>
constexpr operand_problem find_operand_problem() noexcept {
  if constexpr (!contiguous_memory<To> || !contiguous_memory<From>) {
    return operand_problem::not_memory;
  } else if constexpr (!std::is_same_v<value_of<To>, value_of<From>>) {
    return operand_problem::different_types;
  } else if constexpr ((tensor<To> || tensor<From>) && rank_of<To> != 0 && rank_of<From> != 0 &&
                       rank_of<To> != rank_of<From>) {
    return operand_problem::different_ranks;
  } else if constexpr (std::is_const_v<element_of<To>>) {
    return operand_problem::const_destination;
  } else if constexpr (!device_copyable<value_of<To>>) {
    return operand_problem::not_copyable;
  } else {
    return lasting<To> && (!Async || lasting<From>) ? operand_problem::none : operand_problem::temporary;
  }
}

template <bool Async, class To, class From = To>
constexpr bool accepts_operands = find_operand_problem<Async, To, From>() == operand_problem::none;

template <bool Async, class To, class From = To>
constexpr void refuse_operands() noexcept {
  constexpr operand_problem problem = find_operand_problem<Async, To, From>();
  static_assert(problem != operand_problem::not_memory,
                "curail: each side of a copy or fill is an owner, a view or a contiguous host range; wrap a pointer "
                "in device_span or std::span");
  static_assert(problem != operand_problem::different_types,
                "curail: a copy needs one element type on both sides; convert on the host or in a kernel");
  static_assert(problem != operand_problem::different_ranks,
                "curail: a copy between tensors needs one rank on both sides; use select or reshape");
  static_assert(problem != operand_problem::const_destination,
                "curail: the destination is const; it comes first, and must be writable");
  static_assert(problem != operand_problem::temporary,
                "curail: a temporary is gone before the copied data can be used; name it, and keep it until the wait");
  if constexpr (problem == operand_problem::not_copyable) check_element_type<value_of<To>>();
}

inline void require_usable_operand(const tagged_range& range, cudaStream_t stream, source_location where) {
  text problem("%s", "");
  if (!is_usable(range, stream, problem, where)) refuse(text("the view %s", problem.c_str()), where);
}

[[gnu::noinline]] CURAIL_DETAIL_LOCAL inline void resolve_host_range(region& whole, cudaStream_t stream,
                                                                     source_location where) {
  if (whole.count() == 0) return;
  view_tag& tag = whole.kind.tag;
  if (char* const on_device = device_address_if_symbol(whole.data, where); on_device != whole.data) {
    whole.data = on_device;
    whole.kind.is_host_range = false;
    tag = tag.is_unordered() ? variables_tag(where).as_unordered() : variables_tag(where);
  }
  if (tag.is_owned()) require_usable_operand({whole.data, whole.span_bytes(), tag}, stream, where);
}

inline namespace CURAIL_DETAIL_MODE {

/// Throws usage_error unless work on the stream can use the memory. Skips the check for ordinary owners.
template <class Memory>
CURAIL_DETAIL_LOCAL region usable_region(Memory& memory, [[maybe_unused]] cudaStream_t stream,
                                         [[maybe_unused]] source_location where) {
  region whole = region_of(memory);
  if constexpr (device_memory<Memory>) {
    if constexpr (!owner<Memory> || requires { memory.stream(); })
      require_usable_operand(range_of(memory), stream, where);
    if constexpr (is_checked) note_use(range_of(memory), where);
  } else if constexpr (!requires { memory.get_allocator(); }) {
    resolve_host_range(whole, stream, where);
  }
  return whole;
}

}  // namespace CURAIL_DETAIL_MODE
}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
