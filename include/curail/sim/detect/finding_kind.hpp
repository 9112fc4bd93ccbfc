// Apart from finding.hpp, which a simulator without race detection need not compile.
#pragma once

namespace curail::sim {

/// What sort of bug a finding is.
enum class finding_kind {
  race,            ///< Two threads of a launch use the same memory, one of them writes, and nothing orders them.
  volatile_race,   ///< The same, but both accesses are volatile or atomic, and no loop polls the word.
  stream_race,     ///< The same between two launches, copies or frees, or between a copy and the host.
  uninitialized,   ///< A read of memory that nothing has written.
  invalid_access,  ///< An access outside an allocation, a variable or the stack.
  use_after_free,  ///< An access to memory that has been freed, or that its stream has yet to allocate.
  misaligned,      ///< An access at an address that is no multiple of its size.
  barrier,         ///< The threads of a block wait at different barriers.
  warp_mask,       ///< A warp operation's mask leaves out a lane that calls it.
  deadlock,        ///< Threads wait for something that cannot happen.
  leak,            ///< Memory that the program never freed.
  assertion,       ///< A kernel's `assert` has failed.
  trap,            ///< A kernel has trapped.
  invalid_call,    ///< A launch, copy or release that CUDA refuses, or work that misses a capture.
  fault,           ///< Anything else that stops a kernel.
};

}  // namespace curail::sim
