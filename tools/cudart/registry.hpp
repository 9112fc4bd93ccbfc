// What nvcc's host code registers as a file loads: its kernels and variables, by their host addresses. The model must
// be locked for all of it.
#pragma once

#include <algorithm>
#include <map>
#include <memory>

#include "cudart/device.hpp"
#include "link/image.hpp"
#include "link/program.hpp"

namespace curail::emulator {

/// One source file's device code, or with -rdc=true all that was linked together.
struct registration {
  std::string path;                ///< Of the program or library.
  const void* position = nullptr;  ///< Within it.
  bool is_relocatable = false;
  image::names kernels{}, variables{};
  std::vector<std::pair<void**, const char*>> managed_pointers{};
  std::shared_ptr<const image> listing{};
  std::shared_ptr<program> code{};  ///< Loaded when it is first needed.
};

struct registered_name {
  registration* owner;
  const char* name;
};

class registry {
 public:
  /// Never destroyed, like the model.
  static registry& instance() {
    static auto* const made = new registry;
    return *made;
  }

  registration& add(registration added) {
    auto owned = std::make_unique<registration>(std::move(added));
    return *(all_[owned->position] = std::move(owned));
  }

  void remove(const registration& gone) {
    const auto is_gone = [&](const auto& entry) { return entry.second.owner == &gone; };
    for (const auto& [address, each] : kernels) {
      for (model::device_settings& device : model::machine().devices) {
        if (each.owner == &gone) device.dynamic_shared_limits.erase(address);
      }
    }
    std::erase_if(kernels, is_gone);
    std::erase_if(variables, is_gone);
    all_.erase(all_.find(gone.position));
  }

  program& load(registration& wanted) {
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

  definition<ptx::function> kernel(const registered_name& wanted) {
    return found(load(*wanted.owner).functions, wanted);
  }

  region variable(const registered_name& wanted, int device) {
    program& code = load(*wanted.owner);
    return code.place_of(found(code.variables, wanted), device);
  }

  void reset(int device) {
    for (const auto& [position, each] : all_) {
      if (each->code != nullptr) each->code->reset(device);
    }
  }

  /// Several files may register one template's instance. The first counts.
  std::multimap<const void*, registered_name> kernels, variables;

 private:
  static device_memory::held_region memory_for(const ptx::variable& declared, int device) {
    return private_memory(short_name(declared.name), declared.bytes(),
                          declared.is_managed ? model::memory_kind::managed : model::memory_kind::device, device);
  }

  template <class Item>
  static definition<Item> found(const definitions<Item>& among, const registered_name& wanted) {
    const definition<Item> result = among.find(wanted.name);
    if (!result)
      give_up(wanted.owner->path + " has no PTX for " + demangled(wanted.name) + ": " +
              wanted.owner->listing->advice());
    return result;
  }

  /// Files whose names are all the same are in the same order in the listing as in memory.
  [[nodiscard]] std::vector<const ptx::module*> own_module(const registration& wanted) const {
    const std::vector<const ptx::module*> candidates =
        wanted.listing->modules_defining(wanted.kernels, wanted.variables);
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

  static bool is_like(const ptx::module& one, const ptx::module& other) {
    return std::ranges::all_of(one.functions, [&](const auto& each) {
      const auto twin = other.functions.find(each.first);
      return twin != other.functions.end() && twin->second.text == each.second.text;
    });
  }

  static bool has_static_kernel(const ptx::module& within) {
    return std::ranges::any_of(within.functions, [](const auto& each) {
      return each.second.is_kernel && each.second.link == ptx::linkage::internal;
    });
  }

  std::map<const void*, std::unique_ptr<registration>> all_;  ///< By position.
};

}  // namespace curail::emulator
