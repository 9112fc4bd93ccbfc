// The device's memory, as PTX kernels see it.
#pragma once

#include "device/conditionals.hpp"
#include "emulate/front/reporter.hpp"
#include "emulate/state/memory.hpp"

namespace curail::tools::emulate {

/// Allocates a variable or a heap block. The machine must be locked, also when the keeper is released.
device_memory::held_region private_region(std::string name, std::size_t bytes, device::memory_kind kind, int device);

/// The machine's memory, as one device's kernels see it.
class machine_memory final : public device_memory {
 public:
  explicit machine_memory(int device) noexcept : device_(device) {}

  device_memory::held_region find(u64 address) override;
  finding explain(u64 address) override;

  bool tolerates(const finding& stray) override {
    return checks::wanted().keep_going || reporter::instance().silences(stray);
  }

  u64 allocate(u64 bytes) override;
  bool release(u64 address) override;

  bool set_condition(u64 handle, u32 value) override { return device::set_condition(handle, value); }

 private:
  static finding within(const reporter::known_memory& memory, u64 address, bool is_free);

  static u64 charge_for(u64 bytes) noexcept { return round_up<u64>(std::max<u64>(bytes, 1), 16); }

  int device_;
};

}  // namespace curail::tools::emulate
