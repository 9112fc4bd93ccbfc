// --trace: the simulator's table and picture, from the emulator's accesses.
#pragma once

#include <curail/sim/tracing/recorder.hpp>
#include <curail/sim/tracing/trace_svg.hpp>
#include <fstream>
#include <mutex>

#include "cudart/reporter.hpp"
#include "state/places.hpp"
#include "watch/launch_watch.hpp"

namespace curail::emulator {

/// Launches on several streams may share it.
class kernel_trace final : public tracer {
 public:
  /// Says so if there is nothing to show.
  void show() {
    const std::lock_guard lock(mutex_);
    const checks& wanted = checks::wanted();
    if (recorder_.result.blocks.empty()) {
      say("nothing was traced, since no kernel that ran is named " + detect::printable(wanted.trace));
      return;
    }
    print(reworded(sim::to_table(recorder_.result)));
    const bool is_saved =
        static_cast<bool>(std::ofstream(wanted.picture) << reworded(sim::to_svg(recorder_.result)) << std::flush);
    if (!is_saved) give_up("cannot write " + wanted.picture);
    say("the trace is drawn in " + detect::printable(wanted.picture));
  }

  void begin_block(const block& begun) override {
    const std::lock_guard lock(mutex_);
    const launch& whole = begun.warps[0].host->running;
    recorder_.begin_block(&begun, short_name(whole.code.name), index_of(begun.index), index_of(whole.block));
  }

  void begin_access(const warp& running, const observed_access& made) override {
    const std::lock_guard lock(mutex_);
    if (!recorder_.follows(running.home)) return;
    const access_site& site = made.site;
    sim::access_kind kind = site.traits.writes ? sim::access_kind::write : sim::access_kind::read;
    if (site.traits.reads && site.traits.writes) kind = sim::access_kind::atomic;
    model::recorded_access told{running.home, {}, kind, made.where.watched, 0, site.bytes, type_of(site)};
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

  void end_access() override {
    const std::lock_guard lock(mutex_);
    recorder_.write_done();
  }

  void end_phase(const block& ended, bool is_last) override {
    const std::lock_guard lock(mutex_);
    recorder_.end_phase(&ended, is_last);
  }

 private:
  static uint3 index_of(const sides& at) noexcept { return {at[0], at[1], at[2]}; }

  static model::element_type type_of(const access_site& site) noexcept {
    if (site.is_floating && site.element_bytes == 4) return model::element_type::of<float>();
    if (site.is_floating && site.element_bytes == 8) return model::element_type::of<double>();
    return model::element_type::integer(site.element_bytes);
  }

  /// The command line has none of the options that the notice names.
  static std::string reworded(std::string text) {
    const std::string_view notice = model::cut_notice;
    if (const std::size_t at = text.rfind(notice); at != std::string::npos) {
      text.replace(at, notice.size(), "The trace was cut to 10,000 events and 64 cells of each memory.");
    }
    return text;
  }

  std::mutex mutex_;
  model::recorder recorder_{sim::trace_options()};
};

}  // namespace curail::emulator
