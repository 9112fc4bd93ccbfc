#pragma once

#include "support/support.cuh"

namespace support {

/// A test fixture: the case may change the simulated machine, which is put back afterwards.
struct own_machine {
  own_machine() = default;
  own_machine(const own_machine&) = delete;
  own_machine& operator=(const own_machine&) = delete;
  ~own_machine() { cr::sim::reset(); }
};

}  // namespace support

#define SIMULATOR_CASE(name) TEST_CASE_FIXTURE(support::own_machine, name)
