#include "run/report.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <set>

#include "report/journal.hpp"
#include "run/sarif.hpp"

namespace curail::tools {
namespace {

namespace fs = std::filesystem;
using json = nlohmann::ordered_json;
constexpr int format_version = 1;

bool is_report(const fs::path& path) {
  std::ifstream file(path);
  const json read = json::parse(file, nullptr, false);
  return read.is_object() && read.value("version", json()).is_number() && read.value("findings", json()).is_array() &&
         read.value("profile", json()).is_array();
}

/// Writes in place, without truncating first, so a text that is not longer needs no free disk space.
bool overwrite(const fs::path& path, const json& report) {
  const std::string text = report.dump(2) + '\n';
  std::error_code error;
  std::ofstream file(path, fs::exists(path, error) ? std::ios::in : std::ios::out);
  file << text;
  file.close();
  if (file) fs::resize_file(path, text.size(), error);
  return file && !error;
}

bool replace(const fs::path& path, const json& report) {
  const fs::path beside = path.parent_path() / (".curail-run." + std::to_string(getpid()));
  std::error_code error;
  if (overwrite(beside, report)) {
    if (fs::exists(path, error)) fs::permissions(beside, fs::status(path, error).permissions(), error);
    if (std::rename(beside.c_str(), path.c_str()) == 0) return true;
  }
  fs::remove(beside, error);
  return false;
}

/// "app.cu:12: " or nothing.
std::string line_of(const json& found) {
  const json place = found.value("place", json());
  if (!place.is_object() || place.at("file").is_null()) return {};
  return place.at("file").get<std::string>() + ':' + place.at("line").dump() + ": ";
}

}  // namespace

void require_room_for_report(const fs::path& path) {
  std::error_code error;
  const bool exists = fs::exists(path, error);
  if (exists && !(fs::is_regular_file(path, error) && (fs::is_empty(path, error) || is_report(path))))
    give_up("--json would replace " + path.string() + ", which is not a report; give it the report's name");
  if (access((exists ? path : path.parent_path() / ".").c_str(), W_OK) != 0)
    give_up("cannot write " + path.string() + ": " + std::strerror(errno));
}

run_report::run_report()
    : report_{{"version", format_version},
              {"status", nullptr},
              {"ending", {{"kind", "unfinished"}, {"status", nullptr}, {"signal", nullptr}}},
              {"complete", false},
              {"checks", checks().names()},
              {"processes", 0},
              {"findings", json::array()},
              {"stops", json::array()},
              {"profile", json::array()}} {}

void run_report::finish(const fs::path& journals, int wait_status, bool have_all_ended) {
  report_["complete"] = have_all_ended;
  merge_folder(journals);
  json& ending = report_["ending"];
  const bool is_killed = WIFSIGNALED(wait_status);
  const int number = is_killed ? WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
  ending["kind"] = is_killed ? "signal" : "exit";
  ending[is_killed ? "signal" : "status"] = number;
  own_status_ = is_killed ? 128 + number : number;
  report_["status"] = status();
  for (const json& each : report_["stops"]) {
    const exit_status given = each["reason"] == "timeout" ? exit_status::timed_out : exit_status::cannot_emulate;
    if (own_status_ == static_cast<int>(given)) ending["kind"] = each["reason"];
  }
}

// NOLINTNEXTLINE(misc-no-recursion): a run within this one has its folder in this one's.
void run_report::merge_folder(const fs::path& folder) {
  std::error_code error;
  std::set<fs::path> entries(fs::directory_iterator(folder, error), {});
  if (entries.erase(folder / journal::complete_mark) == 0) report_["complete"] = false;
  for (const fs::path& each : entries) fs::is_directory(each, error) ? merge_folder(each) : merge_journal(each);
}

void run_report::merge_journal(const fs::path& path) {
  report_["processes"] = report_["processes"].get<std::size_t>() + 1;
  const std::size_t first = report_["findings"].size();
  std::ifstream file(path);
  try {
    for (std::string line; std::getline(file, line);) {
      json record = json::parse(line);
      if (record.at(0) == "count") {
        report_["findings"].at(first + record.at(1).get<std::size_t>())["count"] = record.at(2);
      } else {
        report_.at(record.at(0).get<std::string>()).push_back(std::move(record.at(1)));
      }
    }
  } catch (const json::exception&) {
    report_["complete"] = false;  // The process was killed as it wrote.
  }
  if (!file.eof()) report_["complete"] = false;
}

void run_report::write(const fs::path& path) {
  if (replace(path, report_) || overwrite(path, report_)) return;
  say("cannot write " + printable(path.string()) + ": " + std::strerror(errno));
  if (report_["status"].is_null()) {  // An earlier run's report must not pass for this one's.
    unlink(path.c_str());
    return;
  }
  report_["complete"] = false;
  report_["status"] = status();
  json brief = report_;
  brief["findings"] = brief["stops"] = brief["profile"] = json::array();
  if (!overwrite(path, brief)) unlink(path.c_str());
}

void run_report::write_sarif(const fs::path& path) {
  if (replace(path, sarif_of(report_)) || overwrite(path, sarif_of(report_))) return;
  say("cannot write " + printable(path.string()) + ": " + std::strerror(errno));
  report_["complete"] = false;
}

int run_report::status() const {
  if (own_status_ != 0) return own_status_;
  const json& stops = report_["stops"];
  if (!report_["findings"].empty()) return static_cast<int>(exit_status::found_bugs);
  if (std::any_of(stops.begin(), stops.end(), [](const json& each) { return each["reason"] == "timeout"; }))
    return static_cast<int>(exit_status::timed_out);
  return stops.empty() && report_["complete"] ? 0 : static_cast<int>(exit_status::cannot_emulate);
}

/// Repeats the findings, since a parent such as ctest may have hidden what its children printed.
void run_report::print_summary() const {
  constexpr std::size_t most_lines = 10;
  const json &findings = report_["findings"], &stops = report_["stops"];
  const auto processes = report_["processes"].get<std::size_t>();
  std::string checked;
  for (const json& each : report_["checks"]) checked += " --" + each.get<std::string>();
  say((findings.empty() ? "no findings" : counted(findings.size(), "finding")) + " in " + std::to_string(processes) +
      (processes == 1 ? " CUDA process" : " CUDA processes") + ", with" + (checked.empty() ? " --fast" : checked) +
      (stops.empty() ? "" : "; " + std::to_string(stops.size()) + " could not finish"));
  std::size_t lines = 0;
  for (const json* const list : {&stops, &findings}) {
    for (const json& each : *list) {
      if (++lines > most_lines) continue;
      print("  " +
            printable(each["program"].get<std::string>() + ": " + line_of(each) + each["message"].get<std::string>()) +
            '\n');
    }
  }
  if (lines > most_lines) print("  and " + std::to_string(lines - most_lines) + " more\n");
  if (!report_["complete"]) say("some of the run could not be recorded, so there may be more findings");
}

}  // namespace curail::tools
