// Tells a volatile flag that a loop polls from volatile data, which hooks cannot see in the code. A word is polled once
// a thread reads it again at the same place. A read that races with a write gets the older value, as it may on a GPU,
// so a loop that would have ended at once goes round too.
#pragma once

#include <set>

#include "check/races.hpp"
#include "simulate/launch.hpp"

namespace curail::sim::detail {

/// The polling state of one launch.
class polled_words {
 public:
  /// `thread` is its number in the grid. Returns whether the read polls.
  bool note_read(std::uint64_t thread, const void* code, std::uintptr_t address) {
    return std::exchange(last_reads_[thread][code], address) == address;
  }

  void note_poll(std::uintptr_t address) { polled_.insert(address / 4); }

  void note_write(std::uint64_t thread, const void* address, const std::vector<unsigned char>& overwritten) {
    last_reads_.erase(thread);
    older_[address] = overwritten;
  }

  /// Puts back the value from before the last atomic or volatile write, until undo().
  void show_older_value(unsigned char* address, std::size_t bytes) {
    const auto found = older_.find(address);
    if (found == older_.end() || found->second.size() != bytes) return;
    shown_ = address;
    newer_.assign(address, address + bytes);
    std::memcpy(address, found->second.data(), bytes);
  }

  void undo() noexcept {
    if (shown_ != nullptr) std::memcpy(std::exchange(shown_, nullptr), newer_.data(), newer_.size());
  }

  /// Whether the race is only between volatile accesses to a polled word. Call it after the launch has ended.
  [[nodiscard]] bool excuse(const check::race& found) const {
    return found.cause == check::race_cause::only_volatile && polled_.contains((found.memory.first + found.offset) / 4);
  }

 private:
  std::map<std::uint64_t, std::map<const void*, std::uintptr_t>> last_reads_;
  std::set<std::uintptr_t> polled_;
  std::map<const void*, std::vector<unsigned char>> older_;
  unsigned char* shown_ = nullptr;
  std::vector<unsigned char> newer_;
};

}  // namespace curail::sim::detail
