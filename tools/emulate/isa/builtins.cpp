#include "emulate/isa/builtins.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string>

#include "emulate/state/memory.hpp"
#include "emulate/state/places.hpp"

namespace curail::tools::emulate {
namespace {

/// One thread's call.
struct request {
  [[nodiscard]] std::byte* place_of(const parameter& which) const noexcept {
    return running.stack_of(lane) + running.current->stack_begin + which.offset;
  }

  [[nodiscard]] u64 argument(std::size_t index) const noexcept {
    const parameter& which = step.details_as<call_site>().arguments[index];
    u64 value = 0;
    std::memcpy(&value, place_of(which), std::min<std::size_t>(which.bytes, sizeof value));
    return value;
  }

  void give(u64 value) const noexcept {
    for (const parameter& which : step.details_as<call_site>().results) {
      std::memcpy(place_of(which), &value, std::min<std::size_t>(which.bytes, sizeof value));
    }
  }

  template <class T>
  [[nodiscard]] T read(u64 address) const {
    T value;
    std::memcpy(&value, locate(step, running, lane, {address, sizeof value, access::read}), sizeof value);
    return value;
  }

  [[nodiscard]] std::string text_at(u64 address, std::size_t longest = std::string::npos) const {
    if (address == 0) return "(null)";
    std::string text;
    while (text.size() < longest && read<char>(address) != '\0') text += read<char>(address++);
    return text;
  }

  const instruction& step;
  warp& running;
  unsigned lane;
};

/// Formats with the host's printf, as the driver does. A GPU garbles what its manual does not list, and all after it.
class formatter {
 public:
  formatter(const request& call, std::string& output) : call_(call), output_(output), next_(call.argument(1)) {}

  /// Returns how many arguments the format took.
  u32 print(std::string_view format) {
    for (std::size_t mark = 0; (mark = format.find('%')) != std::string_view::npos;) {
      const std::size_t end = format.find_first_not_of("#0- +123456789.*hlzjtL'$", mark + 1);
      if (end == std::string_view::npos) break;
      output_ += format.substr(0, mark);
      const std::string_view options = format.substr(mark, end - mark);
      if (options.find_first_of("zjtL'$") != std::string_view::npos || options.find(".*") != std::string_view::npos ||
          options.find("hh") != std::string_view::npos) {
        complain("a GPU's printf does not know " + std::string(options) + format[end]);
        return taken_;
      }
      convert(options, format[end]);
      format.remove_prefix(end + 1);
    }
    output_ += format;
    if (taken_ > most_arguments)
      complain("a printf has " + std::to_string(taken_) + " arguments, and a GPU's takes 32");
    return std::min(taken_, most_arguments);
  }

 private:
  static constexpr u32 most_arguments = 32;

  void complain(const std::string& problem) const {
    note_finding(finding_kind::invalid_call, call_.running, lane_bit[call_.lane],
                 place_of(call_.step, *call_.running.current), "called printf", [&](finding& found) {
                   found.message = problem;
                   found.advice = "It prints garbage. It knows the sizes h, l and ll, and * only as a width.";
                 });
  }

  template <class T>
  T take() {
    ++taken_;
    next_ = round_up<u64>(next_, sizeof(T)) + sizeof(T);
    return call_.read<T>(next_ - sizeof(T));
  }

  template <class T>
  void append(const std::string& conversion, T value) {
    const auto bytes = static_cast<std::size_t>(std::max(std::snprintf(nullptr, 0, conversion.c_str(), value), 0));
    output_.resize(output_.size() + bytes);
    static_cast<void>(std::snprintf(output_.data() + output_.size() - bytes, bytes + 1, conversion.c_str(), value));
  }

