// The memory that one call touches.
#pragma once

#include <curail/order/allocation_table.hpp>
#include <curail/runtime/capture_state.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

constexpr access_mode mode_of(view_tag tag, bool writes) noexcept {
  if (tag.is_unordered()) return access_mode::unordered;
  return writes ? access_mode::write : access_mode::read;
}

/// The record that a tag names, or else that of the memory at the address.
inline allocation_record& record_of(view_tag tag, std::uintptr_t address) noexcept {
  allocation_table& table = allocations();
  allocation_record* record = tag.is_owned() ? table.at(tag.slot()) : nullptr;
  if (record != nullptr && record->is_named_by(tag)) return *record;
  const state_lock held;
  record = table.holding(address);
  return record != nullptr ? *record : table.outside;
}

/// Completes "the view ...", for a stale tag.
[[gnu::cold, gnu::noinline]] inline text outlived_text(view_tag tag) noexcept {
  return text("outlived its memory: %s; take a new view from the owner", stale_text(tag).c_str());
}

class access_list {
 public:
  /// Returns false, and sets `stale`, if the memory has been freed. `is_host_range` is true for a host range.
  // NOLINTNEXTLINE(misc-no-recursion): once, for a texture over other memory.
  [[nodiscard, gnu::noinline]] bool try_add(view_tag tag, const area& bytes, access_mode mode,
                                            bool is_host_range = false) {
    allocation_record* const record = tag.is_owned() ? allocations().at(tag.slot()) : nullptr;
    const bool is_plain = record != nullptr && record->is_named_by(tag) && record->texture_device == any_device &&
                          !record->is_exposed.load() && !is_host_range && !bytes.empty() && !all_.is_full();
    if (!is_plain) return try_add_any(tag, bytes, mode, is_host_range);
    has_unordered |= mode == access_mode::unordered;
    all_.push_back({record, tag, bytes, mode});
    return true;
  }

  /// For a copy or a fill. Throws usage_error if the memory has been freed.
  [[gnu::noinline]] void add(view_tag tag, const area& bytes, bool writes, bool is_host_range, source_location where) {
    const allocation_record* const variables = allocations().variables.load();
    writes |= variables != nullptr && tag.is_owned() && tag.slot() == variables->slot;
    if (try_add(tag, bytes, mode_of(tag, writes), is_host_range)) return;
    refuse(text("the view %s", outlived_text(stale).c_str()), where);
  }

  /// Adds all exposed memory: as `write` for opaque work, and as `read` for a use of one exposed allocation.
  [[gnu::noinline]] void add_unseen(access_mode mode) {
    if (!has_exposed) {
      unseen_at_ = all_.size();
      all_.push_back({&allocations().unseen, {}, area::everything(), mode});
      has_exposed = true;
    }
    if (mode == access_mode::write) all_[unseen_at_].mode = mode;
  }

  /// Adds a kernel's read of all device variables. Skipped if it has an unordered view, and so may wait for a copy.
  void add_variables() {
    allocation_record* const variables = allocations().variables.load();
    if (variables == nullptr || has_unordered) return;
    all_.push_back({variables, variables->tag(), area::everything(), access_mode::read});
  }

  /// Adds an entry of another list, skipping add_variables' entry. Returns false if the memory has been freed.
  [[nodiscard]] bool try_add(const access& again) {
    if (again.record == allocations().variables.load() && again.mode == access_mode::read) return true;
    if (again.record != &allocations().unseen) return try_add(again.tag, again.bytes, again.mode);
    if (again.mode == access_mode::write) add_unseen(again.mode);
    return true;
  }

  [[nodiscard]] const access* begin() const noexcept { return all_.begin(); }
  [[nodiscard]] const access* end() const noexcept { return all_.end(); }
  [[nodiscard]] bool empty() const noexcept { return all_.empty(); }

  view_tag stale;
  bool has_unordered = false;
  bool has_host_range = false;
  bool has_framework = false;
  bool has_pinned_tensor = false;
  bool has_exposed = false;
  int lowest_texture_device = most_devices, highest_texture_device = any_device;

