#include "api/copies.hpp"

#include <algorithm>

#include "device/launches.hpp"

namespace curail::tools::api {

copy_direction direction_of(cudaMemcpyKind kind) {
  demand(static_cast<unsigned>(kind) <= cudaMemcpyDefault, status::invalid_direction, [=] {
    return std::string(caller.call) + " was given " + std::to_string(kind) + ", which is no cudaMemcpyKind";
  });
  const bool both = kind == cudaMemcpyDeviceToDevice;
  return {both || kind == cudaMemcpyHostToDevice, both || kind == cudaMemcpyDeviceToHost};
}

box box_at(const cudaPitchedPtr& base, cudaPos at) noexcept {
  return {box(base.ptr, base.pitch, base.ysize).row(at.y, at.z) + at.x, base.pitch, base.ysize};
}

box side_at(const cudaPitchedPtr& base, cudaPos at, cudaExtent bytes) {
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

void copy(const box& to, const box& from, extent3 bytes, cudaMemcpyKind kind, cudaStream_t stream, bool synchronous) {
  if (bytes.volume() == 0) return;
  const copy_direction claimed = direction_of(kind);
  device::copy(to, from, bytes, claimed, stream_for(stream), synchronous);
}

void copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream, bool synchronous) {
  copy({to, bytes}, {from, bytes}, {bytes, 1, 1}, kind, stream, synchronous);
}

char* part_of_variable(const void* symbol, std::size_t offset, std::size_t bytes, cudaMemcpyKind kind,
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

texture_object array_layout(cudaArray_const_t handle) {
  const std::shared_ptr<allocation> memory = allocation_holding(handle);
  demand(memory != nullptr && address_of(memory->data) == address_of(handle) && memory->array, status::invalid_handle);
  return memory->array.value_or(texture_object());
}

box box_in(cudaArray_const_t array, cudaPos at, cudaExtent bytes) {
  const texture_object layout = array_layout(array);
  const auto fits = [](std::size_t first, std::size_t count, std::uint64_t side) {
    return first <= side && count <= side - first;
  };
  demand(fits(at.x, bytes.width, layout.pitch) && fits(at.y, bytes.height, layout.sides[1]) &&
             fits(at.z, bytes.depth, layout.sides[2]),
         status::invalid_value, [&] {
           return std::string(caller.call) + " names " + text_of({bytes.width, bytes.height, bytes.depth}) +
                  " bytes at " + text_of({at.x, at.y, at.z}) + " of an array of " +
                  text_of({layout.pitch, layout.sides[1], layout.sides[2]});
         });
  return box_at({const_cast<cudaArray*>(array), layout.pitch, layout.pitch, layout.sides[1]}, at);
}

void copy_box(const cudaMemcpy3DParms& given, cudaStream_t stream, bool synchronous) {
  const auto element_of = [](cudaArray_t array) { return array != nullptr ? array_layout(array).element_bytes() : 0; };
  const std::uint32_t element = std::max({element_of(given.dstArray), element_of(given.srcArray), 1U});
  const cudaExtent bytes{given.extent.width * element, given.extent.height, given.extent.depth};
  const auto side = [=](cudaArray_t array, const cudaPitchedPtr& memory, cudaPos at) {
    if (array == nullptr) return side_at(memory, at, bytes);
    demand(memory.ptr == nullptr && element_of(array) == element);
    return box_in(array, {at.x * element, at.y, at.z}, bytes);
  };
  copy(side(given.dstArray, given.dstPtr, given.dstPos), side(given.srcArray, given.srcPtr, given.srcPos),
       {bytes.width, bytes.height, bytes.depth}, given.kind, stream, synchronous);
}

cudaMemcpy3DParms one_row(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) noexcept {
  return {nullptr,       {},  {const_cast<void*>(from), bytes, bytes, 1}, nullptr, {}, {to, bytes, bytes, 1},
          {bytes, 1, 1}, kind};
}

}  // namespace curail::tools::api

using namespace curail::tools::api;

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return call(__func__, [=] { copy(to, from, bytes, kind, nullptr, true); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return call(__func__, [=] { copy(to, from, bytes, kind, stream, false); });
}

cudaError_t cudaMemcpy2D(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                         std::size_t row_bytes, std::size_t rows, cudaMemcpyKind kind) {
  return call(__func__, [=] { copy({to, to_pitch}, {from, from_pitch}, {row_bytes, rows, 1}, kind, nullptr, true); });
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                              std::size_t row_bytes, std::size_t rows, cudaMemcpyKind kind, cudaStream_t stream) {
  return call(__func__, [=] { copy({to, to_pitch}, {from, from_pitch}, {row_bytes, rows, 1}, kind, stream, false); });
}

cudaError_t cudaMemset(void* to, int value, std::size_t bytes) {
  return call(__func__, [=] { set({to, bytes}, value, {bytes, 1, 1}, stream_for(nullptr), true); });
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream) {
  return call(__func__, [=] { set({to, bytes}, value, {bytes, 1, 1}, stream_for(stream), false); });
}

cudaError_t cudaMemset2D(void* to, std::size_t pitch, int value, std::size_t row_bytes, std::size_t rows) {
  return call(__func__, [=] { set({to, pitch}, value, {row_bytes, rows, 1}, stream_for(nullptr), true); });
}

cudaError_t cudaMemset2DAsync(void* to, std::size_t pitch, int value, std::size_t row_bytes, std::size_t rows,
                              cudaStream_t stream) {
  return call(__func__, [=] { set({to, pitch}, value, {row_bytes, rows, 1}, stream_for(stream), false); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, std::size_t bytes, std::size_t offset,
                               cudaMemcpyKind kind) {
  return call(__func__, [=] {
    copy(part_of_variable(symbol, offset, bytes, kind, cudaMemcpyHostToDevice), from, bytes, kind, nullptr, true);
  });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, std::size_t bytes, std::size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return call(__func__, [=] {
    copy(part_of_variable(symbol, offset, bytes, kind, cudaMemcpyHostToDevice), from, bytes, kind, stream, false);
  });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                                 cudaMemcpyKind kind) {
  return call(__func__, [=] {
    copy(to, part_of_variable(symbol, offset, bytes, kind, cudaMemcpyDeviceToHost), bytes, kind, nullptr, true);
  });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* given) {
  return call(__func__, [=] { copy_box(output(given), nullptr, true); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* given, cudaStream_t stream) {
  return call(__func__, [=] { copy_box(output(given), stream, false); });
}
