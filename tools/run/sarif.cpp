#include "run/sarif.hpp"

#include <cctype>
#include <cstring>
#include <fstream>
#include <set>

#include "report/journal.hpp"

namespace curail::tools {
namespace {

namespace fs = std::filesystem;
using json = nlohmann::ordered_json;

std::string uri_of(const fs::path& file) {
  const fs::path relative = file.lexically_normal().lexically_proximate(fs::current_path());
  const bool is_outside = file.is_absolute() && *relative.begin() == "..";
  std::string uri = is_outside ? "file://" : "";
  for (const char each : (is_outside ? file.lexically_normal() : relative).string()) {
    const auto byte = static_cast<unsigned char>(each);
    if (std::isalnum(byte) != 0 || std::strchr("/-._~", each) != nullptr) {
      uri += each;
    } else {
      uri += {'%', "0123456789ABCDEF"[byte / 16], "0123456789ABCDEF"[byte % 16]};
    }
  }
  return uri;
}

/// In SARIF's messages, brackets make links and braces make placeholders.
json sarif_message(const std::string& text) {
  std::string plain;
  for (const char each : text) {
    if (each == '[' || each == ']' || each == '\\') plain += '\\';
    plain.append(each == '{' || each == '}' ? 2 : 1, each);
  }
  return {{"text", plain}};
}

/// An empty object for a place with no line.
json location_of(const json& place) {
  if (!place.is_object() || place["file"].is_null()) return json::object();
  json physical{{"artifactLocation", {{"uri", uri_of(place["file"].get<std::string>())}}}};
  if (place["line"] != 0) physical["region"] = {{"startLine", place["line"]}};
  return {{"physicalLocation", physical}};
}

json result_of(const json& found) {
  const auto advice = found["advice"].get<std::string>();
  json result{{"ruleId", found["kind"]},
              {"level", "error"},
              {"message", sarif_message(found["message"].get<std::string>() + (advice.empty() ? "" : ". " + advice))},
              {"occurrenceCount", found["count"]},
              {"locations", json::array()},
              {"relatedLocations", json::array()}};
  if (const json own = location_of(found["place"]); !own.empty()) result["locations"].push_back(own);
  for (const json& step : found["steps"]) {
    json related = location_of(step["place"]);
    related["id"] = result["relatedLocations"].size();
    related["message"] = sarif_message(step["actor"].get<std::string>() + ' ' + step["action"].get<std::string>());
    result["relatedLocations"].push_back(related);
  }
  return result;
}

}  // namespace

void clear_room_for_sarif(const fs::path& path) {
  std::error_code error;
  if (fs::exists(path, error)) {
    const bool is_file = fs::is_regular_file(path, error);
    if (!is_file || !(fs::is_empty(path, error) || json::parse(std::ifstream(path), nullptr, false).contains("runs")))
      give_up("--sarif would replace " + path.string() + ", which is not a SARIF file; give it that file's name");
  }
  if (!std::ofstream(path)) give_up("cannot write " + path.string() + ": " + std::strerror(errno));
}

json sarif_of(const json& report) {
  json results = json::array(), rules = json::array(), stops = json::array();
  std::set<std::string> kinds;
  for (const json& each : report["findings"]) {
    results.push_back(result_of(each));
    if (kinds.insert(each["kind"].get<std::string>()).second) rules.push_back({{"id", each["kind"]}});
  }
  for (const json& each : report["stops"])
    stops.push_back({{"level", "error"}, {"message", sarif_message(each["message"])}});
  const json invocation{{"executionSuccessful", report["complete"] && stops.empty()},
                        {"exitCode", report["status"]},
                        {"toolExecutionNotifications", stops}};
  const json run{{"tool", {{"driver", {{"name", "curail-run"}, {"version", CURAIL_RUN_VERSION}, {"rules", rules}}}}},
                 {"invocations", json::array({invocation})},
                 {"results", results}};
  return {{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
          {"version", "2.1.0"},
          {"runs", json::array({run})}};
}

}  // namespace curail::tools
