// The device's executor for PTX kernels.
#include <sched.h>

#include <cstdio>

#include "device/launches.hpp"
#include "device/virtual_memory.hpp"
#include "emulate/execute/grid.hpp"
#include "emulate/front/address_space.hpp"
#include "emulate/front/host_threads.hpp"
#include "emulate/front/registry.hpp"
#include "emulate/front/trace.hpp"

namespace curail::tools::emulate {
namespace {

/// A kernel, linked for the current device. The machine must be locked.
struct found_kernel {
  explicit found_kernel(const void* host_function) {
    registry& known = registry::instance();
    const auto entry = known.kernels.lower_bound(host_function);
    device::demand(host_function != nullptr, device::status::invalid_function);
    device::demand(entry != known.kernels.end() && entry->first == host_function,
                   std::string_view(CURAIL_RUN_CUDA_MAJOR) != "12" ? device::status::invalid_handle
                                                                   : device::status::invalid_function);
    name = entry->second;
    source = known.kernel(name);
    code = name.owner->code->link(source, device::caller.device);
  }

  /// The values of a kernel directive such as .maxntid.
  [[nodiscard]] std::optional<device::extent3> directive(std::string_view wanted) const {
    const auto found = source.item->directives.find(wanted);
    if (found == source.item->directives.end()) return std::nullopt;
    return device::extent3{found->second[0], found->second[1], found->second[2]};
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
  u64 resident_clusters = 1;
  std::vector<std::byte> bytes{};
  device::call_site launched_by{};  ///< Has a stack only if the kernel is a library's.
};

class ptx_executor final : public device::executor {
 public:
  ptx_executor() {
    cpu_set_t cores;
    const int available = sched_getaffinity(0, sizeof cores, &cores) == 0
                              ? CPU_COUNT(&cores)
                              : static_cast<int>(std::thread::hardware_concurrency());
    const auto number = [](const char* name, const std::string& otherwise) {
      return std::strtoull(tools::variable(name, otherwise).c_str(), nullptr, 10);
    };
    device::machine_state& state = device::machine();
    plan_ = {.threads = std::max(static_cast<unsigned>(number(setting::threads, std::to_string(available))), 1U),
             .seed = number(setting::seed, "0"),
             .seconds = std::strtod(tools::variable(setting::timeout).c_str(), nullptr),
             .shows_progress = isatty(STDERR_FILENO) != 0,
             .is_exiting = &state.is_exiting,
             .may_be_woken = is_anything_else_going_on};
    state.devices.resize(number(setting::devices, "1"));
    for (device::device_settings& each : state.devices) each.capabilities[device::capability::multiprocessors] = 132;
    reporter::instance();
    on_exit(finish, this);
    static_cast<void>(std::at_quick_exit(
        [] { finish(1, static_cast<ptx_executor*>(device::machine().kernels)); }));  // The run has its own verdict.
  }

  [[nodiscard]] const char* device_name() const noexcept override { return "curail emulator"; }

  device::kernel_facts describe(const void* host_function) override {
    const found_kernel found(host_function);
    const auto bound = found.directive("maxntid") ? found.directive("maxntid") : found.directive("reqntid");
    device::kernel_facts facts{.name = found.name.name,
                               .static_shared_bytes = found.code->static_shared_bytes,
                               .registers = found.used().registers,
                               .most_threads = bound ? static_cast<int>(bound->volume()) : 1024,
                               .stack_bytes = found.used().stack_bytes,
                               .ptx_version = static_cast<int>(found.source.module->architecture),
                               .required_block = found.directive("reqntid"),
                               .required_cluster = found.directive("reqnctapercluster"),
                               .largest_cluster = found.directive("maxclusterrank"),
                               .needs_cluster = found.directive("explicitcluster").has_value()};
    for (const parameter& each : found.code->functions.front().parameters)
      facts.parameters.emplace_back(each.offset, each.bytes);
    return facts;
  }

  void bind(device::kernel_work& work, void** arguments) override {
    const found_kernel found(work.kernel);
    const auto made =
        std::make_shared<bound_kernel>(bound_kernel{found.name.owner->code, found.source, device::caller.device});
    made->resident_clusters = std::max<u64>(static_cast<u64>(device::resident_blocks(work)) / work.cluster.volume(), 1);
    if (is_library_function(found.name.name)) made->launched_by = device::current_call();
    made->bytes.resize(found.code->argument_bytes);
    for (const parameter& each : found.code->functions.front().parameters) {
      const void* const value = arguments != nullptr ? arguments[work.parameters.size()] : nullptr;
      device::demand(value != nullptr);
      std::memcpy(work.parameters.emplace_back(made->bytes.data() + each.offset), value, each.bytes);
    }
    work.arguments = made;
  }

