// Runs the model's kernels, which here are C++ functions.
#pragma once

#include <cstdlib>
#include <curail/sim/execution/grid_runner.hpp>
#include <curail/sim/execution/verdict.hpp>
#include <curail/sim/model/machine.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <tuple>
#include <utility>

namespace curail::sim {

/// What a GPU would know about a kernel from nvcc.
struct kernel_properties {
  int max_threads = 1024;  ///< The largest block, as `__launch_bounds__` would state it.
  int registers = 32;      ///< The registers of one thread.
  bool is_global = true;   ///< Whether it is a `__global__` function.
  bool has_code = true;    ///< Whether it was compiled for this device.
};

}  // namespace curail::sim

namespace curail::sim::detail {

/// The head of a kernel_work's arguments.
struct bound_call {
  void (*call)(const void* self);
  std::size_t bytes;
  bool is_unseen;
};

template <class... Parameters>
struct bound_kernel : bound_call {
  static void apply(const void* bound) {
    const auto& self = *static_cast<const bound_kernel*>(bound);
    std::apply(self.kernel, self.arguments);
  }

  void (*kernel)(Parameters...);
  std::tuple<Parameters...> arguments;
};

template <class... Parameters, class... Arguments>
std::shared_ptr<const void> bind_kernel(bool is_unseen, void (*kernel)(Parameters...), Arguments&&... arguments) {
  using bound = bound_kernel<Parameters...>;
  const void* const stored = new bound{{bound::apply, sizeof(bound), is_unseen},
                                       kernel,
                                       std::tuple<Parameters...>(std::forward<Arguments>(arguments)...)};
  return {stored, +[](const void* owned) { delete static_cast<const bound*>(owned); }};
}

inline std::uint64_t seed_from_environment() {
  const char* const text = std::getenv("CURAIL_SIM_SEED");
  if (text == nullptr || *text == '\0') return 0;
  char* end = nullptr;
  const std::uint64_t seed = std::strtoull(text, &end, 10);
  if (*end != '\0' || *text == '-') {
    static_cast<void>(std::fprintf(stderr, "curail: CURAIL_SIM_SEED is '%s', not a whole number from 0 up\n", text));
    std::abort();
  }
  return seed;
}

class CURAIL_DETAIL_PROCESS_WIDE fiber_executor final : public executor {
 public:
  /// Never destroyed, like the machine.
  static fiber_executor& instance() {
    static auto* const made = new fiber_executor;
    return *made;
  }

  kernel_facts describe(const void* kernel) override {
    const auto found = properties.find(kernel);
    const kernel_properties given = found != properties.end() ? found->second : kernel_properties();
    demand(given.is_global, status::invalid_handle);
    demand(given.has_code, status::no_code_for_device);
    const kernel_symbols& symbols = *symbols_of(kernel);
    std::size_t shared_bytes = 0;
    std::set<std::string_view> counted;
    for (const symbol& variable : symbols.shared) {
      if (counted.insert(variable.name).second) shared_bytes += variable.bytes;
    }
    return {symbols.name.c_str(), shared_bytes, given.registers, given.max_threads};
  }

  outcome run(const kernel_work& work, const run_options& options) override {
    const auto& bound = *static_cast<const bound_call*>(work.arguments.get());
    const std::lock_guard one_at_a_time(running_);  // threadIdx and its kin are plain globals.
    running_grid_id = options.grid_id;
    if (bound.is_unseen) {
      bound.call(&bound);
      return {};
    }
    const auto sides = [](extent3 wide) {
      return dim3(static_cast<unsigned>(wide.x), static_cast<unsigned>(wide.y), static_cast<unsigned>(wide.z));
    };
    kernel_launch launch{sides(work.grid),
                         sides(work.block),
                         sides(work.cluster),
                         work.shared_bytes,
                         work.cooperative,
                         work.kernel,
                         nullptr,
                         bound.call,
                         &bound,
                         bound.bytes,
                         options};
    {
      const machine_lock lock;
      launch.symbols = symbols_of(work.kernel);
    }
    try {
      launch_outcome result = run_grid(launch, fibers_);
      return {std::move(result.finding), result.sticky};
    } catch (const std::exception& failure) {
      here = {};
      return {"the host could not run " + short_name(launch.symbols->name) + ": " + failure.what()};
    }
  }

  std::map<const void*, kernel_properties> properties;  ///< Guarded by the machine's lock.

 private:
  fiber_executor() {
    const machine_lock lock;
    machine().kernels = this;
    machine().seed = seed_from_environment();
    static_cast<void>(std::atexit(fail_if_uncollected));
    static_cast<void>(std::at_quick_exit(fail_if_uncollected));
  }

  const std::shared_ptr<const kernel_symbols>& symbols_of(const void* kernel) {
    auto& known = symbols_[kernel];
    if (known == nullptr || known->unloads != file_holding(address_of(kernel)).unloads) {
      known = std::make_shared<const kernel_symbols>(kernel);
    }
    return known;
  }

  std::map<const void*, std::shared_ptr<const kernel_symbols>> symbols_;  ///< Guarded by the machine's lock.
  std::mutex running_;
  fiber_pool fibers_;
};

// Every file of the program sets this before its own globals, one of which may launch.
static const executor* const executor_installed = &fiber_executor::instance();

}  // namespace curail::sim::detail
