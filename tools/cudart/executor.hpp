// Runs the model's kernels, which here are PTX.
#pragma once

#include <sched.h>

#include <cstdlib>
#include <cstring>
#include <curail/sim/model/exit.hpp>
#include <filesystem>
#include <fstream>
#include <thread>

#include "cudart/h100.hpp"
#include "cudart/kernels.hpp"
#include "cudart/trace.hpp"
#include "execute/grid.hpp"

namespace curail::emulator {

/// Whether other work could run, or any thread of the program is outside a wait.
inline bool is_anything_else_going_on() {
  int threads = 0;
  std::error_code unknown;
  for (const auto& each : std::filesystem::directory_iterator("/proc/self/task", unknown)) {
    std::string name;
    std::getline(std::ifstream(each.path() / "comm"), name);
    if (name != "curail" && name != "curail-run") ++threads;
  }
  const model::machine_lock lock;
  const auto can_run = [](const auto& entry) { return std::ranges::all_of(entry.second->after, model::is_done); };
  return unknown || threads > model::machine().waiting_threads ||
         std::ranges::count_if(model::machine().unfinished, can_run) > 1;
}

class ptx_executor final : public model::executor {
 public:
  /// Never destroyed, like the model.
  static ptx_executor& instance() {
    static auto* const made = new ptx_executor;
    return *made;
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
    launch_watch watch(plan_for(work, options, *ready.code));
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
                         .stack_limit = ready.stack_limit,
                         .observers = wanted_.need_observers() ? &watch : nullptr};
    schedule plan = plan_;
    plan.resident_clusters = bound.resident_clusters;
    if (watch.plan.trace != nullptr) plan.threads = 1;
    launch_result result = run_grid(running, plan);
    const model::machine_lock lock;
    for (const detect::race& each : watch.races) result.findings.push_back(model::finding_of(each, *watch.plan.past));
    for (const auto& [where, counts] : watch.lines)
      reporter::instance().counts.add({ready.code->name, source_of(*where), counts});
    return {{}, conclude(std::move(result), bound)};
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

  void place(model::allocation& memory) override { give_address(memory); }

  [[nodiscard]] bool is_own_address(const void* pointer) const noexcept override {
    return device_addresses.holds(model::address_of(pointer)) || host_addresses.holds(model::address_of(pointer));
  }

  [[nodiscard]] bool reuses_addresses() const noexcept override { return false; }

  void note_unmodelled(const char* call, const char* what) override {
    give_up(std::string("the emulator does not support ") + call + " with " + what);
  }

  annotations annotated;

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
      grid_barrier = private_memory("the grid's barrier", sizeof header, model::memory_kind::device, bound.device);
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

  ptx_executor() {
    cpu_set_t cores;
    const int available = sched_getaffinity(0, sizeof cores, &cores) == 0
                              ? CPU_COUNT(&cores)
                              : static_cast<int>(std::thread::hardware_concurrency());
    const auto number = [](const char* name, const std::string& otherwise) {
      return std::strtoull(emulator::variable(name, otherwise).c_str(), nullptr, 10);
    };
    model::machine_state& state = model::machine();
    plan_ = {.threads = std::max(static_cast<unsigned>(number(setting::threads, std::to_string(available))), 1U),
             .seed = number(setting::seed, "0"),
             .seconds = std::strtod(emulator::variable(setting::timeout).c_str(), nullptr),
             .shows_progress = isatty(STDERR_FILENO) != 0,
             .is_exiting = &state.is_exiting,
             .may_be_woken = is_anything_else_going_on};
    state.kernels = this;
    state.devices.resize(number(setting::devices, "1"));
    for (int index = 0; model::device_settings & device : state.devices) describe_as_h100(device, index++);
    reporter::instance();
    on_exit(finish, this);
    static_cast<void>(std::at_quick_exit([] { finish(1, &instance()); }));  // The run has its own verdict.
  }

  /// It runs after the program's own handlers and destructors.
  static void finish(int status, void* self) {
    auto& executor = *static_cast<ptx_executor*>(self);
    model::finish_at_exit([&] {
      if (executor.has_launched_ && !executor.wanted_.trace.empty()) executor.trace_.show();
      if (!reporter::instance().finish() || (status & 255) != 0) return;
      static_cast<void>(std::fflush(nullptr));
      _exit(static_cast<int>(exit_status::found_bugs));
    });
  }

  watch_plan plan_for(const model::kernel_work& work, const model::run_options& options, const kernel& code) {
    has_launched_ = true;
    watch_plan made{.finds_unwritten = wanted_.uninitialized,
                    .profiles = wanted_.profile,
                    .trace = !wanted_.trace.empty() && names_kernel(wanted_.trace, code.name) ? &trace_ : nullptr,
                    .annotated = wanted_.nvtx ? &annotated : nullptr,
                    .name_memory = model::name_memory};
    if (!wanted_.races) return made;
    made.past = &reporter::instance().past;
    detect::activity& whole = *(made.activity = &reporter::activity_of(options));
    whole.is_kernel = true;
    whole.name = code.name;
    whole.grid = widened(narrowed(work.grid));
    whole.block = widened(narrowed(work.block));
    whole.cluster = widened(narrowed(work.cluster));
    return made;
  }

  static model::status conclude(launch_result result, const bound_kernel& bound) {
    const auto& [kind, cause] = result.end;
    const bool is_finding = kind > failure::none || kind == failure::trap;
    if (is_finding) result.findings.push_back(cause);
    for (finding& each : result.findings) {
      const sim::source_place& last = each.steps.back().place;
      if (bound.launched_by.stack == nullptr || (!last.file.empty() && !model::is_library_file(last.file))) continue;
      each.steps.push_back(
          {"launched that kernel", bound.launched_by.function, model::place_of(bound.launched_by.stack)});
    }
    // No wait will tell of a kernel that was cut short, so its finding must.
    const bool is_passed_over = checks::wanted().keep_going && kind > failure::none && kind != failure::assertion;
    std::vector<finding> last;
    if (is_passed_over) last.push_back(std::move(result.findings.back()));
    if (is_passed_over) result.findings.pop_back();
    reporter& findings = reporter::instance();
    findings.report(std::move(result.findings));
    findings.report_anyway(std::move(last));
    if (kind == failure::unsupported || kind == failure::timeout) {
      print("curail-run: " + detect::printable(cause.message) + '\n' + detect::notes_on(cause, "curail-run"));
      findings.summarise();
      stop_process(cause.message, kind == failure::timeout ? exit_status::timed_out : exit_status::cannot_emulate);
    }
    if (!is_passed_over) return static_cast<model::status>(kind < failure::none ? failure::launch_failure : kind);
    findings.excuse_unwritten();
    return model::status::success;
  }

  static sides narrowed(model::extent3 wide) noexcept {
    return {{static_cast<u32>(wide.x), static_cast<u32>(wide.y), static_cast<u32>(wide.z)}};
  }

  const checks& wanted_ = checks::wanted();
  schedule plan_;
  kernel_trace trace_;
  std::atomic<bool> has_launched_ = false;
};

}  // namespace curail::emulator
