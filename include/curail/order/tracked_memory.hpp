// An owner's RAII handle to its allocation_record.
#pragma once

#include <curail/order/host_access.hpp>
#include <utility>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Waits for every use of a range, unordered ones too, before it is freed or unpinned.
[[gnu::noinline]] inline void wait_before_release(view_tag tag, const area& bytes) noexcept {
  const deferred_failures::unthrown here;
  try {
    access_list all;
    if (all.try_add(tag, bytes, access_mode::release))
      wait_on_host(all, all.has_exposed, any_device, "freeing memory", {});
  } catch (const error& failure) {
    if (failure.code() != cudaErrorCudartUnloading) report_caught(failure);
  }
}

/// Views of the memory become stale when this is destroyed.
class tracked_memory {
 public:
  tracked_memory() noexcept = default;

  /// A reallocation inherits its predecessor's allocation site.
  [[gnu::noinline]] tracked_memory(std::size_t element_bytes, const tracked_memory* predecessor,
                                   source_location where) {
    const state_lock held;
    allocation_table& table = allocations();
    const bool inherits = predecessor != nullptr && predecessor->record_ != nullptr;
    record_ = &table.take(inherits ? *predecessor->record_->site : table.site_at(where, element_bytes), where);
    token_ = &record_->token;
    tag_ = record_->tag();
  }

  tracked_memory(tracked_memory&& other) noexcept { swap(other); }
  tracked_memory& operator=(tracked_memory other) noexcept {
    swap(other);
    return *this;
  }

  [[gnu::noinline]] ~tracked_memory() {
    if (record_ == nullptr) return;
    const state_lock held;
    allocations().give_back(*record_);
  }

  void swap(tracked_memory& other) noexcept {
    std::swap(record_, other.record_);
    std::swap(token_, other.token_);
    std::swap(tag_, other.tag_);
  }

  [[gnu::noinline]] void place(const void* data, std::size_t bytes, bool is_host_visible,
                               bool may_hold_addresses) const noexcept {
    const state_lock held;
    record_->is_host_visible = is_host_visible;
    record_->may_hold_addresses = may_hold_addresses;
    if (bytes != 0) allocations().place(*record_, area::from(data, bytes));
  }

  /// Removes the range from the address tree. Call just before freeing it.
  [[gnu::noinline]] void withdraw() const noexcept {
    const state_lock held;
    if (record_ != nullptr) allocations().withdraw(*record_);
  }

  /// For adopt(): inherits the uses recorded while the memory had no owner.
  [[gnu::noinline]] void take_over_uses() const {
    const state_lock held;
    for (const use& each : allocations().outside.uses) {
      if (each.bytes.may_overlap(record_->bytes)) note_use(*record_, each);
    }
    expose(*record_);
  }

  /// For release(): moves the pending uses to the `outside` record. Views stay usable.
  [[gnu::noinline]] void hand_over_uses() const noexcept {
    if (record_ == nullptr) return;
    const state_lock held;
    expose(*record_);
    for (use each : record_->uses) {
      if (each.bytes == area::everything()) each.bytes = record_->bytes;
      allocations().outside.uses.add(each);
    }
    record_->released_until.store(record_->generation.load() + 1);
  }

  /// Waits for uses on every device, since cudaFree synchronises only the memory's own.
  void wait_for_other_devices() const noexcept {
    if (record_ == nullptr || !may_have_several_devices()) return;
    wait_before_release(tag_, area::everything());
  }

  /// Waits until the host may read or write the elements, and throws what went wrong meanwhile.
  template <class T>
  [[nodiscard, gnu::always_inline]] T* for_host(T* data) const {
    const void* const ready = when_host_may_use(data, record_, *token_, !std::is_const_v<T>);
    if (ready == record_ && ready != nullptr) [[unlikely]] {
      throw_host_access_failure();
    }
    return static_cast<T*>(const_cast<void*>(ready));
  }

  [[nodiscard]] allocation_record* record() const noexcept { return record_; }
  [[nodiscard]] view_tag tag() const noexcept { return tag_; }

 private:
  static constexpr reload_token no_token{};

  allocation_record* record_ = nullptr;
  const reload_token* token_ = &no_token;
  view_tag tag_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
