// The simulator's entry points compile against the toolkit's own headers, and have its signatures.
#include <cuda_runtime_api.h>

#if !defined(CURAIL_SIMULATOR) && CUDART_VERSION >= 13000
#include <curail/sim/runtime/copy_api.hpp>
#include <curail/sim/runtime/device_api.hpp>
#include <curail/sim/runtime/graph_api.hpp>
#include <curail/sim/runtime/launch_api.hpp>
#include <curail/sim/runtime/memory_api.hpp>
#include <curail/sim/runtime/pool_api.hpp>
#include <curail/sim/runtime/stream_api.hpp>

#define SAME_SIGNATURE(name) \
  static_assert(requires(decltype(&curail::sim::detail::api::name) ours) { ours = &::name; });
CURAIL_DETAIL_CALLS(SAME_SIGNATURE)
#endif
