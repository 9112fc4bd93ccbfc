// Addresses for device memory. Nothing is mapped at them, so host code that uses one crashes, as it would beside a GPU.
#pragma once

#include <sys/mman.h>

#include <csignal>
#include <curail/sim/model/memory.hpp>
#include <string_view>

#include "common/settings.hpp"
#include "state/lanes.hpp"

namespace curail::emulator {

namespace model = sim::detail;

class address_space {
 public:
  /// Between two allocations, at least.
  static constexpr std::size_t gap = 64 << 10;

  static bool holds(u64 address) noexcept { return address - first < bytes; }

  /// Goes round the whole space before it gives an address again. Null if there is no room. The model must be locked.
  static void* reserve(std::size_t wanted) {
    if (bytes == 0) map();
    for (unsigned rounds = 0; rounds < 2;) {
      const u64 start = round_up(next, u64{4096}) + gap;
      if (start + wanted + gap > first + bytes) {
        next = first;
        ++rounds;
      } else if (const auto last = model::allocation_below(start + wanted + gap - 1);
                 last != nullptr && model::address_of(last->data) + last->bytes > next) {
        next = model::address_of(last->data) + last->bytes;
      } else {
        next = start + wanted;
        return reinterpret_cast<void*>(start);  // NOLINT(performance-no-int-to-ptr)
      }
    }
    return nullptr;
  }

 private:
  static void map() {
    void* range = MAP_FAILED;
    std::size_t size = std::size_t{1} << 39;
    while (range == MAP_FAILED && (size /= 2) >= 64 * gap) {  // ulimit -v may allow less.
      range = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    }
    if (range == MAP_FAILED) give_up("the host has no address space left for device memory");
    next = first = model::address_of(range);
    bytes = size;

    struct sigaction action{};
    if (sigaction(SIGSEGV, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return;
    action.sa_sigaction = explain_crash;
    action.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND);
    sigaction(SIGSEGV, &action, nullptr);
  }

  static void explain_crash(int signal, siginfo_t* cause, void* /*context*/) {
    constexpr std::string_view message =
        "curail-run: host code used device memory; copy it with cudaMemcpy, or use managed memory\n";
    if (cause->si_code > 0 && holds(model::address_of(cause->si_addr))) {
      [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
    }
    static_cast<void>(std::raise(signal));
  }

  static inline u64 first = 0, bytes = 0, next = 0;
};

}  // namespace curail::emulator
