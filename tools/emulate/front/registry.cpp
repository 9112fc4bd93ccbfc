#include "emulate/front/registry.hpp"

namespace curail::tools::emulate {

registry& registry::instance() {
  static auto* const made = new registry;
  return *made;
}

registration& registry::add(registration added) {
  auto owned = std::make_unique<registration>(std::move(added));
  return *(all_[owned->position] = std::move(owned));
}

void registry::remove(const registration& gone) {
  const auto is_gone = [&](const auto& entry) { return entry.second.owner == &gone; };
  for (const auto& [address, each] : kernels) {
    for (device::device_settings& device : device::machine().devices) {
      if (each.owner != &gone) continue;
      device.primary.dynamic_shared_limits.erase(address);
      device.primary.large_clusters.erase(address);
    }
  }
  std::erase_if(kernels, is_gone);
  std::erase_if(variables, is_gone);
  all_.erase(all_.find(gone.position));
}

registration& registry::add_library(std::string_view ptx) {
  const std::shared_ptr<const image> listing = image::of_ptx(ptx);
  if (listing->relocatable_modules().empty())
    give_up("the PTX that was loaded at run time cannot be run: " + listing->advice());
  return add({.path{}, .position = listing.get(), .is_relocatable = true, .listing = listing});
}

registration& registry::library(const void* handle) {
  const auto found = all_.find(handle);
  device::demand(found != all_.end() && found->second->path.empty(), device::status::invalid_handle);
  return *found->second;
}

const void* registry::kernel_in(registration& within, const char* name) {
  const definition<ptx::function> found = load(within).functions.find(name);
  device::demand(found && found.item->is_kernel, device::status::not_found);
  const auto [kept, is_new] = within.found_names.emplace(name);
  if (is_new) kernels.emplace(&*kept, registered_name{&within, kept->c_str()});
  return &*kept;
}

program& registry::load(registration& wanted) {
  if (wanted.code != nullptr) return *wanted.code;
  for (const auto& [position, other] : all_) {
    if (wanted.listing == nullptr && other->path == wanted.path) wanted.listing = other->listing;
  }
  if (wanted.listing == nullptr) wanted.listing = std::make_shared<const image>(list_device_code(wanted.path));
  wanted.code =
      std::make_shared<program>(wanted.is_relocatable ? wanted.listing->relocatable_modules() : own_module(wanted),
                                wanted.listing, memory_for, checks::wanted().need_observers());
  return *wanted.code;
}

region registry::variable(const registered_name& wanted, int device) {
  program& code = load(*wanted.owner);
  return code.place_of(found(code.variables, wanted), device);
}

void registry::reset(int device) {
  for (const auto& [position, each] : all_) {
    if (each->code != nullptr) each->code->reset(device);
  }
}

device_memory::held_region registry::memory_for(const ptx::variable& declared, int device) {
  return private_region(short_name(declared.name), declared.bytes(),
                        declared.is_managed ? device::memory_kind::managed : device::memory_kind::device, device);
}

std::vector<const ptx::module*> registry::own_module(const registration& wanted) const {
  const std::vector<const ptx::module*> candidates = wanted.listing->modules_defining(wanted.kernels, wanted.variables);
  std::size_t rank = 0, twins = 0;
  for (const auto& [position, other] : all_) {
    if (other.get() == &wanted) rank = twins;
    if (other->path == wanted.path && !other->is_relocatable && other->kernels == wanted.kernels &&
        other->variables == wanted.variables)
      ++twins;
  }
  if (candidates.empty()) return {};
  if (twins != candidates.size() &&
      !std::ranges::all_of(candidates, [&](const ptx::module* each) { return is_like(*each, *candidates[0]); })) {
    give_up(std::to_string(twins) + " files of " + wanted.path + " define " +
            demangled((wanted.kernels.empty() ? wanted.variables : wanted.kernels).front()) + ", and " +
            std::to_string(candidates.size()) +
            " pieces of PTX could be theirs. Rename one, or compile all with the same -arch");
  }
  if (twins > candidates.size() && has_static_kernel(*candidates[0])) return {};
  return {candidates[std::min(rank, candidates.size() - 1)]};
}

bool registry::is_like(const ptx::module& one, const ptx::module& other) {
  return std::ranges::all_of(one.functions, [&](const auto& each) {
    const auto twin = other.functions.find(each.first);
    return twin != other.functions.end() && twin->second.text == each.second.text;
  });
}

bool registry::has_static_kernel(const ptx::module& within) {
  return std::ranges::any_of(within.functions, [](const auto& each) {
    return each.second.is_kernel && each.second.link == ptx::linkage::internal;
  });
}

}  // namespace curail::tools::emulate
