// The driver's spelling of allocations, copies and memsets.
#include <bit>

#include "api/copies.hpp"
#include "api/toolkit/driver.hpp"
#include "device/transfers.hpp"

namespace curail::tools::api {
namespace {

template <class Word>
CUresult fill_words(const char* name, CUdeviceptr address, Word value, std::size_t count, cudaStream_t handle) {
  void* const to = pointer_to(address);
  const auto queue = [=] {
    const stream_pointer stream = stream_for(handle);
    work fill{.kind = work_kind::set,
              .written = {to, count * sizeof value},
              .bytes = {count * sizeof value, 1, 1},
              .value = static_cast<int>(value),
              .value_bytes = sizeof value};
    if (count == 0) return;
    classify(fill.written, fill.bytes, stream->capture != nullptr, true);
    demand(!fill.written.is_pageable && address_of(to) % sizeof value == 0);
    submit(stream, std::move(fill));
  };
  return call_driver(name, queue);
}

CUresult copy_rows(const char* name, const CUDA_MEMCPY2D* given, cudaStream_t stream, bool synchronous) {
  return call_driver(name, [=] {
    const CUDA_MEMCPY2D& rows = output(given);
    const auto side = [&](CUmemorytype type, const void* host, CUdeviceptr address, std::size_t pitch, cudaPos at) {
      demand_modelled(type != CU_MEMORYTYPE_ARRAY, "an array");
      void* const first = type == CU_MEMORYTYPE_HOST ? const_cast<void*>(host) : pointer_to(address);
      return side_at({first, pitch != 0 ? pitch : rows.WidthInBytes, 0, 0}, at, {rows.WidthInBytes, rows.Height, 1});
    };
    copy(side(rows.dstMemoryType, rows.dstHost, rows.dstDevice, rows.dstPitch, {rows.dstXInBytes, rows.dstY, 0}),
         side(rows.srcMemoryType, rows.srcHost, rows.srcDevice, rows.srcPitch, {rows.srcXInBytes, rows.srcY, 0}),
         {rows.WidthInBytes, rows.Height, 1}, cudaMemcpyDefault, stream, synchronous);
  });
}

}  // namespace
}  // namespace curail::tools::api

using namespace curail::tools::api;

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  return as_driver_call(cudaMalloc, bytes != 0 ? pointer_to(address) : nullptr, bytes);
}

CUresult cuMemAllocPitch(CUdeviceptr* address, std::size_t* pitch, std::size_t width, std::size_t height,
                         unsigned element_bytes) {
  if (element_bytes != 4 && element_bytes != 8 && element_bytes != 16) return CUDA_ERROR_INVALID_VALUE;
  return as_driver_call(cudaMallocPitch, pointer_to(address), pitch, width, height);
}

CUresult cuMemAllocManaged(CUdeviceptr* address, std::size_t bytes, unsigned flags) {
  return as_driver_call(cudaMallocManaged, pointer_to(address), bytes, flags);
}

CUresult cuMemAllocAsync(CUdeviceptr* address, std::size_t bytes, CUstream stream) {
  return as_driver_call(cudaMallocAsync, pointer_to(address), bytes, stream);
}

CUresult cuMemFree(CUdeviceptr address) { return as_driver_call(cudaFree, pointer_to(address)); }

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return as_driver_call(cudaFreeAsync, pointer_to(address), stream);
}

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) { return as_driver_call(cudaMemGetInfo, free, total); }

CUresult cuMemAllocHost(void** pointer, std::size_t bytes) { return as_driver_call(cudaMallocHost, pointer, bytes); }

CUresult cuMemHostAlloc(void** pointer, std::size_t bytes, unsigned flags) {
  return as_driver_call(cudaHostAlloc, pointer, bytes, flags);
}

CUresult cuMemFreeHost(void* pointer) { return as_driver_call(cudaFreeHost, pointer); }

CUresult cuMemHostRegister(void* pointer, std::size_t bytes, unsigned flags) {
  return as_driver_call(cudaHostRegister, pointer, bytes, flags);
}

