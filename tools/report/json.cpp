#include "report/json.hpp"

#include <sys/file.h>

#include <cerrno>
#include <cstring>
#include <memory>
#include <nlohmann/json.hpp>

#include "common/settings.hpp"

namespace curail::emulator {
namespace {

using json = nlohmann::ordered_json;

constexpr int json_version = 1;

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
  return {{"kind", sim::detail::detect::name_of(found.kind)},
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

template <class Item>
void replace_own(json& list, std::span<const Item> items) {
  json all = json::array();
  for (const json& each : list) {
    if (each.at("process") != getpid()) all.push_back(each);
  }
  for (const Item& each : items) {
    all.push_back(json_of(each));
    all.back().update({{"program", program_invocation_name}, {"process", getpid()}});
  }
  list = std::move(all);
}

/// Holds the file's lock.
class report_file {
 public:
  explicit report_file(const std::string& path) : path_(path), file_(std::fopen(path.c_str(), "a+e"), std::fclose) {
    require(file_ != nullptr && TEMP_FAILURE_RETRY(flock(fileno(file_.get()), LOCK_EX)) == 0);
  }

  [[nodiscard]] json read() const { return json::parse(file_.get()); }

  /// A path need not be UTF-8.
  void write(const json& report) const {
    const std::string text = report.dump(2, ' ', false, json::error_handler_t::replace) + '\n';
    require(ftruncate(fileno(file_.get()), 0) == 0 && std::fputs(text.c_str(), file_.get()) >= 0 &&
            std::fflush(file_.get()) == 0);
  }

 private:
  void require(bool has_worked) const {
    if (!has_worked) give_up("cannot write " + path_ + ", which must be a regular file: " + std::strerror(errno));
  }

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

}  // namespace

void begin_json(const std::string& path) {
  report_file(path).write({{"version", json_version}, {"findings", json::array()}, {"profile", json::array()}});
}

void write_json(const std::string& path, std::span<const sim::finding> findings, std::span<const profiled_line> lines) {
  try {
    const report_file file(path);
    json report = file.read();
    replace_own(report.at("findings"), findings);
    replace_own(report.at("profile"), lines);
    file.write(report);
  } catch (const json::exception& error) {
    give_up("something else has changed " + path + ": " + error.what());
  }
}

}  // namespace curail::emulator
