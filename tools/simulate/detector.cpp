// Checks each access of a simulated kernel (bounds, initialization), and feeds it to race detection as a one-lane warp.
#include <curail/sim/finding.hpp>

#include "check/recorder.hpp"
#include "simulate/absent_lanes.hpp"
#include "simulate/bad_accesses.hpp"
#include "simulate/polled_words.hpp"
#include "simulate/reporter.hpp"

namespace curail::sim::detail {
namespace {

/// Hooks run before their access, so races are checked one hook later, when the written value is known.
class access_checker final : public observer {
 public:
  check::recorder* tracer = nullptr;

  /// A bad address ends the launch, so that access never happens.
  void access(std::uintptr_t address, std::size_t bytes, std::size_t alignment, thread_access made, bool needs_value) {
    if (bytes == 0 || is_private(address)) return;
    state_->flags.undo();
    if (made.traits.kind == check::strength::is_volatile) made.traits.polls = count_polls(address, made);
    if (made.traits.polls) state_->flags.note_poll(address);
    mapped_memory* const memory = state_->memories.find(address);
    if (memory != nullptr && memory->is_ignored && !came_from_host(*memory, address)) return;
    // A struct copy runs after both its hooks, so a plain read leaves a preceding plain write pending.
    settle_read();
    if (made.traits.writes || made.traits.is_read_only || made.traits.kind != check::strength::plain ||
        state_->write.made.traits.kind != check::strength::plain) {
      settle_write();
    }

    stop_if_illegal(made, memory, address, bytes, alignment);
    const std::size_t offset = address - memory->label().first;
    const placed_access placed{made, memory, offset, std::min(bytes, memory->label().bytes - offset)};
    if (tracer != nullptr) record(placed);
    if (needs_value && !state_->unwritten && is_unwritten(placed))
      state_->unwritten = unwritten_read(made, memory->label(), offset);

    (made.traits.writes ? state_->write : state_->read) = placed;
    if (made.traits.writes) {
      state_->overwritten.assign(placed.data(), placed.data() + placed.bytes);
      if (unsigned char* const flags = memory->watched->written) std::fill_n(flags + offset, placed.bytes, 1);
    } else if (made.traits.kind == check::strength::is_volatile) {
      const std::vector<check::race>& races = races_of(*here.block).races;
      const std::size_t known = races.size();
      settle_read();
      if (races.size() != known && races.back().cause == check::race_cause::only_volatile)
        state_->flags.show_older_value(memory->watched->contents + offset, placed.bytes);
    }
  }

  void atomic(const void* address, std::size_t bytes, atomic_kind kind, bool block_only, const void* code) override {
    // The plain read that starts a compare-and-swap loop is only a guess, which the swap verifies.
    placed_access& guess = state_->read;
    if (kind == atomic_kind::compare_exchange && guess.memory != nullptr && guess.data() == address) guess = {};
    const unsigned rank = here.block->current().rank;
    const check::access_traits traits{
        .reads = true,
        .writes = true,
        .kind = check::strength::atomic,
        .reach = block_only ? check::scope::block : check::scope::system,
        .polls = kind == atomic_kind::compare_exchange,
        .observes = (races_of(*here.block).order.fenced_lanes(rank / 32) >> rank % 32 & 1) != 0,
        .compares = kind == atomic_kind::compare_exchange};
    access(address_of(address), bytes, bytes, {traits, code}, kind != atomic_kind::exchange);
  }

  void read_only_load(const void* address, std::size_t bytes, std::size_t alignment, const void* code) override {
    access(address_of(address), bytes, alignment, {{.reads = true, .is_read_only = true}, code}, true);
  }

  void thread_stops() override {
    state_->flags.undo();
    std::fill(std::begin(state_->polled), std::end(state_->polled), 0);
    settle_read();
    settle_write();
  }

  unsigned char read_absent_lane(const char* operation, unsigned lane, site where) override {
    return state_->absent_lanes.value_for([&] {
      return here.block->running_thread() + " read lane " + std::to_string(lane) + ", which is absent from its " +
             operation + " (" + text(where) + "), and what the block wrote depends on such an undefined value";
    });
  }

  void end_turn(block_runner& block) override {
    if (const std::string shuffle = state_->absent_lanes.finish(); !shuffle.empty()) {
      block.outcome.note(block.launch, shuffle, finding_kind::warp_mask);
    }
  }

