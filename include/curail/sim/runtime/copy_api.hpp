// Copies and memsets. Each returns as early as a GPU's may.
#pragma once

#include <cstddef>
#include <cstring>
#include <curail/sim/runtime/allocations.hpp>
#include <memory>
#include <vector>

namespace curail::sim::detail {

/// One side of a copy or memset.
struct box {
  box(const void* first, std::size_t row_pitch, std::size_t slice_rows = 0) noexcept
      : data(static_cast<char*>(const_cast<void*>(first))), pitch(row_pitch), slice_pitch(row_pitch * slice_rows) {}

  [[nodiscard]] char* row(std::size_t y, std::size_t z) const noexcept {
    return data + (z * slice_pitch) + (y * pitch);
  }

  char* data;
  std::size_t pitch;
  std::size_t slice_pitch;
};

template <class Visit>
void for_each_row(cudaExtent extent, Visit visit) {
  for (std::size_t z = 0; z < extent.depth; ++z) {
    for (std::size_t y = 0; y < extent.height; ++y) visit(y, z);
  }
}

/// Refuses a box that runs past its allocation.
inline cudaMemoryType type_of(const box& side, cudaExtent extent) {
  demand(side.data != nullptr);
  demand(side.pitch >= extent.width, cudaErrorInvalidPitchValue);
  const allocation* const memory = allocation_holding(side.data);
  if (memory == nullptr) return cudaMemoryTypeUnregistered;
  const std::size_t last_row = address_of(side.row(extent.height - 1, extent.depth - 1)) - address_of(memory->data);
  demand(last_row <= memory->bytes && extent.width <= memory->bytes - last_row);
  return memory->type;
}

/// Null where race detection does not follow the memory, which then counts as written.
inline unsigned char* written_flags(const char* address) {
  allocation* const memory = watcher != nullptr ? allocation_holding(address) : nullptr;
  return memory != nullptr && !memory->written.empty()
             ? &memory->written[address_of(address) - address_of(memory->data)]
             : nullptr;
}

inline void move_rows(const box& to, const box& from, cudaExtent extent) {
  for_each_row(extent, [&](std::size_t y, std::size_t z) {
    std::memmove(to.row(y, z), from.row(y, z), extent.width);
    if (unsigned char* const flags = written_flags(to.row(y, z))) {
      const unsigned char* const source = written_flags(from.row(y, z));
      source != nullptr ? std::memmove(flags, source, extent.width) : std::memset(flags, 1, extent.width);
    }
  });
}

inline bool is_host(cudaMemoryType type) noexcept {
  return type == cudaMemoryTypeUnregistered || type == cudaMemoryTypeHost;
}

/// A pageable source is read during the call, a pageable destination makes the call wait, and the rest is deferred.
inline void copy(box to, box from, cudaExtent extent, cudaMemcpyKind kind, cudaStream_t handle, bool synchronous) {
  const stream_pointer stream = stream_for(handle);
  if (extent.width == 0 || extent.height == 0 || extent.depth == 0) return;
  const cudaMemoryType to_type = type_of(to, extent);
  const cudaMemoryType from_type = type_of(from, extent);
  demand(to_type != cudaMemoryTypeUnregistered || (kind != cudaMemcpyHostToDevice && kind != cudaMemcpyDeviceToDevice));
  demand(from_type != cudaMemoryTypeUnregistered ||
         (kind != cudaMemcpyDeviceToHost && kind != cudaMemcpyDeviceToDevice));

  const bool captured = stream->capture != nullptr;
  // CUDA 13.0 also reads a small pinned source at once if the legacy stream is idle, whatever blocking streams hold.
  const bool is_inlined = from_type == cudaMemoryTypeHost && !synchronous && stream->legacy && stream->queue.empty() &&
                          extent.width * extent.height * extent.depth <= 8192;
  const bool is_staged =
      (from_type == cudaMemoryTypeUnregistered || is_inlined) && to_type == cudaMemoryTypeDevice && !captured;
  std::shared_ptr<std::vector<char>> staged;
  if (is_staged) {
    if (synchronous) wait_until(end_of(stream));
    staged = std::make_shared<std::vector<char>>(extent.width * extent.height * extent.depth);
    const box dense(staged->data(), extent.width, extent.height);
    move_rows(dense, from, extent);
    from = dense;
  }
  const marker end =
      submit(stream, {operation_kind::copy, [to, from, extent, staged] { move_rows(to, from, extent); }});
  const bool pageable = to_type == cudaMemoryTypeUnregistered || from_type == cudaMemoryTypeUnregistered;
  const bool on_device = to_type == cudaMemoryTypeDevice && from_type == cudaMemoryTypeDevice;
  if (captured || is_staged || on_device) return;
  if (synchronous) {
    wait_until(end);
  } else if (pageable || (is_host(to_type) && is_host(from_type))) {
    run_until(end);
  }
}

inline void copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream,
                 bool synchronous) {
  copy({to, bytes}, {from, bytes}, {bytes, 1, 1}, kind, stream, synchronous);
}

