// A trace as a picture: for each phase, a row per thread and a column per memory cell.
#include <algorithm>
#include <bit>
#include <string_view>
#include <utility>

#include "check/trace_table.hpp"

namespace curail::tools::check {
namespace {

/// The length of the character at the front of `text`, or 0 if it is not UTF-8 that XML allows.
std::size_t xml_character_bytes(std::string_view text) noexcept {
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
  if (bytes == 0) return lead >= ' ' ? 1 : 0;
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return 0;
  unsigned code = lead & (0x7FU >> bytes);
  for (const char next : text.substr(1, bytes - 1)) {
    if ((next & 0xC0) != 0x80) return 0;
    code = (code << 6) | (static_cast<unsigned>(next) & 0x3F);
  }
  constexpr unsigned lowest[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool allowed = code < 0xD800 || (code >= 0xE000 && code < 0xFFFE) || (code >= 0x10000 && code < 0x110000);
  return code >= lowest[bytes] && allowed ? bytes : 0;
}

/// Escapes markup, and replaces what XML cannot hold with U+FFFD.
std::string xml_text(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    const std::size_t bytes = xml_character_bytes(text);
    if (bytes == 0) {
      escaped += "&#65533;";
    } else if (std::string_view("<>&\"'").find(text[0]) != std::string_view::npos) {
      escaped += "&#" + std::to_string(text[0]) + ";";
    } else {
      escaped += text.substr(0, bytes);
    }
    text.remove_prefix(bytes == 0 ? 1 : bytes);
  }
  return escaped;
}

class trace_picture {
 public:
  explicit trace_picture(const trace& recorded) {
    std::size_t x = margin;
    for (const auto& [meaning, colour] :
         {std::pair{"read", read}, {"wrote", wrote}, {"both", both}, {"atomic", atomic}}) {
      box(x, 8 * letter, colour, meaning);
      x += 9 * letter;
    }
    y_ += row + margin;
    for (const traced_block& block : recorded.blocks) {
      for (std::size_t number = 0; number < block.phases.size(); ++number) draw(block, number);
    }
    if (recorded.cut) label(margin, cut_notice), y_ += row;
  }

  [[nodiscard]] std::string document() const {
    return R"(<svg xmlns="http://www.w3.org/2000/svg" font-family="monospace" font-size="13")" +
           number("width", right_ + margin) + number("height", y_) + ">\n" +
           R"(<rect width="100%" height="100%" fill="white"/>)" + "\n" + body_ + "</svg>\n";
  }

 private:
  static constexpr std::size_t margin = 12, row = 22, letter = 8, first_column = margin + (19 * letter);
  static constexpr const char *read = "#b7d7f5", *wrote = "#fbc98a", *both = "#bfe3b4", *atomic = "#dcc3f0";

  /// The cells from the first to the last that the block touches.
  struct columns {
    std::size_t first = SIZE_MAX;
    std::size_t last = 0;
    std::size_t width = 4 * letter;
  };

  static std::string number(const char* attribute, std::size_t value) {
    return std::string(" ") + attribute + "=\"" + std::to_string(value) + "\"";
  }

  void label(std::size_t x, const std::string& words, const char* style = "") {
    body_ += "<text" + number("x", x) + number("y", y_ + 15) + style + ">" + xml_text(words) + "</text>\n";
    right_ = std::max(right_, x + (words.size() * letter));
  }

  void box(std::size_t x, std::size_t width, const char* colour, const std::string& words) {
    body_ += "<rect" + number("x", x) + number("y", y_) + number("width", width) + number("height", row) + " fill=\"" +
             colour + "\" stroke=\"#ccc\"/>\n";
    if (!words.empty()) label(x + (width / 2), words, R"( text-anchor="middle")");
    right_ = std::max(right_, x + width);
  }

  static std::map<std::string, columns> columns_of(const traced_block& block) {
    std::map<std::string, columns> all;
    for (const traced_phase& phase : block.phases) {
      for (const traced_access& access : phase.accesses) {
        const traced_memory& window = phase.before.at(access.memory);
        if (access.index - window.first >= window.cells.size()) continue;
        columns& shown = all[access.memory];
        shown.first = std::min(shown.first, access.index);
        shown.last = std::max(shown.last, access.index);
        const std::size_t letters = std::max({value_text(access.value).size(), std::to_string(access.index).size(),
                                              value_text(window.cells[access.index - window.first]).size()});
        shown.width = std::max(shown.width, (letters + 1) * letter);
      }
    }
    return all;
  }

  void draw(const traced_block& block, std::size_t phase_number) {
    const traced_phase& phase = block.phases[phase_number];
    const auto all = columns_of(block);
    const auto heading = [&](const std::string& name) {
      return (phase.before.at(name).shared ? "shared " : "global ") + name;
    };
    const auto draw_row = [&](const std::string& title, const auto& draw_cell) {
      if (!title.empty()) label(margin, title);
      std::size_t x = first_column;
      for (const auto& [name, shown] : all) {
        const std::size_t heading_end = x + (heading(name).size() * letter);
        for (std::size_t index = shown.first; index <= shown.last; ++index, x += shown.width)
          draw_cell(name, index, x, shown);
        x = std::max(x, heading_end) + (2 * margin);
      }
      y_ += row;
    };
    const auto draw_memory = [&](const char* title, const memory_snapshot& snapshot) {
      draw_row(title, [&](const std::string& name, std::size_t index, std::size_t x, const columns& shown) {
        box(x, shown.width, "#eee", value_text(snapshot.at(name).cells[index - snapshot.at(name).first]));
      });
    };

    label(margin, phase_title(block, phase_number), R"( font-weight="bold")");
    y_ += row;
    draw_row("", [&](const std::string& name, std::size_t index, std::size_t x, const columns& shown) {
      if (index == shown.first) label(x, heading(name));
    });
    draw_row("", [&](const std::string& /*name*/, std::size_t index, std::size_t x, const columns& shown) {
      label(x + (shown.width / 2), std::to_string(index), R"( text-anchor="middle" fill="#666")");
    });
    draw_memory("before", phase.before);
    for (const auto& thread : by_thread(phase, block.threads)) {
      draw_row("thread " + thread_text(thread.second[0].thread, block.threads),
               [&](const std::string& name, std::size_t index, std::size_t x, const columns& shown) {
                 draw_accesses(thread.second, name, index, x, shown.width);
               });
    }
    draw_memory("after", phase.after);
    y_ += margin;
  }

  /// One thread's accesses to one cell, with the last value.
  void draw_accesses(const std::vector<traced_access>& accesses, const std::string& name, std::size_t index,
                     std::size_t x, std::size_t width) {
    bool seen[3]{};
    std::string value;
    for (const traced_access& access : accesses) {
      if (access.index != index || access.memory != name) continue;
      seen[static_cast<int>(access.kind)] = true;
      value = value_text(access.value);
    }
    constexpr const char* colours[] = {"white", read, wrote, both};
    box(x, width, seen[2] ? atomic : colours[(seen[0] ? 1 : 0) + (seen[1] ? 2 : 0)], value);
  }

  std::string body_;
  std::size_t y_ = margin;
  std::size_t right_ = 0;
};

}  // namespace
}  // namespace curail::tools::check

using namespace curail::tools::check;

std::string curail::sim::to_svg(const trace& recorded) { return trace_picture(recorded).document(); }
