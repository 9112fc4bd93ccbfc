#include "api/calls.hpp"

namespace curail::tools::api {
namespace {

/// Counts the call, and returns an injected failure or any other error that keeps it from running.
status admit(std::string_view name, call_kind kind) {
  machine_state& state = machine();
  ++state.calls_by_name[name];
  if (++state.calls == state.failing_call) return state.call_failure;
  if (name == state.failing_function) return state.function_failure;
  if (caller.in_kernel_or_callback) return status::not_permitted;
  if (kind != call_kind::constant && machine().is_forked) return status::not_initialized;
  if (kind != call_kind::constant) begin_use();
  if (state.driver_version.value_or(CUDART_VERSION) < CUDART_VERSION) return status::insufficient_driver;
  return machine().devices.empty() ? status::no_device : status::success;
}

[[maybe_unused]] const bool is_installed = (install_executor(), add_attributes(), true);

}  // namespace

cudaError_t run_call(const char* name, call_kind kind, void (*body)(const void*), const void* closure) {
  const machine_lock lock;
  status result = admit(name, kind);
  if (result == status::success && kind != call_kind::query && kind != call_kind::constant) result = machine().sticky;
  caller.call = name;
  try {
    const bool may_release = result != status::not_permitted && !machine().is_forked;
    if (result == status::success || (kind == call_kind::release && may_release)) body(closure);
  } catch (const refusal& refused) {
    if (refused.unmodelled != nullptr) machine().kernels->note_unmodelled(name, refused.unmodelled);
    if (!refused.mistake.empty() && result == status::success && machine().inspector != nullptr)
      machine().inspector->mistaken_call(refused.mistake, refused.kernel);
    if (result == status::success) result = refused.code;
  } catch (const std::bad_alloc&) {
    result = status::out_of_memory;
  }
  if (result == status::success && kind == call_kind::release)
    result = machine().sticky;  // The release may have run work that failed.
  if (result != status::success && result != status::not_ready) caller.last_error = result;
  return static_cast<cudaError_t>(result);
}

stream_pointer stream_for(cudaStream_t handle) {
  if (handle == nullptr && caller.has_own_default_stream) handle = cudaStreamPerThread;
  if (handle == nullptr || handle == cudaStreamLegacy) return default_stream(caller.device);
  if (handle == cudaStreamPerThread) return default_stream(caller.device, std::this_thread::get_id());
  demand(machine().streams.live.contains(address_of(handle)) || !machine().was_reset, status::invalid_handle);
  demand(machine().streams.live.contains(address_of(handle)), status::invalid_handle,
         [] { return std::string(caller.call) + " was given a stream that does not exist, or no longer does"; });
  return machine().streams.at(handle);
}

int device_in(const cudaMemLocation& location, status otherwise) {
  demand(location.type != cudaMemLocationTypeInvalid);
  demand_modelled(location.type == cudaMemLocationTypeDevice, "a location that is no device");
  demand(is_device(location.id), otherwise);
  return location.id;
}

allocation& variable_at(const void* symbol) {
  const std::shared_ptr<allocation> memory = allocation_holding(symbol);
  demand(memory != nullptr && memory->from == origin::variable, status::invalid_symbol);
  return *memory;
}

}  // namespace curail::tools::api
