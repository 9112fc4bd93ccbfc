// Stream order. Nothing runs until something waits for it, so a missing wait gives a wrong result here too.
#pragma once

#include <cstdio>
#include <curail/sim/runtime/machine.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace curail::sim::detail {

using stream_pointer = std::shared_ptr<stream_state>;

/// A null handle is the legacy stream, whatever the default-stream mode.
inline stream_pointer stream_for(cudaStream_t handle) {
  const bool legacy = handle == nullptr || handle == cudaStreamLegacy;
  if (!legacy && handle != cudaStreamPerThread) return lookup(machine().streams, handle);
  stream_pointer& stream =
      machine().default_streams[{caller.device, legacy ? std::thread::id() : std::this_thread::get_id()}];
  if (stream == nullptr) stream = std::make_shared<stream_state>(stream_state{caller.device, true, legacy});
  return stream;
}

inline bool is_done(const marker& point) noexcept {
  return point.stream == nullptr || point.stream->done >= point.count;
}

/// Runs a stream up to the marker, and whatever that depends on. After a trap, work is dropped.
inline void run_until(const marker& point) {  // NOLINT(misc-no-recursion): at most once for each stream.
  while (!is_done(point)) {
    const operation next = std::move(point.stream->queue.front());
    point.stream->queue.pop_front();
    for (const marker& earlier : next.after) run_until(earlier);
    ++point.stream->done;
    if (next.run && (machine().sticky == cudaSuccess || next.kind == operation_kind::free)) next.run();
  }
}

/// The unfinished work that the legacy stream and blocking streams wait for in each other.
inline std::vector<marker> implicit_dependencies(const stream_pointer& stream) {
  std::erase_if(machine().busy_streams, [](const stream_pointer& busy) { return busy->queue.empty(); });
  std::vector<marker> after;
  for (const stream_pointer& other : machine().busy_streams) {
    if (other->device == stream->device && other->blocking && stream->blocking && other->legacy != stream->legacy) {
      after.push_back({other, other->queued});
    }
  }
  return after;
}

[[noreturn]] inline void break_capture(capture_state& capture, cudaError_t status) {
  capture.invalidated = true;
  throw api_failure{status};
}

inline void refuse_legacy_during_capture(const stream_state& stream) {
  for (const auto& [capture, graph] : machine().captures) {
    const stream_state& origin = *capture->streams.front();
    if (stream.legacy && origin.blocking && origin.device == stream.device) {
      break_capture(*capture, cudaErrorStreamCaptureImplicit);
    }
  }
}

/// For the calls that CUDA forbids during a capture unless the thread's mode is relaxed.
inline void refuse_unsafe_call() {
  if (caller.capture_mode == cudaStreamCaptureModeRelaxed) return;
  for (const auto& [capture, graph] : machine().captures) {
    const bool own = capture->thread == std::this_thread::get_id() && capture->mode != cudaStreamCaptureModeRelaxed;
    const bool global = capture->mode == cudaStreamCaptureModeGlobal && caller.capture_mode == capture->mode;
    if (own || global) break_capture(*capture, cudaErrorStreamCaptureUnsupported);
  }
}

/// Queues the operation, or records it if the stream is capturing.
inline marker submit(const stream_pointer& stream, operation work) {
  if (stream->capture != nullptr) {
    demand(!stream->capture->invalidated, cudaErrorStreamCaptureInvalidated);
    stream->capture->graph->operations.push_back(std::move(work));
    ++stream->clock[stream.get()];
    return {};
  }
  refuse_legacy_during_capture(*stream);
  constexpr std::size_t longest_queue = 1 << 16;  // A GPU's queue fills up too.
  if (stream->queue.size() == longest_queue) run_until({stream, stream->done + 1});
  for (marker& earlier : implicit_dependencies(stream)) work.after.push_back(std::move(earlier));
  if (stream->queue.empty()) machine().busy_streams.push_back(stream);
  stream->queue.push_back(std::move(work));
  return {stream, ++stream->queued};
}

/// Everything that a wait for this stream covers.
inline marker end_of(const stream_pointer& stream) {
  if (stream->capture != nullptr) break_capture(*stream->capture, cudaErrorStreamCaptureUnsupported);
  refuse_legacy_during_capture(*stream);
  if (stream->legacy && !implicit_dependencies(stream).empty()) return submit(stream, {operation_kind::other, {}});
  return {stream, stream->queued};
}

inline void run_device(int device) {
  for (const stream_pointer& stream : std::vector(machine().busy_streams)) {
    if (stream->device == device) run_until({stream, stream->queued});
  }
}

inline void run_everything() {
  for (const stream_pointer& stream : std::vector(machine().busy_streams)) run_until({stream, stream->queued});
}

/// Gives back a pool's free blocks until at most `keep` bytes are reserved.
inline void trim(pool_state& pool, std::uint64_t keep) {
  std::uint64_t reserved = 0;
  for (const auto& block : pool.blocks) reserved += block->bytes;
  std::erase_if(pool.blocks, [&](const std::shared_ptr<allocation>& block) {
    if (block->held || !is_done(block->freed_at) || reserved <= keep) return false;
    reserved -= block->bytes;
    machine().allocations.erase(address_of(block->data));
    return true;
  });
}

/// How every wait ends: pools shrink, and what the finished work found is reported, once.
inline void report_outcome() {
  machine_state& state = machine();
  for (const auto& pool : state.all_pools) trim(*pool, pool->release_threshold);
  std::erase_if(state.all_pools, [](const auto& pool) { return pool.use_count() == 1 && pool->blocks.empty(); });
  if (state.finding.empty()) {
    demand(state.sticky == cudaSuccess, state.sticky);
    return;
  }
  static_cast<void>(
      std::snprintf(caller.finding, sizeof caller.finding, "%s", std::exchange(state.finding, {}).c_str()));
  throw api_failure{state.sticky != cudaSuccess ? state.sticky : cudaErrorSimulatorFinding};
}

inline void wait_until(const marker& point) {
  run_until(point);
  report_outcome();
}

/// The first query about unfinished work says "not ready", and the next one runs it, so a polling loop ends.
inline void poll(const marker& point) {
  if (!is_done(point) && point.stream->polled <= point.stream->done) {
    point.stream->polled = point.count;
    throw api_failure{cudaErrorNotReady};
  }
  wait_until(point);
}

}  // namespace curail::sim::detail
