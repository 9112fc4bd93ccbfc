// A record for each allocation of curail's, found by a view's tag or by an address.
#pragma once

#include <cstring>
#include <curail/core/view_tag.hpp>
#include <curail/order/uses.hpp>
#include <curail/runtime/current_device.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

struct allocation_record;
struct capture_record;

/// What one call does with one range.
struct access {
  allocation_record* record;
  view_tag tag;
  area bytes;
  access_mode mode;
};

/// An access by a node of a graph that is being captured.
struct captured_use {
  access made;
  capture_record* capture;
  std::uint64_t branch;
  cudaGraphNode_t node;
  tick at;
};

/// A source line that allocates. A slot never changes site, so a stale view can still say where it was made.
struct allocation_site {
  char* file;
  unsigned line;
  std::size_t element_bytes;
  allocation_site* next_in_bucket;
  allocation_record* spares;
};

/// Never written; see when_host_may_use.
enum class reload_token : int {};

struct allocation_record {
  [[nodiscard]] view_tag tag() const noexcept { return {view_tag::origin::owned, slot, generation.load()}; }
  [[nodiscard]] bool is_named_by(view_tag given) const noexcept {
    return generation.load() % view_tag::generations == given.generation();
  }

  atomic<std::uint64_t> generation;  ///< Grows when the memory is freed.
  atomic<bool> is_exposed;           ///< Work that curail cannot see may have its address.
  atomic<bool> holds_addresses;      ///< Views or pointers are stored in it, which a kernel may follow.
  atomic<bool> needs_scan;           ///< The host may have stored addresses since the last scan.
  atomic<bool> stops_host_reads;     ///< False only if the host has nothing to wait for.
  atomic<bool> stops_host_writes;
  bool is_live = true;
  bool is_host_visible = false;
  bool belongs_to_graph = false;
  bool may_hold_addresses = false;  ///< By its element type.
  unsigned eager_marks = 0;         ///< How many more launches on it record an event at once.
  int texture_device = any_device;
  access aliased{};  ///< For a texture over other memory: that memory.
  small_vector<captured_use, 1> captured;
  use_list uses;

  reload_token token{};
  std::uint32_t slot = 0;
  allocation_site* site = nullptr;
  atomic<std::uint64_t> released_until;  ///< Earlier generations may have been release()d, and still exist.
  area bytes;                            ///< Empty unless the record is in the address tree.
  allocation_record* below = nullptr;    ///< Also links the spares.
  allocation_record* above = nullptr;
};

/// All but at() and the bounds need the state_lock.
class allocation_table {
 public:
  allocation_table() noexcept { outside.is_exposed.store(true), unseen.is_host_visible = true; }

  /// Null for a slot that has never been used.
  [[nodiscard]] allocation_record* at(std::uint32_t slot) const noexcept {
    return slot < used_.load() ? &pages_[slot / page_records][slot % page_records] : nullptr;
  }

  [[nodiscard]] std::uint32_t slot_count() const noexcept { return used_.load(); }

  [[gnu::cold]] allocation_site& site_at(source_location where, std::size_t element_bytes) {
    allocation_site*& bucket = sites_[where.line() % site_buckets];
    for (allocation_site* site = bucket; site != nullptr; site = site->next_in_bucket) {
      const bool is_same = site->line == where.line() && site->element_bytes == element_bytes;
      if (is_same && std::strcmp(site->file, where.file_name()) == 0) return *site;
    }
    const std::size_t bytes = std::strlen(where.file_name()) + 1;  // The name's own module may be unloaded.
    char* const file = static_cast<char*>(std::memcpy(new char[bytes], where.file_name(), bytes));
    auto* const made = new allocation_site;
    *made = {file, where.line(), element_bytes, bucket, nullptr};
    return *(bucket = made);
  }

  [[gnu::cold]] allocation_record& take(allocation_site& site, source_location where) {
    if (allocation_record* const spare = site.spares) {
      site.spares = spare->below;
      spare->is_live = true;
      return *spare;
    }
    const std::uint32_t slot = used_.load();
    if (slot == view_tag::most_slots) refuse(text("a process has at most %u buffers at once", slot), where);
    if (slot % page_records == 0) pages_[slot / page_records] = new allocation_record[page_records];
    allocation_record& made = pages_[slot / page_records][slot % page_records];
    made.slot = slot;
    made.site = &site;
    used_.store(slot + 1);
    return made;
  }

  /// Undoes place(), before the addresses can go to another allocation.
  [[gnu::cold]] void withdraw(allocation_record& record) noexcept {
    if (!record.bytes.empty()) join(link_to(record, 0), record.below, record.above);
    record.bytes = {};
  }

