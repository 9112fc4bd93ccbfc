// Builds a trace from the accesses that an executor tells it of.
#pragma once

#include <curail/sim/trace_data.hpp>
#include <optional>

#include "check/shadow.hpp"

namespace curail::tools::check {

using sim::access_kind, sim::trace, sim::traced_access, sim::traced_memory, sim::traced_phase,
    sim::detail::element_type;

/// One thread's access, for a trace.
struct recorded_access {
  const void* block;  ///< The key given to begin_block.
  uint3 thread;
  access_kind kind;
  const watched_memory* memory;
  std::size_t offset, bytes;
  element_type type;                 ///< Used if the options give none.
  std::optional<uint3> neighbour{};  ///< The block whose shared memory it is, if that is another.
};

/// Not thread-safe.
class recorder {
 public:
  explicit recorder(sim::detail::trace_settings options) : options_(std::move(options)) {}

  /// `block` is the block's key until its last phase ends.
  void begin_block(const void* block, const std::string& kernel, uint3 index, dim3 threads);

  [[nodiscard]] bool follows(const void* block) const { return open_.contains(block); }

  /// Call it before the access, and only if follows(made.block).
  void begin_access(const recorded_access& made, const std::string& line);

  /// Call it after the access, to record the values written.
  void write_done();
  void end_phase(const void* block, bool last);

  trace result;

 private:
  /// A named range, or else a whole allocation or variable.
  struct shown_memory {
    const watched_memory* memory;
    std::size_t offset;
    std::size_t count;
    element_type type;
    std::size_t first_cell;
  };

  struct open_block {
    std::size_t position;
    std::map<std::string, shown_memory> shown;
  };

  bool spend_event() noexcept;

  /// Finds the access's memory in the trace. A new one is also added to the block's earlier phases.
  const std::pair<const std::string, shown_memory>& show(open_block& block, const recorded_access& placed);
  traced_memory snapshot(const shown_memory& shown);
  static std::optional<long double> cell(const shown_memory& shown, std::size_t index);

  struct unfinished_write {
    std::vector<traced_access>* accesses;
    std::size_t position;
    shown_memory shown;
  };

  sim::detail::trace_settings options_;
  std::size_t events_ = 0;
  std::map<const void*, open_block> open_;
  std::map<std::uintptr_t, std::size_t> numbers_;
  std::vector<unfinished_write> unfinished_;
};

}  // namespace curail::tools::check
