#include "device/sharing.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "device/allocations.hpp"

namespace curail::tools::device {
namespace {

constexpr std::size_t vector_padding = 16;

struct imported_file : shared_file {
  using shared_file::shared_file;

  int opens = 1;
};

/// The contents of an event's file.
struct event_counts {
  std::atomic<std::uint64_t> recorded, reached;
  std::atomic<std::int32_t> recorder, recorders_descriptor;
};

event_counts& counts_of(const shared_file& event) noexcept { return *static_cast<event_counts*>(event.data); }

void store_in(allocation& memory, const std::shared_ptr<shared_file>& file) {
  memory.release_storage(std::exchange(memory.storage, file->data), memory.bytes);
  memory.backing = file;
  memory.inspection = nullptr;
  memory.written.clear();
}

void demand_other_process(const shared_name& name) {
  demand(name.file.process != getpid(), status::invalid_context);
  demand(name.file.process > 0 && is_device(static_cast<int>(name.device)));
}

struct awaited_record {
  [[nodiscard]] bool is_over() const { return counts_of(*event).reached >= number; }

  std::shared_ptr<shared_file> event;
  std::uint64_t number;
  file_name recorder{};
};

work callback_for(const awaited_record& record, void (*function)(void*, status)) {
  return {.kind = work_kind::callback,
          .function = function,
          .data = std::make_shared<awaited_record>(record),
          .runs_after_failure = true,
          .runs_at_exit = true};
}

}  // namespace

shared_name export_memory(const void* pointer) {
  const std::shared_ptr<allocation> memory = held_allocation(pointer);
  if (memory == nullptr || memory->from != origin::device) throw refusal{status::invalid_value};
  while (memory->backing == nullptr && memory.use_count() > 2) {  // A running kernel has its storage.
    const unlocked_scope unlocked;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (memory->backing == nullptr) {
    const auto file = std::make_shared<shared_file>(memory->bytes + vector_padding);
    std::memcpy(file->data, memory->storage, memory->bytes);
    store_in(*memory, file);
  }
  return {static_cast<shared_file*>(memory->backing.get())->name, memory->bytes, memory->device};
}

void* import_memory(const shared_name& name) {
  demand_other_process(name);
  for (const auto& [address, memory] : machine().allocations) {
    auto* const file = memory->from == origin::imported ? static_cast<imported_file*>(memory->backing.get()) : nullptr;
    if (file != nullptr && file->name.inode == name.file.inode) return ++file->opens, memory->data;
  }
  const auto file = std::make_shared<imported_file>(name.file);
  demand(name.bytes != 0 && file->bytes == name.bytes + vector_padding);
  const auto memory = new_storage(name.bytes, memory_kind::device, origin::imported, static_cast<int>(name.device));
  store_in(*memory, file);
  return memory->data;
}

void close_memory(const void* pointer) {
  const auto memory = releasable(pointer, [](origin from) { return from == origin::imported; });
  if (--static_cast<imported_file*>(memory->backing.get())->opens == 0) release(memory);
}

std::shared_ptr<shared_file> new_shared_event() { return std::make_shared<shared_file>(sizeof(event_counts)); }

std::shared_ptr<shared_file> import_event(const shared_name& name) {
  demand_other_process(name);
  auto file = std::make_shared<shared_file>(name.file);
  demand(name.bytes == 0 && file->bytes == sizeof(event_counts));
  return file;
}

work announce_record(const std::shared_ptr<shared_file>& event) {
  event_counts& counts = counts_of(*event);
  counts.recorder = event->name.process;
  counts.recorders_descriptor = event->name.descriptor;
  return callback_for({event, ++counts.recorded}, [](void* data, status /*context*/) {
    const auto& own = *static_cast<const awaited_record*>(data);
    std::atomic<std::uint64_t>& reached = counts_of(*own.event).reached;
    for (std::uint64_t known = reached; known < own.number && !reached.compare_exchange_weak(known, own.number);)
      continue;
  });
}

std::optional<work> wait_for_other_process(const event_state& event) {
  if (event.shared == nullptr) return std::nullopt;
  const event_counts& counts = counts_of(*event.shared);
  const awaited_record latest{
      event.shared, counts.recorded, {counts.recorder, counts.recorders_descriptor, event.shared->name.inode}};
  if (latest.recorder.process == getpid() || latest.is_over()) return std::nullopt;
  return callback_for(latest, [](void* data, status /*context*/) {
    const auto& own = *static_cast<const awaited_record*>(data);
    while (!own.is_over() && own.recorder.exists() && !machine().is_exiting)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    const machine_lock lock;
    if (!own.is_over() && !machine().is_exiting && machine().inspector != nullptr)
      machine().inspector->mistaken_call(
          "a wait for an event whose process ended before reaching its record; a GPU waits for ever", nullptr);
  });
}

}  // namespace curail::tools::device
