// Keeps the simulator's findings, and puts each into a sentence.
#pragma once

#include "check/inspector.hpp"
#include "simulate/launch.hpp"

namespace curail::sim::detail {

/// "block (0, 0, 0), thread (3, 0, 0) wrote it (reverse.cu:12)"
inline std::string told(const finding_step& step) {
  return (step.block ? thread_of(step) : step.actor) + ' ' + step.action + " (" + step.place.text() + ')';
}

/// The finding as the error text of a failed wait.
inline std::string sentence_of(const finding& found) {
  std::string sentence = found.message;
  if (found.steps.size() == 2) sentence += ": " + told(found.steps[0]) + ", and later " + told(found.steps[1]);
  const bool has_line = found.allocated && !found.allocated->file.empty();
  if (has_line) sentence += "; the memory was allocated at " + found.allocated->text();
  return found.advice.empty() ? sentence : sentence + ". " + found.advice.substr(0, found.advice.size() - 1);
}

class reporter final : public check::inspector {
 public:
  /// Never destroyed, like the machine.
  static reporter& instance() {
    static auto* const made = new reporter;
    return *made;
  }

  finding_log log;  ///< Guarded by the machine's lock.

 private:
  reporter() {
    const machine_lock lock;
    machine().inspector = this;
    machine().tracks_writes = machine().follows_hazards = true;
  }

  /// A finding about a copy, an allocation or a free. It fails the next wait.
  void report(finding found) override {
    if (machine().finding.empty()) machine().finding = "earlier work went wrong: " + sentence_of(found);
    log.add(std::move(found));
  }
};

}  // namespace curail::sim::detail
