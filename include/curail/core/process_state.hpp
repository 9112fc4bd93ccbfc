// Process-wide state. An inline variable will not do: a plug-in or Python module gets its own copy unless the program
// exports the symbol. So each module publishes its pointer in an ELF note, where the others find it.
#pragma once

#include <link.h>
#include <sched.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <curail/core/threading.hpp>

extern "C" {
[[gnu::used]] CURAIL_DETAIL_LOCAL inline void* curail_abi_2_state = nullptr;
}

namespace curail::inline CURAIL_DETAIL_ABI::detail {

struct timeline_table;
class allocation_table;

struct process_state {
  atomic<pthread_t> lock_holder;
  atomic<timeline_table*> timelines;
  atomic<allocation_table*> allocations;
};

CURAIL_DETAIL_PROCESS_WIDE inline atomic<process_state*> known_process_state;

/// The state that a loaded module lists in its notes, or null.
[[gnu::cold]] inline void* state_listed_by(const dl_phdr_info& module) noexcept {
  struct note {
    std::uint32_t name_bytes, value_bytes, type;
    char name[8];
    std::int32_t offset;  ///< Self-relative offset of the module's state pointer.
  };
  constexpr note wanted{7, 4, 2, "curail", 0};
  for (int index = 0; index < module.dlpi_phnum; ++index) {
    const auto& segment = module.dlpi_phdr[index];
    if (segment.p_type != PT_NOTE) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
    const auto* const first = reinterpret_cast<const char*>(module.dlpi_addr + segment.p_vaddr);
    for (std::size_t at = 0; at + sizeof(note) <= segment.p_memsz; at += alignof(note)) {
      if (std::memcmp(first + at, &wanted, offsetof(note, offset)) != 0) continue;
      const char* const offset = first + at + offsetof(note, offset);
      void* const state = *reinterpret_cast<void* const*>(offset + *reinterpret_cast<const std::int32_t*>(offset));
      if (state != nullptr) return state;
    }
  }
  return nullptr;
}

[[gnu::cold]] CURAIL_DETAIL_LOCAL inline process_state& join_process_state() noexcept;

inline process_state& this_process() noexcept {
  process_state* const known = known_process_state.load();
  return known != nullptr ? *known : join_process_state();
}

/// Spin lock over process_state; its holder makes no CUDA call and never waits. Recursive, because a signal handler may
/// call exit.
class [[nodiscard]] state_lock {
 public:
  state_lock() noexcept : holder_(acquire()) {}
  ~state_lock() {
    if (holder_ != nullptr) holder_->publish(0);
  }
  state_lock(const state_lock&) = delete;
  state_lock& operator=(const state_lock&) = delete;

  /// Returns null if this thread already holds the lock.
  [[gnu::noinline]] static atomic<pthread_t>* acquire() noexcept {
    atomic<pthread_t>& holder = this_process().lock_holder;
    const pthread_t self = pthread_self();
    if (holder.load() == self) return nullptr;
    for (unsigned tries = 0; holder.load() != 0 || !holder.replace(0, self); ++tries) {
      if (tries > 4000) sched_yield();
    }
    return &holder;
  }

 private:
  atomic<pthread_t>* holder_;
};

inline process_state& join_process_state() noexcept {
  const auto join = [](dl_phdr_info* /*first*/, std::size_t /*bytes*/, void* /*unused*/) {
    const auto look = [](dl_phdr_info* module, std::size_t /*bytes*/, void* found) {
      return (*static_cast<void**>(found) = state_listed_by(*module)) != nullptr ? 1 : 0;
    };
    void* state = known_process_state.load();
    // NOLINTBEGIN(bugprone-unhandled-exception-at-new): nothing can work without it.
    if constexpr (!is_simulated) {  // Simulated modules share a device only where they share their variables.
      asm(".pushsection .note.curail, \"a\", %note\n.balign 4\n.long 7, 4, 2\n.asciz \"curail\"\n.balign 4\n"
          ".long curail_abi_2_state - .\n.popsection");
      if (state == nullptr) dl_iterate_phdr(look, &state);
      curail_abi_2_state = state = state != nullptr ? state : new process_state;
    } else if (static_cast<void>(look); state == nullptr) {
      state = new process_state;
    }
    // NOLINTEND(bugprone-unhandled-exception-at-new)
    known_process_state.store(static_cast<process_state*>(state));
    return 1;
  };
  dl_iterate_phdr(join, nullptr);  // The loader's lock is held during a callback, so two modules cannot both be first.
  const auto unlock = [] { static_cast<void>(this_process().lock_holder.replace(pthread_self(), 0)); };
  pthread_atfork([] { state_lock::acquire(); }, unlock, unlock);
  return *known_process_state.load();
}

template <class Part>
CURAIL_DETAIL_PROCESS_WIDE inline atomic<Part*> known_part;

template <class Part>
[[gnu::cold, gnu::noinline]] Part& join_part(atomic<Part*> process_state::* member) noexcept {
  atomic<Part*>& slot = this_process().*member;
  const state_lock held;
  if (slot.load() == nullptr) slot.store(new Part);  // NOLINT(bugprone-unhandled-exception-at-new)
  known_part<Part>.store(slot.load());
  return *slot.load();
}

/// A part is made on first use and never destroyed, so a global owner may outlive all else.
template <class Part>
[[gnu::always_inline]] inline Part& part_of_state(atomic<Part*> process_state::* member) noexcept {
  Part* const known = known_part<Part>.load();
  return known != nullptr ? *known : join_part(member);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