inline void copy(const cudaMemcpy3DParms& copied, cudaStream_t stream, bool synchronous) {
  const auto side = [](const cudaPitchedPtr& base, cudaPos at) {
    return box(box(base.ptr, base.pitch, base.ysize).row(at.y, at.z) + at.x, base.pitch, base.ysize);
  };
  copy(side(copied.dstPtr, copied.dstPos), side(copied.srcPtr, copied.srcPos), copied.extent, copied.kind, stream,
       synchronous);
}

inline void set(const box& to, int value, cudaExtent extent, cudaStream_t handle, bool synchronous) {
  const stream_pointer stream = stream_for(handle);
  if (extent.width == 0 || extent.height == 0) return;
  const cudaMemoryType type = type_of(to, extent);
  demand(type != cudaMemoryTypeUnregistered);
  const marker end = submit(stream, {operation_kind::set, [=] {
                                       for_each_row(extent, [&](std::size_t y, std::size_t z) {
                                         std::memset(to.row(y, z), value, extent.width);
                                         if (auto* const flags = written_flags(to.row(y, z)))
                                           std::memset(flags, 1, extent.width);
                                       });
                                     }});
  if (synchronous && type != cudaMemoryTypeDevice) wait_until(end);
}

template <class T>
char* part_of_variable(const T& variable, std::size_t offset, std::size_t bytes) {
  char* const first = device_variable(&variable, sizeof variable);
  demand(offset <= sizeof variable && bytes <= sizeof variable - offset);
  return first + offset;
}

namespace api {

inline cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return call([=] { copy(to, from, bytes, kind, nullptr, true); });
}

inline cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                                   cudaStream_t stream = nullptr) {
  return call([=] { copy(to, from, bytes, kind, stream, false); });
}

inline cudaError_t cudaMemcpy2D(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                                std::size_t row_bytes, std::size_t rows, cudaMemcpyKind kind) {
  return call([=] { copy({to, to_pitch}, {from, from_pitch}, {row_bytes, rows, 1}, kind, nullptr, true); });
}

inline cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                                     std::size_t row_bytes, std::size_t rows, cudaMemcpyKind kind,
                                     cudaStream_t stream = nullptr) {
  return call([=] { copy({to, to_pitch}, {from, from_pitch}, {row_bytes, rows, 1}, kind, stream, false); });
}

inline cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* copied) {
  return call([=] { copy(output(copied), nullptr, true); });
}

inline cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copied, cudaStream_t stream = nullptr) {
  return call([=] { copy(output(copied), stream, false); });
}

inline cudaError_t cudaMemset(void* to, int value, std::size_t bytes) {
  return call([=] { set({to, bytes}, value, {bytes, 1, 1}, nullptr, true); });
}

inline cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream = nullptr) {
  return call([=] { set({to, bytes}, value, {bytes, 1, 1}, stream, false); });
}

inline cudaError_t cudaMemset2D(void* to, std::size_t pitch, int value, std::size_t row_bytes, std::size_t rows) {
  return call([=] { set({to, pitch}, value, {row_bytes, rows, 1}, nullptr, true); });
}

inline cudaError_t cudaMemset2DAsync(void* to, std::size_t pitch, int value, std::size_t row_bytes, std::size_t rows,
                                     cudaStream_t stream = nullptr) {
  return call([=] { set({to, pitch}, value, {row_bytes, rows, 1}, stream, false); });
}

template <class T>
cudaError_t cudaMemcpyToSymbol(const T& variable, const void* from, std::size_t bytes, std::size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return call([&] { copy(part_of_variable(variable, offset, bytes), from, bytes, kind, nullptr, true); },
              "cudaMemcpyToSymbol");
}

template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T& variable, const void* from, std::size_t bytes, std::size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = nullptr) {
  return call([&] { copy(part_of_variable(variable, offset, bytes), from, bytes, kind, stream, false); },
              "cudaMemcpyToSymbolAsync");
}

template <class T>
cudaError_t cudaMemcpyFromSymbol(void* to, const T& variable, std::size_t bytes, std::size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return call([&] { copy(to, part_of_variable(variable, offset, bytes), bytes, kind, nullptr, true); },
              "cudaMemcpyFromSymbol");
}

}  // namespace api
}  // namespace curail::sim::detail
