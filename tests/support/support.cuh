#pragma once

#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <curail/curail.hpp>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

namespace cr = curail;

namespace support {

inline bool contains(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

/// Empty if nothing is thrown.
template <class Error, class Call>
std::string message_of(Call call) {
  try {
    call();
  } catch (const Error& failure) {
    return failure.what();
  }
  return {};
}

inline bool says(const std::string& message, std::initializer_list<std::string> parts) {
  bool all = message.starts_with("curail: ");
  for (const std::string& part : parts) all = all && contains(message, part);
  return all;
}

/// How a message names a line of a test.
inline std::string at_line(int line) { return ".cu:" + std::to_string(line) + ")"; }

class generator {
 public:
  explicit generator(std::uint64_t seed) : engine_(seed) {}

  std::size_t between(std::size_t lowest, std::size_t highest) { return lowest + (engine_() % (highest - lowest + 1)); }

  /// Whole numbers below 100, so that sums and products of floats are exact.
  template <class T>
  std::vector<T> values(std::size_t count) {
    std::vector<T> made(count);
    for (T& value : made) value = static_cast<T>(engine_() % 100);
    return made;
  }

 private:
  std::mt19937_64 engine_;
};

/// Collects what the failure handler is given.
class failure_log {
 public:
  failure_log()
      : previous_(
            cr::set_failure_handler([](const cr::error& failure) noexcept { seen.emplace_back(failure.what()); })) {
    seen.clear();
  }
  ~failure_log() { cr::set_failure_handler(previous_); }
  failure_log(const failure_log&) = delete;
  failure_log& operator=(const failure_log&) = delete;

  static inline std::vector<std::string> seen;

 private:
  cr::failure_handler previous_;
};

/// Takes some 30 ms on a GPU, so that whatever fails to wait for it runs first.
template <class T>
__global__ void slow_fill(cr::device_span<T> cells, T value) {
  for (int i = 0; i < 300; ++i) __nanosleep(100'000);
  for (const auto i : cr::grid_stride(cells.size())) cells[i] = value;
}

template <class T>
__global__ void add_to_each(cr::device_span<T> cells, T value) {
  for (const auto i : cr::grid_stride(cells.size())) cells[i] += value;
}

/// An element of a managed or pinned buffer as it is now, whatever work is pending.
template <class Buffer>
auto& peek(Buffer& buffer, std::size_t index = 0) {
  return cr::unordered(buffer).data()[index];
}

}  // namespace support

/// Checks that the expression throws an Error whose message has each of the parts.
#define CHECK_SAYS(Error, expression, ...)                                                       \
  do {                                                                                           \
    const std::string said = support::message_of<Error>([&] { static_cast<void>(expression); }); \
    CHECK_MESSAGE(support::says(said, {__VA_ARGS__}), "it said: ", said);                        \
  } while (false)

#define CHECK_REFUSED(expression, ...) CHECK_SAYS(cr::usage_error, expression, __VA_ARGS__)
