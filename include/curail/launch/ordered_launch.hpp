// Collects the memory in a launch's arguments, and applies the ordering rule to the launch.
#pragma once

#include <cstddef>
#include <curail/launch/preparation.hpp>
#include <curail/order/hidden_views.hpp>
#include <curail/order/ordered_call.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// Its members throw usage_error for a view whose memory has been freed.
class launch_accesses : public access_list {
 public:
  explicit launch_accesses(const launch_request& request) noexcept : launch(request) {}

  CURAIL_DETAIL_LOCAL void add_view(std::size_t position, view_tag tag, const area& bytes, access_mode mode) {
    if (!try_add(tag, bytes, mode)) refuse_stale("argument %zu, the view %s", position);
  }

  [[gnu::noinline]] CURAIL_DETAIL_LOCAL void add_hidden(std::size_t position, const volatile void* object,
                                                        std::size_t bytes) {
    if (!try_add_hidden(*this, object, bytes)) refuse_stale("in argument %zu, a view %s", position);
  }

  /// A pointer counts as its whole allocation. If curail does not own that, its range comes from the driver, but only
  /// if `may_ask`. Returns whether the allocation was found.
  [[gnu::noinline]] bool add_pointer(const volatile void* pointer, access_mode mode, bool may_ask) {
    if (pointer == nullptr) return false;
    view_tag tag;
    area bytes = area::from(pointer, 1);
    {
      const state_lock held;
      if (const allocation_record* const record = allocations().holding(bytes.first)) {
        tag = record->tag();
        bytes = record->bytes;
      }
    }
    const allocation_facts facts = !tag.is_owned() && may_ask ? facts_of(pointer) : allocation_facts();
    if (facts.bytes != 0) bytes = {facts.first, facts.first + facts.bytes};
    return try_add(tag, bytes, mode) && (tag.is_owned() || facts.bytes != 0);
  }

  /// Refuses a texture of another device, which would read as zeros or as a different texture.
  [[gnu::noinline]] CURAIL_DETAIL_LOCAL void require_own_textures() const {
    const int device = current_device(launch.plan.where);
    const int other = lowest_texture_device != device ? lowest_texture_device : highest_texture_device;
    if (other != device)
      refuse_launch(launch, text("it is given a texture of device %d, and runs on device %d", other, device));
  }

  const launch_request& launch;

 private:
  [[noreturn, gnu::cold, gnu::noinline]] CURAIL_DETAIL_LOCAL void refuse_stale(const char* format,
                                                                               std::size_t position) const {
    refuse_launch(launch, text(format, position, outlived_text(stale).c_str()));
  }
};

/// Make one just before the launch, and call finish after.
class [[nodiscard]] ordered_launch {
 public:
  [[gnu::noinline]] ordered_launch(launch_accesses& accesses, native_config& config)
      : stream(stream_for(accesses.launch.plan.stream, accesses)),
        call_(stream, accesses, complete(accesses), "a launch", accesses.launch.plan.where) {
    config.set_stream(native(stream));
  }

  ordered_launch(const ordered_launch&) = delete;
  ordered_launch& operator=(const ordered_launch&) = delete;

  void finish() { call_.finish(); }

  const stream_ref stream;

 private:
  /// Adds the indirect accesses. A kernel with no memory arguments counts as a stall: it may poll other memory.
  CURAIL_DETAIL_LOCAL static ordered_call::kind complete(launch_accesses& accesses) {
    if (accesses.highest_texture_device != any_device) accesses.require_own_textures();
    const ordered_call::kind what = accesses.empty() ? ordered_call::stall : ordered_call::launch;
    add_indirect_accesses(accesses);
    return what;
  }

  ordered_call call_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
