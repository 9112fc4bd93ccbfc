// Runs the model's kernels, which here are PTX.
#pragma once

#include <sched.h>

#include <cstdlib>
#include <cstring>
#include <curail/sim/model/launches.hpp>
#include <thread>

#include "cudart/registry.hpp"
#include "execute/grid.hpp"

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

  [[nodiscard]] resources used() const { return name.owner->listing->resources_of(name.name); }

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
  std::vector<void*> pointers{};  ///< To each parameter's bytes.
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

class ptx_executor final : public model::executor {
 public:
  ptx_executor() {
    cpu_set_t cores;
    const int available = sched_getaffinity(0, sizeof cores, &cores) == 0
                              ? CPU_COUNT(&cores)
                              : static_cast<int>(std::thread::hardware_concurrency());
    plan_.threads =
        static_cast<unsigned>(std::max(std::atoi(value_of(setting::threads, std::to_string(available)).c_str()), 1));
    plan_.seconds = std::strtod(value_of(setting::timeout, "0").c_str(), nullptr);
    plan_.seed = std::strtoull(value_of(setting::seed, "0").c_str(), nullptr, 10);
    model::machine_state& state = model::machine();
    state.kernels = this;
    state.devices.resize(std::strtoul(value_of(setting::devices, "1").c_str(), nullptr, 10));
    for (int number = 0; model::device_settings & device : state.devices) describe_as_h100(device, number++);
  }

  model::kernel_facts describe(const void* host_function) override {
    const found_kernel found(host_function);
    const auto bound = found.directive("maxntid") ? found.directive("maxntid") : found.directive("reqntid");
    return {found.name.name, found.code->static_shared_bytes, found.used().registers,
            bound ? static_cast<int>(bound->volume()) : 1024};
  }

  model::outcome run(const model::kernel_work& work, const model::run_options& options) override {
    const bound_kernel& bound = bound_in(work);
    const preparation ready(work, bound);
    modelled_memory memory(bound.device);
    const launch running{.code = *ready.code,
                         .memory = memory,
                         .arguments = bound.bytes,
                         .grid = narrowed(work.grid),
                         .block = narrowed(work.block),
                         .cluster = narrowed(work.cluster),
                         .dynamic_shared_bytes = static_cast<u32>(work.shared_bytes),
                         .has_clusters = bound.has_clusters,
                         .is_cooperative = work.cooperative,
                         .grid_id = options.grid_id,
                         .grid_barrier = ready.grid_barrier.where.first,
                         .multiprocessors = ready.multiprocessors,
                         .stack_limit = ready.stack_limit};
    schedule plan = plan_;
    plan.resident_clusters = bound.resident_clusters;
    const verdict result = run_grid(running, plan);
    if (result.kind == failure::unsupported) give_up(result.report);
    if (result.kind == failure::timeout) give_up(result.report, exit_status::timed_out);
    if (result.kind != failure::none && result.kind != failure::assertion) say(result.report);
    return {{}, static_cast<model::status>(result.kind)};
  }

  const void* variable(const void* symbol) override {
    registry& known = registry::instance();
    const auto entry = known.variables.lower_bound(symbol);
    if (entry != known.variables.end() && entry->first == symbol) {
      const region where = known.variable(entry->second, model::caller.device);
      return reinterpret_cast<const void*>(where.first);  // NOLINT(performance-no-int-to-ptr)
    }
    const auto managed = model::allocation_holding(symbol);  // The host knows such a variable by its own address.
    model::demand(managed != nullptr && managed->kind == model::memory_kind::managed && managed->data == symbol,
                  model::status::invalid_symbol);
    return symbol;
  }

  void* address_for(void* storage, std::size_t bytes) override {
    void* const address = address_space::reserve(bytes);
    if (address == nullptr) std::free(storage);
    model::demand(address != nullptr, model::status::out_of_memory);
    return address;
  }

  void note_unmodelled(const char* call, const char* what) override {
    give_up(std::string("the emulator does not support ") + call + " with " + what);
  }

 private:
  /// What a launch takes from the model as it starts.
  struct preparation {
    preparation(const model::kernel_work& work, const bound_kernel& bound) {
      const model::machine_lock lock;
      code = bound.owner->link(bound.source, bound.device);  // Earlier kernels may have handed out function pointers.
      stack_limit = static_cast<u32>(context_of(bound.device).limits[cudaLimitStackSize]);
      multiprocessors = static_cast<u32>(model::capability_of(model::capability::multiprocessors, bound.device));
      if (!work.cooperative) return;
      constexpr u32 header[] = {8, 0};  // The toolkit's grid_workspace: its size, and the barrier.
      grid_barrier = private_memory(sizeof header, model::memory_kind::device, bound.device);
      std::memcpy(grid_barrier.where.storage, header, sizeof header);
    }

    ~preparation() {
      if (grid_barrier.keeper == nullptr) return;
      const model::machine_lock lock;
      grid_barrier.keeper.reset();
    }

    preparation(const preparation&) = delete;
    preparation& operator=(const preparation&) = delete;

    std::shared_ptr<const kernel> code;
    device_memory::held_region grid_barrier;
    u32 stack_limit = 0, multiprocessors = 0;
  };

  static std::string value_of(const char* name, const std::string& otherwise) {
    const char* const value = std::getenv(name);
    return value != nullptr ? value : otherwise;
  }

  static sides narrowed(model::extent3 wide) noexcept {
    return {{static_cast<u32>(wide.x), static_cast<u32>(wide.y), static_cast<u32>(wide.z)}};
  }

  schedule plan_;
};

}  // namespace curail::emulator
