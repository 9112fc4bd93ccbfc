// Addresses for a program's memory. They lie far apart, and come round again only when all have been used, so an
// overrun or a stale pointer meets no other allocation.
#pragma once

#include <sys/mman.h>

#include <csignal>
#include <curail/sim/model/memory.hpp>
#include <string_view>

#include "report/journal.hpp"
#include "state/lanes.hpp"

namespace curail::emulator {

namespace model = sim::detail;

class address_space {
 public:
  /// Between two allocations, at least.
  static constexpr std::size_t gap = 64 << 10;

  constexpr explicit address_space(int rights) noexcept : rights_(rights) {}

  [[nodiscard]] bool holds(u64 address) const noexcept { return address - first_ < bytes_; }

  /// Throws a refusal if there is no room. The model must be locked.
  char* reserve(std::size_t wanted) {
    if (bytes_ == 0) map();
    for (unsigned rounds = 0; rounds < 2;) {
      const u64 start = round_up(next_, u64{4096}) + gap;
      if (start + wanted + gap > first_ + bytes_) {
        next_ = first_;
        ++rounds;
      } else if (const auto last = model::allocation_below(start + wanted + gap - 1);
                 last != nullptr && model::address_of(last->data) + last->bytes > next_) {
        next_ = model::address_of(last->data) + last->bytes;
      } else {
        next_ = start + wanted;
        return reinterpret_cast<char*>(start);  // NOLINT(performance-no-int-to-ptr)
      }
    }
    throw model::refusal{model::status::out_of_memory};
  }

 private:
  void map() {
    void* range = MAP_FAILED;
    std::size_t size = std::size_t{1} << 39;
    while (range == MAP_FAILED && (size /= 2) >= 64 * gap) {  // ulimit -v may allow less.
      range = mmap(nullptr, size, rights_, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    }
    if (range == MAP_FAILED) give_up("the host has no address space left for device memory");
    madvise(range, size, MADV_NOHUGEPAGE);  // Or the gaps would take room.
    madvise(range, size, MADV_DONTDUMP);
    next_ = first_ = model::address_of(range);
    bytes_ = size;
  }

  int rights_;
  u64 first_ = 0, bytes_ = 0, next_ = 0;
};

/// Nothing can be read at these, so host code that uses one crashes, as it would beside a GPU.
inline constinit address_space device_addresses(PROT_NONE);

/// For managed and pinned memory.
inline constinit address_space host_addresses(PROT_READ | PROT_WRITE);

inline void explain_crash(int signal, siginfo_t* cause, void* /*context*/) {
  constexpr std::string_view message =
      "curail-run: host code used device memory; copy it with cudaMemcpy, or use managed memory\n";
  if (cause->si_code > 0 && device_addresses.holds(model::address_of(cause->si_addr))) {
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  }
  static_cast<void>(std::raise(signal));
}

/// A program's own handler stays.
inline bool explain_crashes() noexcept {
  struct sigaction action{};
  if (sigaction(SIGSEGV, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return false;
  action.sa_sigaction = explain_crash;
  action.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND);
  return sigaction(SIGSEGV, &action, nullptr) == 0;
}

inline void give_address(model::allocation& memory) {
  if (memory.kind == model::memory_kind::device) {
    [[maybe_unused]] static const bool explains = explain_crashes();
    memory.data = device_addresses.reserve(memory.bytes);
    return;
  }
  memory.storage = memory.data = host_addresses.reserve(memory.bytes);
  memory.release_storage = [](void* storage, std::size_t bytes) { madvise(storage, bytes, MADV_DONTNEED); };
}

}  // namespace curail::emulator