  [[nodiscard]] const char* registered_name(const void* host_function) const override {
    const auto known = registry::instance().kernels.find(host_function);
    return known != registry::instance().kernels.end() ? known->second.name : nullptr;
  }

  void reset(int device) override { registry::instance().reset(device); }

  device::outcome run(const device::kernel_work& work, const device::run_options& options) override {
    const bound_kernel& bound = *static_cast<const bound_kernel*>(work.arguments.get());
    const preparation ready(work, bound);
    machine_memory memory(bound.device);
    launch_watch watch(plan_for(work, options, *ready.code));
    const launch running{.code = *ready.code,
                         .memory = memory,
                         .arguments = bound.bytes,
                         .grid = narrowed(work.grid),
                         .block = narrowed(work.block),
                         .cluster = narrowed(work.cluster),
                         .dynamic_shared_bytes = static_cast<u32>(work.shared_bytes),
                         .has_clusters = work.has_clusters,
                         .is_cooperative = work.cooperative,
                         .grid_id = options.grid_id,
                         .grid_barrier = ready.grid_barrier.where.first,
                         .multiprocessors = ready.multiprocessors,
                         .stack_limit = ready.stack_limit,
                         .may_run_in_lockstep = plan_.seed == 0 && !watch.plan.needs_every_access(),
                         .observers = wanted_.need_observers() ? &watch : nullptr};
    constexpr u64 worth_counting_threads = 4096;
    if (watch.plan.activity != nullptr && watch.plan.activity->is_alone && ready.code->written &&
        work.grid.volume() * work.block.volume() >= worth_counting_threads && count_program_threads() <= 1)
      watch.unraced = read_only_memory(running);
    schedule plan = plan_;
    plan.resident_clusters = bound.resident_clusters;
    if (watch.plan.trace != nullptr) plan.threads = 1;
    launch_result result = run_grid(running, plan);
    const device::machine_lock lock;
    for (const check::race& each : watch.races) result.findings.push_back(check::finding_of(each, *watch.plan.past));
    for (const auto& [where, counts] : watch.lines)
      reporter::instance().counts.add({ready.code->name, source_of(*where), counts});
    return {{}, conclude(std::move(result), bound)};
  }

  const void* variable(const void* symbol) override {
    registry& known = registry::instance();
    const auto entry = known.variables.lower_bound(symbol);
    if (entry != known.variables.end() && entry->first == symbol) {
      const region where = known.variable(entry->second, device::caller.device);
      return reinterpret_cast<const void*>(where.first);  // NOLINT(performance-no-int-to-ptr)
    }
    const auto managed = device::allocation_holding(symbol);  // A managed variable's symbol is its address.
    device::demand(managed != nullptr && managed->kind == device::memory_kind::managed && managed->data == symbol,
                   device::status::invalid_symbol);
    return symbol;
  }

  void* load_library(const char* ptx) override {
    return const_cast<void*>(registry::instance().add_library(ptx).position);
  }

  void unload_library(const void* library) override {
    registry::instance().remove(registry::instance().library(library));
  }

  const void* kernel_in(const void* library, const char* name) override {
    return registry::instance().kernel_in(registry::instance().library(library), name);
  }

  const void* variable_in(const void* library, const char* name) override {
    program& code = registry::instance().load(registry::instance().library(library));
    const definition<ptx::variable> found = code.variables.find(name);
    device::demand(found && found.item->where != ptx::space::shared, device::status::not_found);
    const region where = code.place_of(found, device::caller.device);
    return reinterpret_cast<const void*>(where.first);  // NOLINT(performance-no-int-to-ptr)
  }

  void place(device::allocation& memory) override { give_address(memory); }

  [[nodiscard]] bool is_own_address(const void* pointer) const noexcept override {
    const u64 address = device::address_of(pointer);
    return device_addresses.holds(address) || host_addresses.holds(address) || device::is_reserved(address);
  }

  [[nodiscard]] bool reuses_addresses() const noexcept override { return false; }

  void note_unmodelled(const char* call, const char* what) override {
    give_up(std::string("the emulator does not support ") + call + " with " + what);
  }

