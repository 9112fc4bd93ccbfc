// The ordering rule for the host's reads and writes of managed and pinned memory.
#pragma once

#include <curail/order/waits.hpp>
#include <exception>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Waits for work that conflicts with a host access, and throws that work's errors.
[[gnu::cold, gnu::noinline]] inline void wait_for_host_access(allocation_record& record, bool writes) {
  if (this_thread.is_in_host_function) return;
  access_list accesses;
  accesses.add(record.tag(), record.bytes, writes, false, {});
  try {
    wait_on_host(accesses, false, any_device, "the host's access to a buffer", {});
  } catch (const error& failure) {
    if (failure.code() == cudaErrorNotPermitted) return;  // CUDA's answer inside a host function that is not curail's.
    throw;
  }
  const state_lock held;
  record.uses.drop_finished();
  record.stops_host_reads.store(false);
  record.stops_host_writes.store(false);
  for (const use& each : record.uses) stop_host_access(record, each.mode);
  for (const captured_use& each : record.captured) stop_host_access(record, each.made.mode);
  allocation_record& unseen = allocations().unseen;
  unseen.uses.drop_finished();
  unseen.stops_host_reads.store(false);
  for (const use& each : unseen.uses) stop_host_access(unseen, each.mode);
}

/// Returns `data` once the host may use it. On failure, returns `record` and stores the exception in this_thread.
///
/// [[gnu::const]] lets the compiler hoist the call out of an element loop and vectorise that. The token keeps this
/// correct: the compiler must reload it after any opaque call, such as a launch, and so must call this again.
[[gnu::const, gnu::noinline]] inline const void* when_host_may_use(const void* data, allocation_record* record,
                                                                   reload_token token, bool writes) noexcept {
  asm("" : : "r"(token));  // Or the parameter could be optimised away.
  if (record == nullptr) return data;
  if (writes && record->may_hold_addresses) record->needs_scan.publish(true);
  if ((writes ? record->stops_host_writes : record->stops_host_reads).load() ||
      (record->is_exposed.load() && allocations().unseen.stops_host_reads.load())) {
    try {
      wait_for_host_access(*record, writes);
    } catch (...) {
      this_thread.host_access_failure = new std::exception_ptr(std::current_exception());  // NOLINT(*-at-new)
      return record;
    }
  }
  return data;
}

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_host_access_failure() {
  auto* const stored = static_cast<std::exception_ptr*>(std::exchange(this_thread.host_access_failure, nullptr));
  const std::exception_ptr failure = *stored;
  delete stored;
  std::rethrow_exception(failure);
}

/// Exposes the elements when their address is taken. It cannot throw, and the address may be meant for a capture, so it
/// refuses nothing. Inside with_scratch, it only records what the algorithm touches.
[[gnu::noinline]] inline void give_out(view_tag tag, const area& bytes, bool writes) noexcept {
  if (access_list* const algorithm = this_thread.algorithm) {
    static_cast<void>(algorithm->try_add(tag, bytes, mode_of(tag, writes)));  // with_scratch checks `stale` later.
    return;
  }
  allocation_record* const record = tag.is_owned() && !tag.is_unordered() ? allocations().at(tag.slot()) : nullptr;
  if (record == nullptr || !record->is_named_by(tag)) return;
  if (!record->is_exposed.load()) expose(*record);
  const deferred_failures::unthrown here;
  try {
    if (record->is_host_visible && when_host_may_use(nullptr, record, record->token, writes) != nullptr) {
      throw_host_access_failure();
    }
  } catch (const usage_error&) {  // NOLINT(bugprone-empty-catch)
  } catch (const error& failure) {
    report_caught(failure);
  }
}

template <class Memory>
void give_out(Memory& memory) noexcept {
  give_out(memory.curail_tag(), area_of(memory), !std::is_const_v<element_of<Memory>>);
}

/// What an owner's data() returns.
template <class Memory>
auto* given_out(Memory& memory) noexcept {
  detail::give_out(memory);
  return memory.curail_data();
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
