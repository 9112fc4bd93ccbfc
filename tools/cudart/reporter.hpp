// Prints a process's findings, and gives it a failing status for them. The model must be locked for all of it.
#pragma once

#include <curail/sim/detect/log.hpp>
#include <curail/sim/inspect/inspector.hpp>
#include <deque>
#include <map>
#include <vector>

#include "cudart/address_space.hpp"
#include "report/json.hpp"
#include "report/suppressions.hpp"
#include "state/device.hpp"

namespace curail::emulator {

/// The name of what a kernel's malloc gives.
inline constexpr std::string_view heap_name = "a block from a kernel's malloc";

class reporter final : public model::inspector {
 public:
  /// What is known of memory, which may have been freed.
  struct known_memory {
    detect::memory_label label;
    model::call_site released_by;
  };

  /// Never destroyed, like the model.
  static reporter& instance() {
    static auto* const made = new reporter;
    return *made;
  }

  /// Prints those that are new, once all are counted.
  void report(std::vector<finding> all) {
    if (process_ != getpid()) forget_parent();
    for (finding& each : all) {
      if (!silenced_.silence(each)) log_.add(std::move(each));
    }
    const std::size_t known = printed_counts_.size();
    for (const finding& each : std::span(log_.all).subspan(known)) {
      printed_counts_.push_back(each.count);
      print(detect::report_of(each, "curail-run", printed_counts_.size()));
    }
    // In case the program crashes. Past the first few, only now and then.
    if (known != log_.all.size() && (known < 64 || std::bit_width(known) != std::bit_width(log_.all.size()))) save();
  }

  /// The last of the freed allocations that begins at or below the address, or null.
  [[nodiscard]] const known_memory* freed_below(u64 address) const {
    const auto above = freed_.upper_bound(address);
    return above != freed_.begin() ? &std::prev(above)->second : nullptr;
  }

  /// At the program's end. Returns whether there was any finding.
  bool finish() {
    if (process_ != getpid()) forget_parent();
    report_leaks(model::every_device);
    summarise();
    return !log_.all.empty();
  }

  void summarise() const {
    print(report_of(counts.lines()));
    if (!log_.all.empty() || !counts.lines().empty()) save();
    for (std::size_t index = 0; index < log_.all.size(); ++index) {
      if (log_.all[index].count == printed_counts_[index]) continue;
      say("finding " + std::to_string(index + 1) + " happened " + detect::counted(log_.all[index].count, "time") +
          " in all");
    }
    if (!log_.all.empty())
      say(detect::counted(log_.all.size(), "finding") + " in " + detect::printable(program_invocation_name));
  }

  profile counts;

 private:
  /// Of older ones, a report can say only that they are not live.
  static constexpr std::size_t most_freed = 1 << 16;

  reporter() {
    model::machine_state& state = model::machine();
    state.inspector = this;
    state.follows_hazards = wanted_.races;
    state.tracks_writes = wanted_.uninitialized || !wanted_.trace.empty();
  }

  void forget_parent() {
    process_ = getpid();
    log_ = {};
    counts = {};
    printed_counts_.clear();
    first_own_allocation_ = model::machine().last_serial;
  }

  void report(finding found) override { report(std::vector{std::move(found)}); }

  void save() const {
    if (!wanted_.json.empty()) write_json(wanted_.json, log_.all, counts.lines());
  }

  [[nodiscard]] bool is_own_code(const void* code) const noexcept override {
    return model::address_of(code) - model::address_of(own_code_.data()) < own_code_.size();
  }

  void released(const model::allocation& memory) override {
    if (memory.from == model::origin::registered) return;
    const u64 first = model::address_of(memory.data);
    freed_[first] = {model::label_of(memory), memory.released_by};
    freed_order_.push_back(first);
    if (freed_order_.size() <= most_freed) return;
    freed_.erase(freed_order_.front());
    freed_order_.pop_front();
  }

  void resetting(int device) override { report_leaks(device); }

  void read_unwritten(const model::allocation& memory, const model::work& copy) override {
    if (!wanted_.uninitialized) return;
    finding found{finding_kind::uninitialized,
                  "a copy to the host of " +
                      detect::part_of(label_of(memory), static_cast<std::size_t>(copy.read.data - memory.data)) +
                      " and on, none of which has been written",
                  {{"read it", copy.caller.function, model::place_of(copy.caller.stack)}}};
    model::name_memory(found, label_of(memory));
    report(std::move(found));
  }

  void report_leaks(int device) {
    if (!wanted_.leaks) return;
    std::vector<finding> leaks;
    for (const auto& [address, memory] : model::machine().allocations) {
      const bool is_programs = memory->from != model::origin::registered &&
                               (memory->from != model::origin::variable || memory->name == heap_name);
      if (!memory->held || !is_programs || memory->id <= first_own_allocation_ ||
          (device != model::every_device && memory->device != device))
        continue;
      const detect::memory_label label = label_of(*memory);
      finding& found =
          leaks.emplace_back(finding{finding_kind::leak, "a leak of " + detect::counted(memory->bytes, "byte") + ": " +
                                                             name_of(label) + " was never freed"});
      model::name_memory(found, label);
      found.steps.push_back({"allocated it", found.allocated ? memory->allocated_by.function : "a kernel",
                             found.allocated.value_or(sim::source_place())});
    }
    report(std::move(leaks));
  }

  const checks& wanted_ = checks::wanted();
  const suppressions silenced_{wanted_.suppressions};
  const std::span<const char> own_code_ = model::file_holding(reinterpret_cast<std::uintptr_t>(&instance)).constants;
  pid_t process_ = getpid();
  u64 first_own_allocation_ = 0;
  detect::finding_log log_;
  std::vector<u64> printed_counts_;
  std::map<u64, known_memory> freed_;
  std::deque<u64> freed_order_;
};

}  // namespace curail::emulator
