// Copies and memsets. Each returns as early as a GPU's may, and blocks where a GPU's does.
#pragma once

#include "device/streams.hpp"

namespace curail::tools::device {

/// Notes whether the box is pageable, and refuses one that runs past the allocation in which it begins.
memory_kind classify(box& side, extent3 bytes, bool is_in_graph, bool is_written, bool is_fill = false);

/// The caller's cudaMemcpyKind. A GPU enforces it only where the memory is pageable.
struct copy_direction {
  bool to_device;
  bool from_device;
};

/// A pageable source is read during the call, a pageable destination makes the call wait, and the rest is deferred.
void copy(box to, box from, extent3 bytes, copy_direction claimed, const stream_pointer& stream, bool synchronous);

void set(box to, int value, extent3 bytes, const stream_pointer& stream, bool synchronous);

}  // namespace curail::tools::device
