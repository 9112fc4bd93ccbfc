// All of curail but texture.hpp, and interop/, whose headers bring in other libraries.
#pragma once

#include <curail/config.hpp>

#ifdef CURAIL_DETAIL_SUPPORTED
#include <curail/copy/copy.hpp>
#include <curail/copy/fill.hpp>
#include <curail/copy/staging.hpp>
#include <curail/copy/symbol.hpp>
#include <curail/core/block.hpp>
#include <curail/core/check.hpp>
#include <curail/core/index_calculator.hpp>
#include <curail/core/limits.hpp>
#include <curail/graph/conditional.hpp>
#include <curail/graph/graph.hpp>
#include <curail/kernel/grid_stride.hpp>
#include <curail/kernel/index.hpp>
#include <curail/kernel/read_only.hpp>
#include <curail/kernel/shared_memory.hpp>
#include <curail/kernel/wide.hpp>
#include <curail/launch/for_each.hpp>
#include <curail/launch/launch.hpp>
#include <curail/launch/occupancy.hpp>
#include <curail/memory/appender.hpp>
#include <curail/memory/device_buffer.hpp>
#include <curail/memory/device_tensor.hpp>
#include <curail/memory/device_value.hpp>
#include <curail/memory/managed_buffer.hpp>
#include <curail/memory/memory_pool.hpp>
#include <curail/memory/pinned_buffer.hpp>
#include <curail/memory/pitched_buffer.hpp>
#include <curail/memory/stream_buffer.hpp>
#include <curail/runtime/device.hpp>
#include <curail/runtime/event.hpp>
#include <curail/runtime/stream.hpp>
#include <curail/view/device_span.hpp>
#include <curail/view/device_view.hpp>
#include <curail/view/host_view.hpp>
#include <curail/view/tensor_view.hpp>
#include <curail/view/unordered.hpp>
#endif
