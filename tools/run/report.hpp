// The verdict on a whole run, from the journals of its processes, as a status, a summary and a JSON file.
#pragma once

#include <cstddef>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

namespace curail::emulator {

/// Gives up unless the path can be written, and names nothing, an empty file or an earlier report.
void require_room_for_report(const std::filesystem::path& path);

class run_report {
 public:
  /// That of a run which has not ended.
  run_report();

  /// Merges the folder's journals. `wait_status` is the program's.
  void finish(const std::filesystem::path& journals, int wait_status, bool have_all_ended);

  /// Replaces the file in one step. If there is no room for that, leaves one without its lists, and fails the run.
  void write(const std::filesystem::path& path);

  /// The program's own, unless that is 0.
  [[nodiscard]] int status() const;

  void print_summary() const;

 private:
  void merge_folder(const std::filesystem::path& folder);
  void merge_journal(const std::filesystem::path& path);

  nlohmann::ordered_json report_;
  int own_status_ = 0;
};

}  // namespace curail::emulator
