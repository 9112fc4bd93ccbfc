// How a whole block runs a kernel's entry function in lockstep: a step for each PTX instruction.
#pragma once

#include "emulate/state/affine.hpp"

namespace curail::tools::emulate {

/// Numbers the rows that a function's PTX names.
using value_id = u32;

namespace fixed_value {
inline constexpr value_id uniform = 0;       ///< Any constant, argument or index of the block.
inline constexpr value_id thread_index = 1;  ///< One for each axis.
inline constexpr value_id end = 4;
}  // namespace fixed_value

struct value_home {
  slot where = 0;

  /// Computes the rows of the block's warps from the sample warp's.
  void (*spread)(const warp& samples, slot where) = nullptr;

  /// Copies the sample warp's lane 0 to its other lanes. Null if the value is too wide to be sampled.
  void (*broadcast)(const warp& samples, slot where) = nullptr;
};

enum class step_kind : u8 {
  hand_over,  ///< Needs the scheduler of warps.
  jump,
  exit,
  barrier,     ///< Of the whole block.
  collective,  ///< Of a warp.
  by_warps,    ///< Has nothing to share between warps.
  pure,        ///< Uniform inputs give a uniform result.
  linear,      ///< Affine inputs also give an affine result, if the step's conditions hold.
  comparison,  ///< Of affine inputs, it is uniform if the block's corners agree.
  access,      ///< A plain load or store.
};

/// A load or a store that a box of threads can make as one.
struct range_site {
  instruction plain;  ///< Decoded without observers.
  const access_site* observed;
  u32 bytes;
  bool writes;
  u32 number;  ///< Among its function's.

  /// Moves the data of the block's warps, or of the sample warp's lane 0 if `is_uniform`.
  void (*move)(const instruction& plain, const warp& samples, const range_access& made, bool is_uniform);
};

struct block_step {
  step_kind kind = step_kind::hand_over;
  u8 uniform_inputs = 0;            ///< A bit for each input that must be uniform for the result to be affine.
  bool is_product = false;          ///< One of the first two inputs must be uniform.
  bool writes_temporaries = false;  ///< No thread that is elsewhere needs its results' old values.
  u32 length = 1;                   ///< In decoded instructions.

  value_id guard = fixed_value::uniform;
  slot guard_slot = fixed_slot::always;
  lane_mask guard_flip = 0;

  /// For a step that widens or compares its first two inputs: whether one stays in its type's range across the block.
  bool (*keeps_from_wrapping)(const warp& samples, slot where) = nullptr;

  std::vector<value_id> inputs{};  ///< In the order of the operands, so an access's address comes first.
  std::vector<value_id> results{};
  const range_site* range = nullptr;
};

struct block_plan {
  std::vector<block_step> steps;  ///< By the index of their first decoded instruction.
  std::vector<value_home> values{fixed_value::end};
};

}  // namespace curail::tools::emulate
