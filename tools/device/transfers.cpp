#include "device/transfers.hpp"

namespace curail::tools::device {
namespace {

void demand_on_device(bool condition) {
  demand(condition, status::invalid_value, [] {
    return std::string(caller.call) + " takes a pointer for the device's, and it is in no live allocation";
  });
}

bool is_host(memory_kind kind) noexcept { return kind == memory_kind::pageable || kind == memory_kind::pinned; }

}  // namespace

memory_kind classify(box& side, extent3 bytes, bool is_in_graph, bool is_written, bool is_fill) {
  const auto which = [=] { return std::string(is_written ? "the destination of " : "the source of ") + caller.call; };
  demand(side.data != nullptr, status::invalid_value, [&] { return which() + " is null"; });
  demand(side.pitch >= bytes.x, bytes.y > 1 && !is_fill ? status::invalid_pitch : status::invalid_value, [&] {
    return which() + " has a pitch of " + std::to_string(side.pitch) + " for rows of " + std::to_string(bytes.x) +
           " bytes";
  });
  // A GPU truncates the rows per slice to 32 bits, and then silently writes to the wrong place.
  demand(bytes.z == 1 || std::cmp_less_equal(side.slice_pitch / side.pitch, capability_of(capability::pitch_bytes)));
  const std::shared_ptr<allocation> memory = allocation_holding(side.data);
  demand(memory != nullptr || !machine().kernels->is_own_address(side.data), status::invalid_value,
         [&] { return which() + " is in no live allocation"; });
  if (memory == nullptr) return memory_kind::pageable;
  demand(memory->held || (memory->from == origin::graph && is_in_graph), status::invalid_value,
         [&] { return which() + " has been freed"; });
  demand(memory->from != origin::registered ||
         fits_in(*memory, side, bytes));  // Programs probe for a partly pinned range.
  demand(fits_in(*memory, side, bytes), status::invalid_value, [&] {
    const auto first = static_cast<std::size_t>(side.data - memory->data);
    const std::size_t extent = address_of(side.row(bytes.y - 1, bytes.z - 1)) - address_of(side.data) + bytes.x;
    return which() + " is " + std::to_string(extent) + " bytes from byte " + std::to_string(first) +
           " of an allocation of " + std::to_string(memory->bytes);
  });
  demand(!(is_written && memory->read_only), status::invalid_value, [&] { return which() + " is read-only"; });
  side.is_pageable = false;
  return memory->kind;
}

void copy(box to, box from, extent3 bytes, copy_direction claimed, const stream_pointer& stream, bool synchronous) {
  if (bytes.volume() == 0) return;
  const memory_kind to_kind = classify(to, bytes, stream->capture != nullptr, true);
  const memory_kind from_kind = classify(from, bytes, stream->capture != nullptr, false);
  demand_on_device(!(claimed.to_device && to.is_pageable) && !(claimed.from_device && from.is_pageable));
  const bool pageable = to.is_pageable || from.is_pageable;

  work transfer{.kind = work_kind::copy, .written = to, .read = from, .bytes = bytes};
  if (from_kind == memory_kind::pinned) transfer.pinned_source = from;
  // CUDA 13.0 also reads a small pinned source at once if the legacy stream is idle, whatever blocking streams hold.
  const bool is_inlined = from_kind == memory_kind::pinned && !synchronous && stream->legacy && is_done(stream->last) &&
                          bytes.volume() <= 8192;
  const bool is_staged = (from.is_pageable || is_inlined) && to_kind == memory_kind::device && !stream->capture;
  if (is_staged) {
    if (synchronous) wait_until(end_of(stream));
    const auto staged = std::make_shared<std::vector<char>>(bytes.volume());
    transfer.data = staged;
    transfer.read = box(staged->data(), bytes.x, bytes.y);
    move_rows(transfer.read, from, bytes);
  }
  const task_pointer end = submit(stream, std::move(transfer));
  if (end == nullptr || is_staged || (to_kind == memory_kind::device && from_kind == memory_kind::device)) return;
  if (synchronous) {
    wait_until(end);
  } else if (pageable || (is_host(to_kind) && is_host(from_kind))) {
    run_until(end);
  }
}

void set(box to, int value, extent3 bytes, const stream_pointer& stream, bool synchronous) {
  if (bytes.volume() == 0) return;
  if (bytes.y * bytes.z == 1) to.pitch = bytes.x;
  const memory_kind kind = classify(to, bytes, stream->capture != nullptr, true, true);
  demand_on_device(!to.is_pageable);
  const task_pointer end = submit(stream, {.kind = work_kind::set, .written = to, .bytes = bytes, .value = value});
  if (synchronous && kind != memory_kind::device) wait_until(end);
}

}  // namespace curail::tools::device
