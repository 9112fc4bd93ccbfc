// The verdict on a whole run, from the journals of its processes, as a status, a summary and a JSON file.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>

namespace curail::tools {

/// Gives up unless the path can be written, and names nothing, an empty file or an earlier report.
void require_room_for_report(const std::filesystem::path& path);

class run_report {
 public:
  /// Starts as the report of an unfinished run.
  run_report();

  /// Merges the folder's journals. `wait_status` is the program's.
  void finish(const std::filesystem::path& journals, int wait_status, bool have_all_ended);

  /// Replaces the file atomically. On a full disk, writes the report without its lists, and fails the run.
  void write(const std::filesystem::path& path);

  /// Fails the run if the file cannot be written.
  void write_sarif(const std::filesystem::path& path);

  /// Whether there is a finding, or a process that could not finish.
  [[nodiscard]] bool has_news() const { return !report_["findings"].empty() || !report_["stops"].empty(); }

  /// The program's exit status, or the run's verdict if that status is 0.
  [[nodiscard]] int status() const;

  void print_summary() const;

 private:
  void merge_folder(const std::filesystem::path& folder);
  void merge_journal(const std::filesystem::path& path);

  nlohmann::ordered_json report_;
  int own_status_ = 0;
};

}  // namespace curail::tools
