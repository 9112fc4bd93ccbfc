#include "emulate/front/trace.hpp"

#include <fstream>
#include <string_view>

#include "check/trace_table.hpp"
#include "emulate/state/places.hpp"
#include "report/journal.hpp"

namespace curail::tools::emulate {

void kernel_trace::show() {
  const std::lock_guard lock(mutex_);
  const checks& wanted = checks::wanted();
  if (recorder_.result.blocks.empty()) {
    say("nothing was traced, since no kernel that ran is named " + printable(wanted.trace));
    return;
  }
  print(reworded(sim::to_table(recorder_.result)));
  const bool is_saved =
      static_cast<bool>(std::ofstream(wanted.picture) << reworded(sim::to_svg(recorder_.result)) << std::flush);
  if (!is_saved) give_up("cannot write " + wanted.picture);
  say("the trace is drawn in " + printable(wanted.picture));
}

void kernel_trace::begin_block(const block& begun) {
  const std::lock_guard lock(mutex_);
  const launch& whole = begun.warps[0].host->running;
  recorder_.begin_block(&begun, short_name(whole.code.name), index_of(begun.index), index_of(whole.block));
}

void kernel_trace::begin_access(const warp& running, const observed_access& made) {
  const std::lock_guard lock(mutex_);
  if (!recorder_.follows(running.home)) return;
  const access_site& site = made.site;
  sim::access_kind kind = site.traits.writes ? sim::access_kind::write : sim::access_kind::read;
  if (site.traits.reads && site.traits.writes) kind = sim::access_kind::atomic;
  check::recorded_access told{running.home, {}, kind, made.where.watched, 0, site.bytes, type_of(site)};
  const u32 rank = static_cast<u32>(made.where.first) >> rank_shift;
  if (made.where.watched->label.is_shared && rank != running.home->rank)
    told.neighbour = index_of(running.home->cluster[rank].index);
  const std::string line = source_of(place_of(made.step, *running.current)).text();
  for (const unsigned lane : lanes_in(made.lanes)) {
    told.thread = index_of(running.host->running.block.coordinates((running.index * warp_lanes) + lane));
    told.offset = made.offsets[lane];
    recorder_.begin_access(told, line);
  }
}

void kernel_trace::end_access() {
  const std::lock_guard lock(mutex_);
  recorder_.write_done();
}

void kernel_trace::end_phase(const block& ended, bool is_last) {
  const std::lock_guard lock(mutex_);
  recorder_.end_phase(&ended, is_last);
}

check::element_type kernel_trace::type_of(const access_site& site) noexcept {
  if (site.is_floating && site.element_bytes == 4) return check::element_type::of<float>();
  if (site.is_floating && site.element_bytes == 8) return check::element_type::of<double>();
  return check::element_type::integer(site.element_bytes);
}

std::string kernel_trace::reworded(std::string text) {
  const std::string_view notice = check::cut_notice;
  if (const std::size_t at = text.rfind(notice); at != std::string::npos) {
    text.replace(at, notice.size(), "The trace was cut to 10,000 events and 64 cells of each memory.");
  }
  return text;
}

}  // namespace curail::tools::emulate
