// Prints a process's findings, and gives it a failing status for them. The machine must be locked for all of it.
#pragma once

#include <span>

#include "check/inspector.hpp"
#include "emulate/state/device.hpp"
#include "report/journal.hpp"
#include "report/suppressions.hpp"
#include "report/symbols.hpp"

namespace curail::tools::emulate {

/// The name of what a kernel's malloc gives.
inline constexpr std::string_view heap_name = "a block from a kernel's malloc";

class reporter final : public check::inspector {
 public:
  /// What is known of memory, which may have been freed.
  struct known_memory {
    check::memory_label label;
    device::call_site released_by;
  };

  /// Never destroyed, like the machine.
  static reporter& instance();

  /// Needs no lock.
  [[nodiscard]] bool silences(const finding& found) const { return silenced_.silence(found); }

  void report(std::vector<finding> all);

  /// Ignores suppressions. Journals all the findings before it prints the new ones: printing may kill the process.
  void report_anyway(std::vector<finding> all);

  /// Marks allocations as written, so that an aborted kernel causes no reports of uninitialized reads.
  void excuse_unwritten();

  /// The last of the freed allocations that begins at or below the address, or null.
  [[nodiscard]] const known_memory* freed_below(u64 address) const;

  /// At the program's end. Returns whether there was any finding.
  bool finish();
  void summarise() const;

  profile counts;

 private:
  /// How many freed allocations are remembered. Older ones are reported only as not live.
  static constexpr std::size_t most_freed = 1 << 16;

  reporter();

  void first_use() override { journal::begin(); }

  void mistaken_call(const std::string& mistake, const char* kernel) override;

  void report(finding found) override { report(std::vector{std::move(found)}); }

  [[nodiscard]] bool is_own_code(const void* code) const noexcept override {
    return device::address_of(code) - device::address_of(own_code_.data()) < own_code_.size();
  }

  void released(const device::allocation& memory) override;

  void resetting(int device) override { report_leaks(device); }

  void read_unwritten(const device::allocation& memory, const device::work& copy) override;
  void report_leaks(int device);

  const checks& wanted_ = checks::wanted();
  const suppressions silenced_{wanted_.suppressions};
  const std::span<const char> own_code_ = file_holding(reinterpret_cast<std::uintptr_t>(&instance)).constants;
  u64 last_excused_ = 0;
  finding_log log_;
  std::vector<u64> printed_counts_;
  std::map<u64, known_memory> freed_;
  std::deque<u64> freed_order_;
};

}  // namespace curail::tools::emulate
