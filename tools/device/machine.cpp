#include "device/machine.hpp"

#include <pthread.h>

namespace curail::tools::device {

machine_state& machine() {
  static auto* const state = new machine_state;
  return *state;
}

call_site current_call(bool needs_stack) {
  return {caller.call, needs_stack && machine().inspector != nullptr ? machine().inspector->stack() : nullptr};
}

call_site call_that_makes(const work& what) {
  return current_call(what.kind == work_kind::free || ((machine().follows_hazards || machine().tracks_writes) &&
                                                       (what.written.data != nullptr || what.memory != nullptr)));
}

machine_lock::~machine_lock() {
  while (!machine().after_unlocking.empty()) {
    const std::vector<deferred_call> calls = std::exchange(machine().after_unlocking, {});
    const unlocked_scope unlocked;
    for (const deferred_call& each : calls) each.function(each.data);
  }
  machine().mutex.unlock();
}

device_settings& device_at(int index) {
  demand(is_device(index), status::invalid_device);
  return machine().devices[static_cast<std::size_t>(index)];
}

int capability_of(capability which, int device) {
  const auto& capabilities = device_at(device).capabilities;
  demand(capabilities.contains(which));
  return capabilities.at(which);
}

void begin_use() {
  if (std::exchange(machine().is_used, true)) return;
  const auto in_child = [] {
    machine().is_forked = true;
    machine().mutex.unlock();
  };
  pthread_atfork([] { machine().mutex.lock(); }, [] { machine().mutex.unlock(); }, in_child);
  if (machine().inspector != nullptr) machine().inspector->first_use();
}

void demand_releasable(bool condition, status otherwise) {
  if (!condition) ++machine().bad_releases;
  demand(condition || !machine().was_reset, otherwise);
  demand(condition, otherwise, [] {
    return std::string(caller.call) + " was given something that has been released, or that it is not the call for";
  });
}

}  // namespace curail::tools::device
