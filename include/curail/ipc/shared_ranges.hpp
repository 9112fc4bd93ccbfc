// The memory that this process shares. Another process may use any of it between a record of a shared event and a wait
// for one, so for the ordering rule each of the two writes it all.
#pragma once

#include <curail/order/ordered_call.hpp>
#include <curail/order/tracked_memory.hpp>
#include <vector>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

class shared_ranges {
 public:
  static void add(const tracked_memory& memory) {
    const lock held(guard);
    std::erase_if(all(), [](const range& each) { return is_stale(each.tag); });
    all().push_back({memory.tag(), memory.record()->bytes});
  }

  static void order_on(const stream_ref& stream, source_location where) {
    access_list accesses;
    {
      const lock held(guard);
      for (const range& each : all()) static_cast<void>(accesses.try_add(each.tag, each.bytes, access_mode::write));
    }
    stream_call(stream, accesses, "ordering memory that processes share", where).finish();
  }

 private:
  struct range {
    view_tag tag;
    area bytes;
  };

  CURAIL_DETAIL_PROCESS_WIDE static std::vector<range>& all() {
    static std::vector<range> ranges;
    return ranges;
  }

  CURAIL_DETAIL_PROCESS_WIDE static inline mutex guard;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
