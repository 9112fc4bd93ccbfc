// Picks one kernel from an overloaded or template name, so that it launches without a cast. C++ does that only by
// converting the name to a known pointer type, so this offers the signatures that the arguments suggest. None of it is
// instantiated for a name that means one function.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/launch/argument_rules.hpp>
#include <curail/launch/picked_kernel.hpp>
#include <curail/view/device_view.hpp>
#include <type_traits>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_MODE {

/// The parameter types that suit an argument: its own, and the same with const elements.
template <class Own, class Constant = Own>
struct forms {
  using own = Own;
  using constant = Constant;
  static constexpr bool has_choice = !std::is_same_v<Own, Constant>;
};

/// The forms of one argument, for a kernel that takes pointers if `Pointers`, and otherwise views.
template <bool Pointers, class Argument>
constexpr auto forms_of() noexcept {
  using given = std::decay_t<Argument>;
  if constexpr (std::is_pointer_v<given>) {
    return forms<given, const std::remove_pointer_t<given>*>();
  } else if constexpr (is_unchecked_pointer<given>) {
    return forms_of<Pointers, decltype(given::value)>();
  } else if constexpr (requires { typename given::curail_parameter; }) {
    return forms<typename given::curail_parameter>();
  } else if constexpr (strided<given> || (tensor<given> && !Pointers)) {
    return forms<typename given::template curail_view_of<element_of<Argument>>,
                 typename given::template curail_view_of<const element_of<Argument>>>();
  } else if constexpr (!device_memory<given>) {
    return forms<given>();
  } else if constexpr (pitched<given>) {
    return forms<device_view<element_of<Argument>, given::rank>,
                 device_view<const element_of<Argument>, given::rank>>();
  } else if constexpr (Pointers || !requires(given& memory) { memory.empty(); }) {  // A device_value has no view.
    return forms<element_of<Argument>*, const element_of<Argument>*>();
  } else {
    return forms<device_span<element_of<Argument>>, device_span<const element_of<Argument>>>();
  }
}

/// Bit masks of the arguments that a kernel may take as const. There are too many to try them all, so this lists those
/// with the fewest transitions between const and non-const, up to `Room`: inputs before outputs is one transition. The
/// first mask has no const.
template <std::size_t Room>
struct const_patterns {
  template <std::size_t Count>
  constexpr explicit const_patterns(const bool (&has_choice)[Count]) noexcept {
    std::uint64_t choices = 0;
    for (std::size_t index = 0; index < smaller(Count, 64); ++index) {
      choices |= std::uint64_t{has_choice[index]} << index;
    }
    masks[size++] = 0;
    if (choices != 0) masks[size++] = choices;
    // Each round adds one transition after a pattern's last.
    std::uint64_t open[Room]{choices & (choices - 1), choices & (choices - 1)};
    for (std::size_t first = 0, last = size; first != last; first = last, last = size) {
      for (std::size_t pattern = first; pattern < last; ++pattern) {
        for (std::uint64_t rest = open[pattern]; rest != 0; rest &= rest - 1) {
          if (size == Room) {
            size = last;
            return;
          }
          open[size] = rest & (rest - 1);
          masks[size++] = masks[pattern] ^ rest;
        }
      }
    }
  }

  std::uint64_t masks[Room]{};
  std::size_t size = 0;
};

template <std::size_t Index>
constexpr std::uint64_t bit = Index < 64 ? std::uint64_t{1} << Index % 64 : 0;

template <bool Constant>
struct choose {
  template <class Forms>
  using from = typename Forms::own;
};
template <>
struct choose<true> {
  template <class Forms>
  using from = typename Forms::constant;
};

template <class... Parameters>
struct signature {
  using plain = void (*)(Parameters...);
  template <class Block>
  using after = void (*)(Block, Parameters...);
};

template <class Indices, class... Forms>
struct parameter_list;
template <std::size_t... Index, class... Forms>
struct parameter_list<std::index_sequence<Index...>, Forms...> {
  template <std::uint64_t Mask>
  struct with_mask {
    using type = signature<typename choose<(Mask & bit<Index>) != 0>::template from<Forms>...>;
  };
};

/// A placeholder parameter type, which disables an unused constructor.
template <std::size_t Index>
struct no_offer {};

/// The signatures for a launch: views or pointers, without block<...> and with it, in each pattern of const.
template <class Block, class... Arguments>
struct offers {
  template <bool Pointers>
  using parameters =
      parameter_list<std::index_sequence_for<Arguments...>, decltype(forms_of<Pointers, Arguments>())...>;

  using as_views = parameters<false>;
  using as_pointers = parameters<true>;
  template <std::size_t Kind, std::uint64_t Mask>
  using signature_of = typename std::conditional_t<Kind == 0, as_views, as_pointers>::template with_mask<Mask>::type;

  static constexpr bool has_choice[] = {decltype(forms_of<false, Arguments>())::has_choice..., false};
  static constexpr const_patterns<128> patterns{has_choice};
  static constexpr std::size_t kinds = std::is_same_v<as_views, as_pointers> ? 1 : 2;
  static constexpr std::size_t plain_count = kinds * (patterns.size - 1);
  static constexpr std::size_t count = std::is_void_v<Block> ? plain_count : 2 * plain_count;

