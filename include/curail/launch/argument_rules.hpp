// Which arguments a kernel parameter accepts, and the static_assert for each that it refuses.
#pragma once

#include <cstddef>
#include <curail/core/limits.hpp>
#include <curail/core/traits.hpp>
#include <initializer_list>
#include <limits>
#include <span>
#include <string_view>
#include <type_traits>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {
template <class T>
struct unchecked_pointer {
  T* value;
};
}  // namespace detail

/// Passes a raw pointer to a kernel without asking CUDA whether the device can reach it. That saves a call for each
/// launch, and allows a pointer that the kernel never follows.
template <class T>
[[nodiscard]] constexpr detail::unchecked_pointer<T> unchecked(T* pointer) noexcept {
  return {pointer};
}

namespace detail {

enum class argument_problem {
  none,
  reference_parameter,
  owner_parameter,
  host_memory,
  not_copyable,
  temporary_owner,
  different_element,
  drops_const,
  different_layout,
  different_axes,
  narrowing,
  integer_for_pointer,
  not_convertible,
};

template <class T>
constexpr bool is_unchecked_pointer = false;
template <class T>
constexpr bool is_unchecked_pointer<unchecked_pointer<T>> = true;

/// Views that are trivially copyable, but usually point to host memory.
template <class T>
constexpr bool is_host_view = false;
template <class T, std::size_t Extent>
constexpr bool is_host_view<std::span<T, Extent>> = true;
template <class T>
constexpr bool is_host_view<std::initializer_list<T>> = true;
template <class Char, class Traits>
constexpr bool is_host_view<std::basic_string_view<Char, Traits>> = true;
template <has_role T>
constexpr bool is_host_view<T> = !device_memory<T>;

/// An enumeration converts as its underlying type does.
template <class T>
using number_of = typename std::conditional_t<std::is_enum_v<T>, std::underlying_type<T>, std::type_identity<T>>::type;

/// Whether the conversion narrows. A change of signedness alone is checked at run time.
template <class From, class To>
constexpr bool loses_digits() noexcept {
  if constexpr (std::is_floating_point_v<From> && !std::is_floating_point_v<To>) {
    return true;
  } else if constexpr (integer<From> && integer<To>) {
    return sizeof(To) < sizeof(From);
  } else {
    return std::numeric_limits<To>::digits < std::numeric_limits<From>::digits;
  }
}

template <class From, class To>
constexpr argument_problem element_problem() noexcept {
  if (!std::is_void_v<To> && !std::is_same_v<std::remove_cv_t<From>, std::remove_cv_t<To>>) {
    return argument_problem::different_element;
  }
  return std::is_const_v<From> && !std::is_const_v<To> ? argument_problem::drops_const : argument_problem::none;
}

/// `Argument` is one of curail's owners or views.
template <class Parameter, class Argument>
constexpr argument_problem memory_problem() noexcept {
  if constexpr (owner<Argument> && !std::is_lvalue_reference_v<Argument>) {
    return argument_problem::temporary_owner;
  } else if constexpr (std::is_pointer_v<Parameter>) {
    if (pitched<Argument>) return argument_problem::different_layout;
    if (strided<Argument>) return argument_problem::different_axes;
    return element_problem<element_of<Argument>, std::remove_pointer_t<Parameter>>();
  } else if constexpr (has_role<Parameter>) {
    constexpr argument_problem elements = element_problem<element_of<Argument>, element_of<Parameter>>();
    if (elements != argument_problem::none) return elements;
    if (std::is_convertible_v<Argument, Parameter>) return argument_problem::none;
    return tensor<Parameter> || tensor<Argument> ? argument_problem::different_axes
                                                 : argument_problem::different_layout;
  } else {
    return std::is_convertible_v<Argument, Parameter> ? argument_problem::none : argument_problem::not_convertible;
  }
}

template <class Parameter, class Argument>
constexpr argument_problem value_problem() noexcept {
  using value = std::decay_t<Argument>;
  if constexpr (!std::is_convertible_v<Argument, Parameter>) {
    if constexpr (std::is_pointer_v<value> && std::is_pointer_v<Parameter>) {
      return element_problem<std::remove_pointer_t<value>, std::remove_pointer_t<Parameter>>() ==
                     argument_problem::drops_const
                 ? argument_problem::drops_const
                 : argument_problem::different_element;
    } else {
      return integer<value> && std::is_pointer_v<Parameter> ? argument_problem::integer_for_pointer
                                                            : argument_problem::not_convertible;
    }
  } else if constexpr (std::is_arithmetic_v<number_of<value>> && std::is_arithmetic_v<Parameter>) {
    return loses_digits<number_of<value>, Parameter>() ? argument_problem::narrowing : argument_problem::none;
  } else if constexpr (std::is_arithmetic_v<value>) {  // Into a class, such as __half.
    return (std::is_same_v<Parameter, dim3> ? sizeof(unsigned) : sizeof(Parameter)) < sizeof(value)
               ? argument_problem::narrowing
               : argument_problem::none;
  } else if constexpr (std::is_arithmetic_v<Parameter>) {  // From a class or a pointer.
    constexpr bool exact = !std::is_pointer_v<value> && requires(Argument&& given) { Parameter{given}; };
    return exact ? argument_problem::none : argument_problem::narrowing;
  } else {
    return argument_problem::none;
  }
}

template <class Parameter, class Argument>
constexpr argument_problem find_argument_problem() noexcept {
  using given = std::remove_cvref_t<Argument>;
  // A std::array passes by value, unless the parameter is a pointer or view. A C array is checked as a pointer.
  constexpr bool wants_its_address =
      host_range<given> && !std::is_array_v<given> && (std::is_pointer_v<Parameter> || has_role<Parameter>);
  if constexpr (std::is_reference_v<Parameter>) {
    return argument_problem::reference_parameter;
  } else if constexpr (CURAIL_DETAIL_IS_DEVICE_LAMBDA(Parameter) && std::is_same_v<given, Parameter>) {
    return argument_problem::none;
  } else if constexpr (owner<Parameter>) {
    return argument_problem::owner_parameter;
  } else if constexpr (is_host_view<Parameter> || is_host_view<given> || wants_its_address ||
                       (host_range<given> && !device_copyable<given>)) {
    return argument_problem::host_memory;
  } else if constexpr (!device_copyable<Parameter>) {
    return argument_problem::not_copyable;
  } else if constexpr (device_memory<given>) {
    return memory_problem<Parameter, Argument>();
  } else if constexpr (is_unchecked_pointer<given>) {
    return value_problem<Parameter, decltype(given::value)>();
  } else {
    return value_problem<Parameter, Argument>();
  }
}

/// The compiler's note on this instantiation shows which argument is meant, counted from 1, and its types.
template <argument_problem Problem, std::size_t Position, class Parameter, class Argument>
constexpr void refuse_argument() noexcept {
  static_assert(Problem != argument_problem::reference_parameter,
                "curail: a kernel parameter cannot be a reference, which would refer to host memory; take it by value");
  static_assert(
      Problem != argument_problem::owner_parameter,
      "curail: a kernel cannot own memory; take a device_span, a device_view or a pointer, and pass the owner");
  static_assert(Problem != argument_problem::host_memory,
                "curail: a kernel cannot reach a host container or view; copy it into a device_buffer and pass that");
  static_assert(Problem != argument_problem::not_copyable,
                "curail: a kernel parameter is copied as bytes, so it must be trivially copyable; use a plain struct");
  static_assert(Problem != argument_problem::temporary_owner,
                "curail: a temporary owner gives no view, because its memory is about to be freed; name the owner");
  static_assert(Problem != argument_problem::different_element,
                "curail: the argument's element type is not the parameter's; change one to match the other");
  static_assert(Problem != argument_problem::drops_const,
                "curail: the kernel may write to a const argument; make the parameter's elements const, or pass "
                "writable memory");
  static_assert(Problem != argument_problem::different_layout,
                "curail: the argument's dimensions are not the parameter's; pass device_view(span, shape) for a view, "
                "or data() and pitch_bytes() for a pointer");
  static_assert(Problem != argument_problem::different_axes,
                "curail: the argument's axes are not the parameter's; take a tensor_view of the same rank, and use "
                "select, reshape or tensor_view(span, {extents})");
  static_assert(Problem != argument_problem::narrowing,
                "curail: the argument would lose width or precision; use narrow<T>(n), a literal of the parameter's "
                "type, or a cast");
  static_assert(Problem != argument_problem::integer_for_pointer,
                "curail: an integer is given for a pointer; write nullptr in place of NULL or 0");
  static_assert(Problem != argument_problem::not_convertible,
                "curail: the argument does not convert to the kernel's parameter; check their types and order");
}

template <class... Parameters>
constexpr std::size_t parameter_bytes() noexcept {
  std::size_t total = 0;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a pointer parameter has the size of a pointer.
  ((total = (divide_rounding_up(total, alignof(Parameters)) * alignof(Parameters)) + sizeof(Parameters)), ...);
  return total;
}

}  // namespace detail
}  // namespace curail::inline CURAIL_DETAIL_ABI
