// Driver functions that the curail library needs and the runtime API lacks, served by cudaGetDriverEntryPointByVersion.
#include "api/calls.hpp"

namespace curail::tools::api {

int driver_pointer_attributes(unsigned count, const int* wanted, void** results, unsigned long long address) {
  constexpr int context = 1, memory_type = 2, device_pointer = 3, host_pointer = 4, buffer_id = 7, is_managed = 8,
                ordinal = 9, is_ipc_capable = 10, range_start = 11, range_size = 12;
  const machine_lock lock;
  const auto memory = held_allocation(reinterpret_cast<const void*>(address));  // NOLINT(performance-no-int-to-ptr)
  const allocation none{}, &found = memory != nullptr ? *memory : none;
  for (unsigned index = 0; index < count; ++index) {
    const auto give = [&]<class T>(T value) { *static_cast<T*>(results[index]) = memory != nullptr ? value : T{}; };
    switch (wanted[index]) {
      case context: give(std::intptr_t{found.device} + 1); break;
      case memory_type: give(found.kind == memory_kind::pinned ? 1 : 2); break;
      case device_pointer: give(address); break;
      case host_pointer: give(found.kind != memory_kind::device ? address : 0); break;
      case buffer_id: give(found.id); break;
      case is_managed: give(found.kind == memory_kind::managed ? 1 : 0); break;
      case ordinal: *static_cast<int*>(results[index]) = memory != nullptr ? found.device : -2; break;
      case is_ipc_capable: give(found.from == origin::device ? 1 : 0); break;
      case range_start: give(address_of(found.data)); break;
      case range_size: give(found.bytes); break;
      default: return static_cast<int>(status::not_supported);
    }
  }
  return 0;
}

namespace {

/// The driver's cuCtxGetCurrent. A context's handle is its device's index plus one.
int driver_current_context(std::uintptr_t* context) {
  *context = static_cast<std::uintptr_t>(caller.device) + 1;
  return 0;
}

/// The driver's cuCtxGetId, whose result changes when the device is reset.
int driver_context_id(std::uintptr_t context, unsigned long long* id) {
  const machine_lock lock;
  if (context == 0) driver_current_context(&context);
  *id = (machine().use[static_cast<int>(context - 1)].resets << 8) + context;
  return 0;
}

void* driver_entry_point(std::string_view name, unsigned version) {
  if (name == "cuPointerGetAttributes") return reinterpret_cast<void*>(driver_pointer_attributes);
  if (name == "cuCtxGetCurrent") return reinterpret_cast<void*>(driver_current_context);
  return name == "cuCtxGetId" ? reinterpret_cast<void*>(driver_context_id) : driver_function(name, version);
}

}  // namespace
}  // namespace curail::tools::api

using namespace curail::tools::api;

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long flags, cudaDriverEntryPointQueryResult* found) {
  if (name == nullptr || function == nullptr || version > CUDART_VERSION || flags > cudaEnablePerThreadDefaultStream)
    return call<call_kind::query>(__func__, [] { demand(false); });
  *function = driver_entry_point(name, version);
  if (found != nullptr)
    *found = *function != nullptr ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
  return cudaSuccess;
}
