// The PTX in a program or a shared library, as the toolkit's cuobjdump lists it.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx/syntax.hpp"

namespace curail::tools::emulate {

inline constexpr unsigned emulated_architecture = 90;

/// A kernel's resource usage, which only ptxas knows.
struct resources {
  int registers = 32;
  unsigned stack_bytes = 0;
};

class image {
 public:
  using names = std::vector<std::string_view>;

  /// From the output of `cuobjdump -ptx -res-usage -all`.
  explicit image(std::string listing);

  /// From the text of one module, or of several that are to be linked.
  static std::shared_ptr<const image> of_ptx(std::string_view text);

  image(const image&) = delete;
  image& operator=(const image&) = delete;

  /// The modules compiled with -rdc=true, which are linked together.
  [[nodiscard]] std::vector<const ptx::module*> relocatable_modules() const;

  /// The candidates for the module that defines these names, in file order. Static names can match several.
  [[nodiscard]] std::vector<const ptx::module*> modules_defining(const names& kernels, const names& variables) const;

  [[nodiscard]] resources resources_of(const ptx::module& within, std::string_view kernel) const;

  /// Completes "the file has no PTX for it: ...".
  [[nodiscard]] std::string advice() const;

 private:
  struct entry {
    ptx::module module;
    bool is_relocatable;
  };

  void read_ptx(std::string_view section);
  void read_resources(std::string_view section);

  std::string listing_;
  std::vector<entry> modules_;
  /// By kernel and architecture, in the order of the files. Static kernels may share a name.
  std::unordered_map<std::string_view, std::map<unsigned, std::vector<resources>>> resources_;
  std::string problem_;  ///< Why a module was left out.
};

/// Returns cuobjdump's listing. Ends the process if cuobjdump cannot read the file.
std::string list_device_code(const std::string& file);

}  // namespace curail::tools::emulate
