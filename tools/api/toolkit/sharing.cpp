// Memory and events for other processes.
#include "device/sharing.hpp"

#include <cstring>

#include "api/calls.hpp"

namespace curail::tools::api {
namespace {

template <class Handle>
Handle handle_for(const shared_name& name) noexcept {
  Handle made{};
  std::memcpy(made.reserved, &name, sizeof name);
  return made;
}

shared_name name_in(const char* handle) noexcept {
  shared_name name;
  std::memcpy(static_cast<void*>(&name), handle, sizeof name);
  return name;
}

}  // namespace
}  // namespace curail::tools::api

using namespace curail::tools::api;

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* pointer) {
  return call(__func__, [=] { output(handle) = handle_for<cudaIpcMemHandle_t>(export_memory(pointer)); });
}

cudaError_t cudaIpcOpenMemHandle(void** pointer, cudaIpcMemHandle_t handle, unsigned flags) {
  return call(__func__, [=] {
    demand(flags == cudaIpcMemLazyEnablePeerAccess);
    output_handle(pointer, [&] { return import_memory(name_in(handle.reserved)); });
  });
}

cudaError_t cudaIpcCloseMemHandle(void* pointer) {
  return call<call_kind::release>(__func__, [=] { close_memory(pointer); });
}

cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t* handle, cudaEvent_t event) {
  return call(__func__, [=] {
    const event_state& own = *machine().events.at(event);
    demand(own.shared != nullptr, status::invalid_handle);
    output(handle) = handle_for<cudaIpcEventHandle_t>({own.shared->name, 0, own.device});
  });
}

cudaError_t cudaIpcOpenEventHandle(cudaEvent_t* event, cudaIpcEventHandle_t handle) {
  return call(__func__, [=] {
    const event_state opened{.device = caller.device, .timed = false, .shared = import_event(name_in(handle.reserved))};
    output_handle(event, [&] { return machine().events.insert(std::make_shared<event_state>(opened)); });
  });
}