  void fence(bool block_only) override {
    thread_stops();
    const unsigned rank = here.block->current().rank;
    races_of(*here.block)
        .fence(rank / 32, check::only(rank % 32), block_only ? check::scope::block : check::scope::system);
  }

  void barrier(block_runner& block) override {
    races_of(block).order.barrier();
    if (tracer != nullptr) tracer->end_phase(&block, false);
  }

  void warp_barrier(block_runner& block, unsigned warp, unsigned lanes) override {
    races_of(block).order.warp_barrier(warp, lanes);
  }

  void wide_barrier(std::span<block_runner* const> blocks, bool whole_grid) override {
    check::clock all;
    for (const block_runner* const block : whole_grid ? blocks : blocks[0]->cluster)
      all.join(races_of(*block).order.release_all());
    for (const block_runner* const block : blocks) {
      races_of(*block).order.acquire_all(all);
      if (tracer != nullptr) tracer->end_phase(block, false);
    }
  }

  void begin_block(block_runner& block) override {
    races_of(block).begin_block(state_->activity, static_cast<std::uint32_t>(flatten(block.index, block.launch.grid)));
    state_->memories.add_block(block);
    if (tracer != nullptr) tracer->begin_block(&block, state_->activity.name, block.index, block.launch.block);
  }

  void end_block(block_runner& block) override {
    state_->flags.undo();
    state_->read = state_->write = {};  // Left by a launch that was stopped.
    if (tracer != nullptr) tracer->end_phase(&block, true);
    if (block.cluster.size() == 1 || block.outcome.stopped) return;
    check::race_detector& detector = races_of(block);
    const std::size_t known = detector.races.size();
    detector.order.barrier();
    state_->memories.for_each_shared(block, [&](check::watched_memory& each) { detector.release_shared(each); });
    tell_of_races(block, known);
  }

  void begin_launch(const kernel_launch& launch) override {
    state_ = std::make_unique<launch_state>(
        check::inspector::begin_kernel(*launch.queued, launch.options, short_name(launch.symbols->name)));
    state_->activity.producer = 0;         // Kernels here have no griddepcontrol.wait to call.
    state_->activity.cluster = {1, 1, 1};  // Nor have they a scope for a cluster.
    if (launch.options.reaches_pageable_memory) return;
    std::vector<std::uintptr_t>& words = state_->argument_words;
    words.resize(launch.argument_bytes / sizeof(std::uintptr_t));
    std::memcpy(words.data(), launch.arguments, words.size() * sizeof(std::uintptr_t));
    std::sort(words.begin(), words.end());
  }

  /// A read of unwritten memory is reported last: if it raced with the write, the race says more.
  void end_launch(const kernel_launch& launch, launch_outcome& outcome) override {
    std::vector<finding>& found = state_->findings;
    if (!outcome.finding.empty() && !state_->has_told_outcome) found.push_back({outcome.kind, outcome.finding});
    for (auto& [block, detector] : state_->detectors) {
      for (const check::race& each : detector.take_races()) {
        if (state_->flags.excuse(each)) continue;
        outcome.note(launch, sentence_of(found.emplace_back(check::finding_of(each, reporter::instance().past))));
      }
    }
    if (const std::optional<finding>& read = state_->unwritten)
      outcome.note(launch, sentence_of(found.emplace_back(*read)));
    const machine_lock lock;  // The state also keeps allocations alive.
    for (finding& each : found) reporter::instance().log.add(std::move(each));
    state_.reset();
  }

 private:
  struct placed_access {
    [[nodiscard]] const unsigned char* data() const noexcept { return memory->watched->contents + offset; }

    thread_access made{};
    mapped_memory* memory = nullptr;  ///< Null for no access.
    std::size_t offset = 0;
    std::size_t bytes = 0;
  };

  struct launch_state {
    explicit launch_state(check::activity& launch) noexcept : activity(launch) {}

    check::activity& activity;
    std::map<const block_runner*, check::race_detector> detectors;
    memory_map memories{reporter::instance()};
    placed_access read;
    placed_access write;
    std::vector<unsigned char> overwritten;
    std::optional<finding> unwritten;
    std::vector<finding> findings;
    bool has_told_outcome = false;               ///< The outcome's finding is already in `findings` or the races.
    std::vector<std::uintptr_t> argument_words;  ///< Sorted.
    std::uintptr_t polled[61]{};                 ///< By code address: what the running thread last read as volatile.
    absent_lane_trial absent_lanes;
    polled_words flags;
  };

