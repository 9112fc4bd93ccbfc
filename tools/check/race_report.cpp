#include "check/race_report.hpp"

#include "report/names.hpp"
#include "report/symbols.hpp"

namespace curail::tools::check {
namespace {

finding_step step_of(const race::side& side, history& past) {
  const activity& whole = *side.by.part_of;
  finding_step step{side.writes ? "wrote it" : "read it", whole.name};
  if (!whole.is_kernel) {
    if (whole.name.find("Free") != std::string::npos) step.action = "freed it";
    if (whole.name.find("Malloc") != std::string::npos) step.action = "allocated it";
    step.place = place_of(whole.caller);
    return step;
  }
  if (side.access.kind() == strength::atomic) step.action = "atomically " + step.action;
  if (side.by.is_asynchronous != 0) step.action += " with an asynchronous copy";
  if (side.access.is_read_only()) step.action += " with a read-only load";
  const program_place where = past.place(side.access.place());
  step.place = where.code != nullptr ? tools::place_of(where.code) : where.source;
  step.block = coordinates(side.by.block, whole.grid);
  step.thread = coordinates(side.access.thread(), whole.block);
  if (side.access.place() == block_exit) step.action = "ended its block, which owns the memory";
  return step;
}

const char* advice_for(const race& found) noexcept {
  switch (found.cause) {
    case race_cause::not_acquired:
      return "The later thread saw a flag that was set after a fence, but made no fence of that scope itself. Add "
             "__threadfence() after reading the flag, or read it with memory_order_acquire.";
    case race_cause::unfenced_lock:
      return "The first thread took the lock with no fence after it, or too narrow a one, so it races whenever it "
             "comes second. Add __threadfence() after taking the lock.";
    case race_cause::narrow_scope: return "An atomic's scope leaves the other thread out. Use a wider one.";
    case race_cause::only_volatile:
      return "Nothing orders the two. That is defined only because PTX takes volatile accesses for relaxed atomics; "
             "add a barrier or fences, or use atomics for both.";
    case race_cause::read_only:
      return "__ldg, textures and loads through const __restrict__ pointers may miss what their own launch writes, "
             "whatever the barriers. Use a plain load, or another buffer.";
    case race_cause::no_proxy_fence:
      return "A bulk copy may miss plain stores, whatever the barriers. Follow the stores with fence.proxy.async, and "
             "then the barrier.";
    case race_cause::dependent_launch:
      return "The second launch may start before the first has ended. Call cudaGridDependencySynchronize() before the "
             "access.";
    case race_cause::exited_block:
      return "A block's shared memory goes when it ends. Synchronise the cluster after the last access to it.";
    case race_cause::streams:
      if (const std::string& first = found.earlier.by.part_of->name; first == "cudaMemcpy" || first == "cudaMemset") {
        return "That call may return before the device has the data, and a non-blocking stream does not wait for it. "
               "Queue it on the same stream, or wait for the device.";
      }
      return "Nothing makes the second wait for the first. Use one stream, an event, a graph's edge or a wait on the "
             "host.";
    default: break;
  }
  if (found.earlier.by.is_asynchronous != 0)
    return "Wait for the copy first, and follow that with a barrier if another thread began it.";
  return "No barrier or fence orders the two. In a loop, the barrier may be missing at its end.";
}

}  // namespace

source_place place_of(const call_stack& stack) { return stack != nullptr ? place_among(*stack) : source_place(); }

void name_memory(finding& found, const memory_label& memory) {
  found.memory = name_of(memory);
  if (memory.allocated_by != nullptr) found.allocated = place_of(memory.allocated_by);
}

finding finding_of(const race& found, history& past) {
  finding made{.kind = finding_kind::race,
               .message = "a race on " + part_of(found.memory, found.offset),
               .steps{step_of(found.earlier, past), step_of(found.later, past)},
               .advice = advice_for(found),
               .count = found.count};
  if (found.cause == race_cause::only_volatile) made.kind = finding_kind::volatile_race;
  if (found.cause == race_cause::streams) {
    made.kind = finding_kind::stream_race;
    made.message += ", between streams";
  }
  name_memory(made, found.memory);
  return made;
}

finding overlapping_copy(const memory_label& memory, const device::call_site& copy) {
  finding made{.kind = finding_kind::race,
               .message = "a race on " + name_of(memory) + ": the source and the destination of a copy overlap",
               .steps{{"queued the copy", copy.function, place_of(copy.stack)}},
               .advice = "A GPU copies in no order. Copy by way of another buffer."};
  name_memory(made, memory);
  return made;
}

finding rewritten_source(const memory_label& memory, const device::call_site& copy) {
  finding made{
      .kind = finding_kind::stream_race,
      .message = "a race on pinned memory: the host rewrote " + name_of(memory) + " while a copy from it was pending",
      .steps{{"queued the copy", copy.function, place_of(copy.stack)}},
      .advice = "Wait for the stream, or for an event after the copy, before writing its source again."};
  name_memory(made, memory);
  return made;
}

}  // namespace curail::tools::check
