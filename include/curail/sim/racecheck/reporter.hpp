// Keeps the simulator's findings, and puts each into a sentence.
#pragma once

#include <curail/sim/detect/log.hpp>
#include <curail/sim/inspect/inspector.hpp>
#include <string>
#include <utility>

namespace curail::sim::detail {

/// "block (0, 0, 0), thread (3, 0, 0) wrote it (reverse.cu:12)"
inline std::string told(const finding_step& step) {
  return (step.block ? detect::thread_of(step) : step.actor) + ' ' + step.action + " (" + step.place.text() + ')';
}

/// How a wait reports it.
inline std::string sentence_of(const finding& found) {
  std::string sentence = found.message;
  if (found.steps.size() == 2) sentence += ": " + told(found.steps[0]) + ", and later " + told(found.steps[1]);
  const bool has_line = found.allocated && !found.allocated->file.empty();
  if (has_line) sentence += "; the memory was allocated at " + found.allocated->text();
  return found.advice.empty() ? sentence : sentence + ". " + found.advice.substr(0, found.advice.size() - 1);
}

class CURAIL_DETAIL_PROCESS_WIDE reporter final : public inspector {
 public:
  /// Never destroyed, like the machine.
  static reporter& instance() {
    static auto* const made = new reporter;
    return *made;
  }

  detect::finding_log log;  ///< Guarded by the model's lock.

 private:
  reporter() {
    const machine_lock lock;
    machine().inspector = this;
    machine().tracks_writes = machine().follows_hazards = true;
  }

  /// A race of a copy, an allocation or a release. The next wait fails for it.
  void report(finding found) override {
    if (machine().finding.empty()) machine().finding = "earlier work went wrong: " + sentence_of(found);
    log.add(std::move(found));
  }
};

}  // namespace curail::sim::detail
