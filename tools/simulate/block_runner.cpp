#include "simulate/block_runner.hpp"

#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace curail::sim::detail {

block_runner::block_runner(const kernel_launch& running, launch_outcome& result, fiber_pool& fibers)
    : launch(running),
      outcome(result),
      dynamic_shared(running.shared_bytes != 0 ? ::operator new((running.shared_bytes + 15) / 16 * 16, shared_alignment)
                                               : nullptr),
      fibers_(fibers),
      threads_(volume(running.block)),
      warps_(threads_) {
  for (unsigned rank = 0; rank < threads_.size(); ++rank) {
    threads_[rank].index = unflatten(rank, running.block);
    threads_[rank].rank = rank;
    order_.push_back(&threads_[rank]);
  }
}

void block_runner::begin(uint3 block_index, schedule& order) {
  index = block_index;
  order.shuffle(order_);
  started_ = 0;
  live_ = threads_.size();
  warps_.revive_all();
  if (file.thread_storage == nullptr) file = file_holding(address_of(launch.kernel));
  for (const symbol& variable : launch.symbols->shared) {
    if (file.thread_storage != nullptr) std::memset(file.thread_storage + variable.address, poison, variable.bytes);
  }
  if (launch.shared_bytes != 0) std::memset(dynamic_shared.get(), poison, launch.shared_bytes);
  if (watcher != nullptr) watcher->begin_block(*this);
}

block_runner::progress block_runner::run() {
  here.block = this;
  blockIdx = index;
  for (yields_ = 0; !outcome.stopped && yields_ <= threads_.size() && resume_one();) {
  }
  here.block = nullptr;
  if (crash_signal_ != 0) report_crash();
  if (watcher != nullptr) watcher->end_turn(*this);
  if (outcome.stopped || live_ == 0) {
    if (watcher != nullptr) watcher->end_block(*this);
    return progress::finished;
  }
  if (arrived_.size() != live_) return progress::runnable;  // It yielded.
  return arrived_[0]->waits_for == wait_kind::grid ? progress::at_grid_barrier : progress::at_cluster_barrier;
}

void block_runner::release_barrier() {
  for (simulated_thread* const thread : arrived_) wake(*thread);
  arrived_.clear();
  outcome.spins = 0;
  last_yes_votes_ = std::exchange(yes_votes_, 0);
}

unsigned block_runner::barrier(wait_kind kind, const char* operation, bool vote, site where) {
  simulated_thread& self = begin_wait(kind, operation, where);
  if (!arrived_.empty() && (arrived_[0]->where != where || arrived_[0]->waits_for != kind)) {
    stop(
        [&] {
          return "threads of block " + text(index) + " reach a barrier at different places: " + describe(*arrived_[0]) +
                 ", but " + describe(self);
        },
        finding_kind::barrier);
  }
  arrived_.push_back(&self);
  yes_votes_ += vote ? 1 : 0;
  try_barrier();
  set_aside();
  return last_yes_votes_;
}

void block_runner::meet_in_warp(const char* operation, unsigned mask, std::uint64_t value, warp_values* received,
                                site where) {
  simulated_thread& self = begin_wait(wait_kind::warp, operation, where);
  self.mask = mask;
  self.sent = value;
  self.received = received;
  if ((mask >> self.rank % 32 & 1) == 0) {
    stop([&] { return "block " + text(index) + ", " + describe(self) + " with a mask that omits its own lane"; },
         finding_kind::warp_mask);
  }
  warps_.arrive(self);
  try_warp(self);
  set_aside();
}

unsigned block_runner::converge(site where) {
  simulated_thread& self = begin_wait(wait_kind::convergence, "__activemask", where);
  set_aside();
  return self.mask;
}

void block_runner::yield() {
  if (watcher != nullptr) watcher->thread_stops();
  ++yields_;
  wake(*current_);
  set_aside();
}

void block_runner::crash(int signal, std::uintptr_t address) noexcept {
  crash_signal_ = running_->is_past_end(address) && signal != SIGFPE ? stack_overflow : signal;
  crash_address_ = address;
  outcome.stopped = true;
  abandon_stack();
}

void block_runner::spin(const char* on_what, unsigned weight) {
  constexpr std::uint64_t patience = 1 << 24;
  outcome.spins += weight;
  if (outcome.spins > patience / 16 && *launch.options.is_exiting) {
    outcome.stopped = true;
    abandon_stack();
  }
  if (outcome.spins > patience && *launch.options.waiting_threads == 0) outcome.spins = 0;
  if (outcome.spins > patience) {
    stop(
        [&] {
          return running_thread() + " spins on " + on_what +
                 " that nothing changes; a block can wait for a later one only in a cooperative launch";
        },
        finding_kind::deadlock);
  }
  if (outcome.spins % 16 < weight) yield();
}

