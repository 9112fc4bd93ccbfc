// Makes a kernel's block_plan while its entry function is decoded.
#pragma once

#include "emulate/isa/decoder.hpp"

namespace curail::tools::emulate {

class block_planner {
 public:
  explicit block_planner(builder& function) : function_(function) {}

  /// Adds the step of an instruction that has just been decoded, to the code from `first` on.
  void add(const decoder& decoded, std::size_t first);

  /// Call it once the function is complete. What has no step is handed over.
  void finish();

 private:
  value_id id_of(const ptx::term& mention);
  [[nodiscard]] step_kind kind_of(std::span<const instruction> code, const decoder& decoded);

  builder& function_;
  block_plan plan_;
  std::unordered_map<slot, value_id> ids_;
};

}  // namespace curail::tools::emulate
