// The driver's devices and contexts. Each device has one context, whose handle is its index plus one, and a thread
// always has a current one.
#include "api/toolkit/driver.hpp"

namespace curail::tools::api {
namespace {

CUcontext context_for(int device) noexcept {
  return reinterpret_cast<CUcontext>(static_cast<std::intptr_t>(device) + 1);  // NOLINT(performance-no-int-to-ptr)
}

int device_of(CUcontext context) {
  const std::uintptr_t index = address_of(context) - 1;
  demand(index < machine().devices.size(), status::invalid_context);
  return static_cast<int>(index);
}

thread_local std::vector<int> pushed_devices;

}  // namespace
}  // namespace curail::tools::api

using namespace curail::tools::api;

CUresult cuDriverGetVersion(int* version) { return as_driver_call(cudaRuntimeGetVersion, version); }

CUresult cuDeviceGetCount(int* count) { return as_driver_call(cudaGetDeviceCount, count); }

CUresult cuDeviceGetPCIBusId(char* text, int bytes, CUdevice device) {
  return as_driver_call(cudaDeviceGetPCIBusId, text, bytes, device);
}

CUresult cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  return as_driver_call(cudaDeviceCanAccessPeer, can, device, peer);
}

CUresult cuCtxSynchronize() { return as_driver_call(cudaDeviceSynchronize); }

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return as_driver_call(cudaDeviceGetStreamPriorityRange, least, greatest);
}

CUresult cuCtxGetLimit(std::size_t* value, CUlimit which) {
  return as_driver_call(cudaDeviceGetLimit, value, static_cast<cudaLimit>(which));
}

CUresult cuCtxSetLimit(CUlimit which, std::size_t value) {
  return as_driver_call(cudaDeviceSetLimit, static_cast<cudaLimit>(which), value);
}

CUresult cuInit(unsigned flags) {
  return call_driver<call_kind::query>(__func__, [=] { demand(flags == 0); });
}

CUresult cuDeviceGet(CUdevice* device, int index) {
  return call_driver<call_kind::query>(__func__, [=] { device_at(index), output(device) = index; });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  return call_driver<call_kind::query>(__func__, [=] {
    const auto& known = device_at(device).capabilities;
    demand(which > 0 && which < CU_DEVICE_ATTRIBUTE_MAX);
    const auto found = known.find(static_cast<capability>(which));
    output(value) = found != known.end() ? found->second : 0;
    if (which == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) *value = 1;
  });
}

CUresult cuDeviceGetName(char* name, int bytes, CUdevice device) {
  return call_driver<call_kind::query>(__func__, [=] {
    demand(name != nullptr && bytes > 0);
    device_at(device);
    name[std::string_view(machine().kernels->device_name()).copy(name, static_cast<std::size_t>(bytes) - 1)] = '\0';
  });
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  cudaDeviceProp properties{};
  const CUresult result = as_driver_call(cudaGetDeviceProperties, uuid != nullptr ? &properties : nullptr, device);
  if (result == CUDA_SUCCESS && uuid != nullptr) *uuid = properties.uuid;
  return result;
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice device) {
  return call_driver<call_kind::query>(__func__, [=] { output(bytes) = device_at(device).memory_bytes; });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return call_driver<call_kind::query>(__func__, [=] { device_at(device), output(context) = context_for(device); });
}

/// The context lasts, as it does while the runtime holds it too.
CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return call_driver<call_kind::query>(__func__, [=] { device_at(device); });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* is_active) {
  return call_driver<call_kind::query>(__func__,
                                       [=] { output(flags) = context_of(device).flags, output(is_active) = 1; });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  const int before = std::exchange(caller.device, device);
  const CUresult result = as_driver_call(cudaDeviceReset);
  caller.device = before;
  return result;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return call_driver<call_kind::query>(__func__, [=] { output(context) = context_for(caller.device); });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return call_driver<call_kind::query>(__func__, [=] { output(device) = caller.device; });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return call_driver<call_kind::query>(
      __func__, [=] { caller.device = context != nullptr ? device_of(context) : caller.device; });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return call_driver<call_kind::query>(
      __func__, [=] { pushed_devices.push_back(std::exchange(caller.device, device_of(context))); });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return call_driver<call_kind::query>(__func__, [=] {
    if (context != nullptr) *context = context_for(caller.device);
    if (pushed_devices.empty()) return;
    caller.device = pushed_devices.back();
    pushed_devices.pop_back();
  });
}

/// Frees nothing, since the device has no other context.
CUresult cuCtxDestroy(CUcontext context) {
  bool is_current = false;
  const CUresult result =
      call_driver<call_kind::query>(__func__, [&] { is_current = device_of(context) == caller.device; });
  return is_current ? ::cuCtxPopCurrent(nullptr) : result;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return call_driver(__func__, [=] { output(context) = context_for(stream_for(stream)->device); });
}