void block_runner::serve(fiber& self) noexcept {
  for (;;) {
    start_threads();
    self.suspend();
  }
}

[[gnu::noinline]] void block_runner::start_threads() noexcept {
  block_runner& block = *here.block;
  const auto call = block.launch.call;
  const void* const arguments = block.launch.arguments;
  while (block.started_ < block.order_.size()) {
    simulated_thread& thread = *block.order_[block.started_++];
    block.make_current(thread);
    here.in_user_code = true;
    call(arguments);
    here.in_user_code = false;
    block.finish(thread);
  }
  block.keep_stack_ = &block.idle_;
}

bool block_runner::resume_one() {
  if (started_ < order_.size()) {
    running_ = take_fiber();
  } else if (next_ready_ < ready_.size() || refill_ready()) {
    make_current(*ready_[next_ready_++]);
    running_ = std::move(current_->stack);
  } else {
    if (live_ != arrived_.size()) report_deadlock();
    return false;
  }
  running_->resume();
  if (keep_stack_ != nullptr) *keep_stack_ = std::move(running_);
  if (idle_ != nullptr) fibers_.push_back(std::move(idle_));
  return true;
}

std::unique_ptr<fiber> block_runner::take_fiber() {
  if (fibers_.empty()) return std::make_unique<fiber>(serve, started_);
  std::unique_ptr<fiber> pooled = std::move(fibers_.back());
  fibers_.pop_back();
  return pooled;
}

bool block_runner::refill_ready() {
  if (woken_.empty()) release_converged();
  ready_.swap(woken_);
  woken_.clear();
  next_ready_ = 0;
  return !ready_.empty();
}

simulated_thread& block_runner::begin_wait(wait_kind kind, const char* operation, site where) {
  if (watcher != nullptr) watcher->thread_stops();
  current_->waits_for = kind;
  current_->operation = operation;
  current_->where = where;
  return *current_;
}

void block_runner::abandon_stack() noexcept {
  keep_stack_ = nullptr;
  running_->suspend();
  std::abort();
}

void block_runner::finish(simulated_thread& thread) {
  if (watcher != nullptr) watcher->thread_stops();
  --live_;
  outcome.spins = 0;
  if (!arrived_.empty()) try_barrier();
  for (unsigned lanes = warps_.leave(thread); lanes != 0; lanes &= lanes - 1) {
    const simulated_thread& lane = warps_.lane_of(thread, lanes);
    if (lane.waits_for == wait_kind::warp) try_warp(lane);
  }
}

void block_runner::try_barrier() {
  if (arrived_.size() != live_ || arrived_[0]->waits_for != wait_kind::barrier) return;
  if (watcher != nullptr) watcher->barrier(*this);
  release_barrier();
}

void block_runner::try_warp(const simulated_thread& member) {
  const unsigned met = warps_.complete(member);
  if (met != 0 && watcher != nullptr && member.received == nullptr) watcher->warp_barrier(*this, member.rank / 32, met);
  for (unsigned lanes = met; lanes != 0; lanes &= lanes - 1) wake(warps_.lane_of(member, lanes));
}

void block_runner::release_converged() {
  if (live_ == 0) return;
  for (simulated_thread& thread : threads_) {
    if (thread.waits_for == wait_kind::convergence) thread.mask = warps_.converged_with(thread);
  }
  for (simulated_thread* const thread : order_) {
    if (thread->waits_for == wait_kind::convergence) wake(*thread);
  }
}

void block_runner::report_crash() {
  const int signal = std::exchange(crash_signal_, 0);
  char problem[96] = " divided an integer by zero, or the lowest integer by -1";
  if (signal == stack_overflow) {
    static_cast<void>(
        std::snprintf(problem, sizeof problem, " overflowed its stack of %zu KiB", fiber::stack_bytes >> 10));
  } else if (signal != SIGFPE) {
    static_cast<void>(std::snprintf(problem, sizeof problem, " met an illegal or misaligned %s at %#zx",
                                    signal == SIGILL ? "instruction" : "address", crash_address_));
  }
  if (signal != SIGFPE) outcome.sticky = status::illegal_address;
  outcome.note(launch, running_thread() + problem);
}

void block_runner::report_deadlock() {
  outcome.note(launch, "deadlock in block " + text(index) + ": " + warps_.describe_deadlock(), finding_kind::deadlock);
  outcome.stopped = true;
}

}  // namespace curail::sim::detail
