// What every entry point does around its work: locking, counting, fault injection, and the last-error slot.
#pragma once

#include "api/front.hpp"
#include "device/streams.hpp"

namespace curail::tools::api {

using namespace device;

enum class call_kind {
  ordinary,
  query,     ///< Needs no context, so it survives a sticky error.
  constant,  ///< A query that a forked child may make too.
  release,   ///< Does its work even when it reports a failure: a GPU reclaims everything with the context.
};

cudaError_t run_call(const char* name, call_kind kind, void (*body)(const void*), const void* closure);

/// Runs the body with the machine locked, and turns a refusal into its status. `name` is the entry point's __func__.
template <call_kind Kind = call_kind::ordinary, class Body>
cudaError_t call(const char* name, const Body& body) {
  return run_call(name, Kind, [](const void* closure) { (*static_cast<const Body*>(closure))(); }, &body);
}

template <class T>
T& output(T* pointer) {
  demand(pointer != nullptr);
  return *pointer;
}

/// Checks the output pointer before make() creates the object.
template <class Handle, class Make>
void output_handle(Handle* pointer, Make make) {
  Handle& handle = output(pointer);
  handle = reinterpret_cast<Handle>(make());  // NOLINT(performance-no-int-to-ptr)
}

/// Makes a driver API call, which leaves the runtime's last error alone.
template <class Call>
int driver_call(const Call& make) {
  const status last = caller.last_error;
  const cudaError_t result = make();
  caller.last_error = last;
  return result;
}

/// cuPointerGetAttributes, without cuda.h's types. Memory that CUDA does not know gives null values.
int driver_pointer_attributes(unsigned count, const int* wanted, void** results, unsigned long long address);

inline void demand_flags(unsigned long long flags, unsigned long long known) { demand((flags & ~known) == 0); }

/// On the simulator, a null handle is the legacy stream whatever the default-stream mode.
stream_pointer stream_for(cudaStream_t handle);

/// Work that calls function(the status of the context).
template <class Function>
work callback_work(Function function, bool runs_after_failure) {
  return {.kind = work_kind::callback,
          .function = [](void* data, status context) { (*static_cast<Function*>(data))(context); },
          .data = std::make_shared<Function>(function),
          .runs_after_failure = runs_after_failure};
}

int device_in(const cudaMemLocation& location, status otherwise = status::invalid_value);

/// A __device__, __constant__ or __managed__ variable that has been listed.
allocation& variable_at(const void* symbol);

/// The machine must be locked.
inline int attribute_of(cudaDeviceAttr which, int device = caller.device) {
  return capability_of(static_cast<capability>(which), device);
}

}  // namespace curail::tools::api
