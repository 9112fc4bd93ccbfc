// Builds error messages. Nothing here runs unless a call has failed.
#pragma once

#include <cstdarg>
#include <cstddef>
#include <cstdio>
#include <curail/core/error.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// A printf-formatted string in a fixed buffer, truncated if too long. Unlike std::string it has no destructor, which
/// keeps failure paths small, and never allocates, so it can report out-of-memory.
class text {
 public:
  [[gnu::cold, gnu::noinline, gnu::format(printf, 2, 3)]] text(const char* pattern, ...) noexcept {
    std::va_list values;
    va_start(values, pattern);
    static_cast<void>(std::vsnprintf(characters_, sizeof characters_, pattern, values));
    va_end(values);
  }

  [[nodiscard]] const char* c_str() const noexcept { return characters_; }

 private:
  char characters_[2048];
};

/// Counts are printed signed, so that a negative one reads as its caller wrote it.
constexpr std::ptrdiff_t to_signed(std::size_t count) noexcept { return static_cast<std::ptrdiff_t>(count); }

/// The first `rank` values with `separator` between them.
[[gnu::cold, gnu::noinline]] inline text axes_text(int rank, const char* separator, std::size_t x, std::size_t y,
                                                   std::size_t z) noexcept {
  if (rank == 1) return text("%td", to_signed(x));
  if (rank == 2) return text("%td%s%td", to_signed(x), separator, to_signed(y));
  return text("%td%s%td%s%td", to_signed(x), separator, to_signed(y), separator, to_signed(z));
}

/// What error::what() returns.
[[gnu::cold, gnu::noinline]] inline text sentence(const text& problem, source_location where) noexcept {
  if (where.line() == 0) return text("curail: %s", problem.c_str());
  return text("curail: %s (%s:%u)", problem.c_str(), where.file_name(), where.line());
}

[[noreturn, gnu::cold, gnu::noinline]] inline void refuse(const text& problem, source_location where) {
  throw usage_error(sentence(problem, where).c_str(), where);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