 private:
  // NOLINTNEXTLINE(misc-no-recursion)
  [[nodiscard, gnu::noinline]] bool try_add_any(view_tag tag, const area& bytes, access_mode mode, bool is_host_range) {
    if (bytes.empty()) return true;
    if (is_stale(tag)) return stale = tag, false;
    allocation_record& record = record_of(tag, bytes.first);
    if (const int device = record.texture_device; device != any_device) {
      lowest_texture_device = device < lowest_texture_device ? device : lowest_texture_device;
      raise_to(highest_texture_device, device);
    }
    if (record.aliased.record != nullptr) {
      const view_tag memory = record.aliased.tag;
      return try_add(memory, record.aliased.bytes, memory.is_unordered() ? access_mode::unordered : mode);
    }
    all_.push_back({&record, tag, bytes, mode});
    has_unordered |= mode == access_mode::unordered;
    has_host_range |= is_host_range;
    has_framework |= tag.from() == view_tag::origin::framework;
    has_pinned_tensor |= tag.from() == view_tag::origin::framework && tag.generation() == view_tag::pinned_tensor;
    const bool is_ordinary_host_memory = is_host_range && record.site == nullptr;
    if (record.is_exposed.load() && mode != access_mode::unordered && !is_ordinary_host_memory) {
      add_unseen(access_mode::read);
    }
    return true;
  }

  std::size_t unseen_at_ = 0;
  small_vector<access, 8> all_;
};

inline void stop_host_access(allocation_record& record, access_mode pending) noexcept {
  if (!record.is_host_visible || pending == access_mode::unordered) return;
  record.stops_host_writes.publish(true);
  if (pending != access_mode::read) record.stops_host_reads.publish(true);
}

/// Needs the state_lock.
inline void note_use(allocation_record& record, const use& added) {
  record.uses.add(added);
  stop_host_access(record, added.mode);
}

/// The tick of the latest queued use of an owner's memory.
inline tick last_use_of(view_tag tag) noexcept {
  const state_lock held;
  tick last = 0;
  for (const use& each : record_of(tag, 0).uses) last = last < each.queued.at ? each.queued.at : last;
  return last;
}

/// What a call has to wait for: the latest point of each stream.
class wait_list {
 public:
  struct entry {
    point awaited;
    bool is_for_raw_work;  ///< Only for possible raw work, so a capturing stream can be skipped.
  };

  /// Adds the uses that conflict with an access, skipping those for which is_followed(point) holds. Returns whether it
  /// added any. Needs the state_lock.
  template <class Test>
  bool add_conflicts(const access& later, const Test& is_followed) {
    bool has_added = false;
    for (const use& earlier : later.record->uses) {
      if (!conflicts(earlier.mode, later.mode) || !earlier.bytes.may_overlap(later.bytes)) continue;
      if (is_followed(earlier.queued)) continue;
      add(earlier.queued, false);
      has_added = true;
    }
    return has_added;
  }

  /// Adds all queued work of every stream whose raw handle is exposed. Needs the state_lock.
  template <class Test>
  void add_exposed_streams(const Test& is_followed) {
    for (timeline* const line : timelines().all) {
      if (!line->is_exposed) continue;
      const point end{line, line->what == timeline::kind::closed ? line->last_mark : next_tick()};
      if (!is_followed(end)) add(end, true);
    }
  }

  [[gnu::noinline]] void add(point awaited, bool is_for_raw_work) {
    for (entry& each : all_) {
      if (each.awaited.on != awaited.on || each.is_for_raw_work != is_for_raw_work) continue;
      raise_to(each.awaited.at, awaited.at);
      return;
    }
    all_.push_back({awaited, is_for_raw_work});
  }

  [[nodiscard]] const entry* begin() const noexcept { return all_.begin(); }
  [[nodiscard]] const entry* end() const noexcept { return all_.end(); }
  [[nodiscard]] bool empty() const noexcept { return all_.empty(); }

 private:
  small_vector<entry> all_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
