// Driver functions that the curail library needs and the runtime API lacks, served by cudaGetDriverEntryPointByVersion.
#include <cstring>

#include "api/calls.hpp"

namespace curail::tools::api {
namespace {

/// cuPointerGetAttributes for the buffer id, legacy IPC capability (cudaMalloc made it), range start and range size.
int driver_pointer_attributes(unsigned count, const int* wanted, void** results, unsigned long long address) {
  const machine_lock lock;
  const auto memory = held_allocation(reinterpret_cast<const void*>(address));  // NOLINT(performance-no-int-to-ptr)
  for (unsigned index = 0; index < count; ++index) {
    std::uint64_t value = 0;
    switch (wanted[index]) {
      case 7: value = memory != nullptr ? memory->id : 0; break;
      case 10: value = memory != nullptr && memory->from == origin::device ? 1 : 0; break;
      case 11: value = memory != nullptr ? address_of(memory->data) : 0; break;
      case 12: value = memory != nullptr ? memory->bytes : 0; break;
      default: return static_cast<int>(status::not_supported);
    }
    std::memcpy(results[index], &value, wanted[index] == 10 ? sizeof(int) : sizeof value);
  }
  return 0;
}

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

void* driver_entry_point(std::string_view name) {
  if (name == "cuPointerGetAttributes") return reinterpret_cast<void*>(driver_pointer_attributes);
  if (name == "cuCtxGetCurrent") return reinterpret_cast<void*>(driver_current_context);
  return name == "cuCtxGetId" ? reinterpret_cast<void*>(driver_context_id) : driver_function(name);
}

}  // namespace
}  // namespace curail::tools::api

using namespace curail::tools::api;

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long flags, cudaDriverEntryPointQueryResult* found) {
  if (name == nullptr || function == nullptr || version > CUDART_VERSION || flags > cudaEnablePerThreadDefaultStream)
    return call<call_kind::query>(__func__, [] { demand(false); });
  *function = driver_entry_point(name);
  if (found != nullptr)
    *found = *function != nullptr ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
  return cudaSuccess;
}
