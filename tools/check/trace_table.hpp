// A trace as text: for each phase, a row per thread, and the memory around it.
#pragma once

#include <cstdint>
#include <curail/sim/indices.hpp>
#include <curail/sim/trace_data.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace curail::tools::check {

using sim::access_kind, sim::memory_snapshot, sim::trace, sim::traced_access, sim::traced_block, sim::traced_memory,
    sim::traced_phase, sim::detail::flatten;

inline std::string text(uint3 index) {
  return "(" + std::to_string(index.x) + ", " + std::to_string(index.y) + ", " + std::to_string(index.z) + ")";
}

inline constexpr const char* cut_notice = "The trace was cut; max_events and max_cells raise its limits.";

/// "?" for a cell that nothing has written.
std::string value_text(std::optional<long double> value);

inline std::string thread_text(uint3 thread, dim3 sides) {
  return sides.y == 1 && sides.z == 1 ? std::to_string(thread.x) : text(thread);
}

std::string phase_title(const traced_block& block, std::size_t phase);

/// A phase's accesses, thread by thread.
std::map<std::uint64_t, std::vector<traced_access>> by_thread(const traced_phase& phase, dim3 sides);

}  // namespace curail::tools::check
