// The driver API's entry points are exported beside the runtime's, so they take the place of the stand-in libcuda's.
#pragma once

#pragma GCC visibility push(default)
#include <cuda.h>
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

inline void* pointer_to(CUdeviceptr address) noexcept {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

inline void** pointer_to(CUdeviceptr* address) noexcept { return reinterpret_cast<void**>(address); }

}  // namespace curail::tools::api
