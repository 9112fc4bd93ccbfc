// The emulated GPU, beyond what the runtime model knows of one.
#pragma once

#include <cuda_runtime_api.h>

#include <curail/sim/model/allocations.hpp>
#include <map>

#include "cudart/checked_mode.hpp"
#include "cudart/reporter.hpp"
#include "state/memory.hpp"

namespace curail::emulator {

/// What lasts until cudaDeviceReset.
struct context {
  std::map<cudaLimit, std::size_t> limits{
      {cudaLimitStackSize, 1024},           {cudaLimitPrintfFifoSize, 1 << 20},
      {cudaLimitMallocHeapSize, 8 << 20},   {cudaLimitDevRuntimePendingLaunchCount, 2048},
      {cudaLimitMaxL2FetchGranularity, 64}, {cudaLimitPersistingL2CacheSize, 0}};
  unsigned flags = cudaDeviceMapHost;
  cudaFuncCache cache_preference = cudaFuncCachePreferNone;
  std::map<const void*, int> carveouts{};  ///< By kernel.
  std::map<u64, std::shared_ptr<const void>> heap{};
  std::size_t heap_bytes = 0;
  std::map<u64, std::shared_ptr<const void>> texture_objects{};
};

/// The model must be locked.
inline context& context_of(int device) {
  static auto& all = *new std::map<int, context>;
  model::device_at(device);
  return all[device];
}

inline region region_of(const model::allocation& memory) noexcept {
  return {model::address_of(memory.data), memory.bytes,
          reinterpret_cast<std::byte*>(model::contents_at(memory, memory.data)), 0, !memory.read_only};
}

/// Memory that the host cannot free. The model must be locked, also when the keeper goes.
inline device_memory::held_region private_memory(std::string name, std::size_t bytes, model::memory_kind kind,
                                                 int device) {
  const auto memory = model::new_storage(std::max<std::size_t>(bytes, 1), kind, model::origin::variable, device);
  model::make_fresh(*memory);
  if (name != heap_name) memory->written = {};
  memory->name = std::move(name);
  fault_tables::note(memory);
  return {region_of(*memory), {memory.get(), [memory](const void* /*same*/) { model::unlist(*memory); }}};
}

/// The model's memory, as one device's kernels see it.
class modelled_memory final : public device_memory {
 public:
  explicit modelled_memory(int device) noexcept : device_(device) {}

  held_region find(u64 address) override {
    const model::machine_lock lock;
    const auto memory = model::allocation_below(address);
    if (memory == nullptr || !region_of(*memory).holds(address) || !memory->usable ||
        !model::is_reachable(*memory, device_))
      return {};
    if (!checks::wanted().need_observers() || fault_tables::are_in(*memory)) return {region_of(*memory), memory};
    const auto both = std::make_shared<std::pair<std::shared_ptr<void>, std::shared_ptr<detect::watched_memory>>>(
        memory, reporter::instance().watch(*memory));
    held_region found{region_of(*memory), both};
    found.where.watched = both->second.get();
    return found;
  }

  finding explain(u64 address) override {
    constexpr u64 reach = address_space::gap / 2;
    if (address < reach) return {finding_kind::invalid_access, "at or near null"};
    const model::machine_lock lock;
    const bool is_spaced = device_addresses.holds(address) || host_addresses.holds(address);
    const auto is_near = [&](u64 first, u64 bytes) { return address < first + bytes + (is_spaced ? reach : 256); };
    const u64 above = address + (is_spaced ? reach : 0);
    if (const auto live = model::allocation_below(above);
        live != nullptr && is_near(model::address_of(live->data), live->bytes)) {
      finding found = within({label_of(*live), live->released_by}, address, !live->usable);
      if (!model::is_reachable(*live, device_))
        found.message += ", on device " + std::to_string(live->device) + " without peer access";
      if (live->read_only) found.message += ", which is read-only";
      return found;
    }
    const reporter::known_memory* const freed = reporter::instance().freed_below(above);
    if (freed != nullptr && is_near(freed->label.first, freed->label.bytes)) return within(*freed, address, true);
    return {finding_kind::invalid_access,
            is_spaced ? "in no live allocation" : "not in device, managed or pinned memory"};
  }

  bool tolerates(const finding& stray) override {
    return checks::wanted().keep_going || reporter::instance().silences(stray);
  }

  u64 allocate(u64 bytes) override {
    const model::machine_lock lock;
    context& owner = context_of(device_);
    const std::size_t limit = owner.limits[cudaLimitMallocHeapSize];
    if (bytes > limit || owner.heap_bytes + charge_for(bytes) > limit) return 0;
    try {
      const held_region made = private_memory(std::string(heap_name), bytes, model::memory_kind::device, device_);
      owner.heap[made.where.first] = made.keeper;
      owner.heap_bytes += charge_for(bytes);
      return made.where.first;
    } catch (const model::refusal&) {
      return 0;
    }
  }

  bool release(u64 address) override {
    const model::machine_lock lock;
    context& owner = context_of(device_);
    if (!owner.heap.contains(address)) return false;
    owner.heap_bytes -= charge_for(model::allocation_below(address)->bytes);
    return owner.heap.erase(address) == 1;
  }

  bool set_condition(u64 handle, u32 value) override { return model::set_condition(handle, value); }

 private:
  static finding within(const reporter::known_memory& memory, u64 address, bool is_free) {
    finding found{is_free ? finding_kind::use_after_free : finding_kind::invalid_access};
    model::name_memory(found, memory.label);
    found.message = "at byte " + std::to_string(static_cast<s64>(address - memory.label.first)) + " of " +
                    (memory.label.name.empty() ? "" : "the " + detect::counted(memory.label.bytes, "byte") + " of ") +
                    found.memory;
    if (!is_free) return found;
    const model::call_site& release = memory.released_by;
    if (release.stack != nullptr) found.steps.push_back({"freed it", release.function, model::place_of(release.stack)});
    found.message += release.stack != nullptr || !memory.label.name.empty() ? ", which has been freed"
                                                                            : ", which its stream has yet to allocate";
    return found;
  }

  static u64 charge_for(u64 bytes) noexcept { return round_up<u64>(std::max<u64>(bytes, 1), 16); }

  int device_;
};

}  // namespace curail::emulator
