#include "report/suppressions.hpp"

#include <iconv.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "report/findings.hpp"
#include "report/names.hpp"

namespace curail::tools {
namespace {

constexpr std::size_t absent = std::string_view::npos;

std::string_view trimmed(std::string_view text, std::string_view padding = " \t") {
  text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

std::string without_spaces(std::string_view name) {
  std::string text(name.substr(name.starts_with("void ") ? 5 : 0));
  std::erase(text, ' ');
  return text;
}

std::string from_utf16(std::string bytes) {
  std::string text(2 * bytes.size(), '\0');
  char *from = bytes.data(), *to = text.data();
  std::size_t unread = bytes.size(), room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  if (unread != 0)
    throw std::invalid_argument(std::to_string(std::ranges::count(text, '\n') + 1) + ": this is not valid UTF-16");
  return text;
}

std::string_view without_comment(std::string_view line) {
  if (trimmed(line).starts_with('#') || trimmed(line).starts_with("//")) return {};
  return line.substr(0, std::min({line.find(" #"), line.find("\t#"), line.find(" //"), line.find("\t//")}));
}

/// Parses "file:12" or "file(12)"; a column or a pasted report may follow. Returns line 0 for anything else.
sim::source_place line_in(std::string_view entry) {
  for (std::size_t mark = 0; (mark = entry.find_first_of(":(", mark + 1)) != absent;) {
    const std::string_view number = trimmed(entry.substr(mark + 1));
    unsigned line = 0;
    const std::string_view rest = trimmed({std::from_chars(number.begin(), number.end(), line).ptr, number.end()});
    if (line == 0 || !(entry[mark] == '(' ? rest == ")" || rest.starts_with("):") : rest.empty() || rest[0] == ':'))
      continue;
    std::string path(trimmed(entry.substr(0, mark), " \t\"'"));
    std::ranges::replace(path, '\\', '/');
    return {std::filesystem::path(path).lexically_normal(), line};
  }
  return {};
}

bool is_kernel_name(std::string_view entry) {
  if (entry.starts_with("void ")) entry.remove_prefix(5);
  int depth = 0;
  for (const char letter : entry) {
    const auto code = static_cast<unsigned char>(letter);
    if (letter == '(' || letter == '<') ++depth;
    if (code < ' ' || (depth <= 0 && std::isalnum(code) == 0 && code < 128 && letter != '_' && letter != ':'))
      return false;
    if (letter == ')' || letter == '>') --depth;
  }
  const std::string_view start = entry.substr(0, entry.find_first_of("(<"));
  std::size_t pairs = 0;
  for (std::size_t at = 0; (at = start.find("::", at)) != absent; at += 2) ++pairs;
  return depth == 0 && std::cmp_equal(std::ranges::count(start, ':'), 2 * pairs) && !entry.ends_with(':') &&
         std::isdigit(static_cast<unsigned char>(entry[0])) == 0;
}

/// The listed path matches any suffix of whole path components.
bool is_on_line(const sim::source_place& where, const sim::source_place& listed) {
  if (where.line != listed.line) return false;
  std::string_view end = listed.file;
  while (end.starts_with("../")) end.remove_prefix(3);
  const std::string path = std::filesystem::path(where.file).lexically_normal();
  return path == end || path.ends_with('/' + std::string(end));
}

}  // namespace

bool names_kernel(std::string_view wanted, std::string_view kernel) {
  const std::string part = without_spaces(wanted.substr(wanted.starts_with("::") ? 2 : 0)),
                    whole = without_spaces(kernel);
  int depth = 0;
  for (std::size_t at = 0; at < whole.size(); ++at) {
    const std::string_view rest = std::string_view(whole).substr(at);
    if (depth == 0 && (at == 0 || whole[at - 1] == ':') && rest.starts_with(part) &&
        (rest.size() == part.size() || rest[part.size()] == '(' || rest[part.size()] == '<')) {
      return true;
    }
    if (rest[0] == '(' || rest[0] == '<') ++depth;
    if (rest[0] == ')' || rest[0] == '>') --depth;
  }
  return false;
}

suppressions::suppressions(std::string_view file) {
  const bool is_utf16 = file.starts_with("\xFF\xFE") || file.starts_with("\xFE\xFF");
  const std::string decoded =
      is_utf16 ? from_utf16(std::string(file)) : std::string(file.substr(file.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  std::string_view rest = decoded;
  for (unsigned number = 1; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(line.size());
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest.size(), 1));
    try {
      add(trimmed(without_comment(line), " \t\"'"));
    } catch (const std::invalid_argument& problem) {
      throw std::invalid_argument(std::to_string(number) + ": " + problem.what());
    }
  }
}

void suppressions::add(std::string_view entry) {
  if (entry.empty()) return;
  if (sim::source_place line = line_in(entry); line.line != 0 && !line.file.empty() && line.file.find('\0') == absent) {
    lines_.push_back(std::move(line));
  } else if (is_kernel_name(entry)) {
    kernels_.push_back(demangled(entry));
  } else {
    throw std::invalid_argument("'" + printable(entry.substr(0, 200)) +
                                "' is neither a kernel's name nor a line such as sum.cu:12");
  }
}

bool suppressions::silence(const sim::finding& found) const {
  const auto is_listed = [this](const sim::source_place& where) {
    return std::ranges::any_of(lines_, [&](const sim::source_place& each) { return is_on_line(where, each); });
  };
  return std::ranges::any_of(found.steps, [&](const sim::finding_step& step) {
    return is_listed(step.place) ||
           ((step.block || found.kind == sim::finding_kind::invalid_call) &&
            std::ranges::any_of(kernels_, [&](const std::string& each) { return names_kernel(each, step.actor); }));
  });
}

std::string suppressions::text() const {
  std::string all;
  for (const std::string& each : kernels_) all += each + '\n';
  for (const sim::source_place& each : lines_) all += each.text() + '\n';
  return all;
}

}  // namespace curail::tools