  check::race_detector& races_of(const block_runner& block) {
    return state_->detectors.try_emplace(&block, reporter::instance().past).first->second;
  }

  /// Whether the address is in a global whose host address came in an argument: a GPU cannot follow that, even for
  /// a __device__ variable. A file's constants are watched as one range, so there only the exact address counts.
  [[nodiscard]] bool came_from_host(const mapped_memory& memory, std::uintptr_t address) const {
    if (!memory.is_static) return false;
    const std::vector<std::uintptr_t>& words = state_->argument_words;
    const auto word = std::lower_bound(words.begin(), words.end(), memory.is_ignored ? address : memory.label().first);
    if (word == words.end() || *word > address) return false;
    const machine_lock lock;
    return allocation_holding(memory.watched->contents + (address - memory.label().first)) == nullptr;
  }

  template <class Find>
  [[noreturn]] void stop(Find find) {
    here.block->stop([&] {
      state_->has_told_outcome |= here.block->outcome.finding.empty();
      return sentence_of(state_->findings.emplace_back(find()));
    });
  }

  void stop_if_illegal(const thread_access& made, const mapped_memory* memory, std::uintptr_t address,
                       std::size_t bytes, std::size_t alignment) {
    if (memory == nullptr || (!memory->holds(address + bytes - 1) && memory->label().name != memory_map::unnamed)) {
      stop([&] { return stray_access(made, memory, address); });
    }
    if (came_from_host(*memory, address)) stop([&] { return host_variable_access(made, memory->label()); });
    if (address % alignment != 0) {
      stop([&] { return misaligned_access(made, memory->label(), address - memory->label().first, alignment); });
    }
  }

  /// A thread that reads one volatile address again, at one place and with no write between, is polling it.
  bool count_polls(std::uintptr_t address, const thread_access& made) {
    if (made.traits.writes) {
      here.block->outcome.spins = 0;
      std::fill(std::begin(state_->polled), std::end(state_->polled), 0);
      return false;
    }
    if (std::exchange(state_->polled[address_of(made.code) % 61], address) != address)
      return state_->flags.note_read(running_thread(), made.code, address);
    state_->flags.note_poll(address);
    here.block->spin("a volatile variable", 8);
    return true;
  }

  static std::uint64_t running_thread() noexcept {
    return (flatten(here.block->index, here.block->launch.grid) * 1024) + here.block->current().rank;
  }

  /// The thread's stack and arguments, and the simulator's own variables.
  static bool is_private(std::uintptr_t address) noexcept {
    const auto within = [address](const auto& object) { return address - address_of(&object) < sizeof object; };
    const kernel_launch& launch = here.block->launch;
    return here.block->current_stack().holds(address) || within(here) || within(threadIdx) || within(blockIdx) ||
           within(blockDim) || within(gridDim) || within(running_grid_id) ||
           address - address_of(launch.arguments) < launch.argument_bytes;
  }

  /// True only if every byte is unwritten, since a struct's padding is never written.
  static bool is_unwritten(const placed_access& placed) noexcept {
    const auto is_poison = [](unsigned char byte) { return byte == poison; };
    return placed.memory->watched->is_unwritten(placed.offset, placed.bytes) &&
           (!placed.memory->poisoned || std::all_of(placed.data(), placed.data() + placed.bytes, is_poison));
  }

  /// Static data with no symbol is the compiler's own, such as a barrier's source location.
  void record(const placed_access& placed) const {
    const mapped_memory& memory = *placed.memory;
    if (!tracer->follows(here.block) || (memory.owner == nullptr && memory.label().name == memory_map::unnamed)) return;
    access_kind kind = placed.made.traits.writes ? access_kind::write : access_kind::read;
    if (placed.made.traits.kind == check::strength::atomic) kind = access_kind::atomic;
    check::recorded_access made{here.block,
                                threadIdx,
                                kind,
                                memory.watched.get(),
                                placed.offset,
                                placed.bytes,
                                element_type::integer(placed.bytes)};
    if (memory.owner != nullptr && memory.owner != here.block) made.neighbour = memory.owner->index;
    tracer->begin_access(made, place_of(placed.made.code).text());
  }

