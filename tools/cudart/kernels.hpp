// A kernel as the runtime's calls know it, and one with its arguments.
#pragma once

#include <curail/sim/model/launches.hpp>

#include "cudart/registry.hpp"

namespace curail::emulator {

/// A kernel on the current device. The model must be locked.
struct found_kernel {
  explicit found_kernel(const void* host_function) {
    registry& known = registry::instance();
    const auto entry = known.kernels.lower_bound(host_function);
    model::demand(host_function != nullptr, model::status::invalid_function);
    model::demand(entry != known.kernels.end() && entry->first == host_function,
                  CUDART_VERSION >= 13000 ? model::status::invalid_handle : model::status::invalid_function);
    name = entry->second;
    source = known.kernel(name);
    code = name.owner->code->link(source, model::caller.device);
  }

  /// One such as .maxntid.
  [[nodiscard]] std::optional<model::extent3> directive(std::string_view wanted) const {
    const auto found = source.item->directives.find(wanted);
    if (found == source.item->directives.end()) return std::nullopt;
    return model::extent3{found->second[0], found->second[1], found->second[2]};
  }

  [[nodiscard]] resources used() const { return name.owner->listing->resources_of(*source.module, name.name); }

  registered_name name{};
  definition<ptx::function> source;
  std::shared_ptr<const kernel> code;
};

/// A kernel_work's arguments.
struct bound_kernel {
  std::shared_ptr<program> owner;
  definition<ptx::function> source;
  int device = 0;
  bool has_clusters = false;
  u64 resident_clusters = 1;
  std::vector<cudaLaunchAttribute> attributes{};
  std::vector<std::byte> bytes{};
  std::vector<void*> pointers{};   ///< To each parameter's bytes.
  model::call_site launched_by{};  ///< Has a stack only if the kernel is a library's.
};

inline const bound_kernel& bound_in(const model::kernel_work& launch) noexcept {
  return *static_cast<const bound_kernel*>(launch.arguments.get());
}

/// Zero if the launch was not given it.
inline cudaLaunchAttributeValue attribute_of(const model::kernel_work& launch, cudaLaunchAttributeID which) noexcept {
  const std::vector<cudaLaunchAttribute>& given = bound_in(launch).attributes;
  const auto found = std::ranges::find(given, which, &cudaLaunchAttribute::id);
  return found != given.end() ? found->val : cudaLaunchAttributeValue{};
}

}  // namespace curail::emulator