 private:
  /// What a launch takes from the machine as it starts.
  struct preparation {
    preparation(const device::kernel_work& work, const bound_kernel& bound) {
      const device::machine_lock lock;
      code = bound.owner->link(bound.source, bound.device);  // Earlier kernels may have handed out function pointers.
      stack_limit = static_cast<u32>(device::context_of(bound.device).limits[device::limit::stack]);
      multiprocessors = static_cast<u32>(device::capability_of(device::capability::multiprocessors, bound.device));
      if (!work.cooperative) return;
      constexpr u32 header[] = {8, 0, 0};  // The toolkit's grid_workspace, and the count of grid_barrier.hpp.
      grid_barrier = private_region("the grid's barrier", sizeof header, device::memory_kind::device, bound.device);
      std::memcpy(grid_barrier.where.storage, header, sizeof header);
    }

    ~preparation() {
      if (grid_barrier.keeper == nullptr) return;
      const device::machine_lock lock;
      grid_barrier.keeper.reset();
    }

    preparation(const preparation&) = delete;
    preparation& operator=(const preparation&) = delete;

    std::shared_ptr<const kernel> code;
    device_memory::held_region grid_barrier;
    u32 stack_limit = 0, multiprocessors = 0;
  };

  /// The exit handler, which runs after the program's own handlers and destructors.
  static void finish(int status, void* self) {
    auto& executor = *static_cast<ptx_executor*>(self);
    device::finish_at_exit([&] {
      if (executor.has_launched_ && !executor.wanted_.trace.empty()) executor.trace_.show();
      if (!reporter::instance().finish() || (status & 255) != 0) return;
      static_cast<void>(std::fflush(nullptr));
      _exit(static_cast<int>(exit_status::found_bugs));
    });
  }

  watch_plan plan_for(const device::kernel_work& work, const device::run_options& options, const kernel& code) {
    has_launched_ = true;
    watch_plan made{.finds_unwritten = wanted_.uninitialized,
                    .profiles = wanted_.profile,
                    .trace = !wanted_.trace.empty() && names_kernel(wanted_.trace, code.name) ? &trace_ : nullptr,
                    .annotated = wanted_.nvtx ? &annotated_memory() : nullptr};
    if (!wanted_.races) return made;
    made.past = &reporter::instance().past;
    made.activity = &reporter::begin_kernel(work, options, code.name);
    return made;
  }

  static device::status conclude(launch_result result, const bound_kernel& bound) {
    const auto& [kind, cause] = result.end;
    const bool is_finding = kind > failure::none || kind == failure::trap;
    if (is_finding) result.findings.push_back(cause);
    for (finding& each : result.findings) {
      const sim::source_place& last = each.steps.back().place;
      if (bound.launched_by.stack == nullptr || (!last.file.empty() && !is_library_file(last.file))) continue;
      each.steps.push_back(
          {"launched that kernel", bound.launched_by.function, check::place_of(bound.launched_by.stack)});
    }
    // With keep_going no call returns the kernel's failure, so its finding cannot be suppressed.
    const bool is_passed_over = checks::wanted().keep_going && kind > failure::none && kind != failure::assertion;
    std::vector<finding> last;
    if (is_passed_over) last.push_back(std::move(result.findings.back()));
    if (is_passed_over) result.findings.pop_back();
    reporter& findings = reporter::instance();
    findings.report(std::move(result.findings));
    findings.report_anyway(std::move(last));
    if (kind == failure::unsupported || kind == failure::timeout) {
      print("curail-run: " + printable(cause.message) + '\n' + notes_on(cause, "curail-run"));
      findings.summarise();
      stop_process(cause.message, kind == failure::timeout ? exit_status::timed_out : exit_status::cannot_emulate);
    }
    if (!is_passed_over) return static_cast<device::status>(kind < failure::none ? failure::launch_failure : kind);
    findings.excuse_unwritten();
    return device::status::success;
  }

  static sides narrowed(device::extent3 wide) noexcept {
    return {{static_cast<u32>(wide.x), static_cast<u32>(wide.y), static_cast<u32>(wide.z)}};
  }

  const checks& wanted_ = checks::wanted();
  schedule plan_;
  kernel_trace trace_;
  std::atomic<bool> has_launched_ = false;
};

}  // namespace
}  // namespace curail::tools::emulate

using namespace curail::tools::emulate;

void curail::tools::device::install_executor() {
  machine().kernels = new ptx_executor;  // Never destroyed, like the machine.
}