  /// The four signatures that add no const.
  template <std::size_t Index>
  static auto exact() noexcept {
    if constexpr (Index % 2 >= kinds || (Index >= 2 && std::is_void_v<Block>)) {
      return no_offer<Index>();
    } else if constexpr (Index < 2) {
      return typename signature_of<Index % 2, 0>::plain();
    } else {
      return typename signature_of<Index % 2, 0>::template after<Block>();
    }
  }

  template <std::size_t Index, int Part = int{Index >= plain_count} + int{Index >= count}>
  struct with_const : std::type_identity<no_offer<Index + 4>> {};
  template <std::size_t Index>
  struct with_const<Index, 0> {
    using type = typename signature_of<Index % kinds, patterns.masks[(Index / kinds) + 1]>::plain;
  };
  template <std::size_t Index>
  struct with_const<Index, 1> {
    using type = typename signature_of<Index % kinds,
                                       patterns.masks[((Index - plain_count) / kinds) + 1]>::template after<Block>;
  };
};

/// The four types that a kernel's first parameter may have.
template <std::size_t Index, class First = no_offer<0>, class... Others>
auto first_parameter() noexcept {
  using as_view = decltype(forms_of<false, First>());
  using wanted = decltype(forms_of<Index % 2 != 0, First>());
  if constexpr ((Index % 2 != 0 && std::is_same_v<wanted, as_view>) || (Index >= 2 && !wanted::has_choice)) {
    return std::type_identity<no_offer<Index + 1>>();
  } else {
    return std::type_identity<typename choose<(Index >= 2)>::template from<wanted>>();
  }
}

/// One constructor for each signature that adds const, from `First` on. A launch inherits only the pages of 64 that it
/// needs; otherwise every file would spend a sixth of its compile time parsing hundreds of constructors.
template <class Picked, class Offers, std::size_t First = 0, bool = (First < Offers::count)>
class CURAIL_DETAIL_LOCAL offer_page : public Picked {
 protected:
  template <class Kernel>
  offer_page(std::in_place_t /*tag*/, Kernel kernel, source_location at) noexcept : Picked(kernel, at) {}
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are numbers.
// clang-format off
#define CURAIL_DETAIL_TAKE source_location at = source_location::current()) noexcept : base(std::in_place, kernel, at) {}
#define CURAIL_DETAIL_1(index) template <class = void> offer_page(offer<index> kernel, CURAIL_DETAIL_TAKE
#define CURAIL_DETAIL_4(at) CURAIL_DETAIL_1(at) CURAIL_DETAIL_1(at + 1) CURAIL_DETAIL_1(at + 2) CURAIL_DETAIL_1(at + 3)
#define CURAIL_DETAIL_16(at) CURAIL_DETAIL_4(at) CURAIL_DETAIL_4(at + 4) CURAIL_DETAIL_4(at + 8) CURAIL_DETAIL_4(at + 12)
#define CURAIL_DETAIL_EXACT(index) kernel_picker(decltype(offers<Block, Arguments...>::template exact<index>()) kernel, CURAIL_DETAIL_TAKE
#define CURAIL_DETAIL_BY_FIRST(index) template <class Void, class... Others> kernel_picker(Void (*kernel)(first<index>, Others...), CURAIL_DETAIL_TAKE

template <class Picked, class Offers, std::size_t First>
class CURAIL_DETAIL_LOCAL offer_page<Picked, Offers, First, true> : public offer_page<Picked, Offers, First + 64> {
  using base = offer_page<Picked, Offers, First + 64>;
  template <std::size_t Index> using offer = typename Offers::template with_const<First + Index>::type;

 public:
  using base::base;
  CURAIL_DETAIL_16(0) CURAIL_DETAIL_16(16) CURAIL_DETAIL_16(32) CURAIL_DETAIL_16(48)
};

/// The constructors rank as overload resolution ranks them: a plain function, then the more specialised template. So a
/// kernel template gets T, and not const T, where both would do, and the first parameter alone decides only among
/// overloads whose other arguments need converting.
template <class Block, class... Arguments>
class CURAIL_DETAIL_LOCAL kernel_picker : public offer_page<picked_kernel<Block, Arguments...>, offers<Block, Arguments...>> {
  using base = offer_page<picked_kernel<Block, Arguments...>, offers<Block, Arguments...>>;
  template <std::size_t Index> using first = typename decltype(first_parameter<Index, Arguments...>())::type;

 public:
  using base::base;
  CURAIL_DETAIL_EXACT(0) CURAIL_DETAIL_EXACT(1) CURAIL_DETAIL_EXACT(2) CURAIL_DETAIL_EXACT(3)
  CURAIL_DETAIL_BY_FIRST(0) CURAIL_DETAIL_BY_FIRST(1) CURAIL_DETAIL_BY_FIRST(2) CURAIL_DETAIL_BY_FIRST(3)
};
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)
#undef CURAIL_DETAIL_BY_FIRST
#undef CURAIL_DETAIL_EXACT
#undef CURAIL_DETAIL_16
#undef CURAIL_DETAIL_4
#undef CURAIL_DETAIL_1
#undef CURAIL_DETAIL_TAKE

template <class Kernel>
constexpr bool is_kernel_picker = false;
template <class Block, class... Arguments>
constexpr bool is_kernel_picker<kernel_picker<Block, Arguments...>> = true;

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail::inline CURAIL_DETAIL_MODE
