#include "report/journal.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <nlohmann/json.hpp>

namespace curail::tools {
namespace {

using json = nlohmann::ordered_json;

json json_of(const sim::source_place& where) {
  if (where.file.empty()) return {{"file", nullptr}, {"line", nullptr}, {"description", where.description}};
  return {{"file", where.file}, {"line", where.line}};
}

json json_of(const sim::finding& found) {
  json steps = json::array();
  for (const sim::finding_step& step : found.steps) {
    steps.push_back({{"actor", step.actor},
                     {"action", step.action},
                     {"place", json_of(step.place)},
                     {"block", step.block ? json(*step.block) : json()},
                     {"thread", step.thread ? json(*step.thread) : json()}});
  }
  return {{"kind", name_of(found.kind)},
          {"message", found.message},
          {"count", found.count},
          {"place", found.steps.empty() ? json() : json_of(found.steps.back().place)},
          {"memory", found.memory.empty() ? json() : json(found.memory)},
          {"allocated", found.allocated ? json_of(*found.allocated) : json()},
          {"steps", steps},
          {"advice", found.advice}};
}

json json_of(const profiled_line& line) {
  const line_counts& counts = line.counts;
  return {{"kernel", line.kernel},
          {"place", json_of(line.place)},
          {"global_requests", counts.global.requests},
          {"sectors", counts.global.taken},
          {"least_sectors", counts.global.least},
          {"shared_requests", counts.shared.requests},
          {"bank_conflicts", counts.bank_conflicts()},
          {"branches", counts.branches},
          {"divergent_branches", counts.divergent_branches},
          {"advice", advice_for(counts)}};
}

/// Empty outside a run. Read as the library loads, since a program may clear its environment.
const std::string& folder() {
  static const auto* const path = new std::string(variable(setting::journals));
  return *path;
}
[[maybe_unused]] const std::string& early = folder();

/// Journal names sort by age, and stay unique if a process id is reused.
std::string new_path() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return folder() + '/' + std::to_string(now.count()) + '-' + std::to_string(getpid());
}

/// Opens the file each time, since a program may close descriptors that it does not know.
void append(const std::string& text) {
  if (folder().empty()) return;
  static const auto* const path = new std::string(new_path());
  sigset_t size_limit, before;  // Block SIGXFSZ until a failed write has been marked.
  sigemptyset(&size_limit);
  sigaddset(&size_limit, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &size_limit, &before);
  std::FILE* const file = std::fopen(path->c_str(), "ae");
  const bool is_written = file != nullptr && std::fputs(text.c_str(), file) >= 0;
  if (file == nullptr || std::fclose(file) != 0 || !is_written) {
    const std::string reason = std::strerror(errno);
    if (unlink((folder() + '/' + journal::complete_mark).c_str()) == 0) say("cannot write " + *path + ": " + reason);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

/// A line that adds the item to one of the report's lists. A path need not be UTF-8.
std::string line_for(const char* list, json item) {
  item.update({{"program", program_invocation_name}, {"process", getpid()}});
  return json::array({list, std::move(item)}).dump(-1, ' ', false, json::error_handler_t::replace) + '\n';
}

}  // namespace

void journal::begin() {
  if (const int held = open(folder().c_str(), O_RDONLY | O_CLOEXEC); held >= 0)
    TEMP_FAILURE_RETRY(flock(held, LOCK_SH));
  append({});
}

void journal::add(const sim::finding& found) { append(line_for("findings", json_of(found))); }

void journal::add(std::span<const profiled_line> lines) {
  std::string text;
  for (const profiled_line& each : lines) text += line_for("profile", json_of(each));
  if (!text.empty()) append(text);
}

void journal::recount(std::size_t number, std::uint64_t count) {
  append(json::array({"count", number, count}).dump() + '\n');
}

void stop_process(const std::string& message, exit_status status) {
  append(line_for("stops",
                  {{"reason", status == exit_status::timed_out ? "timeout" : "unsupported"}, {"message", message}}));
  _exit(static_cast<int>(status));
}

void give_up(const std::string& message, exit_status status) {
  say(printable(message));
  stop_process(message, status);
}

}  // namespace curail::tools
