// Reads the macros that users define. Each is on when it is empty, ON, TRUE, YES or an expression that is not 0. The
// preprocessor takes a word that it does not know for 0, so any word that does not plainly mean "off" stops the build.
#pragma once

// A missing file stops the compiler at once, where #error would be followed by one error for each throw.
#if !defined(__cpp_exceptions) && !defined(__CUDA_ARCH__)
#include "curail: errors are reported by exceptions; compile this file without -fno-exceptions"
#endif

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
#define CURAIL_DETAIL_TEXT(...) #__VA_ARGS__
#define CURAIL_DETAIL_REQUIRE_OFF(text, value)                         \
  static_assert(::curail_detail::means_off(CURAIL_DETAIL_TEXT(value)), \
                "curail: " text                                        \
                " is defined as " CURAIL_DETAIL_TEXT(value) ", which is neither on nor off; use 1 or 0");

namespace curail_detail {

constexpr bool is_word(const char* text, const char* lower_case) noexcept {
  while (*lower_case != '\0' && (*text | ' ') == *lower_case) ++text, ++lower_case;
  return (*text == '\0' || *text == ')') && *lower_case == '\0';
}

/// For a value that the preprocessor has taken for 0.
constexpr bool means_off(const char* text) noexcept {
  while (*text == '(' || *text == ' ') ++text;
  for (const char* letter = text; *letter != '\0' && (*letter != ')' || letter[1] != '\0'); ++letter) {
    const bool is_digit = *letter >= '0' && *letter <= '9';
    const bool starts_name = *letter == '_' || ((*letter | ' ') >= 'a' && (*letter | ' ') <= 'z');
    if (!starts_name && (!is_digit || letter == text)) return true;  // A number or an expression.
  }
  return is_word(text, "off") || is_word(text, "false") || is_word(text, "no") || is_word(text, "n");
}

}  // namespace curail_detail

#ifdef CURAIL_CHECKED
#if CURAIL_DETAIL_IS_ON(CURAIL_CHECKED)
#define CURAIL_DETAIL_WANTS_CHECKS
#else
CURAIL_DETAIL_REQUIRE_OFF("CURAIL_CHECKED", CURAIL_CHECKED)
#endif
#endif

#ifdef CURAIL_TRAP_ON_FAULT
#if CURAIL_DETAIL_IS_ON(CURAIL_TRAP_ON_FAULT)
#define CURAIL_DETAIL_WANTS_TRAPS
#else
CURAIL_DETAIL_REQUIRE_OFF("CURAIL_TRAP_ON_FAULT", CURAIL_TRAP_ON_FAULT)
#endif
#endif

#ifdef CURAIL_RACECHECK
#if CURAIL_DETAIL_IS_ON(CURAIL_RACECHECK)
#define CURAIL_DETAIL_WANTS_RACECHECK
#else
CURAIL_DETAIL_REQUIRE_OFF("CURAIL_RACECHECK", CURAIL_RACECHECK)
#endif
#endif

#ifdef CURAIL_SIM_BOOST_CONTEXT
#if CURAIL_DETAIL_IS_ON(CURAIL_SIM_BOOST_CONTEXT)
#define CURAIL_DETAIL_WANTS_BOOST_CONTEXT
#else
CURAIL_DETAIL_REQUIRE_OFF("CURAIL_SIM_BOOST_CONTEXT", CURAIL_SIM_BOOST_CONTEXT)
#endif
#endif

#pragma pop_macro("ON")
#pragma pop_macro("TRUE")
#pragma pop_macro("YES")
