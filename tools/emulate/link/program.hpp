// Linked modules. Variables are allocated, and kernels decoded, at their first use.
#pragma once

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "emulate/link/definitions.hpp"
#include "emulate/state/code.hpp"
#include "emulate/state/device.hpp"

namespace curail::tools::emulate {

/// Not thread-safe.
class program {
 public:
  /// Gives memory for a variable on a device.
  using variable_source = device_memory::held_region (*)(const ptx::variable& declared, int device);

  /// The modules last as long as `keeper`. Observed kernels can be launched only with observers.
  program(const std::vector<const ptx::module*>& modules, std::shared_ptr<const void> keeper, variable_source source,
          bool is_observed)
      : functions(modules, &ptx::module::functions),
        variables(modules, &ptx::module::variables),
        keeper_(std::move(keeper)),
        source_(source),
        is_observed_(is_observed) {}

  /// Where a variable in global or constant memory is. The first use gives it its initial value.
  region place_of(definition<ptx::variable> variable, int device);

  /// Gives the device's variables their initial values again.
  void reset(int device);

  /// Decodes the kernel, and all that it can call, unless that has been done.
  std::shared_ptr<const kernel> link(definition<ptx::function> entry, int device);

  const definitions<ptx::function> functions;
  const definitions<ptx::variable> variables;

 private:
  friend class linker;

  struct placed_variable {
    definition<ptx::variable> declared;
    device_memory::held_region memory;
  };

  struct linked_kernel {
    std::shared_ptr<const kernel> code;
    std::size_t addresses_known = 0;
  };

  [[nodiscard]] definition<ptx::function> function_named(std::string_view name, const ptx::module& from) const;
  u64 address_of(definition<ptx::function> function);
  region reserve(definition<ptx::variable> variable, int device);
  void initialize_new(int device);
  u64 value_of(const ptx::initial_value& given, const placed_variable& within, int device);

  std::shared_ptr<const void> keeper_;
  variable_source source_;
  bool is_observed_;
  std::map<const ptx::function*, ptx::procedure> bodies_;
  std::map<std::pair<const ptx::variable*, int>, placed_variable> placed_;  ///< By device.
  std::vector<const placed_variable*> uninitialized_;
  std::map<std::pair<const ptx::function*, int>, linked_kernel> kernels_;  ///< By device.

  /// Address-taken functions: the only possible targets of an indirect call.
  std::map<const ptx::function*, u64> addresses_;
  std::vector<std::pair<u64, definition<ptx::function>>> addressed_;
};

}  // namespace curail::tools::emulate
