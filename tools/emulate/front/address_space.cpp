#include "emulate/front/address_space.hpp"

#include <csignal>

#include "report/journal.hpp"

namespace curail::tools::emulate {
namespace {

void explain_crash(int signal, siginfo_t* cause, void* /*context*/) {
  constexpr std::string_view message =
      "curail-run: host code used device memory; copy it with cudaMemcpy, or use managed memory\n";
  if (cause->si_code > 0 && device_addresses.holds(device::address_of(cause->si_addr))) {
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  }
  static_cast<void>(std::raise(signal));
}

/// Installs the SIGSEGV handler, unless the program has its own.
bool explain_crashes() noexcept {
  struct sigaction action{};
  if (sigaction(SIGSEGV, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return false;
  action.sa_sigaction = explain_crash;
  action.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND);
  return sigaction(SIGSEGV, &action, nullptr) == 0;
}

}  // namespace

char* address_space::reserve(std::size_t wanted) {
  if (bytes_ == 0) map();
  for (unsigned rounds = 0; rounds < 2;) {
    const u64 start = round_up(next_, u64{4096}) + gap;
    if (start + wanted + gap > first_ + bytes_) {
      next_ = first_;
      ++rounds;
    } else if (const auto last = device::allocation_below(start + wanted + gap - 1);
               last != nullptr && device::address_of(last->data) + last->bytes > next_) {
      next_ = device::address_of(last->data) + last->bytes;
    } else {
      next_ = start + wanted;
      return reinterpret_cast<char*>(start);  // NOLINT(performance-no-int-to-ptr)
    }
  }
  throw device::refusal{device::status::out_of_memory};
}

void address_space::map() {
  void* range = MAP_FAILED;
  std::size_t size = std::size_t{1} << 39;
  while (range == MAP_FAILED && (size /= 2) >= 64 * gap) {  // ulimit -v may allow less.
    range = mmap(nullptr, size, rights_, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  }
  if (range == MAP_FAILED) give_up("the host has no address space left for device memory");
  madvise(range, size, MADV_NOHUGEPAGE);  // Huge pages would commit memory for the gaps.
  madvise(range, size, MADV_DONTDUMP);
  next_ = first_ = device::address_of(range);
  bytes_ = size;
}

void give_address(device::allocation& memory) {
  if (memory.kind == device::memory_kind::device) {
    [[maybe_unused]] static const bool explains = explain_crashes();
    memory.data = device_addresses.reserve(memory.bytes);
    return;
  }
  memory.storage = memory.data = host_addresses.reserve(memory.bytes);
  memory.release_storage = [](void* storage, std::size_t bytes) { madvise(storage, bytes, MADV_DONTNEED); };
}

}  // namespace curail::tools::emulate
