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

}  // namespace curail::tools::api
