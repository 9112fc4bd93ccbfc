#include "emulate/front/memory.hpp"

#include "device/allocations.hpp"
#include "emulate/front/address_space.hpp"

namespace curail::tools::emulate {
namespace {

/// Checked mode's fault tables, for which threads race on purpose, so they are not watched. This is all that the
/// emulator knows of the library. The machine must be locked.
class fault_tables {
 public:
  /// Takes any variable, and keeps those of checked/fault_report.hpp, which point to the tables.
  static void note(const std::shared_ptr<device::allocation>& variable) {
    if (variable->name != "this_files_channel" || variable->bytes != sizeof(channel)) return;
    std::erase_if(channels(), [](const auto& each) { return each.expired(); });
    channels().push_back(variable);
  }

  static bool are_in(const device::allocation& memory) {
    return std::ranges::any_of(channels(), [&](const auto& each) {
      channel pointers{};
      if (const auto variable = each.lock()) std::memcpy(&pointers, variable->storage, sizeof pointers);
      return std::ranges::any_of(pointers,
                                 [&](auto to) { return to - device::address_of(memory.data) < memory.bytes; });
    });
  }

 private:
  using channel = std::array<std::uintptr_t, 2>;

  static std::vector<std::weak_ptr<device::allocation>>& channels() {
    static auto& all = *new std::vector<std::weak_ptr<device::allocation>>;
    return all;
  }
};

region region_of(const device::allocation& memory) noexcept {
  return {device::address_of(memory.data), memory.bytes,
          reinterpret_cast<std::byte*>(device::contents_at(memory, memory.data)), 0, !memory.read_only};
}

}  // namespace

device_memory::held_region private_region(std::string name, std::size_t bytes, device::memory_kind kind, int device) {
  const auto memory = device::private_memory(std::move(name), bytes, kind, device);
  if (memory->name == heap_name) device::poison_fill(*memory);
  fault_tables::note(memory);
  return {region_of(*memory), memory};
}

device_memory::held_region machine_memory::find(u64 address) {
  const device::machine_lock lock;
  const auto memory = device::allocation_below(address);
  if (memory == nullptr || !region_of(*memory).holds(address) || !memory->usable ||
      !device::is_reachable(*memory, device_))
    return {};
  if (!checks::wanted().need_observers() || fault_tables::are_in(*memory)) return {region_of(*memory), memory};
  const auto both = std::make_shared<std::pair<std::shared_ptr<void>, std::shared_ptr<check::watched_memory>>>(
      memory, reporter::instance().watch(*memory));
  held_region found{region_of(*memory), both};
  found.where.watched = both->second.get();
  return found;
}

finding machine_memory::explain(u64 address) {
  constexpr u64 reach = address_space::gap / 2;
  if (address < reach) return {finding_kind::invalid_access, "at or near null"};
  const device::machine_lock lock;
  const bool is_spaced = device_addresses.holds(address) || host_addresses.holds(address);
  const auto is_near = [&](u64 first, u64 bytes) { return address < first + bytes + (is_spaced ? reach : 256); };
  const u64 above = address + (is_spaced ? reach : 0);
  if (const auto live = device::allocation_below(above);
      live != nullptr && is_near(device::address_of(live->data), live->bytes)) {
    finding found = within({check::label_of(*live), live->released_by}, address, !live->usable);
    if (!device::is_reachable(*live, device_))
      found.message += ", on device " + std::to_string(live->device) + " without peer access";
    if (live->read_only) found.message += ", which is read-only";
    return found;
  }
  const reporter::known_memory* const freed = reporter::instance().freed_below(above);
  if (freed != nullptr && is_near(freed->label.first, freed->label.bytes)) return within(*freed, address, true);
  return {finding_kind::invalid_access,
          is_spaced ? "in no live allocation" : "not in device, managed or pinned memory"};
}

u64 machine_memory::allocate(u64 bytes) {
  const device::machine_lock lock;
  device::context& owner = device::context_of(device_);
  const std::size_t limit = owner.limits[device::limit::heap];
  if (bytes > limit || owner.heap_bytes + charge_for(bytes) > limit) return 0;
  try {
    const held_region made = private_region(std::string(heap_name), bytes, device::memory_kind::device, device_);
    owner.heap[made.where.first] = made.keeper;
    owner.heap_bytes += charge_for(bytes);
    return made.where.first;
  } catch (const device::refusal&) {
    return 0;
  }
}

bool machine_memory::release(u64 address) {
  const device::machine_lock lock;
  device::context& owner = device::context_of(device_);
  if (!owner.heap.contains(address)) return false;
  owner.heap_bytes -= charge_for(device::allocation_below(address)->bytes);
  return owner.heap.erase(address) == 1;
}

finding machine_memory::within(const reporter::known_memory& memory, u64 address, bool is_free) {
  finding found{is_free ? finding_kind::use_after_free : finding_kind::invalid_access};
  check::name_memory(found, memory.label);
  found.message = "at byte " + std::to_string(static_cast<s64>(address - memory.label.first)) + " of " +
                  (memory.label.name.empty() ? "" : "the " + counted(memory.label.bytes, "byte") + " of ") +
                  found.memory;
  if (!is_free) return found;
  const device::call_site& release = memory.released_by;
  if (release.stack != nullptr) found.steps.push_back({"freed it", release.function, check::place_of(release.stack)});
  found.message += release.stack != nullptr || !memory.label.name.empty() ? ", which has been freed"
                                                                          : ", which its stream has yet to allocate";
  return found;
}

}  // namespace curail::tools::emulate
