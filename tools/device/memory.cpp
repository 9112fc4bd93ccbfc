#include "device/memory.hpp"

#include <algorithm>
#include <cstring>

namespace curail::tools::device {
namespace {

box contents_of(box side) {
  if (const std::shared_ptr<allocation> memory = allocation_holding(side.data))
    side.data = contents_at(*memory, side.data);
  return side;
}

std::shared_ptr<allocation> unlisted_memory(std::size_t bytes, memory_kind kind, origin from, int device) {
  auto memory = std::make_shared<allocation>();
  memory->bytes = bytes;
  memory->kind = kind;
  memory->from = from;
  memory->device = device;
  memory->id = ++machine().last_serial;
  return memory;
}

/// Null where writes are not tracked; such memory counts as initialized.
unsigned char* written_flags(const char* address) {
  const std::shared_ptr<allocation> memory = machine().tracks_writes ? allocation_holding(address) : nullptr;
  return memory != nullptr && !memory->written.empty()
             ? &memory->written[address_of(address) - address_of(memory->data)]
             : nullptr;
}

}  // namespace

std::shared_ptr<allocation> allocation_below(std::uintptr_t address) {
  const auto above = machine().allocations.upper_bound(address);
  return above == machine().allocations.begin() ? nullptr : std::prev(above)->second;
}

std::shared_ptr<allocation> allocation_holding(const void* pointer) {
  std::shared_ptr<allocation> below = allocation_below(address_of(pointer));
  return below != nullptr && address_of(pointer) - address_of(below->data) < below->bytes ? below : nullptr;
}

std::shared_ptr<allocation> held_allocation(const void* pointer) {
  std::shared_ptr<allocation> memory = allocation_holding(pointer);
  return memory != nullptr && memory->held ? memory : nullptr;
}

std::size_t free_memory(int device) {
  const memory_use& use = machine().use[device];
  const std::size_t taken = use.allocated + use.graph_reserved;
  const std::size_t total = device_at(device).memory_bytes;
  return taken < total ? total - taken : 0;
}

void poison_fill(allocation& memory) {
  std::memset(contents_at(memory, memory.data), poison, memory.bytes);
  // Only device memory is tracked: the host's writes to other kinds cannot be seen.
  if (machine().tracks_writes && memory.kind == memory_kind::device) memory.written.assign(memory.bytes, 0);
}

std::shared_ptr<allocation> list_memory(const void* data, std::size_t bytes, memory_kind kind, origin from,
                                        int device) {
  const std::shared_ptr<allocation> memory = unlisted_memory(bytes, kind, from, device);
  memory->data = static_cast<char*>(const_cast<void*>(data));
  return machine().allocations[address_of(data)] = memory;
}

void unlist(allocation& memory) {
  const auto found = machine().allocations.find(address_of(memory.data));
  if (found == machine().allocations.end() || found->second.get() != &memory) return;  // A reset freed it.
  if (machine().inspector != nullptr) machine().inspector->released(memory);
  stop_counting(memory);
  machine().allocations.erase(found);
}

std::shared_ptr<allocation> new_storage(std::size_t bytes, memory_kind kind, origin from, int device) {
  demand(bytes <= device_at(device).memory_bytes, status::out_of_memory);
  const std::shared_ptr<allocation> memory = unlisted_memory(bytes, kind, from, device);
  if (machine().kernels != nullptr) machine().kernels->place(*memory);
  std::size_t gap = machine().tracks_writes ? 4096 : 0;
  if (memory->data != nullptr) gap = 16;  // The executor's addresses have the red zone; this pads a vector access.
  demand(memory->storage != nullptr || posix_memalign(&memory->storage, 256, bytes + gap) == 0, status::out_of_memory);
  if (memory->data == nullptr) memory->data = static_cast<char*>(memory->storage);
  memory->allocated_by = current_call(from != origin::variable);
  memory->is_counted = kind != memory_kind::pinned && from != origin::graph && from != origin::variable;
  if (memory->is_counted) machine().use[device].allocated += bytes;
  return machine().allocations[address_of(memory->data)] = memory;
}

std::shared_ptr<allocation> private_memory(std::string name, std::size_t bytes, memory_kind kind, int device) {
  const auto memory = new_storage(std::max<std::size_t>(bytes, 1), kind, origin::variable, device);
  std::memset(contents_at(*memory, memory->data), poison, memory->bytes);
  memory->name = std::move(name);
  return {memory.get(), [memory](const void* /*same*/) { unlist(*memory); }};
}

bool fits_in(const allocation& memory, const box& side, extent3 bytes) noexcept {
  const std::size_t last_row = address_of(side.row(bytes.y - 1, bytes.z - 1)) - address_of(memory.data);
  return last_row <= memory.bytes && bytes.x <= memory.bytes - last_row;
}

bool still_exists(const box& side, extent3 bytes) {
  if (side.is_pageable) return true;
  const std::shared_ptr<allocation> memory = allocation_holding(side.data);
  return memory != nullptr && fits_in(*memory, side, bytes);
}

bool copies_unwritten_to_host(const work& copy) {
  for (std::size_t row = 0; row < copy.bytes.y * copy.bytes.z; ++row) {
    const unsigned char* const flags = written_flags(copy.read.row(row % copy.bytes.y, row / copy.bytes.y));
    if (flags == nullptr || std::memchr(flags, 1, copy.bytes.x) != nullptr) return false;
  }
  return copy.written.is_pageable || allocation_holding(copy.written.data)->kind != memory_kind::device;
}

bool sides_overlap(const work& copy) noexcept {
  const box &to = copy.written, &from = copy.read;
  const std::size_t rows = copy.bytes.y * copy.bytes.z;
  for (std::size_t written = 0, read = 0; written < rows && read < rows;) {
    const std::uintptr_t one = address_of(to.row(written % copy.bytes.y, written / copy.bytes.y)),
                         other = address_of(from.row(read % copy.bytes.y, read / copy.bytes.y));
    if ((one < other ? other - one : one - other) < copy.bytes.x && (one != other || written != read)) return true;
    ++(one < other ? written : read);
  }
  return false;
}

void move_rows(const box& to, const box& from, extent3 bytes) {
  const box written = contents_of(to), read = contents_of(from);
  for (std::size_t z = 0; z < bytes.z; ++z) {
    for (std::size_t y = 0; y < bytes.y; ++y) {
      std::memmove(written.row(y, z), read.row(y, z), bytes.x);
      if (unsigned char* const flags = written_flags(to.row(y, z))) {
        const unsigned char* const source = written_flags(from.row(y, z));
        source != nullptr ? std::memmove(flags, source, bytes.x) : std::memset(flags, 1, bytes.x);
      }
    }
  }
}

void set_rows(const work& set) {
  const box written = contents_of(set.written);
  for (std::size_t index = 0; index < set.bytes.y * set.bytes.z; ++index) {
    const std::size_t y = index % set.bytes.y, z = index / set.bytes.y;
    char* const row = written.row(y, z);
    if (set.value_bytes == 1) std::memset(row, set.value, set.bytes.x);
    for (std::size_t x = 0; set.value_bytes != 1 && x < set.bytes.x; x += set.value_bytes) {
      std::memcpy(row + x, &set.value, set.value_bytes);
    }
    if (unsigned char* const flags = written_flags(set.written.row(y, z))) std::memset(flags, 1, set.bytes.x);
  }
}

}  // namespace curail::tools::device
