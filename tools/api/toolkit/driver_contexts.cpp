// The driver's devices and contexts. Each device has one context, and a thread always has a current one.
#include "api/toolkit/driver.hpp"

namespace curail::tools::api {
namespace {

CUcontext context_for(int device) noexcept {
  return reinterpret_cast<CUcontext>(static_cast<std::intptr_t>(device) + 1);  // NOLINT(performance-no-int-to-ptr)
}

int device_of(CUcontext context) {
  demand(address_of(context) - 1 < machine().devices.size(), status::invalid_context);
  return index_of(context);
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

CUresult cuCtxGetCacheConfig(CUfunc_cache* preference) {
  return as_driver_call(cudaDeviceGetCacheConfig, reinterpret_cast<cudaFuncCache*>(preference));
}

CUresult cuCtxSetCacheConfig(CUfunc_cache preference) {
  return as_driver_call(cudaDeviceSetCacheConfig, static_cast<cudaFuncCache>(preference));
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

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  const CUresult result = ::cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  return result == CUDA_SUCCESS ? ::cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device)
                                : result;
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

CUresult cuCtxDetach(CUcontext context) { return ::cuCtxDestroy(context); }

CUresult cuCtxGetApiVersion(CUcontext /*any*/, unsigned* version) {
  return call_driver<call_kind::query>(__func__, [=] { output(version) = 3020; });
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  return as_driver_call(cudaDeviceEnablePeerAccess, index_of(peer), flags);
}

CUresult cuCtxDisablePeerAccess(CUcontext peer) { return as_driver_call(cudaDeviceDisablePeerAccess, index_of(peer)); }

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return call_driver(__func__, [=] { output(context) = context_for(stream_for(stream)->device); });
}

CUresult cuCtxCreate_v2(CUcontext* context, unsigned /*flags*/, CUdevice device) {
  return create_context(context, device);
}

CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext context) {
  return call_driver<call_kind::query>(
      __func__, [=] { output(device) = context != nullptr ? device_of(context) : caller.device; });
}

CUresult cuCtxSynchronize_v2(CUcontext context) {
  const int before = caller.device;
  CUresult result = ::cuCtxSetCurrent(context);
  if (result == CUDA_SUCCESS) result = ::cuCtxSynchronize();
  caller.device = before;
  return result;
}

CUresult cuStreamGetCtx_v2(CUstream stream, CUcontext* context, CUgreenCtx* green) {
  if (green != nullptr) *green = nullptr;
  return ::cuStreamGetCtx(stream, context);
}
