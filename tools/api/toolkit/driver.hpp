// The driver API's entry points are exported beside the runtime's, so they take the place of the stand-in libcuda's.
#pragma once

#pragma GCC visibility push(default)
#include <cuda.h>

// cuda.h has these forms in some versions only, and a client may have been built with any.
// NOLINTBEGIN(readability-redundant-declaration)
extern "C" {
CUresult cuCtxCreate_v2(CUcontext* context, unsigned flags, CUdevice device);
CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext context);
CUresult cuCtxSynchronize_v2(CUcontext context);
CUresult cuStreamGetCtx_v2(CUstream stream, CUcontext* context, CUgreenCtx* green);
}
// NOLINTEND(readability-redundant-declaration)
#pragma GCC visibility pop

#include "api/calls.hpp"

namespace curail::tools::api {

template <call_kind Kind = call_kind::ordinary, class Body>
CUresult call_driver(const char* name, const Body& body) {
  return static_cast<CUresult>(driver_call([&] { return call<Kind>(name, body); }));
}

/// The driver's spelling of a runtime call.
template <class... Parameters>
CUresult as_driver_call(cudaError_t (*twin)(Parameters...), std::type_identity_t<Parameters>... arguments) {
  return static_cast<CUresult>(driver_call([&] { return twin(arguments...); }));
}

/// A context's handle is its device's index plus one.
inline int index_of(CUcontext context) noexcept { return static_cast<int>(address_of(context) - 1); }

/// Makes the device's one context current, as every form of cuCtxCreate does.
inline CUresult create_context(CUcontext* context, CUdevice device) {
  const CUresult result = ::cuDevicePrimaryCtxRetain(context, device);
  return result == CUDA_SUCCESS ? ::cuCtxPushCurrent(*context) : result;
}

inline void* pointer_to(CUdeviceptr address) noexcept {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

inline void** pointer_to(CUdeviceptr* address) noexcept { return reinterpret_cast<void**>(address); }

}  // namespace curail::tools::api
