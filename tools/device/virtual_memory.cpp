#include "device/virtual_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "device/pools.hpp"
#include "device/shared_file.hpp"

namespace curail::tools::device {
namespace {

struct physical_memory {
  physical_memory(std::size_t size, int on) : bytes(size), device(on) {
    std::memset(file->data, poison, bytes);
    machine().use[device].allocated += bytes;
  }
  ~physical_memory() { machine().use[device].allocated -= bytes; }
  physical_memory(const physical_memory&) = delete;
  physical_memory& operator=(const physical_memory&) = delete;

  std::size_t bytes;
  int device;
  std::unique_ptr<shared_file> file = std::make_unique<shared_file>(bytes);  ///< Closed with the handle.
};

struct mapping {
  std::shared_ptr<physical_memory> memory;
  std::map<int, page_rights> rights{};  ///< By device.
};

/// The host has twice the addresses: a range that it cannot touch, for the program, and after it one for the bytes.
struct reservation {
  [[nodiscard]] char* storage_at(std::uintptr_t address) const noexcept {
    return static_cast<char*>(pages.get()) + (address - address_of(pages.get())) + bytes;
  }

  std::uintptr_t first;
  std::size_t bytes;
  std::shared_ptr<void> pages;
  std::map<std::uintptr_t, mapping> mappings{};
  std::vector<std::shared_ptr<allocation>> listed{};
};

struct virtual_memory_state {
  std::map<std::uintptr_t, reservation> reservations;
  std::map<std::uint64_t, std::shared_ptr<physical_memory>> handles;
};

/// Never destroyed, like the machine.
virtual_memory_state& virtual_memory() {
  static auto* const state = new virtual_memory_state;
  return *state;
}

reservation* reservation_holding(std::uintptr_t address) {
  auto& all = virtual_memory().reservations;
  const auto above = all.upper_bound(address);
  reservation* const below = above != all.begin() ? &std::prev(above)->second : nullptr;
  return below != nullptr && address - below->first < below->bytes ? below : nullptr;
}

reservation& reservation_for(std::uintptr_t first, std::size_t bytes) {
  reservation* const found = reservation_holding(first);
  if (found == nullptr) throw refusal{status::invalid_value};
  demand(bytes != 0 && (first | bytes) % mapping_granularity == 0 && bytes <= found->first + found->bytes - first);
  return *found;
}

/// The mappings that fill the range exactly.
auto mappings_in(reservation& range, std::uintptr_t first, std::size_t bytes) {
  const auto begin = range.mappings.find(first);
  auto end = begin;
  for (std::uintptr_t next = first; next != first + bytes; next += end++->second.memory->bytes)
    demand(end != range.mappings.end() && end->first == next && next < first + bytes);
  return std::pair(begin, end);
}

void list_run(reservation& range, std::uintptr_t first, std::size_t bytes, const mapping& like,
              std::vector<std::shared_ptr<allocation>>& earlier) {
  const auto* const address = reinterpret_cast<const void*>(first);  // NOLINT(performance-no-int-to-ptr)
  const auto run = list_memory(address, bytes, memory_kind::device, origin::mapped, like.memory->device);
  run->storage = range.storage_at(first);
  run->backing = range.pages;
  run->allocated_by = current_call();
  for (const auto& [device, rights] : like.rights) {
    run->advice.accessed_by.insert(device);
    run->read_only = run->read_only || rights == page_rights::read;
  }
  for (const auto& each : earlier) {
    if (each->data == address) run->id = each->id, run->allocated_by = each->allocated_by;
  }
  range.listed.push_back(run);
}

void list_runs(reservation& range) {
  std::vector<std::shared_ptr<allocation>> earlier = std::exchange(range.listed, {});
  for (const auto& each : earlier) {
    each->released_by = current_call();
    unlist(*each);
  }
  for (auto next = range.mappings.begin(); next != range.mappings.end();) {
    const auto& [first, like] = *next;
    std::size_t bytes = 0;
    for (; next != range.mappings.end() && next->first == first + bytes && next->second.rights == like.rights; ++next)
      bytes += next->second.memory->bytes;
    if (!like.rights.empty()) list_run(range, first, bytes, like, earlier);
  }
}

}  // namespace

std::uintptr_t reserve_addresses(std::size_t bytes, std::size_t alignment) {
  demand(bytes != 0 && bytes % mapping_granularity == 0 && std::popcount(alignment) <= 1);
  alignment = std::max(alignment, mapping_granularity);
  demand((bytes | alignment) >> 46 == 0, status::out_of_memory);
  const std::size_t all = (2 * bytes) + alignment + mapping_granularity;
  void* const pages = mmap(nullptr, all, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  demand(pages != MAP_FAILED, status::out_of_memory);
  const std::uintptr_t first = (address_of(pages) + alignment - 1) / alignment * alignment;
  virtual_memory().reservations.emplace(first,
                                        reservation{first, bytes, {pages, [all](void* own) { munmap(own, all); }}});
  return first;
}

void free_addresses(std::uintptr_t first, std::size_t bytes) {
  const reservation& range = reservation_for(first, bytes);
  demand(range.bytes == bytes && range.mappings.empty());
  virtual_memory().reservations.erase(first);
}

bool is_reserved(std::uintptr_t address) { return reservation_holding(address) != nullptr; }

std::uint64_t create_physical(std::size_t bytes, int device) {
  demand(bytes != 0 && bytes % mapping_granularity == 0);
  demand(make_room(bytes, device), status::out_of_memory);
  virtual_memory().handles.emplace(++machine().last_serial, std::make_shared<physical_memory>(bytes, device));
  return machine().last_serial;
}

void release_physical(std::uint64_t handle) {
  const auto gone = virtual_memory().handles.extract(handle);
  demand_releasable(!gone.empty());
  gone.mapped()->file.reset();
}

void map_physical(std::uintptr_t first, std::size_t bytes, std::uint64_t handle) {
  reservation& range = reservation_for(first, bytes);
  const auto memory = virtual_memory().handles.find(handle);
  demand(memory != virtual_memory().handles.end());
  demand(memory->second->bytes == bytes, status::not_supported);
  const auto above = range.mappings.lower_bound(first + bytes);
  demand(above == range.mappings.begin() || std::prev(above)->first + std::prev(above)->second.memory->bytes <= first);
  memory->second->file->map_at(range.storage_at(first));
  range.mappings.emplace(first, mapping{memory->second});
}

void unmap_physical(std::uintptr_t first, std::size_t bytes) {
  reservation& range = reservation_for(first, bytes);
  const auto [begin, end] = mappings_in(range, first, bytes);
  // The pages stay writable, since a kernel that is running may still have them.
  demand(mmap(range.storage_at(first), bytes, PROT_READ | PROT_WRITE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) != MAP_FAILED,
         status::out_of_memory);
  range.mappings.erase(begin, end);
  list_runs(range);
}

void set_rights(std::uintptr_t first, std::size_t bytes, int device, page_rights given) {
  reservation& range = reservation_for(first, bytes);
  for (auto [next, end] = mappings_in(range, first, bytes); next != end; ++next) {
    next->second.rights.erase(device);
    if (given != page_rights::none) next->second.rights[device] = given;
  }
  list_runs(range);
}

}  // namespace curail::tools::device
