// The kernels and variables that nvcc's host code registers, by host address. The machine must be locked.
#pragma once

#include "emulate/front/memory.hpp"
#include "emulate/link/image.hpp"
#include "emulate/link/program.hpp"

namespace curail::tools::emulate {

/// One source file's device code, or with -rdc=true all that was linked together.
struct registration {
  std::string path;                ///< Of the program or library. Empty for PTX that was loaded at run time.
  const void* position = nullptr;  ///< The fat binary's address.
  bool is_relocatable = false;
  image::names kernels{}, variables{};
  std::vector<std::pair<void**, const char*>> managed_pointers{};
  std::shared_ptr<const image> listing{};
  std::shared_ptr<program> code{};  ///< Loaded when it is first needed.
  std::set<std::string>
      found_names{};  ///< In PTX that was loaded at run time. A name's address is its kernel's handle.
};

struct registered_name {
  registration* owner;
  const char* name;
};

class registry {
 public:
  /// Never destroyed, like the machine.
  static registry& instance();
  registration& add(registration added);
  void remove(const registration& gone);
  program& load(registration& wanted);

  /// PTX that is loaded at run time. Its handle is its position.
  registration& add_library(std::string_view ptx);
  registration& library(const void* handle);
  const void* kernel_in(registration& within, const char* name);

  definition<ptx::function> kernel(const registered_name& wanted) {
    return found(load(*wanted.owner).functions, wanted);
  }

  region variable(const registered_name& wanted, int device);
  void reset(int device);

  /// Several files may register one template's instance. The first counts.
  std::multimap<const void*, registered_name> kernels, variables;

 private:
  static device_memory::held_region memory_for(const ptx::variable& declared, int device);

  template <class Item>
  static definition<Item> found(const definitions<Item>& among, const registered_name& wanted) {
    const definition<Item> result = among.find(wanted.name);
    if (!result)
      give_up(wanted.owner->path + " has no PTX for " + demangled(wanted.name) + ": " +
              wanted.owner->listing->advice() +
              ". Kernels that come without PTX, as PyTorch's own do, can run only on a GPU");
    return result;
  }

  /// Finds the registration's module. Files that define the same names are matched by their order in memory.
  [[nodiscard]] std::vector<const ptx::module*> own_module(const registration& wanted) const;
  static bool is_like(const ptx::module& one, const ptx::module& other);
  static bool has_static_kernel(const ptx::module& within);

  std::map<const void*, std::unique_ptr<registration>> all_;  ///< By position.
};

}  // namespace curail::tools::emulate
