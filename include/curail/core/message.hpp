// Builds error messages. Nothing here runs unless a call has failed.
#pragma once

#include <cstdarg>
#include <cstddef>
#include <cstdio>
#include <curail/core/error.hpp>
#include <string>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

[[gnu::cold, gnu::format(printf, 1, 2)]] inline std::string text(const char* pattern, ...) {
  std::va_list values;
  va_start(values, pattern);
  std::string result(static_cast<std::size_t>(std::vsnprintf(nullptr, 0, pattern, values)), '\0');
  va_end(values);
  va_start(values, pattern);
  static_cast<void>(std::vsnprintf(result.data(), result.size() + 1, pattern, values));
  va_end(values);
  return result;
}

/// Counts are printed signed, so that a negative one reads as its caller wrote it.
constexpr std::ptrdiff_t as_written(std::size_t count) noexcept { return static_cast<std::ptrdiff_t>(count); }

/// The first `rank` values with `separator` between them.
[[gnu::cold]] inline std::string axes_text(int rank, const char* separator, std::size_t x, std::size_t y,
                                           std::size_t z) {
  if (rank == 1) return text("%td", as_written(x));
  if (rank == 2) return text("%td%s%td", as_written(x), separator, as_written(y));
  return text("%td%s%td%s%td", as_written(x), separator, as_written(y), separator, as_written(z));
}

/// What error::what() returns.
[[gnu::cold]] inline std::string sentence(const std::string& problem, source_location where) {
  if (where.line() == 0) return text("curail: %s", problem.c_str());
  return text("curail: %s (%s:%u)", problem.c_str(), where.file_name(), where.line());
}

[[noreturn, gnu::cold]] inline void refuse(const std::string& problem, source_location where) {
  throw usage_error(sentence(problem, where), where);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
