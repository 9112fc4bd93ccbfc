// What the asynchronous instructions share.
#pragma once

#include "emulate/isa/addresses.hpp"

namespace curail::tools::emulate {

/// Counts a bulk copy's bytes as arrived at the mbarrier with this generic address, and returns the barrier.
const void* complete_bytes(const instruction& step, warp& running, unsigned lane, u64 barrier, u32 bytes);

/// commit_group, wait_group and wait_all.
void decode_group(decoder& in, group_kind kind);

void decode_bulk_copy(decoder& in);

}  // namespace curail::tools::emulate