  [[gnu::cold]] void give_back(allocation_record& record) noexcept {
    withdraw(record);
    if (record.is_exposed.load()) --exposed_count;
    if (record.belongs_to_graph) record.captured.clear();  // Each replay frees it too.
    record.generation.publish(record.generation.load() + 1);
    for (atomic<bool>* const flag : {&record.is_exposed, &record.holds_addresses, &record.needs_scan,
                                     &record.stops_host_reads, &record.stops_host_writes}) {
      flag->publish(false);
    }
    record.is_live = record.is_host_visible = record.belongs_to_graph = record.may_hold_addresses = false;
    record.eager_marks = 0;
    record.texture_device = any_device;
    record.aliased = {};
    record.uses.clear();
    record.below = record.site->spares;
    record.site->spares = &record;
  }

  /// Inserts the record into the address tree: a treap, with a hash of the slot as the priority.
  [[gnu::cold]] void place(allocation_record& record, const area& bytes) noexcept {
    record.bytes = bytes;
    allocation_record** const link = link_to(record, priority(record));
    allocation_record** lower = &record.below;
    allocation_record** higher = &record.above;
    for (allocation_record* rest = *link; rest != nullptr;) {
      allocation_record**& side = is_before(*rest, record) ? lower : higher;
      *side = rest;
      side = &side == &lower ? &rest->above : &rest->below;
      rest = *side;
    }
    *lower = *higher = nullptr;
    *link = &record;
  }

  /// The record whose memory has this address, or null.
  [[nodiscard, gnu::noinline]] allocation_record* holding(std::uintptr_t address) const noexcept {
    allocation_record* record = root_;
    while (record != nullptr && (address < record->bytes.first || address >= record->bytes.end)) {
      record = address < record->bytes.first ? record->below : record->above;
    }
    return record;
  }

  /// All memory that no owner of curail's holds.
  allocation_record outside;
  /// Stands for all exposed memory. Opaque work writes this record, and each use of exposed memory reads it.
  allocation_record unseen;
  atomic<allocation_record*> variables;  ///< See variables.hpp.
  std::size_t exposed_count = 0;
  atomic<std::uintptr_t> lowest_exposed{UINTPTR_MAX};
  atomic<std::uintptr_t> highest_exposed;
  capture_record* captures = nullptr;
  atomic<cudaStream_t (*)()> framework_stream;

 private:
  static constexpr std::uint32_t page_records = 256;
  static constexpr std::size_t site_buckets = 251;

  static std::uint64_t priority(const allocation_record& record) noexcept {
    const std::uint64_t spread = (record.slot + 1ULL) * 0x9E37'79B9'7F4A'7C15;
    return ((spread ^ (spread >> 32)) * 0xD6E8'FEB8'6659'FD93) | 1;
  }

  /// After cudaDeviceReset, two records can have one address.
  static bool is_before(const allocation_record& left, const allocation_record& right) noexcept {
    return left.bytes.first != right.bytes.first ? left.bytes.first < right.bytes.first : left.slot < right.slot;
  }

  /// Walks towards the record, past those of a higher priority than the given one.
  allocation_record** link_to(const allocation_record& record, std::uint64_t least_priority) noexcept {
    allocation_record** link = &root_;
    while (*link != nullptr && *link != &record && priority(**link) > least_priority) {
      link = is_before(record, **link) ? &(*link)->below : &(*link)->above;
    }
    return link;
  }

  static void join(allocation_record** link, allocation_record* lower, allocation_record* higher) noexcept {
    while (lower != nullptr && higher != nullptr) {
      const bool is_lower_on_top = priority(*lower) > priority(*higher);
      *link = is_lower_on_top ? lower : higher;
      link = is_lower_on_top ? &lower->above : &higher->below;
      (is_lower_on_top ? lower : higher) = *link;
    }
    *link = lower != nullptr ? lower : higher;
  }

  atomic<std::uint32_t> used_;
  allocation_record* root_ = nullptr;
  allocation_site* sites_[site_buckets]{};
  allocation_record* pages_[view_tag::most_slots / page_records]{};
};

inline allocation_table& allocations() noexcept { return part_of_state(&process_state::allocations); }

/// Whether the tag names an owner's memory that has been freed or has moved.
inline bool is_stale(view_tag tag) noexcept {
  if (!tag.is_owned()) return false;
  const allocation_record* const record = allocations().at(tag.slot());
  if (record == nullptr || record->is_named_by(tag)) return false;
  const std::uint64_t present = record->generation.load();
  return present - ((present - tag.generation()) % view_tag::generations) >= record->released_until.load();
}

/// "the buffer made at file:line ...", for a stale tag.
[[gnu::cold, gnu::noinline]] inline text stale_text(view_tag tag) noexcept {
  const allocation_site& site = *allocations().at(tag.slot())->site;
  return text("the buffer made at %s:%u has been freed or replaced", site.file, site.line);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
