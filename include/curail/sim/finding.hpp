// A bug that the simulator or the emulator has found, as data.
#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace curail::sim {

/// What sort of bug a finding is.
enum class finding_kind {
  race,            ///< Two threads of a launch use the same memory, one of them writes, and nothing orders them.
  volatile_race,   ///< The same, but both accesses are volatile or atomic, and no loop polls the word.
  stream_race,     ///< The same between two launches, copies or frees, or between a copy and the host.
  uninitialized,   ///< A read of memory that nothing has written.
  invalid_access,  ///< An access outside an allocation, a variable or the stack.
  use_after_free,  ///< An access to memory that has been freed, or that its stream has yet to allocate.
  misaligned,      ///< An access at an address that is no multiple of its size.
  barrier,         ///< The threads of a block wait at different barriers.
  warp_mask,       ///< A warp operation's mask leaves out a lane that calls it.
  deadlock,        ///< Threads wait for something that cannot happen.
  leak,            ///< Memory that the program never freed.
  assertion,       ///< A kernel's `assert` has failed.
  trap,            ///< A kernel has trapped.
  invalid_call,    ///< A launch, copy or release that CUDA refuses, or work that misses a capture.
  fault,           ///< Anything else that stops a kernel.
};

/// A line of the program's source.
struct source_place {
  /// Orders places by file, then by line.
  auto operator<=>(const source_place&) const = default;

  /// "file:line", or else the description.
  [[nodiscard]] std::string text() const { return file.empty() ? description : file + ':' + std::to_string(line); }

  std::string file{};         ///< Empty if the program was built without line information.
  unsigned line = 0;          ///< The line, counted from 1.
  std::string description{};  ///< What is known instead, if there is no file.
};

/// Something that a thread, a runtime call or the host did.
struct finding_step {
  std::string action;                                  ///< Such as "wrote it".
  std::string actor;                                   ///< The name of the kernel, or of the runtime's function.
  source_place place{};                                ///< Where it did so.
  std::optional<std::array<std::size_t, 3>> block{};   ///< The block's index, if it was a kernel.
  std::optional<std::array<std::size_t, 3>> thread{};  ///< The thread's index, if it was a kernel.
};

/// One bug, however many threads and launches have met it.
struct finding {
  finding_kind kind = finding_kind::fault;  ///< What sort of bug it is.
  std::string message{};                    ///< One sentence that says what went wrong.
  std::vector<finding_step> steps{};        ///< In the order in which they happened the first time.
  std::string memory{};                     ///< The variable or allocation, if one is involved.
  std::optional<source_place> allocated{};  ///< Where that memory was allocated, if that is known.
  std::string advice{};                     ///< What usually cures it. It may be empty.
  std::uint64_t count = 1;                  ///< How often it has happened.
};

namespace detail {

/// Takes the vector as a parameter, so that a program with another standard library's fails to link.
[[gnu::visibility("default")]] void move_findings_to(std::vector<finding>& all);

}  // namespace detail
}  // namespace curail::sim
