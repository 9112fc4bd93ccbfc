#include "run/toolkit.hpp"

#include <unistd.h>

#include <sstream>

#include "report/settings.hpp"

namespace curail::tools {

std::filesystem::path find_toolkit_program(std::string name, const char* chosen_by,
                                           const std::filesystem::path& last_resort) {
  namespace fs = std::filesystem;
  const std::string given = variable(chosen_by);
  if (!given.empty()) name = given;
  std::vector<fs::path> places;
  if (name.find('/') != std::string::npos) {
    places = {name};
  } else {
    std::istringstream path(variable("PATH"));
    for (std::string folder; std::getline(path, folder, ':');) places.push_back(fs::path(folder) / name);
    for (const std::string& toolkit : {variable("CUDA_HOME"), variable("CUDA_PATH"), std::string("/usr/local/cuda")}) {
      if (!toolkit.empty()) places.push_back(fs::path(toolkit) / "bin" / name);
    }
    if (given.empty()) places.push_back(last_resort);
  }
  for (const fs::path& place : places) {
    std::error_code ignored;
    if (fs::is_regular_file(place, ignored) && ::access(place.c_str(), X_OK) == 0) return fs::absolute(place);
  }
  return {};
}

}  // namespace curail::tools
