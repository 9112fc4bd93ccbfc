#include "emulate/link/image.hpp"

#include <algorithm>
#include <charconv>
#include <tuple>
#include <utility>

namespace curail::tools::emulate {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

/// The text after `mark`, or empty if that is missing.
std::string_view after(std::string_view text, std::string_view mark) noexcept {
  const std::size_t found = text.find(mark);
  return found != nowhere ? text.substr(found + mark.size()) : std::string_view();
}

template <class Number>
void read_number(std::string_view text, std::string_view mark, Number& result) noexcept {
  text = after(text, mark);
  std::from_chars(text.begin(), text.end(), result);
}

}  // namespace

image::image(std::string listing) : listing_(std::move(listing)) {
  constexpr std::string_view heading = "\nFatbin ";
  for (std::string_view rest = after(listing_, heading); !rest.empty();) {
    const std::string_view section = rest.substr(0, rest.find(heading));
    rest = after(rest.substr(section.size()), heading);
    section.starts_with("ptx") ? read_ptx(section) : read_resources(section);
  }
}

std::shared_ptr<const image> image::of_ptx(std::string_view text) {
  constexpr std::string_view start = "\n.version";
  std::string listing;
  for (std::string_view rest = after(text, start.substr(1)); !rest.empty(); rest = after(rest, start)) {
    unsigned architecture = 0;
    read_number(after(rest, ".target"), "sm_", architecture);
    listing += "\nFatbin ptx --compile-only arch = sm_" + std::to_string(architecture);
    listing.append(start).append(rest.substr(0, rest.find(start)));
  }
  return std::make_shared<const image>(std::move(listing));
}

void image::read_ptx(std::string_view section) {
  const std::size_t start = std::min(section.find("\n.version"), section.size());
  const std::string_view header = section.substr(0, start);
  unsigned architecture = 0;
  read_number(header, "arch = sm_", architecture);
  if (architecture > emulated_architecture) {
    problem_ = "it has PTX for sm_" + std::to_string(architecture) + ", and the emulator's GPU is sm_90";
    return;
  }
  try {
    modules_.push_back({ptx::parse_module(section.substr(start)), header.find("--compile-only") != nowhere});
  } catch (const ptx::syntax_error& error) {
    problem_ = std::string("the emulator cannot read ") + error.what();
  }
}

void image::read_resources(std::string_view section) {
  unsigned architecture = 0;
  read_number(section, "arch = sm_", architecture);
  while (!(section = after(section, "\n Function ")).empty()) {
    resources used;
    read_number(section, "REG:", used.registers);
    read_number(section, "STACK:", used.stack_bytes);
    used.registers = std::max(used.registers, 1);
    resources_[section.substr(0, section.find(':'))][architecture].push_back(used);
  }
}

std::vector<const ptx::module*> image::relocatable_modules() const {
  std::vector<const ptx::module*> found;
  for (const entry& each : modules_) {
    if (each.is_relocatable) found.push_back(&each.module);
  }
  std::ranges::sort(found, {},
                    [](const ptx::module* each) { return std::tuple(~each->architecture, !each->is_specific, each); });
  return found;
}

std::vector<const ptx::module*> image::modules_defining(const names& kernels, const names& variables) const {
  std::vector<const ptx::module*> found;
  std::tuple<std::ptrdiff_t, std::ptrdiff_t, unsigned, bool> best;
  for (const auto& [module, is_relocatable] : modules_) {
    const auto has_kernel = [&defined = module.functions](std::string_view name) { return defined.contains(name); };
    const auto has_variable = [&defined = module.variables](std::string_view name) { return defined.contains(name); };
    if (is_relocatable || !std::ranges::all_of(kernels, has_kernel)) continue;
    const std::tuple fit(
        -std::ranges::count_if(module.functions, [](const auto& each) { return each.second.is_kernel; }),
        std::ranges::count_if(variables, has_variable), module.architecture, module.is_specific);
    if (found.empty() || fit > best) {
      found.clear();
      best = fit;
    }
    if (fit == best) found.push_back(&module);
  }
  // A module with other kernels belongs to another file, and this one has no PTX.
  if (std::cmp_not_equal(-std::get<0>(best), kernels.size())) found.clear();
  return found;
}

resources image::resources_of(const ptx::module& within, std::string_view kernel) const {
  const auto found = resources_.find(kernel);
  if (found == resources_.end()) return {};
  // Another architecture's figures are better than none.
  const auto own = found->second.find(emulated_architecture);
  const std::vector<resources>& twins = (own != found->second.end() ? own : found->second.begin())->second;
  std::size_t rank = 0;
  for (auto each = modules_.begin(); twins.size() > 1 && &each->module != &within; ++each)
    rank += each->module.architecture == within.architecture && each->module.is_specific == within.is_specific &&
                    each->module.functions.contains(kernel)
                ? 1U
                : 0U;
  return twins[std::min(rank, twins.size() - 1)];
}

std::string image::advice() const {
  return (problem_.empty() ? "" : problem_ + ". ") +
         "Compile it with -arch=sm_90 or lower, and without -dlto (CMake: CUDA_ARCHITECTURES 90, not 90-real)";
}

}  // namespace curail::tools::emulate
