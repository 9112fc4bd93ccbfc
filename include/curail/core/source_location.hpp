#pragma once

#include <curail/config.hpp>

namespace curail {

/// Like std::source_location, and usable in device code too. A default-constructed one has line 0.
class source_location {
 public:
  constexpr source_location() noexcept = default;

  /// The place of the call. As a default argument, it gives the caller's place.
  [[nodiscard]] __host__ __device__ static constexpr source_location current(
      const char* file = __builtin_FILE(), const char* function = __builtin_FUNCTION(),
      unsigned line = __builtin_LINE()) noexcept {
    source_location where;
    where.file_ = file;
    where.function_ = function;
    where.line_ = line;
    return where;
  }

  /// The source file's path, as the compiler was given it.
  [[nodiscard]] __host__ __device__ constexpr const char* file_name() const noexcept { return file_; }
  /// The enclosing function's name.
  [[nodiscard]] __host__ __device__ constexpr const char* function_name() const noexcept { return function_; }
  /// The line, counted from 1.
  [[nodiscard]] __host__ __device__ constexpr unsigned line() const noexcept { return line_; }

 private:
  const char* file_ = "";
  const char* function_ = "";
  unsigned line_ = 0;
};

}  // namespace curail
