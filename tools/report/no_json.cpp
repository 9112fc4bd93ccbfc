// Takes the place of json.cpp where the build could not get its library.
#include "common/settings.hpp"
#include "report/json.hpp"

namespace curail::emulator {

void begin_json(const std::string& /*path*/) {
  give_up("--json needs nlohmann/json, which was missing when curail-run was built; install it and build again");
}

void write_json(const std::string& path, std::span<const sim::finding> /*findings*/,
                std::span<const profiled_line> /*lines*/) {
  begin_json(path);
}

}  // namespace curail::emulator
