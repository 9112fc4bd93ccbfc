// Runs all of a block's warps through each instruction together, for as long as that is simple.
//
// A value that is uniform or affine across the block is computed once, by the instruction's own handler, on a sample
// warp whose lanes stand for a few of the threads. The warps' own rows are filled from that only when they are needed.
#pragma once

#include "emulate/execute/ranges.hpp"
#include "emulate/execute/teams.hpp"

namespace curail::tools::emulate {

class lockstep {
 public:
  explicit lockstep(block& home);
  lockstep(const lockstep&) = delete;
  lockstep& operator=(const lockstep&) = delete;

  /// Runs the block from its start. Returns false if it has handed the rest over, as paths of the warps. Throws a
  /// verdict.
  bool run();

 private:
  /// What is known of a value, in bits. With neither of the first two it is uniform.
  using form = u8;
  static constexpr form is_affine = 1, is_varying = 2, lacks_rows = 4, is_unwritten = 8;

  void begin();

  // These return false for a step that they cannot take.
  bool take(const block_step& step);
  bool jump(const block_step& step);
  bool compute_once(const block_step& step);
  bool access_range(const block_step& step);

  void exit(const block_step& step);
  void pass_barrier();
  void queue_for_warps(const block_step& step);
  void run_queued();
  void run_warps();
  void go_to(u32 index) noexcept { queued_from_ = now_.at = index; }
  void park(const team& threads);
  void take_next_team();
  void hand_over();

  void spread(value_id id);
  [[nodiscard]] bool is_uniform(value_id id) const noexcept { return (forms_[id] & (is_affine | is_varying)) == 0; }
  [[nodiscard]] bool stays_affine(const block_step& step) const;

  /// Whether the step may write all threads' results, as no inactive one will miss its old values.
  [[nodiscard]] bool may_overwrite(const block_step& step) const noexcept;

  std::array<row<u32>, 3> sample_indices_;
  block& home_;
  const function& entry_;
  const block_plan& plan_;
  std::vector<frame*> frames_;  ///< By warp, and then the sample warp's.
  warp samples_;

  range_finder ranges_;
  team whole_, now_, taken_;
  std::vector<team> parked_;
  thread_box box_{};  ///< Of now_, if that is known to be one.
  bool knows_box_ = false, is_box_ = false;
  std::vector<form> forms_;  ///< By value.
  u32 queued_from_ = 0;      ///< The warps have yet to run the instructions from here to now_.at.
  bool has_polled_ = false;
  bool has_frames_ = false;  ///< A block that ends here leaves its frames open for the next.
};

}  // namespace curail::tools::emulate
