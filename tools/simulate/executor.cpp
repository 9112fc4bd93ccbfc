#include "simulate/executor.hpp"

#include <unistd.h>

#include <cstdio>

#include "device/tasks.hpp"
#include "simulate/grid_runner.hpp"

namespace curail::sim::detail {
namespace {

class fiber_executor final : public executor {
 public:
  [[nodiscard]] const char* device_name() const noexcept override { return "curail CPU simulator"; }

  /// The one argument is the shared_ptr of a bound_call.
  void bind(kernel_work& launch, void** arguments) override {
    launch.arguments = *static_cast<const std::shared_ptr<const bound_call>*>(arguments[0]);
  }

  kernel_facts describe(const void* kernel) override {
    const auto found = given_properties().find(kernel);
    const kernel_properties given = found != given_properties().end() ? found->second : kernel_properties();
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
    const std::lock_guard one_at_a_time(running_);  // threadIdx and the like are plain globals.
    running_grid_id = options.grid_id;
    if (bound.is_unseen) {
      bound.call(bound.closure);
      return {};
    }
    const auto sides = [](extent3 wide) {
      return dim3(static_cast<unsigned>(wide.x), static_cast<unsigned>(wide.y), static_cast<unsigned>(wide.z));
    };
    kernel_launch launch{
        sides(work.grid), sides(work.block), sides(work.cluster), work.shared_bytes, work.cooperative, work.kernel,
        nullptr,          bound.call,        bound.closure,       bound.bytes,       options,          &work};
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

 private:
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

/// Fails a program that ends with a finding which it has not collected.
void fail_if_uncollected() {
  finish_at_exit([] {
    const machine_state& state = machine();
    if (state.finding.empty() && state.unread_finding.empty()) return;
    const bool has_waited = !state.unread_finding.empty();
    static_cast<void>(std::fprintf(stderr, "curail: the program %s, and %s\n",
                                   has_waited ? "ignored the result of a wait" : "ended without waiting",
                                   (has_waited ? state.unread_finding : state.finding).c_str()));
    static_cast<void>(std::fflush(nullptr));
    _exit(EXIT_FAILURE);
  });
}

}  // namespace

std::map<const void*, kernel_properties>& given_properties() {
  static auto& all = *new std::map<const void*, kernel_properties>;
  return all;
}

std::uint64_t seed_from_environment() {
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

}  // namespace curail::sim::detail

using namespace curail::sim::detail;

void curail::tools::device::install_executor() {
  machine().kernels = new fiber_executor;  // Never destroyed, like the machine.
  machine().seed = seed_from_environment();
  static_cast<void>(std::atexit(fail_if_uncollected));
  static_cast<void>(std::at_quick_exit(fail_if_uncollected));
}
