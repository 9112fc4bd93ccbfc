// Copies and memsets.
#pragma once

#include "api/calls.hpp"
#include "device/transfers.hpp"

namespace curail::tools::api {

copy_direction direction_of(cudaMemcpyKind kind);
box box_at(const cudaPitchedPtr& base, cudaPos at) noexcept;

/// One side of a 3D copy. Refuses a box that exceeds the pitch or the slice height.
box side_at(const cudaPitchedPtr& base, cudaPos at, cudaExtent bytes);

void copy(const box& to, const box& from, extent3 bytes, cudaMemcpyKind kind, cudaStream_t stream, bool synchronous);
void copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream, bool synchronous);

/// `across` is the host-device direction that the call accepts, beside device-to-device and default.
char* part_of_variable(const void* symbol, std::size_t offset, std::size_t bytes, cudaMemcpyKind kind,
                       cudaMemcpyKind across);

texture_object array_layout(cudaArray_const_t handle);

/// Refuses a box that does not fit in the array. Both `at` and `bytes` count bytes along x.
box box_in(cudaArray_const_t array, cudaPos at, cudaExtent bytes);

/// With an array on either side, the width counts elements, as do that side's positions.
void copy_box(const cudaMemcpy3DParms& given, cudaStream_t stream, bool synchronous);

cudaMemcpy3DParms one_row(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) noexcept;

}  // namespace curail::tools::api
