// Picks one kernel from an overloaded or template name, so that it launches without a cast. C++ does that only by
// converting the name to a known pointer type, so this offers every signature that the arguments suggest. None of it is
// instantiated for a name that means one function.
#pragma once

#include <curail/launch/argument_rules.hpp>
#include <curail/launch/config.hpp>
#include <curail/view/device_view.hpp>
#include <type_traits>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

template <class... Types>
struct list {};

template <class... Left, class... Right>
list<Left..., Right...> operator+(list<Left...>, list<Right...>);

/// Form<T> and Form<const T>, or only the second if T is const already.
template <template <class> class Form, class T>
using with_and_without_const = std::conditional_t<std::is_const_v<T>, list<Form<T>>, list<Form<T>, Form<const T>>>;

/// The parameter types that suit an argument, its own first, in a kernel that takes views or in one that takes
/// pointers.
template <bool Pointers, class Argument>
constexpr auto forms_of() noexcept {
  using given = std::decay_t<Argument>;
  if constexpr (std::is_pointer_v<given>) {
    return with_and_without_const<std::add_pointer_t, std::remove_pointer_t<given>>();
  } else if constexpr (is_unchecked_pointer<given>) {
    return forms_of<Pointers, decltype(given::value)>();
  } else if constexpr (!device_memory<given>) {
    return list<given>();
  } else if constexpr (pitched<given>) {
    using element = element_of<Argument>;
    using readable = list<device_view<const element, given::rank>>;
    return std::conditional_t<std::is_const_v<element>, readable,
                              decltype(list<device_view<element, given::rank>>() + readable())>();
  } else if constexpr (Pointers || !requires(given& memory) { memory.empty(); }) {  // A device_value has no view.
    return with_and_without_const<std::add_pointer_t, element_of<Argument>>();
  } else {
    return with_and_without_const<device_span, element_of<Argument>>();
  }
}

/// Every signature that continues `Chosen` with one form from each list.
template <class Chosen, class... Lists>
struct signatures;
template <class... Chosen>
struct signatures<list<Chosen...>> {
  using type = list<void (*)(Chosen...)>;
};
template <class... Chosen, class... Forms, class... Lists>
struct signatures<list<Chosen...>, list<Forms...>, Lists...> {
  using type = decltype((list<>() + ... + typename signatures<list<Chosen..., Forms>, Lists...>::type()));
};

template <class Left, class Right>
using both = std::conditional_t<std::is_same_v<Left, Right>, Left, decltype(Left() + Right())>;

template <class Prefix, class... Arguments>
using signatures_for = both<typename signatures<Prefix, decltype(forms_of<false, Arguments>())...>::type,
                            typename signatures<Prefix, decltype(forms_of<true, Arguments>())...>::type>;

template <class Block, class... Parameters, class... Arguments>
CURAIL_DETAIL_LOCAL void launch_function(const launch_plan& plan, void (*kernel)(Parameters...),
                                         Arguments&&... arguments);

/// The kernel that was picked, and the launch for its type.
template <class Block, class... Arguments>
struct picked_kernel {
  template <class Signature>
  CURAIL_DETAIL_LOCAL void pick(Signature picked) noexcept {
    kernel = reinterpret_cast<void (*)()>(picked);
    launch = launch_as<Signature>;
  }

  template <class Signature>
  CURAIL_DETAIL_LOCAL static void launch_as(const launch_plan& plan, void (*erased)(), Arguments&&... arguments) {
    detail::launch_function<Block>(plan, reinterpret_cast<Signature>(erased), std::forward<Arguments>(arguments)...);
  }

  void (*kernel)() = nullptr;
  void (*launch)(const launch_plan&, void (*)(), Arguments&&...) = nullptr;
};

template <class T>
constexpr int const_elements = std::is_const_v<std::remove_pointer_t<T>> ? 1 : 0;
template <has_role T>
constexpr int const_elements<T> = std::is_const_v<element_of<T>> ? 1 : 0;

template <class First, class... Others>
First first_of(list<First, Others...>);

template <class Picked, class Signature>
constexpr bool adds_const = false;
template <class Block, class... Arguments, class... Parameters>
constexpr bool adds_const<picked_kernel<Block, Arguments...>, void (*)(Parameters...)> =
    (const_elements<Parameters> + ... + 0) >  // NOLINT(misc-redundant-expression): only for empty packs.
    (const_elements<decltype(first_of(forms_of<false, Arguments>()))> + ... + 0);

// The three kinds of constructor rank as overload resolution ranks them: a plain function, then the more specialised
// template. So a kernel template gets T, and not const T, where both would do.
template <class Picked, class Signature, bool = adds_const<Picked, Signature>>
struct by_signature : virtual Picked {
  by_signature() noexcept = default;
  CURAIL_DETAIL_LOCAL by_signature(Signature picked) noexcept { this->pick(picked); }
};
template <class Picked, class... Parameters>
struct by_signature<Picked, void (*)(Parameters...), true> : virtual Picked {
  by_signature() noexcept = default;
  template <class Void = void>
  CURAIL_DETAIL_LOCAL by_signature(Void (*picked)(Parameters...)) noexcept {
    this->pick(picked);
  }
};

/// Serves overloads whose other arguments need converting.
template <class Picked, class First>
struct by_first_parameter : virtual Picked {
  by_first_parameter() noexcept = default;
  template <class Void, class... Others>
  CURAIL_DETAIL_LOCAL by_first_parameter(Void (*picked)(First, Others...)) noexcept {
    this->pick(picked);
  }
};

template <class Picked, class Signatures, class Firsts>
struct kernel_picker;
template <class Picked, class... Signatures, class... Firsts>
struct kernel_picker<Picked, list<Signatures...>, list<Firsts...>> : by_signature<Picked, Signatures>...,
                                                                     by_first_parameter<Picked, Firsts>... {
  using by_signature<Picked, Signatures>::by_signature...;
  using by_first_parameter<Picked, Firsts>::by_first_parameter...;
};

template <class Block, class... Arguments>
struct picker_for {
  using type = kernel_picker<picked_kernel<Block>, list<void (*)()>, list<>>;
};
template <class Block, class First, class... Others>
struct picker_for<Block, First, Others...> {
  using prefix = std::conditional_t<std::is_void_v<Block>, list<>, list<Block>>;
  using type = kernel_picker<picked_kernel<Block, First, Others...>,
                             both<signatures_for<list<>, First, Others...>, signatures_for<prefix, First, Others...>>,
                             both<decltype(forms_of<false, First>()), decltype(forms_of<true, First>())>>;
};

/// launch's kernel type when none can be deduced.
template <class Block, class... Arguments>
using overloaded_kernel = typename picker_for<Block, Arguments...>::type;

template <class Kernel>
constexpr bool is_overloaded_kernel = false;
template <class Picked, class Signatures, class Firsts>
constexpr bool is_overloaded_kernel<kernel_picker<Picked, Signatures, Firsts>> = true;

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
