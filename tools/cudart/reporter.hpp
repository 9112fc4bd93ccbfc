// Prints a process's findings, and gives it a failing status for them. The model must be locked for all of it.
#pragma once

#include <curail/sim/detect/log.hpp>
#include <curail/sim/inspect/inspector.hpp>
#include <deque>
#include <map>
#include <set>
#include <vector>

#include "cudart/address_space.hpp"
#include "report/journal.hpp"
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

  /// Needs no lock.
  [[nodiscard]] bool silences(const finding& found) const { return silenced_.silence(found); }

  void report(std::vector<finding> all) {
    std::erase_if(all, [this](const finding& each) { return silences(each); });
    report_anyway(std::move(all));
  }

  /// Prints those that are new, once all are counted. The journal comes first, since printing may kill the process.
  void report_anyway(std::vector<finding> all) {
    const std::size_t known = log_.all.size();
    std::set<std::size_t> changed;
    for (finding& each : all) changed.insert(log_.add(std::move(each)));
    for (const std::size_t index : changed)
      index < known ? journal::recount(index, log_.all[index].count) : journal::add(log_.all[index]);
    for (const finding& each : std::span(log_.all).subspan(known)) {
      printed_counts_.push_back(each.count);
      print(detect::report_of(each, "curail-run", printed_counts_.size()));
    }
  }

  /// After a kernel was cut short, what it should have written must not show up as unwritten.
  void excuse_unwritten() {
    for (const auto& [address, memory] : model::machine().allocations) {
      if (memory->id > last_excused_) std::ranges::fill(memory->written, 1);
    }
    last_excused_ = model::machine().last_serial;
  }

  /// The last of the freed allocations that begins at or below the address, or null.
  [[nodiscard]] const known_memory* freed_below(u64 address) const {
    const auto above = freed_.upper_bound(address);
    return above != freed_.begin() ? &std::prev(above)->second : nullptr;
  }

  /// At the program's end. Returns whether there was any finding.
  bool finish() {
    report_leaks(model::every_device);
    summarise();
    return !log_.all.empty();
  }

  void summarise() const {
    journal::add(counts.lines());
    print(report_of(counts.lines()));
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

  void first_use() override { journal::begin(); }

  void mistaken_call(const std::string& mistake, const char* kernel) override {
    const model::call_site call = model::current_call();
    finding found{finding_kind::invalid_call, mistake, {{"made the call", call.function, model::place_of(call.stack)}}};
    if (kernel != nullptr) found.steps[0] = {"was launched here", model::demangled(kernel), found.steps[0].place};
    report(std::move(found));
  }

  void report(finding found) override { report(std::vector{std::move(found)}); }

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
      if (!memory->held || !is_programs || (device != model::every_device && memory->device != device)) continue;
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
  u64 last_excused_ = 0;
  detect::finding_log log_;
  std::vector<u64> printed_counts_;
  std::map<u64, known_memory> freed_;
  std::deque<u64> freed_order_;
};

}  // namespace curail::emulator
