#include "emulate/front/reporter.hpp"

#include "report/names.hpp"

namespace curail::tools::emulate {

reporter& reporter::instance() {
  static auto* const made = new reporter;
  return *made;
}

void reporter::report(std::vector<finding> all) {
  std::erase_if(all, [this](const finding& each) { return silences(each); });
  report_anyway(std::move(all));
}

void reporter::report_anyway(std::vector<finding> all) {
  const std::size_t known = log_.all.size();
  std::set<std::size_t> changed;
  for (finding& each : all) changed.insert(log_.add(std::move(each)));
  for (const std::size_t index : changed)
    index < known ? journal::recount(index, log_.all[index].count) : journal::add(log_.all[index]);
  for (const finding& each : std::span(log_.all).subspan(known)) {
    printed_counts_.push_back(each.count);
    print(report_of(each, "curail-run", printed_counts_.size()));
  }
}

void reporter::excuse_unwritten() {
  for (const auto& [address, memory] : device::machine().allocations) {
    if (memory->id > last_excused_) std::ranges::fill(memory->written, 1);
  }
  last_excused_ = device::machine().last_serial;
}

const reporter::known_memory* reporter::freed_below(u64 address) const {
  const auto above = freed_.upper_bound(address);
  return above != freed_.begin() ? &std::prev(above)->second : nullptr;
}

bool reporter::finish() {
  report_leaks(device::every_device);
  summarise();
  return !log_.all.empty();
}

void reporter::summarise() const {
  journal::add(counts.lines());
  print(report_of(counts.lines()));
  for (std::size_t index = 0; index < log_.all.size(); ++index) {
    if (log_.all[index].count == printed_counts_[index]) continue;
    say("finding " + std::to_string(index + 1) + " happened " + counted(log_.all[index].count, "time") + " in all");
  }
  if (!log_.all.empty()) say(counted(log_.all.size(), "finding") + " in " + printable(program_invocation_name));
}

reporter::reporter() {
  device::machine_state& state = device::machine();
  state.inspector = this;
  state.follows_hazards = wanted_.races;
  state.tracks_writes = wanted_.uninitialized || !wanted_.trace.empty();
}

void reporter::mistaken_call(const std::string& mistake, const char* kernel) {
  const device::call_site call = device::current_call();
  finding found{finding_kind::invalid_call, mistake, {{"made the call", call.function, check::place_of(call.stack)}}};
  if (kernel != nullptr) found.steps[0] = {"was launched here", demangled(kernel), found.steps[0].place};
  report(std::move(found));
}

void reporter::released(const device::allocation& memory) {
  if (memory.from == device::origin::registered) return;
  const u64 first = device::address_of(memory.data);
  freed_[first] = {check::label_of(memory), memory.released_by};
  freed_order_.push_back(first);
  if (freed_order_.size() <= most_freed) return;
  freed_.erase(freed_order_.front());
  freed_order_.pop_front();
}

void reporter::read_unwritten(const device::allocation& memory, const device::work& copy) {
  if (!wanted_.uninitialized) return;
  finding found{finding_kind::uninitialized,
                "a copy to the host of " +
                    check::part_of(check::label_of(memory), static_cast<std::size_t>(copy.read.data - memory.data)) +
                    " and on, none of which has been written",
                {{"read it", copy.caller.function, check::place_of(copy.caller.stack)}}};
  check::name_memory(found, check::label_of(memory));
  report(std::move(found));
}

void reporter::report_leaks(int device) {
  if (!wanted_.leaks) return;
  std::vector<finding> leaks;
  for (const auto& [address, memory] : device::machine().allocations) {
    const bool is_programs = memory->from != device::origin::registered &&
                             (memory->from != device::origin::variable || memory->name == heap_name);
    if (!memory->held || !is_programs || (device != device::every_device && memory->device != device)) continue;
    const check::memory_label label = check::label_of(*memory);
    finding& found = leaks.emplace_back(finding{finding_kind::leak, "a leak of " + counted(memory->bytes, "byte") +
                                                                        ": " + name_of(label) + " was never freed"});
    check::name_memory(found, label);
    found.steps.push_back({"allocated it", found.allocated ? memory->allocated_by.function : "a kernel",
                           found.allocated.value_or(sim::source_place())});
  }
  report(std::move(leaks));
}

}  // namespace curail::tools::emulate
