// Reads the macros that users define. Each is on when it is empty, ON, TRUE, YES or an expression that is not 0. The
// preprocessor takes a word that it does not know for 0, so any word that does not plainly mean "off" stops the build.
#pragma once

// A missing file stops the compiler at once, where #error would be followed by one error for each throw.
#if !defined(__cpp_exceptions) && !defined(__CUDA_ARCH__)
#include "curail: errors are reported by exceptions; compile this file without -fno-exceptions"
#endif

#include <string_view>

#pragma push_macro("ON")
#pragma push_macro("TRUE")
#pragma push_macro("YES")
#undef ON
#undef TRUE
#undef YES
#define ON 1
#define TRUE 1
#define YES 1

#define CURAIL_DETAIL_IS_ON(value) ((0 - value - 1) == 1 || (value + 0))  // NOLINT(bugprone-macro-parentheses)
#define CURAIL_DETAIL_REQUIRE_OFF(name, value) CURAIL_DETAIL_REQUIRE_OFF_TEXT(#name, value)
#define CURAIL_DETAIL_REQUIRE_OFF_TEXT(name, value)                                                            \
  static_assert(std::string_view(" 0 (0) OFF Off off FALSE False false NO No no N n ").find(" " #value " ") != \
                    std::string_view::npos,                                                                    \
                "curail: " name " is defined as " #value ", which is neither on nor off; use 1 or 0");

#if defined(CURAIL_CHECKED) && CURAIL_DETAIL_IS_ON(CURAIL_CHECKED)
#define CURAIL_DETAIL_WANTS_CHECKS
#elif defined(CURAIL_CHECKED)
CURAIL_DETAIL_REQUIRE_OFF(CURAIL_CHECKED, CURAIL_CHECKED)
#endif

#if defined(CURAIL_TRAP_ON_FAULT) && CURAIL_DETAIL_IS_ON(CURAIL_TRAP_ON_FAULT)
#define CURAIL_DETAIL_WANTS_TRAPS
#elif defined(CURAIL_TRAP_ON_FAULT)
CURAIL_DETAIL_REQUIRE_OFF(CURAIL_TRAP_ON_FAULT, CURAIL_TRAP_ON_FAULT)
#endif

#if defined(CURAIL_RACECHECK) && CURAIL_DETAIL_IS_ON(CURAIL_RACECHECK)
#define CURAIL_DETAIL_WANTS_RACECHECK
#elif defined(CURAIL_RACECHECK)
CURAIL_DETAIL_REQUIRE_OFF(CURAIL_RACECHECK, CURAIL_RACECHECK)
#endif

#pragma pop_macro("ON")
#pragma pop_macro("TRUE")
#pragma pop_macro("YES")
