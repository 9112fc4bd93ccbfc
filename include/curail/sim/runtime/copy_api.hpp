// Copies and memsets.
#pragma once

#include <cstddef>
#include <curail/sim/model/transfers.hpp>
#include <curail/sim/runtime/memory_api.hpp>

namespace curail::sim::detail {

inline copy_direction direction_of(cudaMemcpyKind kind) {
  demand(static_cast<unsigned>(kind) <= cudaMemcpyDefault, status::invalid_direction, [=] {
    return std::string(caller.call) + " was given " + std::to_string(kind) + ", which is no cudaMemcpyKind";
  });
  const bool both = kind == cudaMemcpyDeviceToDevice;
  return {both || kind == cudaMemcpyHostToDevice, both || kind == cudaMemcpyDeviceToHost};
}

inline box box_at(const cudaPitchedPtr& base, cudaPos at) noexcept {
  return {box(base.ptr, base.pitch, base.ysize).row(at.y, at.z) + at.x, base.pitch, base.ysize};
}

/// One side of a 3D copy, whose rows and slices must hold it.
inline box side_at(const cudaPitchedPtr& base, cudaPos at, cudaExtent bytes) {
  const auto demand_room = [](std::size_t first, std::size_t count, std::size_t room, const char* unit,
                              status otherwise) {
    demand(first <= room && count <= room - first, otherwise, [=] {
      return std::string(caller.call) + " names " + std::to_string(count) + unit + " from " + std::to_string(first) +
             " on, where there are " + std::to_string(room);
    });
  };
  if (base.ptr == nullptr) return {};
  if (bytes.width * bytes.height * bytes.depth == 0) return box_at(base, at);
  if (bytes.height > 1) demand_room(0, bytes.width, base.pitch, " bytes of a row", status::invalid_pitch);
  if (bytes.depth > 1) demand_room(0, bytes.height, base.ysize, " rows of a slice", status::invalid_pitch);
  demand_room(at.x, bytes.width, base.pitch, " bytes of a row", status::invalid_value);
  if (base.ysize != 0) demand_room(at.y, bytes.height, base.ysize, " rows of a slice", status::invalid_value);
  return box_at(base, at);
}

inline void copy(const box& to, const box& from, extent3 bytes, cudaMemcpyKind kind, cudaStream_t stream,
                 bool synchronous) {
  if (bytes.volume() == 0) return;
  const copy_direction claimed = direction_of(kind);
  copy(to, from, bytes, claimed, stream_for(stream), synchronous);
}

inline void copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream,
                 bool synchronous) {
  copy({to, bytes}, {from, bytes}, {bytes, 1, 1}, kind, stream, synchronous);
}

inline void copy(const cudaMemcpy3DParms& copied, cudaStream_t stream, bool synchronous) {
  copy(side_at(copied.dstPtr, copied.dstPos, copied.extent), side_at(copied.srcPtr, copied.srcPos, copied.extent),
       {copied.extent.width, copied.extent.height, copied.extent.depth}, copied.kind, stream, synchronous);
}

/// `across` is the one direction, beside those within the device, that suits the call.
inline char* part_of_variable(const void* symbol, std::size_t offset, std::size_t bytes, cudaMemcpyKind kind,
                              cudaMemcpyKind across) {
  symbol = machine().kernels->variable(symbol);
  const allocation& variable = variable_at(symbol);
  const std::size_t size = address_of(variable.data) + variable.bytes - address_of(symbol);
  demand(bytes == 0 || (offset <= size && bytes <= size - offset), status::invalid_value, [=] {
    return std::string(caller.call) + " names " + std::to_string(bytes) + " bytes from byte " + std::to_string(offset) +
           " of a variable of " + std::to_string(size);
  });
  demand(kind == across || kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault, status::invalid_direction);
  return static_cast<char*>(const_cast<void*>(symbol)) + offset;
}

namespace api {

inline cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return call("cudaMemcpy", [=] { copy(to, from, bytes, kind, nullptr, true); });
}

inline cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                                   cudaStream_t stream = nullptr) {
  return call("cudaMemcpyAsync", [=] { copy(to, from, bytes, kind, stream, false); });
}

inline cudaError_t cudaMemcpy2D(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                                std::size_t row_bytes, std::size_t rows, cudaMemcpyKind kind) {
  return call("cudaMemcpy2D",
              [=] { copy({to, to_pitch}, {from, from_pitch}, {row_bytes, rows, 1}, kind, nullptr, true); });
}

inline cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                                     std::size_t row_bytes, std::size_t rows, cudaMemcpyKind kind,
                                     cudaStream_t stream = nullptr) {
  return call("cudaMemcpy2DAsync",
              [=] { copy({to, to_pitch}, {from, from_pitch}, {row_bytes, rows, 1}, kind, stream, false); });
}

inline cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* copied) {
  return call("cudaMemcpy3D", [=] { copy(output(copied), nullptr, true); });
}

inline cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copied, cudaStream_t stream = nullptr) {
  return call("cudaMemcpy3DAsync", [=] { copy(output(copied), stream, false); });
}

inline cudaError_t cudaMemset(void* to, int value, std::size_t bytes) {
  return call("cudaMemset", [=] { set({to, bytes}, value, {bytes, 1, 1}, stream_for(nullptr), true); });
}

inline cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream = nullptr) {
  return call("cudaMemsetAsync", [=] { set({to, bytes}, value, {bytes, 1, 1}, stream_for(stream), false); });
}

inline cudaError_t cudaMemset2D(void* to, std::size_t pitch, int value, std::size_t row_bytes, std::size_t rows) {
  return call("cudaMemset2D", [=] { set({to, pitch}, value, {row_bytes, rows, 1}, stream_for(nullptr), true); });
}

inline cudaError_t cudaMemset2DAsync(void* to, std::size_t pitch, int value, std::size_t row_bytes, std::size_t rows,
                                     cudaStream_t stream = nullptr) {
  return call("cudaMemset2DAsync", [=] { set({to, pitch}, value, {row_bytes, rows, 1}, stream_for(stream), false); });
}

inline cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, std::size_t bytes, std::size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return call("cudaMemcpyToSymbol", [=] {
    copy(part_of_variable(symbol, offset, bytes, kind, cudaMemcpyHostToDevice), from, bytes, kind, nullptr, true);
  });
}

inline cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, std::size_t bytes, std::size_t offset,
                                           cudaMemcpyKind kind, cudaStream_t stream = nullptr) {
  return call("cudaMemcpyToSymbolAsync", [=] {
    copy(part_of_variable(symbol, offset, bytes, kind, cudaMemcpyHostToDevice), from, bytes, kind, stream, false);
  });
}

inline cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, std::size_t bytes, std::size_t offset = 0,
                                        cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return call("cudaMemcpyFromSymbol", [=] {
    copy(to, part_of_variable(symbol, offset, bytes, kind, cudaMemcpyDeviceToHost), bytes, kind, nullptr, true);
  });
}

}  // namespace api
}  // namespace curail::sim::detail
