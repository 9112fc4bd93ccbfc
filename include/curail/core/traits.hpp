#pragma once

#include <cstddef>
#include <curail/config.hpp>
#include <type_traits>
#include <utility>

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's names, declared here to spare every file two large headers.
struct __half2;
struct __nv_bfloat162;
// NOLINTEND(bugprone-reserved-identifier)

namespace curail {

/// Whether copying a T's bytes to or from the device copies the T. Specialise it for your own types.
template <class T>
struct is_device_copyable : std::bool_constant<std::is_trivially_copyable_v<T>> {};
/// CUDA's pair of halves is copyable, although it has a copy constructor of its own.
template <>
struct is_device_copyable<__half2> : std::true_type {};
/// CUDA's pair of bfloat16 is copyable, although it has a copy constructor of its own.
template <>
struct is_device_copyable<__nv_bfloat162> : std::true_type {};

}  // namespace curail

namespace curail::inline CURAIL_DETAIL_ABI::detail {

template <class T>
concept device_copyable = is_device_copyable<std::remove_cv_t<T>>::value;

template <class T>
concept integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;

/// An integer, an enumerator or a std::integral_constant. The concept must contain no call, or nvcc reports this line
/// as the source location of a kernel's access.
template <class T>
concept integer_like =
    integer<T> || (std::is_convertible_v<T, std::size_t> && (std::is_enum_v<T> || integer<typename T::value_type>));

/// For a static_assert that fires only when its template is used.
template <class...>
constexpr bool never = false;

template <class...>
constexpr bool compiles_kernels = CURAIL_DETAIL_COMPILES_KERNELS;

template <class...>
constexpr bool is_before_hopper = CURAIL_DETAIL_BEFORE_HOPPER;

/// From's elements can be seen as To's: the same type, perhaps with const or volatile added.
template <class From, class To>
concept viewable_as = std::is_same_v<std::remove_cv_t<From>, std::remove_cv_t<To>> && std::is_convertible_v<From*, To*>;

/// Owners and views declare their kind in a `curail_role` member, which is all that higher layers test.
enum class role { owner, view, host_view };

template <class T>
concept has_role = requires { std::remove_cvref_t<T>::curail_role; };

template <class T>
concept owner = has_role<T> && (std::remove_cvref_t<T>::curail_role == role::owner);

/// An owner or view whose memory a kernel can reach.
template <class T>
concept device_memory = has_role<T> && (std::remove_cvref_t<T>::curail_role != role::host_view);

/// An owner or view with rows.
template <class T>
concept pitched = has_role<T> && requires(T& memory) { memory.pitch_bytes(); };

/// A device_tensor or a tensor_view.
template <class T>
concept tensor = has_role<T> && requires(T& memory) { memory.extents(); };

/// A tensor_view, whose elements may lie in any order.
template <class T>
concept strided = tensor<T> && !owner<T>;

/// An owner or view whose elements are the size() that follow data().
template <class T>
concept dense_device_memory = device_memory<T> && !pitched<T> && !strided<T>;

/// A C array, or anyone else's type with a pointer from data() and a size().
template <class T>
concept host_range = !has_role<T> && (std::is_bounded_array_v<std::remove_reference_t<T>> || requires(T& range) {
  requires std::is_pointer_v<decltype(range.data())>;
  range.size();
});

/// Anything that can be copied to or from.
template <class T>
concept contiguous_memory = has_role<T> || host_range<T>;

/// The first element. An array of arrays counts as one dense range of its innermost elements.
template <contiguous_memory Memory>
constexpr auto* data_of(Memory& memory) noexcept {
  if constexpr (std::rank_v<Memory> > 1) {
    return detail::data_of(memory[0]);
  } else if constexpr (std::is_array_v<Memory>) {
    return +memory;
  } else if constexpr (has_role<Memory>) {
    return memory.curail_data();  // data() would mark the memory as exposed.
  } else {
    return memory.data();
  }
}

/// The element type, const if the memory may only be read.
template <class Memory>
using element_of = std::remove_pointer_t<decltype(detail::data_of(std::declval<Memory&>()))>;

template <class Memory>
using value_of = std::remove_cv_t<element_of<Memory>>;

template <class Memory>
constexpr std::size_t size_of(const Memory& memory) noexcept {
  if constexpr (std::is_array_v<Memory>) {
    return sizeof(Memory) / sizeof(std::remove_all_extents_t<Memory>);
  } else {
    return static_cast<std::size_t>(memory.size());
  }
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