  void convert(std::string_view options, char kind) {
    const auto is_one_of = [=](std::string_view kinds) { return kinds.find(kind) != std::string_view::npos; };
    const bool is_wide = options.find('l') != std::string_view::npos;
    std::string start;
    for (const char letter : options) {
      if (letter == '*') start += std::to_string(take<s32>());
      if (letter != '*' && (letter < 'a' || (letter == 'h' && is_one_of("diouxX") && !is_wide))) start += letter;
    }
    if (is_one_of("diouxX") && is_wide) {
      append(start + "ll" + kind, take<long long>());
    } else if (is_one_of("cdiouxX")) {
      append(start + kind, take<s32>());
    } else if (is_one_of("eEfFgGaA")) {
      append(start + kind, take<double>());
    } else if (kind == 'p') {
      append(start + kind, take<const void*>());
    } else if (kind == 's') {
      const std::size_t dot = start.find('.');
      const std::size_t longest = dot != std::string::npos ? std::strtoul(start.c_str() + dot + 1, nullptr, 10) : dot;
      append(start + kind, call_.text_at(take<u64>(), longest).c_str());
    } else {
      output_ += kind == '%' ? "%" : std::string(options) + kind;
    }
  }

  const request& call_;
  std::string& output_;
  u64 next_;
  u32 taken_ = 0;
};

void write_to(std::FILE* stream, const std::string& text) {
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stream));
  static_cast<void>(std::fflush(stream));
}

void print_formatted(const instruction& step, warp& running, lane_mask lanes) {
  std::string output;
  for (const unsigned lane : lanes_in(lanes)) {
    const request call{step, running, lane};
    call.give(call.argument(0) != 0 ? formatter(call, output).print(call.text_at(call.argument(0))) : ~u64{0});
  }
  write_to(stdout, output);
}

void fail_assertion(const instruction& step, warp& running, lane_mask lanes) {
  const auto listed = [](const sides& at) {
    return std::to_string(at[0]) + ',' + std::to_string(at[1]) + ',' + std::to_string(at[2]);
  };
  std::string output;
  for (const unsigned lane : lanes_in(lanes)) {
    const request call{step, running, lane};
    output += call.text_at(call.argument(1)) + ':' + std::to_string(call.argument(2)) + ": " +
              call.text_at(call.argument(3)) + ": block: [" + listed(running.home->index) + "], thread: [" +
              listed(running.host->running.block.coordinates((running.index * warp_lanes) + lane)) + "] Assertion `" +
              call.text_at(call.argument(0)) + "` failed.\n";
  }
  write_to(stderr, output);
  const request first{step, running, first_lane(lanes)};
  throw fault{failure::assertion, first.lane, "a failed assertion: " + first.text_at(first.argument(0))};
}

void allocate(const instruction& step, warp& running, lane_mask lanes) {
  for (const unsigned lane : lanes_in(lanes)) {
    const request call{step, running, lane};
    call.give(running.host->running.memory.allocate(call.argument(0)));
  }
}

void release(const instruction& step, warp& running, lane_mask lanes) {
  for (const unsigned lane : lanes_in(lanes)) {
    const u64 address = request{step, running, lane}.argument(0);
    if (address != 0 && !running.host->running.memory.release(address)) {
      throw fault{failure::illegal_address, lane,
                  "a free of " + hexadecimal(address) + ", which is not a live result of a kernel's malloc"};
    }
  }
}

void set_condition(const instruction& step, warp& running, lane_mask lanes) {
  for (const unsigned lane : lanes_in(lanes)) {
    const request call{step, running, lane};
    if (running.host->running.memory.set_condition(call.argument(0), static_cast<u32>(call.argument(1)))) continue;
    throw fault{failure::illegal_address, lane, "a condition that belongs to no graph was set"};
  }
}

}  // namespace

handler builtin_for(std::string_view name, const call_site& site) {
  const std::size_t arguments = site.arguments.size();
  if (name == "vprintf" && arguments == 2) return print_formatted;
  if (name == "__assertfail" && arguments == 5) return fail_assertion;
  if (name == "cudaGraphSetConditional" && arguments == 2) return set_condition;
  if (name == "malloc" && arguments == 1) return allocate;
  return name == "free" && arguments == 1 ? release : nullptr;
}

}  // namespace curail::tools::emulate
