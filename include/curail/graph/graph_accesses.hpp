// The memory that a graph's nodes touch. A replay is one use of it all.
#pragma once

#include <curail/order/hidden_views.hpp>
#include <curail/order/ordered_call.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

struct graph_accesses : graph_note {
  /// Adds the graph's accesses. Throws usage_error for freed memory, unless the graph itself allocates it.
  [[gnu::noinline]] void add_to(access_list& replayed, const char* action, source_location where) const {
    const allocation_record* own = nullptr;
    for (const access& each : all) {
      if (each.mode == access_mode::allocate) own = each.record;  // First among its record's accesses.
      if (replayed.try_add(each) || each.record == own) continue;
      refuse(text("cannot %s: %s; keep that buffer, or update the graph", action, stale_text(replayed.stale).c_str()),
             where);
    }
    if (has_raw_work) replayed.add_unseen(access_mode::write);
    add_indirect_accesses(replayed);
  }

  /// Exposes the graph's memory when its raw handle is taken, since a raw call may then replay it.
  [[gnu::noinline]] void give_out() const noexcept {
    for (const access& each : all) {
      if (each.tag.is_owned() && each.mode != access_mode::unordered && each.record->is_named_by(each.tag))
        expose(*each.record);
    }
  }

  small_vector<access> all;
  bool has_raw_work = false;
  bool may_stall = false;
  const char* unrepeatable = nullptr;  ///< See note_illegal_in_conditional.
};

/// The record of a capture that curail has begun.
class open_capture {
 public:
  open_capture() noexcept = default;
  ~open_capture() {
    if (record_ != nullptr) end_capture_record(*record_, nullptr);
  }
  open_capture(const open_capture&) = delete;
  open_capture& operator=(const open_capture&) = delete;

  /// Returns the capture's id.
  [[gnu::noinline]] unsigned long long begin(cudaStream_t stream, source_location where) {
    return (record_ = &begin_capture_record(capture_point(stream, where).id))->id;
  }
  [[gnu::noinline]] void finish(graph_accesses& touched) {
    end_capture_record(*std::exchange(record_, nullptr), &touched.all);
  }

 private:
  capture_record* record_ = nullptr;
};

/// Marks uses now: a capturing stream takes no late event, nor does the default one while a blocking one captures.
[[gnu::noinline]] inline void seal_before_capture(const stream_ref& stream, source_location where) {
  borrowed_timeline captured, legacy;
  legacy.borrow(cudaStreamLegacy, nullptr, where);
  seal(*legacy.get());
  captured.borrow(native(stream), owned_timeline(stream), where);
  if (captured.get() == nullptr) return;
  seal(*captured.get());
  const state_lock held;
  captured.get()->may_be_capturing = true;
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
