// Compiled by the host and by NVRTC. The mangled name of curail_signature<...> spells a kernel's parameters and sizes.
#pragma once

#include <curail/config.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// The size of what a view or a pointer refers to, or 0 if that is not known.
template <class Parameter>
constexpr unsigned long pointee_bytes = 0;
template <class View>
  requires requires { sizeof(typename View::element_type); }
constexpr unsigned long pointee_bytes<View> = sizeof(typename View::element_type);
template <class T>
  requires requires { sizeof(T[1]); }
constexpr unsigned long pointee_bytes<T*> = sizeof(T);  // NOLINT(bugprone-sizeof-expression)

template <unsigned long... Bytes>
struct curail_sizes {};

template <class Kernel, class Sizes>
struct curail_signature {};

/// The parameters' sizes are followed by their elements'.
template <class... Parameters>
auto signature_of(void (*kernel)(Parameters...))  // NOLINTNEXTLINE(bugprone-sizeof-expression)
    -> curail_signature<void (*)(Parameters...), curail_sizes<sizeof(Parameters)..., pointee_bytes<Parameters>...>>;

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
