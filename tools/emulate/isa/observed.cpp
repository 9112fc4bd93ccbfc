// Hands accesses to the observer, a region at a time.
#include "emulate/isa/addresses.hpp"

namespace curail::tools::emulate {
namespace {

[[gnu::always_inline]] inline void tell_by_region(const instruction& step, warp& running, lane_mask lanes,
                                                  const access_site& site, const row<u64>& addresses) {
  const access kind = site.traits.writes ? access::write : access::read;
  const instruction& hinted = site.plain.run != nullptr ? site.plain : step;
  u64 consecutive = 0;
  for (unsigned lane = 1; lane < warp_lanes; ++lane)
    consecutive |= lane_bits<u64>[lane] & -static_cast<u64>(addresses[lane] == addresses[lane - 1] + site.bytes);
  for (lane_mask inside = 0; (lanes &= ~inside) != 0;) {
    const region found = region_at(hinted, running, addresses[first_lane(lanes)]);
    const u64 last = found.bytes - site.bytes, low_bits = site.alignment - 1;
    row<u64> offsets;
    u64 fitting = 0;
    for (unsigned lane = 0; lane < warp_lanes; ++lane) {
      offsets[lane] = addresses[lane] - found.first;
      const u64 fits = static_cast<u64>(offsets[lane] <= last) & static_cast<u64>((addresses[lane] & low_bits) == 0);
      fitting |= lane_bits<u64>[lane] & -fits;
    }
    inside = lanes & static_cast<lane_mask>(fitting);
    if ((inside & lane_bit[first_lane(lanes)]) != 0 && found.bytes >= site.bytes &&
        (kind == access::read || found.is_writable)) {
      running.home->watcher->access(running, {step, site, inside, found, offsets, static_cast<lane_mask>(consecutive)});
      continue;
    }
    inside = lane_bit[first_lane(lanes)];  // The access itself reports a bad address.
    if (site.plain.run != nullptr) site.plain.run(site.plain, running, inside);
  }
}

void run_observed(const instruction& step, warp& running, lane_mask lanes) {
  row<u64> addresses;
  const u64 offset = step.immediate;
  if (const auto form = static_cast<address_form>(step.size); form == address_form::generic) {
    const row<u64>& bases = running.values<u64>(step.operands[0]);
    for (unsigned lane = 0; lane < warp_lanes; ++lane) addresses[lane] = bases[lane] + offset;
  } else {
    const row<u32>& bases = running.values<u32>(step.operands[0]);
    for (unsigned lane = 0; lane < warp_lanes; ++lane)
      addresses[lane] = window_of(form) + (bases[lane] + static_cast<u32>(offset));
  }
  tell_by_region(step, running, lanes, step.details_as<access_site>(), addresses);
}

}  // namespace

void observe(decoder& in, instruction& emitted, access_site site) {
  if (!in.is_observed()) return;
  if (const auto found = in.function.loads.find(&in.source()); found != in.function.loads.end()) {
    const ptx::load_use& use = found->second;
    check::access_traits& traits = site.traits;
    site.struct_bytes_before = use.struct_bytes_before;
    traits.observes = traits.writes && use.is_used;
    if (!traits.writes) site.needs = use.needs;
    site.may_race = !use.is_stored_back || traits.kind != check::strength::plain || traits.is_read_only;
    // The read that starts a compare-and-swap loop is only a guess, which the swap verifies.
    if (!traits.writes && use.is_compared) traits.kind = check::strength::atomic;
    // A returned value may be polled by a caller's loop, which the analysis cannot see.
    const bool may_poll = use.ends_loop || traits.compares || (use.is_returned && !traits.writes);
    traits.polls = may_poll && traits.kind != check::strength::plain;
  }
  site.plain = emitted;
  emitted.run = fastest<run_observed>();
  emitted.details = in.keep(site);
}

void tell_observer(const instruction& step, warp& running, lane_mask lanes, const access_site& site,
                   const row<u64>& addresses) {
  tell_by_region(step, running, lanes, site, addresses);
}

}  // namespace curail::tools::emulate