CUresult cuMemHostUnregister(void* pointer) { return as_driver_call(cudaHostUnregister, pointer); }

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* pointer, unsigned flags) {
  return as_driver_call(cudaHostGetDevicePointer, pointer_to(address), pointer, flags);
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, std::size_t count) {
  return as_driver_call(cudaMemset, pointer_to(to), value, count);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t count, CUstream stream) {
  return as_driver_call(cudaMemsetAsync, pointer_to(to), value, count, stream);
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
  return as_driver_call(cudaMemcpy, pointer_to(to), pointer_to(from), bytes, cudaMemcpyDefault);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return as_driver_call(cudaMemcpyAsync, pointer_to(to), pointer_to(from), bytes, cudaMemcpyDefault, stream);
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, std::size_t bytes) {
  return as_driver_call(cudaMemcpy, pointer_to(to), from, bytes, cudaMemcpyHostToDevice);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  return as_driver_call(cudaMemcpyAsync, pointer_to(to), from, bytes, cudaMemcpyHostToDevice, stream);
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, std::size_t bytes) {
  return as_driver_call(cudaMemcpy, to, pointer_to(from), bytes, cudaMemcpyDeviceToHost);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return as_driver_call(cudaMemcpyAsync, to, pointer_to(from), bytes, cudaMemcpyDeviceToHost, stream);
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
  return as_driver_call(cudaMemcpy, pointer_to(to), pointer_to(from), bytes, cudaMemcpyDeviceToDevice);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return as_driver_call(cudaMemcpyAsync, pointer_to(to), pointer_to(from), bytes, cudaMemcpyDeviceToDevice, stream);
}

CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext owner, CUdeviceptr from, CUcontext source, std::size_t bytes) {
  return as_driver_call(cudaMemcpyPeer, pointer_to(to), index_of(owner), pointer_to(from), index_of(source), bytes);
}

CUresult cuMemcpy2D(const CUDA_MEMCPY2D* copy) { return copy_rows(__func__, copy, nullptr, true); }

CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* copy) { return copy_rows(__func__, copy, nullptr, true); }

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* copy, CUstream stream) {
  return copy_rows(__func__, copy, stream, false);
}

CUresult cuMemsetD16(CUdeviceptr to, unsigned short value, std::size_t count) {
  return fill_words(__func__, to, value, count, nullptr);
}

CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, std::size_t count, CUstream stream) {
  return fill_words(__func__, to, value, count, stream);
}

CUresult cuMemsetD32(CUdeviceptr to, unsigned value, std::size_t count) {
  return fill_words(__func__, to, value, count, nullptr);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, std::size_t count, CUstream stream) {
  return fill_words(__func__, to, value, count, stream);
}

CUresult cuMemGetAddressRange(CUdeviceptr* first, std::size_t* bytes, CUdeviceptr address) {
  return call_driver(__func__, [=] {
    const std::shared_ptr<allocation> memory = held_allocation(pointer_to(address));
    if (memory == nullptr) throw refusal{status::not_found};
    if (first != nullptr) *first = address_of(memory->data);
    if (bytes != nullptr) *bytes = memory->bytes;
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* wanted, void** results, CUdeviceptr address) {
  if (wanted == nullptr || results == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const int result = driver_pointer_attributes(count, reinterpret_cast<const int*>(wanted), results, address);
  return call_driver(__func__, [=] { demand_modelled(result == 0, "one of these attributes"); });
}

CUresult cuPointerGetAttribute(void* result, CUpointer_attribute which, CUdeviceptr address) {
  const CUresult known = call_driver(__func__, [=] {
    const std::shared_ptr<allocation> memory = held_allocation(pointer_to(address));
    demand(memory != nullptr && result != nullptr &&
           (which != CU_POINTER_ATTRIBUTE_HOST_POINTER || memory->kind != memory_kind::device));
  });
  return known == CUDA_SUCCESS ? ::cuPointerGetAttributes(1, &which, &result, address) : known;
}

CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice device) {
  return as_driver_call(cudaDeviceGetMemPool, pool, device);
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  return as_driver_call(cudaDeviceGetDefaultMemPool, pool, device);
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute which, void* value) {
  return as_driver_call(cudaMemPoolGetAttribute, pool, static_cast<cudaMemPoolAttr>(which), value);
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute which, void* value) {
  return as_driver_call(cudaMemPoolSetAttribute, pool, static_cast<cudaMemPoolAttr>(which), value);
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, std::size_t bytes, CUmemoryPool pool, CUstream stream) {
  return as_driver_call(cudaMallocFromPoolAsync, pointer_to(address), bytes, pool, stream);
}

CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr address) {
  return as_driver_call(cudaIpcGetMemHandle, reinterpret_cast<cudaIpcMemHandle_t*>(handle), pointer_to(address));
}

CUresult cuIpcOpenMemHandle(CUdeviceptr* address, CUipcMemHandle handle, unsigned flags) {
  return as_driver_call(cudaIpcOpenMemHandle, pointer_to(address), std::bit_cast<cudaIpcMemHandle_t>(handle), flags);
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address) { return as_driver_call(cudaIpcCloseMemHandle, pointer_to(address)); }
