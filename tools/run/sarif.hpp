// A run's report in SARIF 2.1.0.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>

namespace curail::tools {

/// Empties an earlier run's file, which must not pass for this one's. Gives up if the path names anything else, or
/// cannot be written.
void clear_room_for_sarif(const std::filesystem::path& path);

/// Files below the current folder are named relative to it, as code hosts need.
nlohmann::ordered_json sarif_of(const nlohmann::ordered_json& report);

}  // namespace curail::tools