  void settle_read() {
    if (state_->read.memory != nullptr) judge(std::exchange(state_->read, {}));
  }

  void settle_write() {
    const placed_access& write = state_->write;
    if (write.memory == nullptr) return;
    if (tracer != nullptr) tracer->write_done();
    if (write.made.traits.kind != check::strength::plain &&
        !std::equal(state_->overwritten.begin(), state_->overwritten.end(), write.data()))
      state_->flags.note_write(running_thread(), write.data(), state_->overwritten);
    if (write.memory->owner == nullptr) state_->absent_lanes.note_write({write.data(), write.bytes});
    judge(std::exchange(state_->write, {}));
  }

  check::place_id id_of(const void* code) {
    auto& [known, id] = places_[address_of(code) % std::size(places_)];
    if (std::exchange(known, code) != code) id = reporter::instance().past.id_of({code});
    return id;
  }

  void judge(const placed_access& placed) {
    const check::access_traits& traits = placed.made.traits;
    const unsigned rank = here.block->current().rank, lane = rank % 32;
    offsets_[lane] = placed.offset;
    if (traits.compares) std::memcpy(&(replaced_[lane] = 0), state_->overwritten.data(), placed.bytes);
    const bool is_unchanged =
        traits.writes && std::equal(state_->overwritten.begin(), state_->overwritten.end(), placed.data());
    check::race_detector& detector = races_of(*here.block);
    const std::size_t known = detector.races.size();
    detector.access({traits, id_of(placed.made.code), rank / 32, check::only(lane), placed.memory->watched.get(),
                     placed.bytes, is_unchanged ? check::only(lane) : 0, nullptr, replaced_, offsets_},
                    true);
    tell_of_races(*here.block, known);
  }

  /// Makes the block's race at index `first` the launch's outcome, unless the launch already has one.
  void tell_of_races(block_runner& block, std::size_t first) {
    const std::vector<check::race>& races = races_of(block).races;
    if (first == races.size() || !block.outcome.finding.empty()) return;
    if (races[first].cause == check::race_cause::only_volatile) return;  // A later poll may excuse it.
    block.outcome.note(block.launch, sentence_of(check::finding_of(races[first], reporter::instance().past)));
    state_->has_told_outcome = true;
  }

  std::unique_ptr<launch_state> state_;
  std::pair<const void*, check::place_id> places_[251]{};
  std::size_t offsets_[check::warp_lanes]{};
  std::uint64_t replaced_[check::warp_lanes]{};
};

/// Never destroyed, like the machine.
access_checker& detector() {
  static auto* const instance = (reporter::instance(), new access_checker);
  return *instance;
}

}  // namespace

void detect_races() { watcher = &detector(); }

void observe(const volatile void* address, std::size_t bytes, std::size_t alignment, bool writes, bool is_volatile,
             const void* code) noexcept {
  const kernel_scope block;
  // The detector allocates, and must not run out of stack while it holds the allocator's lock.
  constexpr std::size_t detectors_stack = 64 << 10;
  if (block->current_stack().is_past_end(address_of(__builtin_frame_address(0)), detectors_stack))
    block->crash(block_runner::stack_overflow, 0);
  const check::strength kind = is_volatile ? check::strength::is_volatile : check::strength::plain;
  detector().access(address_of(address), bytes, alignment, {{.reads = !writes, .writes = writes, .kind = kind}, code},
                    !writes);
}

bool record_trace(const trace_settings& options, const std::function<void()>& work, std::vector<traced_block>& blocks) {
  check::recorder tracer(options);
  const auto listen = [&](check::recorder* next) {  // Earlier work is not recorded, and all of work()'s is.
    const machine_lock lock;
    run_device(every_device);
    if (next != nullptr || detector().tracer == &tracer) detector().tracer = next;
  };
  const auto stop = [&](check::recorder* /*own*/) { listen(nullptr); };
  {
    const std::unique_ptr<check::recorder, decltype(stop)> recording(&tracer, stop);
    listen(&tracer);
    work();
  }
  blocks = std::move(tracer.result.blocks);
  return tracer.result.cut;
}

void move_findings_to(std::vector<finding>& all) {
  const machine_lock lock;
  run_device(every_device);
  machine().finding.clear();
  machine().unread_finding.clear();
  all = std::exchange(reporter::instance().log, {}).all;
}

}  // namespace curail::sim::detail
